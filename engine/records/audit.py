"""Who did what, and when. The database itself refuses to change or remove a row."""

import datetime as dt
from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa

from engine.records.database import Connection, actor_of
from engine.records.schema import audit, merges, patients


class Action(StrEnum):
    VIEWED = "viewed"
    IMPORTED = "imported"
    ADDED = "added"
    CHANGED = "changed"
    EXCLUDED = "excluded"
    REVIEWED = "reviewed"
    MERGED = "merged"
    EXPORTED = "exported"
    DELETED = "deleted"
    UNDID = "undid"
    MAINTAINED = "maintained"


@dataclass(frozen=True)
class Line:
    key: int
    at: dt.datetime  # UTC
    actor: str
    action: str
    patient_key: int | None
    patient_id: str | None  # None once the patient is gone
    detail: str


def record(
    db: Connection, action: Action, patient_key: int | None = None, detail: str = ""
) -> None:
    """`detail` outlives the patient: it may hold row keys and counts, and nothing of theirs."""
    row = {"action": action, "patient_key": patient_key, "detail": detail}
    # A server fills in the role itself, and lets staff write no other.
    db.execute(
        audit.insert(), row | ({"actor": actor_of(db)} if db.dialect.name == "sqlite" else {})
    )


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
        merged = db.scalars(sa.select(merges.c.patient_key).filter_by(into_key=patient_key))
        query = query.where(audit.c.patient_key.in_([patient_key, *merged]))
    if action:
        query = query.where(audit.c.action == action)
    return [
        Line(r.key, r.recorded_at, r.actor, r.action, r.patient_key, r.patient_id, r.detail)
        for r in db.execute(query.order_by(audit.c.key.desc()).limit(limit))
    ]
