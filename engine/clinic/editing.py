"""Changes that a user makes by hand. Each is one transaction."""

import shutil
from typing import Any

from engine.clinic.folder import Clinic
from engine.errors import SightcastError
from engine.importers.cells import BadValueError
from engine.importers.identity import Match, check_comparable, match, occasion
from engine.importers.rows import check_born
from engine.measurements import Event, Kind, Person, SeriesKey, Test
from engine.records import charts, events, patients, studies, tests
from engine.records.database import Connection
from engine.records.patients import Patient
from engine.records.tests import Change, Version


def add_patient(clinic: Clinic, person: Person) -> Patient:
    with clinic.db.writing() as db:
        return patients.add(db, person)


def update_patient(clinic: Clinic, patient: Patient, person: Person) -> None:
    with clinic.db.writing() as db:
        revise_person(db, patient, person)


def revise_person(db: Connection, patient: Patient, person: Person) -> None:
    patients.update(db, patient, person)
    if person.birth_date != patient.person.birth_date:
        for kind in Kind:
            for entry in tests.entries(db, patient.key, kind):
                _refusing(check_born, entry.test.when, person.birth_date)
            charts.touch_existing(db, patient.key, kind)


def delete_patient(clinic: Clinic, patient: Patient) -> None:
    """Results go first: interrupted halfway, they are only computed again."""
    shutil.rmtree(clinic.results_folder(patient.key), ignore_errors=True)
    with clinic.db.writing() as db:
        for study in studies.holding(db, patient.key):
            (clinic.studies_folder / study.file).unlink(missing_ok=True)
            studies.remove(db, study.key)
        patients.delete(db, patient.key)
    shutil.rmtree(clinic.results_folder(patient.key), ignore_errors=True)
    clinic.db.scrub()


def add_test(clinic: Clinic, patient_key: int, test: Test) -> None:
    with clinic.db.writing() as db:
        _check_fits(db, patient_key, test, None)
        tests.add(db, patient_key, [Version(test, "Typed in")])


def correct_test(clinic: Clinic, patient_key: int, test_key: int, test: Test) -> None:
    with clinic.db.writing() as db:
        _check_fits(db, patient_key, test, test_key)
        tests.revise(db, test_key, Version(test, "Corrected", is_correction=True))


def exclude_test(clinic: Clinic, test_key: int, reason: str) -> None:
    if not reason.strip():
        raise SightcastError("Give a reason for excluding the test.")
    with clinic.db.writing() as db:
        tests.decide(db, test_key, reason.strip())


def include_test(clinic: Clinic, test_key: int) -> None:
    with clinic.db.writing() as db:
        tests.decide(db, test_key, None)


def history_of(clinic: Clinic, test_key: int, kind: Kind) -> list[Change]:
    with clinic.db.reading() as db:
        return tests.history(db, test_key, kind)


def add_event(clinic: Clinic, patient_key: int, event: Event) -> None:
    with clinic.db.writing() as db:
        _refusing(check_born, event.when, _require_patient(db, patient_key).person.birth_date)
        events.add(db, patient_key, event)


def remove_event(clinic: Clinic, patient_key: int, event_key: int) -> None:
    with clinic.db.writing() as db:
        events.remove(db, patient_key, event_key)


def _require_patient(db: Connection, key: int) -> Patient:
    if (patient := patients.get(db, key)) is None:
        raise SightcastError("This patient is no longer in the clinic.")
    return patient


def _check_fits(db: Connection, patient_key: int, test: Test, replacing: int | None) -> None:
    _refusing(check_born, test.when, _require_patient(db, patient_key).person.birth_date)
    for entry in tests.entries(db, patient_key, test.kind):
        if entry.key == replacing or SeriesKey.of(entry.test) != SeriesKey.of(test):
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
