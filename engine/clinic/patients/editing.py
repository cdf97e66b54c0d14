"""Changes that a user makes by hand. Each is one transaction."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from engine.clinic.folder import Clinic
from engine.errors import SightcastError
from engine.importers.cells import BadValueError
from engine.importers.dicom import is_dicom
from engine.importers.field_table import with_computed_md
from engine.importers.identity import Match, check_comparable, match, occasion, setup_of
from engine.importers.rows import check_born
from engine.measurements import Entry, Event, Eye, FieldTest, Kind, MdSource, Person, Test
from engine.measurements.grids import in_order
from engine.records import audit, charts, events, patients, tests
from engine.records.audit import Action
from engine.records.database import Connection
from engine.records.patients import Patient
from engine.records.tests import Change, Version


def add_patient(clinic: Clinic, person: Person) -> Patient:
    with clinic.db.writing() as db:
        patient = patients.add(db, person)
        audit.record(db, Action.ADDED, patient.key, "the patient")
        return patient


def update_patient(clinic: Clinic, patient: Patient, person: Person) -> None:
    with clinic.db.writing() as db:
        revise_person(db, patient, person)


def revise_person(db: Connection, patient: Patient, person: Person) -> None:
    patients.update(db, patient, person)
    changed = [
        name for name, value in vars(person).items() if value != getattr(patient.person, name)
    ]
    audit.record(db, Action.CHANGED, patient.key, ", ".join(changed).replace("_", " "))
    if person.birth_date != patient.person.birth_date:
        for kind in Kind:
            for entry in tests.entries(db, patient.key, kind):
                _refusing(check_born, entry.test.when, person.birth_date)
                if isinstance(entry.test, FieldTest) and entry.test.md_source is MdSource.NORMS:
                    _recompute(db, entry.key, entry.test, person)
            charts.touch_existing(db, patient.key, kind)


def add_test(clinic: Clinic, patient_key: int, test: Test) -> None:
    with clinic.db.writing() as db:
        _check_fits(db, patient_key, test, None)
        (key,) = tests.add(db, patient_key, [Version(test, "Typed in")])
        audit.record(db, Action.ADDED, patient_key, f"test {key}")


def correct_test(clinic: Clinic, patient_key: int, entry: Entry[Test], test: Test) -> None:
    """Here and below, `entry` is the test as the user saw it."""
    if isinstance(test, FieldTest) and isinstance(entry.test, FieldTest):
        test = _with_untyped_parts(test, entry.test)
    with clinic.db.writing() as db:
        _require_unchanged(db, patient_key, entry)
        _check_fits(db, patient_key, test, entry.key)
        tests.revise(db, entry.key, Version(test, "Corrected", is_correction=True))
        audit.record(db, Action.CHANGED, patient_key, f"test {entry.key}")


def exclude_test(clinic: Clinic, patient_key: int, entry: Entry[Test], reason: str) -> None:
    if not reason.strip():
        raise SightcastError("Give a reason for excluding the test.")
    with clinic.db.writing() as db:
        _require_unchanged(db, patient_key, entry)
        tests.decide(db, entry.key, reason.strip())
        audit.record(db, Action.EXCLUDED, patient_key, f"test {entry.key}")


def include_test(clinic: Clinic, patient_key: int, entry: Entry[Test]) -> None:
    with clinic.db.writing() as db:
        _require_unchanged(db, patient_key, entry)
        tests.decide(db, entry.key, None)
        audit.record(db, Action.UNDID, patient_key, f"the exclusion of test {entry.key}")


def original_of(clinic: Clinic, test_key: int) -> tuple[bytes, str]:
    """The device's file, and its suffix."""
    with clinic.db.reading() as db:
        if (content := tests.original(db, test_key)) is None:
            raise SightcastError("This test has no file of its own. History shows its source.")
    return content, "dcm" if is_dicom(content) else "xml"


def history_of(clinic: Clinic, test_key: int, kind: Kind) -> list[Change]:
    with clinic.db.reading() as db:
        return tests.history(db, test_key, kind)


def add_event(clinic: Clinic, patient_key: int, event: Event) -> None:
    with clinic.db.writing() as db:
        _refusing(check_born, event.when, patients.require(db, patient_key).person.birth_date)
        events.add(db, patient_key, event)
        audit.record(db, Action.ADDED, patient_key, "an event")


def remove_event(clinic: Clinic, patient_key: int, event_key: int) -> None:
    with clinic.db.writing() as db:
        events.remove(db, patient_key, event_key)
        audit.record(db, Action.DELETED, patient_key, f"event {event_key}")


def _recompute(db: Connection, key: int, test: FieldTest, person: Person) -> None:
    """An MD from age norms follows the age."""
    with suppress(BadValueError):  # with no age left, it stays as it was
        if (again := with_computed_md(test, person)) != test:
            tests.revise(
                db, key, Version(again, "Computed for the new birth date", is_correction=True)
            )


def _require_unchanged(db: Connection, patient_key: int, entry: Entry[Test]) -> None:
    now = next(
        (e for e in tests.entries(db, patient_key, entry.test.kind) if e.key == entry.key), None
    )
    if now != entry:
        raise SightcastError("This test was changed elsewhere meanwhile. Look at it again first.")


def _with_untyped_parts(test: FieldTest, before: FieldTest) -> FieldTest:
    """What a form cannot show. A table's points were turned to suit the eye, and turn with it."""
    points = before.points if test.protocol == before.protocol else ()
    from_table = not (before.uid or before.protocol.startswith("Octopus"))
    if from_table and (test.eye is Eye.OS) != (before.eye is Eye.OS):
        points = in_order([point._replace(x=0.0 - point.x) for point in points])
    source = before.md_source if points and test.md == before.md else MdSource.DEVICE
    test = replace(test, points=points, md_source=source, uid=before.uid, vfi=before.vfi)
    if test.when.date and test.when.age is None and before.when.date and before.when.age:
        age = before.when.age + test.when.position - before.when.position
        test = replace(test, when=replace(test.when, age=round(age, 6)))
    return test


def _check_fits(db: Connection, patient_key: int, test: Test, replacing: int | None) -> None:
    _refusing(check_born, test.when, patients.require(db, patient_key).person.birth_date)
    for entry in tests.entries(db, patient_key, test.kind):
        if entry.key == replacing or setup_of(entry.test) != setup_of(test):
            continue
        _refusing(check_comparable, test, entry.test)
        same_occasion = occasion(entry.test) == occasion(test)
        if same_occasion and match(entry.test, test) in (Match.SAME, Match.CONFLICT):
            raise SightcastError("This test is already in the record. Correct it there instead.")


def _refusing(check: Any, *values: object) -> None:
    try:
        check(*values)
    except BadValueError as error:
        raise SightcastError(f"Not saved: {error}.") from error
