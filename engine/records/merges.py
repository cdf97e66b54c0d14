"""Moving a duplicate's rows to the patient who is kept, and back."""

from collections.abc import Collection

import sqlalchemy as sa

from engine.records import charts
from engine.records.database import Connection
from engine.records.patients import Patient, from_row
from engine.records.schema import events, merges, patients, reports, reviews, tests

_MOVED = (tests, events, reviews, reports)


def merged_into(db: Connection, patient_key: int) -> list[Patient]:
    query = patients.select().join(merges, merges.c.patient_key == patients.c.key)
    rows = db.execute(query.where(merges.c.into_key == patient_key).order_by(patients.c.key))
    return [*map(from_row, rows)]


def merge(db: Connection, duplicate: int, kept: int, repeated_tests: Collection[int]) -> None:
    """Tests that both have stay behind, hidden with the duplicate and not analysed."""
    db.execute(merges.insert(), {"patient_key": duplicate, "into_key": kept})
    for table in _MOVED:
        rows = table.update().filter_by(patient_key=duplicate)
        if table is tests:
            rows = rows.where(tests.c.key.not_in(repeated_tests))
        db.execute(rows.values(patient_key=kept, merged_from=duplicate))
    charts.follow_tests(db, kept)
    charts.follow_tests(db, duplicate)


def unmerge(db: Connection, duplicate: int, kept: int) -> None:
    db.execute(merges.delete().filter_by(patient_key=duplicate))
    for table in _MOVED:
        rows = table.update().filter_by(patient_key=kept, merged_from=duplicate)
        db.execute(rows.values(patient_key=duplicate, merged_from=sa.null()))
    for key in (duplicate, kept):
        charts.follow_tests(db, key)
