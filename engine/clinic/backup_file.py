"""The backup file: a ZIP of the records as SQLite, the HDF5 files, and a checksum for each."""

import datetime as dt
import hashlib
import json
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from engine import __version__
from engine.clinic.locations import DATABASE
from engine.errors import SightcastError, UnreachableError
from engine.files import scratch_folder, sync_folder
from engine.records import charts
from engine.records.acts import Act
from engine.records.copying import copy_records
from engine.records.database import NEWER, Database
from engine.records.door import changing
from engine.records.sqlite import SqliteDatabase
from engine.tasks import Progress, Task, part

FOLDERS = ("priors", "results", "studies")
FORMAT_VERSION = 1
_MANIFEST = "sightcast-backup.json"
_MEMBER = re.compile(r"records\.sqlite|(priors|studies|results/\d+)/[0-9a-f]+\.h5")
_CHUNK = 2**22


def write(db: Database, folder: Path, scratch: Path, target: Path) -> Task[None]:
    """The file appears only once it has been read back and found whole."""
    unfinished = target.with_name(f".{target.name}.partial")
    try:
        with scratch_folder(scratch) as work:
            with (
                closing(SqliteDatabase(work / DATABASE, work)) as copy,
                db.reading() as source,
            ):
                with changing(copy, Act.COPY_RECORDS) as copied:
                    yield from part(copy_records(source, copied.db, "Backing up"), 0, 3)
                names = [f"results/{c.patient_key}/{f}" for c, f in charts.files(source).items()]
                require_sound(copy)
            names += [f"{own}/{f.name}" for own in FOLDERS for f in (folder / own).glob("*.h5")]
            members = {DATABASE: work / DATABASE} | {name: folder / name for name in names}
            unfinished.touch(mode=0o600)
            yield from part(_pack(members, unfinished), 1, 3)
        yield from part(unpack(unfinished, None), 2, 3)
        unfinished.replace(target)
        sync_folder(target.parent)
    except OSError as error:
        raise UnreachableError(f"The backup could not be written: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            unfinished.unlink()


def unpack(file: Path, into: Path | None) -> Task[None]:
    """Checks every member and, given a folder, writes it there."""
    with _opened(file) as backup:
        manifest = json.loads(backup.read(_MANIFEST))
        if manifest["format_version"] > FORMAT_VERSION:
            raise SightcastError(NEWER)
        digests = manifest["sha256"]
        if DATABASE not in digests or not all(map(_MEMBER.fullmatch, digests)):
            raise ValueError("a stray member")
        total, done = sum(backup.getinfo(name).file_size for name in digests) or 1, 0
        if into and total > shutil.disk_usage(into).free:
            raise SightcastError(f"The backup unpacks to {total >> 20:,} MB, more than is free.")
        for name, expected in digests.items():
            digest = hashlib.sha256()
            with backup.open(name) as member, _destination(into, name) as out:
                while chunk := member.read(_CHUNK):
                    digest.update(chunk)
                    out.write(chunk)
                    done += len(chunk)
                    yield Progress("Checking the backup", done / total)
            if digest.hexdigest() != expected:
                raise ValueError("a wrong checksum")


def is_backup(file: Path) -> bool:
    with suppress(SightcastError), _opened(file) as backup:
        return _MANIFEST in backup.namelist()
    return False


def require_sound(db: Database) -> None:
    if faults := db.faults():
        raise SightcastError(f"The records are not sound: {', '.join(faults)}.")


def _pack(members: dict[str, Path], file: Path) -> Task[None]:
    digests = {}
    with file.open("wb") as stream:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as backup:
            for index, (name, path) in enumerate(members.items()):
                # A result replaced since the records were copied is computed again.
                with (
                    suppress(*[FileNotFoundError] * (name != DATABASE)),
                    path.open("rb") as source,
                    backup.open(name, "w", force_zip64=True) as member,
                ):
                    digest = hashlib.sha256()
                    while chunk := source.read(_CHUNK):
                        digest.update(chunk)
                        member.write(chunk)
                        yield Progress("Backing up", index / len(members))
                    digests[name] = digest.hexdigest()
            manifest = {
                "format_version": FORMAT_VERSION,
                "sightcast_version": __version__,
                "created": dt.datetime.now(dt.UTC).isoformat(timespec="seconds"),
                "sha256": digests,
            }
            backup.writestr(_MANIFEST, json.dumps(manifest))
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    if not file.is_file():
        raise SightcastError(f"There is no file {file}.")
    damage = (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
    )
    try:
        with zipfile.ZipFile(file) as backup:
            yield backup
    except damage as error:
        raise SightcastError(f"{file.name} is damaged, or is not a Sightcast backup.") from error


@contextmanager
def _destination(folder: Path | None, name: str) -> Iterator[IO[bytes]]:
    path = folder / name if folder else Path(os.devnull)
    if folder:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.open("wb") as out:
        yield out
        if folder and not name.startswith("results"):
            out.flush()
            os.fsync(out.fileno())
