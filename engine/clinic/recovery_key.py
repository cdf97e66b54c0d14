"""The recovery key, which opens a clinic's backups, and encrypting a file to it with age.

The clinic keeps only the key's public half, which can encrypt and cannot decrypt.
"""

import hashlib
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import wrap
from typing import IO

from engine.errors import SightcastError
from engine.tasks import POLL_SECONDS, Progress, Task, part

PREFIX = "AGE-SECRET-KEY-1"
_LENGTH = 58  # characters after the prefix
_AGE_FILE = b"age-encryption.org/v1\n"
_LARGEST_KEY_FILE = 2**16
# A key never holds the first of each pair, so each can only be a misreading of the second.
_MISREADINGS = str.maketrans("OI1B", "0LL8")


@dataclass(frozen=True)
class RecoveryKey:
    secret: str = field(repr=False)
    public: str

    @classmethod
    def generate(cls) -> "RecoveryKey":
        from pyrage import x25519

        identity = x25519.Identity.generate()
        return cls(str(identity), str(identity.to_public()))

    @classmethod
    def typed(cls, text: str) -> "RecoveryKey":
        """Reads a key in either case, with any spacing, and with or without its prefix."""
        from pyrage import IdentityError, x25519

        letters = re.sub(r"[^A-Z0-9]", "", text.upper())
        found = re.findall(rf"AGESECRETKEY[1IL](?=(.{{{_LENGTH}}}))", letters) or [letters]
        for body in found:
            with suppress(IdentityError):
                identity = x25519.Identity.from_str(PREFIX + body.translate(_MISREADINGS))
                return cls(str(identity), str(identity.to_public()))
        raise SightcastError(
            f"That is not a whole recovery key, or it has a typing error. A key is {PREFIX} "
            f"and {_LENGTH} more letters and digits."
        )

    @classmethod
    def in_file(cls, file: Path) -> "RecoveryKey":
        try:
            with file.open("rb") as stream:
                return cls.typed(stream.read(_LARGEST_KEY_FILE).decode("ascii", "ignore"))
        except OSError as error:
            raise SightcastError(f"Cannot read {file}: {error.strerror}.") from error

    @property
    def lines(self) -> list[str]:
        """The key in short groups, which are easier to copy from paper."""
        groups = wrap(self.secret.removeprefix(PREFIX), 5)
        return [PREFIX, " ".join(groups[:6]), " ".join(groups[6:])]

    @property
    def instructions(self) -> list[str]:
        """The paragraphs that are printed with the key."""
        return [
            "This key opens the clinic's backups. Nobody can restore them without it, and "
            "Sightcast keeps no copy. Keep this sheet locked away, apart from the backups.",
            "To restore on any computer, install Sightcast, choose Clinic > Restore a backup, and "
            "type the key. Spaces and capitals do not matter.",
            "Without Sightcast, type the key into a file named key.txt, on one line, in capitals "
            "and with no spaces. The free age program then gives a ZIP file:",
            "age --decrypt --identity key.txt --output backup.zip BACKUP-FILE",
            f"The key's public half, by which the clinic names it, is {self.public}",
        ]

    def as_text(self) -> str:
        """A sheet to print, which is also a key file for Sightcast and for age."""
        paragraphs = [["Sightcast recovery key"], self.lines]
        paragraphs += [wrap(text, 76) for text in self.instructions]
        comments = "#\n".join("".join(f"# {line}\n" for line in lines) for lines in paragraphs)
        return f"{comments}\n{self.secret}\n"


def is_encrypted(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(len(_AGE_FILE)) == _AGE_FILE
    return False


def encrypt(plain: Path, target: Path, public: str) -> Task[None]:
    """Writes the encrypted file, and proves that it decrypts to the plain one.

    The recovery key is not at hand for that, so the file is also encrypted to a key that exists
    only during this call.
    """
    import pyrage

    checker = pyrage.x25519.Identity.generate()
    try:
        recipients = [pyrage.x25519.Recipient.from_str(public), checker.to_public()]
    except pyrage.RecipientError:
        raise SightcastError("The clinic's recovery key is damaged. Make a new one.") from None
    with plain.open("rb") as source, target.open("wb") as sink:
        there = _Pipe(source, sink)
        yield from part(there.run(pyrage.encrypt_io, recipients, "Encrypting"), 0, 2)
        sink.flush()
        os.fsync(sink.fileno())
    with target.open("rb") as source:
        back = _Pipe(source, None)
        with suppress(pyrage.DecryptError):
            yield from part(back.run(pyrage.decrypt_io, [checker], "Checking the backup"), 1, 2)
    if back.written.digest() != there.taken.digest():
        raise SightcastError("The backup did not read back as it was written. Check that disk.")


def decrypt(file: Path, plain: Path, key: RecoveryKey) -> Task[None]:
    import pyrage

    identity = pyrage.x25519.Identity.from_str(key.secret)
    with file.open("rb") as source, plain.open("wb") as sink:
        try:
            yield from _Pipe(source, sink).run(pyrage.decrypt_io, [identity], "Decrypting")
        except pyrage.DecryptError as error:
            if "No matching keys" in str(error):
                raise SightcastError(
                    f"That key does not open {file.name}. Use the sheet that was in force when "
                    "the backup was made."
                ) from None
            raise SightcastError(f"{file.name} is damaged. Try an earlier backup.") from None


class _Pipe:
    """Both ends of one pass of age over a file, which holds only a little of it in memory.

    The pass cannot yield, so it runs on a thread of its own while the task reports on it.
    """

    def __init__(self, source: IO[bytes], sink: IO[bytes] | None) -> None:
        self._source, self._sink = source, sink
        self._size, self._done = os.fstat(source.fileno()).st_size or 1, 0
        self._stopped = False
        self._failure: OSError | None = None  # age would report it without its cause
        self.taken, self.written = hashlib.sha256(), hashlib.sha256()

    def run(self, age: Callable[..., None], keys: list[object], label: str) -> Task[None]:
        from pyrage import DecryptError

        with ThreadPoolExecutor(1) as pool:
            work = pool.submit(age, self, self, keys)
            try:
                while not wait([work], POLL_SECONDS).done:
                    yield Progress(label, self._done / self._size, waiting=True)
            finally:
                self._stopped = True
        if self._failure:
            raise self._failure
        try:
            work.result()
        except OSError as error:  # this is how age reports damage after the file's header
            raise DecryptError(str(error)) from error

    def read(self, size: int) -> bytes:
        if self._stopped or self._failure:
            return b""
        try:
            chunk = self._source.read(size)
        except OSError as error:
            self._failure, chunk = error, b""
        self._done += len(chunk)
        self.taken.update(chunk)
        return chunk

    def write(self, chunk: bytes) -> int:
        self.written.update(chunk)
        try:
            if self._sink:
                self._sink.write(chunk)
        except OSError as error:
            self._failure = error
        return len(chunk)

    def flush(self) -> None:
        """The owner of the sink flushes it."""
