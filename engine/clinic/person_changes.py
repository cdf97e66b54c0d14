"""Changing a patient's details, which both a form and an import can do."""

from collections.abc import Iterator
from contextlib import contextmanager

from engine.errors import SightcastError
from engine.kinds.registry import KINDS
from engine.measurements import (
    Person,
)
from engine.reading.cells import BadValueError
from engine.reading.rows import check_born
from engine.records import charts, patients, stored_tests
from engine.records.acts import Act
from engine.records.door import Change
from engine.records.patients import Patient
from engine.records.stored_tests import Version


def revise_person(change: Change, patient: Patient, person: Person) -> None:
    db = change.db
    patients.update(db, patient, person)
    changed = [
        name for name, value in vars(person).items() if value != getattr(patient.person, name)
    ]
    change.record(Act.EDIT_PATIENT, patient.key, fields=changed)
    if person.birth_date == patient.person.birth_date:
        return
    for kind in KINDS:
        for entry in stored_tests.entries(db, patient.key, kind.test_type):
            with refusing():
                check_born(entry.test.when, person.birth_date)
            if (again := entry.test.for_person(person)) != entry.test:
                version = Version(again, "Computed for the new birth date", is_correction=True)
                stored_tests.revise(db, entry.key, version)
    charts.touch_all(db, patient.key)


@contextmanager
def refusing() -> Iterator[None]:
    """Turns a bad value into a refusal to save."""
    try:
        yield
    except BadValueError as error:
        raise SightcastError(f"Not saved: {error}.") from error
