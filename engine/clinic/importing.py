"""Stores imported files: each whole or not at all, and nothing twice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.clinic.editing import revise_person
from engine.clinic.folder import Clinic
from engine.errors import AmbiguousError, Question, SightcastError
from engine.importers.cells import BadValueError
from engine.importers.files import find_files, read_file
from engine.importers.identity import (
    Match,
    check_comparable,
    completed,
    match,
    merge_person,
    occasion,
)
from engine.importers.reading import Answers, Imported, Reading, refuse
from engine.importers.rows import check_born
from engine.measurements import Entry, Person, SeriesKey, Test
from engine.records import patients, tests
from engine.records.database import Connection
from engine.records.patients import Patient
from engine.records.tests import Version
from engine.summary import count, moment
from engine.tasks import Progress, Task


@dataclass
class FileReport:
    path: Path
    new_tests: int = 0
    new_patients: int = 0
    known_tests: int = 0
    completed_tests: int = 0  # known, but the file added values such as IOP
    notes: list[str] = field(default_factory=list)
    patient_keys: list[int] = field(default_factory=list)
    refusal: str | None = None
    question: Question | None = None
    answers: Answers = field(default_factory=Answers)  # those given so far

    def __str__(self) -> str:
        if self.refusal:
            return f"Not imported. {self.refusal}"
        parts = [f"{count(self.new_tests, 'new test')}"]
        if self.new_patients:
            parts.append(count(self.new_patients, "new patient"))
        if self.known_tests:
            parts.append(f"{self.known_tests:,} already present")
        if self.completed_tests:
            parts.append(f"{self.completed_tests:,} given values that they lacked")
        return ", ".join(parts) + "."


def import_paths(
    clinic: Clinic, paths: Sequence[Path], answers: Answers, reports: list[FileReport] | None = None
) -> Task[list[FileReport]]:
    """Adds to `reports` file by file, so that a caller who cancels still learns what was stored."""
    files = find_files(paths)
    if not files:
        raise SightcastError("There are no CSV, TSV or XLSX files there.")
    reports = [] if reports is None else reports
    for index, path in enumerate(files):
        yield Progress("Importing", index / len(files))
        try:
            reading = read_file(path, answers)
            yield Progress("Importing", (index + 0.5) / len(files))
            with clinic.db.writing() as db:
                reports.append(_Import(db, path, reading, answers).store())
        except SightcastError as error:
            question = error.question if isinstance(error, AmbiguousError) else None
            reports.append(FileReport(path, refusal=str(error), question=question, answers=answers))
    return reports


class _Import:
    """One file's way into the records, inside one transaction that any refusal rolls back."""

    def __init__(self, db: Connection, path: Path, reading: Reading, answers: Answers) -> None:
        self.db = db
        self.reading = reading
        self.answers = answers
        self.report = FileReport(path, known_tests=reading.repeats, notes=list(reading.notes))
        self.problems: list[str] = []
        self.import_key: int | None = None

    def store(self) -> FileReport:
        by_patient: dict[str, list[Imported]] = defaultdict(list)
        for found in self.reading.tests:
            by_patient[found.patient_id].append(found)
        for patient_id, own in by_patient.items():
            try:
                patient, is_new = self._patient(self.reading.people[patient_id], own[0].line)
            except BadValueError as error:
                self.problems.append(f"Line {own[0].line}: {error}.")
                continue
            stored = [] if is_new else tests.every_version(self.db, patient.key, self.reading.kind)
            if fresh := self._sift(patient, own, stored):
                tests.add(self.db, patient.key, [self._version(one, one.test) for one in fresh])
                self.report.new_tests += len(fresh)
            self.report.patient_keys.append(patient.key)
        refuse(self.problems)
        return self.report

    def _patient(self, person: Person, line: int) -> tuple[Patient, bool]:
        patient = patients.find(self.db, person.patient_id)
        if patient is None:
            self.report.new_patients += 1
            return patients.add(self.db, person), True
        if patient.simulated:
            raise BadValueError(f"the ID {person.patient_id} belongs to a simulated patient")
        merged = merge_person(patient.person, person, line, self.answers)
        if merged != patient.person:
            revise_person(self.db, patient, merged)
        return Patient(patient.key, merged, patient.simulated, patient.revision), False

    def _sift(
        self, patient: Patient, own: list[Imported], stored: list[Entry[Test]]
    ) -> list[Imported]:
        """Returns the tests that are new. Any version of a stored test counts as known, so that
        importing a file again does not undo a correction."""
        current = {entry.key: entry for entry in stored}
        by_series = {SeriesKey.of(entry.test): entry.test for entry in current.values()}
        by_occasion: dict[object, list[Entry[Test]]] = defaultdict(list)
        for entry in stored:
            by_occasion[occasion(entry.test)].append(entry)
        unmatched, recognised = [], set()
        for found in own:
            rivals = by_occasion[occasion(found.test)]
            same = [entry.key for entry in rivals if match(entry.test, found.test) is Match.SAME]
            if key := next((key for key in same if key not in recognised), None):
                recognised.add(key)
                self._complete(current[key], found)
            else:
                unmatched.append(found)
        fresh = []
        for found in unmatched:
            try:
                check_born(found.test.when, patient.person.birth_date)
                check_comparable(found.test, by_series.get(SeriesKey.of(found.test), found.test))
                rivals = [e for e in by_occasion[occasion(found.test)] if e.key not in recognised]
                if self._is_another_test(found, {match(e.test, found.test) for e in rivals}):
                    fresh.append(found)
            except BadValueError as error:
                self.problems.append(f"Line {found.line}: {error}.")
        return fresh

    def _complete(self, entry: Entry[Test], found: Imported) -> None:
        fuller = completed(entry.test, found.test)
        if fuller == entry.test or entry.corrected:
            self.report.known_tests += 1
        else:
            tests.revise(self.db, entry.key, self._version(found, fuller))
            self.report.completed_tests += 1

    def _is_another_test(self, found: Imported, matches: set[Match]) -> bool:
        if Match.CONFLICT in matches:
            raise BadValueError(
                f"this test of patient {found.patient_id} is already stored with different "
                "values; correct it in the patient's record, or remove it from the file"
            )
        if Match.SAME_DAY not in matches or self.answers.same_day == "keep":
            return True
        if self.answers.same_day == "skip":
            self.report.notes.append(f"Line {found.line}: skipped in favour of the stored test.")
            return False
        raise AmbiguousError(
            Question(
                f"Patient {found.patient_id} already has a test of this eye on "
                f"{moment(found.test.when)}, with other values than line {found.line}, and no "
                "time of day tells the two apart.",
                "same_day",
                {"keep": "they are two tests; keep both", "skip": "keep only the stored test"},
            )
        )

    def _version(self, found: Imported, test: Test) -> Version:
        self.import_key = self.import_key or tests.begin_import(self.db)
        name = self.report.path.name.encode(errors="replace").decode()
        return Version(test, f"{name}, line {found.line}", found.source, self.import_key)
