"""Events on a patient's timeline: surgery, laser, cataract, a change of drops."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from engine.errors import DamagedRecordError
from engine.measurements import Event, EventKind
from engine.records import charts, content, patients
from engine.records.database import Connection
from engine.records.schema import events

_RAW = content.as_bytes(events.c.content).label("raw")
_ROWS = sa.select(*events.c["key", "patient_key", "merged_from", "removed", "checksum"], _RAW)
_OF_PATIENT = _ROWS.where(events.c.patient_key == sa.bindparam("patient")).order_by("key")
_INSERT = events.insert().returning(events.c.key)


class StoredEvent(NamedTuple):
    event: Event
    merged_from: int | None
    removed: bool  # it is kept, so that importing its file again does not bring it back


def identity(event: Event) -> tuple[object, ...]:
    """Equal for two accounts of one event. Only a note tells apart two of the vaguer kinds."""
    note = event.note if event.kind in (EventKind.DROPS, EventKind.OTHER) else ""
    return event.kind, event.eye, event.when.basis, round(event.when.position, 6), note


def of_patient(db: Connection, patient_key: int) -> list[Event]:
    """An event that merged records or several files hold is given once."""
    stored, damaged_keys = intact(db, patient_key)
    if damaged_keys:
        patient_id = patients.details_of(db, patient_key).patient_id
        raise DamagedRecordError(patient_id, f"event {min(damaged_keys)}")
    found: dict[object, Event] = {}
    for event in (one.event for one in stored if not one.removed):
        first = found.setdefault(identity(event), event)
        baseline = first.new_baseline or event.new_baseline
        found[identity(event)] = replace(
            first, new_baseline=baseline, note=first.note or event.note
        )
    return list(found.values())


def intact(db: Connection, patient_key: int) -> tuple[list[StoredEvent], set[int]]:
    """A patient's undamaged events, removed or not, and the keys of the damaged ones."""
    stored, damaged_keys = [], set()
    for row in db.execute(_OF_PATIENT, {"patient": patient_key}):
        if event := content.unsealed(row.raw, row.checksum, Event):
            stored.append(StoredEvent(replace(event, key=row.key), row.merged_from, row.removed))
        else:
            damaged_keys.add(row.key)
    return stored, damaged_keys


def damaged(db: Connection) -> Iterator[tuple[int, int]]:
    """The patient's key and the event's, for each event that fails its checksum."""
    for row in db.execute(_ROWS):
        if not content.is_intact(row.raw, row.checksum):
            yield row.patient_key, row.key


def add(db: Connection, patient_key: int, event: Event, merged_from: int | None = None) -> int:
    row = {"patient_key": patient_key, "merged_from": merged_from}
    key = db.execute(_INSERT, row | content.sealed(replace(event, key=0))).scalar_one()
    charts.touch_all(db, patient_key)
    return key


def remove(db: Connection, patient_key: int, event_key: int) -> None:
    """Removes every account of the event."""
    own = [one.event for one in intact(db, patient_key)[0]]
    wanted = {identity(event) for event in own if event.key == event_key}
    keys = [event.key for event in own if identity(event) in wanted]
    db.execute(events.update().where(events.c.key.in_(keys)).values(removed=True))
    charts.touch_all(db, patient_key)


def delete(db: Connection, patient_key: int, event_key: int) -> None:
    """Leaves no trace of the event, as if it had never been stored."""
    db.execute(events.delete().filter_by(key=event_key))
    charts.touch_all(db, patient_key)
