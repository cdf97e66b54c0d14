"""The one door for writes.

It checks the user's role, takes the writers' turn, checks what the author saw, writes the audit row
and raises the counter. No other code does any of these, so none can be forgotten.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import sqlalchemy as sa

from engine.errors import BusyError, SightcastError
from engine.files import discard
from engine.records import audit, counters, schema, waiting_audit
from engine.records.acts import Act, Action, Detail
from engine.records.database import Connection, Database

# Says whether the records are still as the author of a change saw them.
Seen: TypeAlias = Callable[[Connection], bool]

# Looking at records or copying them out changes nothing, and is audited all the same.
_DISCLOSURES = (Action.VIEWED, Action.EXPORTED)


@dataclass
class Change:
    """A change under way. The work may fill in `patient_key` and `details` as it learns them."""

    db: Connection
    patient_key: int | None
    details: dict[str, Detail]
    rows: list[tuple[Act, int | None, dict[str, Detail]]] = field(default_factory=list)

    def record(self, act: Act, patient_key: int | None = None, **details: Detail) -> None:
        """Adds an audit row for a part of the change, such as one patient's share of an import.

        Rows for the change's own act take the place of the single row that the door would write.
        """
        self.rows.append((act, patient_key, details))


@contextmanager
def changing(
    database: Database,
    act: Act,
    patient_key: int | None = None,
    *,
    seen: Seen | None = None,
    wait: bool = True,
    **details: Detail,
) -> Iterator[Change]:
    """Opens the door for one act. An exception inside undoes all of it.

    Without `wait`, it raises `BusyError` if another writer has the turn.
    """
    rules = act.value
    if bool(rules.outdated) != bool(seen):
        raise TypeError(f"{act.name} needs both `seen` and a refusal in its rules, or neither.")
    database.require(act)
    with database.writing(wait=wait) as db:
        if seen and not seen(db):
            raise SightcastError(rules.outdated)
        written = _tables_written_by(db)
        change = Change(db, patient_key, details)
        yield change
        happened = bool(written) or rules.action in _DISCLOSURES
        if written:
            counters.bump(db, "inputs" if written & schema.INPUT_TABLES else "other")
        if happened and rules.action and all(row[0] is not act for row in change.rows):
            change.record(act, change.patient_key, **change.details)
        audit.append(db, change.rows)


def disclosing(
    database: Database, act: Act, patient_key: int | None = None, **details: Detail
) -> None:
    """Audits an act that changes nothing. It never waits for a writer, and never loses the row."""
    database.require(act)
    catch_up(database)
    try:
        with database.appending() as db:
            audit.append(db, [(act, patient_key, details)])
    except BusyError:
        waiting_audit.keep(database, audit.values_of(act, patient_key, details))


def catch_up(database: Database) -> None:
    """Moves audit rows that had to wait into the trail, unless a writer is still in the way."""
    if files := waiting_audit.files_of(database):
        with suppress(BusyError):
            with database.appending() as db:
                for file in files:
                    waiting_audit.enter(db, file)
            for file in files:
                discard(file)


def _tables_written_by(db: Connection) -> set[str]:
    """Returns a set that gains a table's name whenever this connection changes rows of it."""
    written: set[str] = set()

    @sa.event.listens_for(db, "after_execute", named=True)
    def note(clauseelement: Any, result: sa.CursorResult[Any], **_: object) -> None:
        if getattr(clauseelement, "is_dml", False) and (result.returns_rows or result.rowcount):
            written.add(clauseelement.table.name)

    return written
