"""Puts a file in the inbox. Only its answers are stored with it, and its question is derived."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from engine.clinic.intake.storing import storable_name
from engine.errors import SightcastError
from engine.kinds.registry import readers
from engine.reading.answers import Answers
from engine.reading.table import plain_tables, read_bytes
from engine.records import content as json
from engine.records import patients
from engine.records.database import Connection
from engine.records.intake import inbox
from engine.records.intake.erasures import ErasedIds

STOPPED = (
    "Sightcast stopped while it was reading this file, so it has not tried again by itself. "
    "The file may be too large, or damaged."
)


class Cause(Enum):
    DOUBT = auto()  # reading the file again gives its question or its fault
    NOTES = auto()  # it was imported while nobody watched, and reading it again gives its notes
    STOPPED = auto()  # reading it stopped Sightcast, so only a person may have it read again
    NO_TEST = auto()  # it arrived while nobody watched, is sound, and holds nothing to import


@dataclass(frozen=True)
class State:
    answers: Answers
    cause: Cause = Cause.DOUBT
    # Where a file is, if the inbox may not or cannot keep a copy, and the digest that it had then.
    path: str = ""
    digest: str = ""
    sort: str = ""  # of a file with no test. All files of one sort are one item in the inbox


def digests_of(path: Path, content: bytes) -> list[str]:
    """A file waits under the digest of its content or, if it is only referred to, of its path."""
    return [inbox.digest_of(content), _digest_of_path(path)]


def earlier_answers(db: Connection, path: Path, content: bytes) -> Answers:
    """The answers that were given in the inbox for this very content."""
    digests = digests_of(path, content)
    for text in inbox.states(db, digests):
        if (state := json.loads(text, State)).digest in ("", digests[0]):
            return state.answers
    return Answers()


def hold(
    db: Connection, path: Path, content: bytes, state: State, *, has_erased: bool = False
) -> int:
    """The inbox keeps no copy of a file that has an erased patient's rows, and refers to it.

    `has_erased` says that those rows are known to be there, and are all that is left to import.
    """
    digest, name = inbox.digest_of(content), storable_name(path)
    if state.sort and _is_at(path, content):  # nobody needs a second copy of it
        return refer_to(db, path, state)
    if (has_erased or _may_hold_erased(db, content, state.answers)) and _is_at(path, content):
        inbox.release(db, [digest])
        return refer_to(db, path, State(state.answers, state.cause, digest=digest))
    if has_erased and not inbox.states(db, [digest]):  # it was sent, and can be sent again
        content = b""
    inbox.release(db, [_digest_of_path(path)])
    return inbox.hold(db, digest, name, content, json.dumps(state), state.sort)


def refer_to(db: Connection, path: Path, state: State) -> int:
    """A file that keeps changing has one item, however often it is met."""
    text = json.dumps(replace(state, path=str(path.absolute())))
    return inbox.hold(db, _digest_of_path(path), storable_name(path), b"", text, state.sort)


def has_unread_notes(db: Connection, content: bytes) -> bool:
    states = inbox.states(db, [inbox.digest_of(content)])
    return any(json.loads(text, State).cause is Cause.NOTES for text in states)


def release(db: Connection, path: Path, content: bytes) -> None:
    inbox.release(db, digests_of(path, content))


def _digest_of_path(path: Path) -> str:
    return hashlib.sha256(b"path " + os.fsencode(path.absolute())).hexdigest()


def _is_at(path: Path, content: bytes) -> bool:
    with suppress(SightcastError):
        return read_bytes(path) == content
    return False


def _may_hold_erased(db: Connection, content: bytes, answers: Answers) -> bool:
    if not (erased := ErasedIds(db)):
        return False
    return any(one in erased and not patients.find(db, one) for one in _ids_in(content, answers))


def _ids_in(content: bytes, answers: Answers) -> set[str]:
    """A file's patient IDs where they can be told, and otherwise every cell or word of it."""
    with suppress(SightcastError):
        return set(readers().read(content, answers).people)
    with suppress(SightcastError):
        return {
            word
            for table in plain_tables(content, readers().vocabulary, answers)
            for row in table.rows
            for word in ([row["patient"]] if "patient" in table.columns else row.source)
        }
    return set(re.findall(r"[\w./-]+", content.decode("latin-1"), re.ASCII))
