"""What clinicians have signed: reviews, comments and issued reports. None is ever rewritten."""

import datetime as dt
from dataclasses import dataclass

import sqlalchemy as sa

from engine.errors import SightcastError
from engine.records.database import Connection, actor_of
from engine.records.schema import reports, reviews


@dataclass(frozen=True)
class Review:
    at: dt.datetime  # UTC
    actor: str
    comment: str
    tests: int


@dataclass(frozen=True)
class Issued:
    key: int
    at: dt.datetime  # UTC
    actor: str


def add(db: Connection, patient_key: int, comment: str, tests: int) -> None:
    row = {"patient_key": patient_key, "actor": actor_of(db), "comment": comment, "tests": tests}
    db.execute(reviews.insert(), row)


def of_patient(db: Connection, patient_key: int) -> list[Review]:
    """The newest first."""
    query = reviews.select().filter_by(patient_key=patient_key).order_by(reviews.c.key.desc())
    return [Review(row.recorded_at, row.actor, row.comment, row.tests) for row in db.execute(query)]


def issue(db: Connection, patient_key: int, pdf: bytes) -> int:
    row = {"patient_key": patient_key, "actor": actor_of(db), "content": pdf}
    return db.execute(reports.insert().returning(reports.c.key), row).scalar_one()


def issued(db: Connection, patient_key: int) -> list[Issued]:
    """The newest first."""
    query = sa.select(reports.c.key, reports.c.recorded_at, reports.c.actor)
    rows = db.execute(query.filter_by(patient_key=patient_key).order_by(reports.c.key.desc()))
    return [Issued(*row) for row in rows]


def issued_pdf(db: Connection, patient_key: int, key: int) -> bytes:
    pdf = db.scalar(sa.select(reports.c.content).filter_by(key=key, patient_key=patient_key))
    if pdf is None:
        raise SightcastError(f"This patient has no issued report numbered {key}.")
    return pdf
