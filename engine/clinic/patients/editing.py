"""Changes that a user makes by hand. Each is one transaction."""

from engine.clinic.clinic import Clinic
from engine.clinic.person_changes import refusing, revise_person
from engine.errors import SightcastError
from engine.kinds.registry import readers
from engine.measurements import Entry, Event, Measurement, Person
from engine.reading.identity import Match, check_comparable, match, occasion
from engine.reading.rows import check_born
from engine.records import audit, events, patients, stored_tests
from engine.records.audit import Action
from engine.records.database import Connection
from engine.records.patients import Patient
from engine.records.stored_tests import HistoryStep, Version


def add_patient(clinic: Clinic, person: Person) -> Patient:
    with clinic.db.writing() as db:
        patient = patients.add(db, person)
        audit.record(db, Action.ADDED, patient.key, "the patient")
        return patient


def update_patient(clinic: Clinic, patient: Patient, person: Person) -> None:
    with clinic.db.writing() as db:
        revise_person(db, patient, person)


def add_test(clinic: Clinic, patient_key: int, test: Measurement) -> None:
    with clinic.db.writing() as db:
        _check_fits(db, patient_key, test, None)
        (key,) = stored_tests.add(db, patient_key, [Version(test, "Typed in")])
        audit.record(db, Action.ADDED, patient_key, f"test {key}")


def correct_test(
    clinic: Clinic, patient_key: int, entry: Entry[Measurement], test: Measurement
) -> None:
    """Here and below, `entry` is the test as the user saw it."""
    test = test.correcting(entry.test)
    with clinic.db.writing() as db:
        _require_unchanged(db, patient_key, entry)
        _check_fits(db, patient_key, test, entry.key)
        stored_tests.revise(db, entry.key, Version(test, "Corrected", is_correction=True))
        audit.record(db, Action.CHANGED, patient_key, f"test {entry.key}")


def exclude_test(clinic: Clinic, patient_key: int, entry: Entry[Measurement], reason: str) -> None:
    if not reason.strip():
        raise SightcastError("Give a reason for excluding the test.")
    with clinic.db.writing() as db:
        _require_unchanged(db, patient_key, entry)
        stored_tests.decide(db, entry.key, reason.strip())
        audit.record(db, Action.EXCLUDED, patient_key, f"test {entry.key}")


def include_test(clinic: Clinic, patient_key: int, entry: Entry[Measurement]) -> None:
    with clinic.db.writing() as db:
        _require_unchanged(db, patient_key, entry)
        stored_tests.decide(db, entry.key, None)
        audit.record(db, Action.UNDID, patient_key, f"the exclusion of test {entry.key}")


def original_of(clinic: Clinic, test_key: int) -> tuple[bytes, str]:
    """The device's file, and its suffix."""
    with clinic.db.reading() as db:
        if (content := stored_tests.original(db, test_key)) is None:
            raise SightcastError("This test has no file of its own. History shows its source.")
    return content, readers().binary_suffix(content) or "xml"


def history_of(clinic: Clinic, entry: Entry[Measurement]) -> list[HistoryStep]:
    with clinic.db.reading() as db:
        return stored_tests.history(db, entry.key, type(entry.test))


def add_event(clinic: Clinic, patient_key: int, event: Event) -> None:
    with clinic.db.writing() as db:
        with refusing():
            check_born(event.when, patients.require(db, patient_key).person.birth_date)
        events.add(db, patient_key, event)
        audit.record(db, Action.ADDED, patient_key, "an event")


def remove_event(clinic: Clinic, patient_key: int, event_key: int) -> None:
    with clinic.db.writing() as db:
        events.remove(db, patient_key, event_key)
        audit.record(db, Action.DELETED, patient_key, f"event {event_key}")


def _require_unchanged(db: Connection, patient_key: int, entry: Entry[Measurement]) -> None:
    now = next(
        (e for e in stored_tests.entries(db, patient_key, type(entry.test)) if e.key == entry.key),
        None,
    )
    if now != entry:
        raise SightcastError("This test was changed elsewhere meanwhile. Look at it again first.")


def _check_fits(db: Connection, patient_key: int, test: Measurement, replacing: int | None) -> None:
    with refusing():
        check_born(test.when, patients.require(db, patient_key).person.birth_date)
    for entry in stored_tests.entries(db, patient_key, type(test)):
        if entry.key == replacing or entry.test.setup != test.setup:
            continue
        with refusing():
            check_comparable(test, entry.test)
        same_occasion = occasion(entry.test) == occasion(test)
        if same_occasion and match(entry.test, test) in (Match.SAME, Match.CONFLICT):
            raise SightcastError("This test is already in the record. Correct it there instead.")
