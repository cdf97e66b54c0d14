"""Who did what, and when. The database itself refuses to change or remove a row."""

import datetime as dt
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from engine.records.acts import Act, Action, Detail
from engine.records.database import Connection, actor_of
from engine.records.schema import audit, merges, patients

__all__ = ["Action", "Line", "append", "details_of", "page"]


@dataclass(frozen=True)
class Line:
    key: int
    at: dt.datetime  # UTC
    actor: str
    action: str
    patient_key: int | None
    patient_id: str | None  # None once the patient is gone
    detail: str  # in words


def append(db: Connection, rows: Sequence[tuple[Act, int | None, Mapping[str, Detail]]]) -> None:
    """Only the door calls this. Each row is an act, its patient's key and its details."""
    # A server fills in the role itself, and lets staff write no other.
    actor = {"actor": actor_of(db)} if db.dialect.name == "sqlite" else {}
    if rows:
        db.execute(audit.insert(), [values_of(*row) | actor for row in rows])


def values_of(act: Act, patient_key: int | None, details: Mapping[str, Detail]) -> dict[str, Any]:
    detail = json.dumps({"act": act.name, **details})
    return {"action": act.value.action, "patient_key": patient_key, "detail": detail}


def last_key(db: Connection) -> int:
    return db.scalar(sa.select(sa.func.max(audit.c.key))) or 0


def append_once(db: Connection, values: Mapping[str, Any], after_key: int) -> None:
    """Adds a row that carries its own user and time, unless it is among those after that key."""
    if not db.execute(audit.select().filter_by(**values).where(audit.c.key > after_key)).first():
        db.execute(audit.insert(), values)


def page(
    db: Connection,
    limit: int | None,
    before: int | None = None,
    patient_key: int | None = None,
    action: Action | None = None,
) -> list[Line]:
    """The newest first."""
    owner = patients.c.key == audit.c.patient_key
    query = sa.select(audit, patients.c.patient_id).outerjoin(patients, owner)
    if before:
        query = query.where(audit.c.key < before)
    if patient_key:
        query = query.where(_about(db, patient_key))
    if action:
        query = query.where(audit.c.action == action)
    return [
        Line(
            r.key,
            r.recorded_at,
            r.actor,
            r.action,
            r.patient_key,
            r.patient_id,
            _in_words(r.detail),
        )
        for r in db.execute(query.order_by(audit.c.key.desc()).limit(limit))
    ]


def details_of(
    db: Connection, acts: Sequence[Act], patient_key: int | None = None
) -> list[dict[str, Any]]:
    """The details of each row for these acts, with its act's name. The oldest comes first."""
    named = (audit.c.detail.contains(f'"{act.name}"', autoescape=True) for act in acts)
    query = sa.select(audit.c.detail).where(sa.or_(*named)).order_by(audit.c.key)
    if patient_key:
        query = query.where(_about(db, patient_key))
    return [*map(json.loads, db.scalars(query))]


def _about(db: Connection, patient_key: int) -> sa.ColumnElement[bool]:
    merged = db.scalars(sa.select(merges.c.patient_key).filter_by(into_key=patient_key))
    return audit.c.patient_key.in_([patient_key, *merged])


def _in_words(detail: str) -> str:
    """Sightcast 0.1.0 stored the words themselves, and its rows can never be changed."""
    if not detail.startswith("{"):
        return detail
    details = json.loads(detail)
    return Act[details["act"]].in_words(details)
