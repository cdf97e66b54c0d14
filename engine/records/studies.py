"""Saved studies, and which patients each holds."""

from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from engine.errors import SightcastError
from engine.records.database import Connection
from engine.records.schema import patients, studies, study_members


@dataclass(frozen=True)
class StudyRow:
    key: int
    content: str  # the plan as JSON
    file: str


def every(db: Connection) -> list[StudyRow]:
    rows = db.execute(studies.select().order_by(studies.c.key.desc()))
    return [StudyRow(row.key, row.content, row.file) for row in rows]


def add(db: Connection, content: str, file: str, patient_ids: Iterable[str]) -> int:
    row = {"content": content, "file": file}
    key = db.execute(studies.insert().returning(studies.c.key), row).scalar_one()
    for patient_id in patient_ids:
        patient_key = db.scalar(sa.select(patients.c.key).filter_by(patient_id=patient_id))
        if patient_key is None:
            raise SightcastError("A subject was deleted or renamed during the fit. Fit it again.")
        db.execute(study_members.insert(), {"study_key": key, "patient_key": patient_key})
    return key


def holding(db: Connection, patient_key: int) -> list[StudyRow]:
    keys = set(db.scalars(sa.select(study_members.c.study_key).filter_by(patient_key=patient_key)))
    return [row for row in every(db) if row.key in keys]


def remove(db: Connection, key: int) -> None:
    db.execute(studies.delete().filter_by(key=key))
