"""One file's way into the records, inside a transaction that any refusal or question rolls back."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.clinic.person_changes import revise_person
from engine.errors import AmbiguousError, Blank, Question
from engine.kinds.registry import kind_named
from engine.measurements import Entry, Measurement, Person, When, completed
from engine.reading import dates
from engine.reading.answers import Answers
from engine.reading.cells import BadValueError
from engine.reading.identity import (
    Match,
    ask_about_change,
    check_comparable,
    match,
    occasion,
    time_clash,
)
from engine.reading.people import identify
from engine.reading.reading import Imported, Reading, refuse
from engine.reading.rows import check_born
from engine.records import imports, patients, stored_tests
from engine.records.acts import Act
from engine.records.door import Change
from engine.records.patients import Patient
from engine.records.stored_tests import Version
from engine.summary import moment
from engine.tasks import checkpoint


@dataclass
class Tally:
    new_tests: int = 0
    new_patients: int = 0
    known_tests: int = 0
    changed_tests: int = 0  # known, but the file added values such as IOP, or replaced them
    notes: list[str] = field(default_factory=list)
    patient_keys: list[int] = field(default_factory=list)


class Storing:
    def __init__(
        self,
        change: Change,
        path: Path,
        reading: Reading,
        answers: Answers,
        import_key: int | None,
        original: bytes | None,
    ) -> None:
        self._change, db = change, change.db
        self.import_key = import_key if import_key and imports.exists(db, import_key) else None
        self.tally = Tally(known_tests=reading.repeats, notes=list(reading.notes))
        self._db, self._reading, self._answers, self._original = db, reading, answers, original
        self._name = path.name.encode(errors="replace").decode()
        self._problems: list[str] = []
        self.repeated: set[int] = set()  # the keys of stored tests that the file holds too

    def store(self) -> Tally:
        by_patient: dict[str, list[Imported]] = defaultdict(list)
        for found in self._reading.tests:
            by_patient[found.patient_id].append(found)
        for patient_id, own in by_patient.items():
            checkpoint()
            try:
                self._store_patient(self._reading.people[patient_id], own)
            except BadValueError as error:
                self._problems.append(f"Line {own[0].line}: {error}.")
        refuse(self._problems)
        return self.tally

    def begun(self) -> int:
        """The import's row, which a file that changes nothing does not make."""
        self.import_key = self.import_key or imports.begin(self._db)
        self._change.details["number"] = self.import_key
        return self.import_key

    def _store_patient(self, stated: Person, own: list[Imported]) -> None:
        def stored(patient_id: str) -> Person | None:
            holder, owner = patients.holder_and_owner(self._db, patient_id)
            return completed(holder.person, owner.person) if holder and owner else None

        if not (person := identify(stated, own[0].line, stored, self._answers)):
            self.tally.notes.append(f"Line {own[0].line}: this patient's tests were skipped.")
            return
        holder, patient = patients.holder_and_owner(self._db, person.patient_id)
        versions = []
        if holder is None or patient is None:
            holder = patient = patients.add(self._db, person)
            imports.note_person(self._db, self.begun(), patient.key, None, person)
            self.tally.new_patients += 1
        elif patient.simulated:
            raise BadValueError(f"the ID {person.patient_id} belongs to a simulated patient")
        else:
            versions = stored_tests.every_version(
                self._db, patient.key, kind_named(self._reading.kind).test_type
            )
            if holder.key == patient.key and person != patient.person:
                revise_person(self._change, patient, person)
                imports.note_person(self._db, self.begun(), patient.key, patient.person, person)
                patient = replace(patient, person=person)
        changed_before = self.tally.changed_tests
        if fresh := self._sift(patient, own, versions):
            merged_from = None if holder.key == patient.key else holder.key
            stored_tests.add(self._db, patient.key, [*map(self._version, fresh)], merged_from)
            self.tally.new_tests += len(fresh)
        if size := len(fresh) + self.tally.changed_tests - changed_before:
            self._change.record(Act.IMPORT, patient.key, tests=size, number=self.begun())
        self.tally.patient_keys.append(patient.key)

    def _sift(
        self, patient: Patient, own: list[Imported], versions: list[Entry[Measurement]]
    ) -> list[Imported]:
        """Returns the tests that are new. Any version of a stored test counts as known, so that
        importing a file again does not undo a correction."""
        current = {entry.key: entry for entry in versions}
        by_setup = {entry.test.setup: entry.test for entry in current.values()}
        by_mark: dict[object, list[Entry[Measurement]]] = defaultdict(list)
        for entry in versions:
            for mark in filter(None, [occasion(entry.test), entry.test.uid]):
                by_mark[mark].append(entry)
        taken: set[int] = set()

        def rivals(test: Measurement) -> dict[Match, list[int]]:
            found: dict[Match, list[int]] = defaultdict(list)
            for entry in by_mark[occasion(test)] + by_mark[test.uid]:
                if entry.key not in taken:
                    found[match(entry.test, test)].append(entry.key)
            return found

        unmatched, fresh = [], []
        for found in self._on_one_clock(own, by_setup):
            if same := rivals(found.test)[Match.SAME]:
                taken.add(same[0])
                self._complete(current[same[0]], found)
            else:
                unmatched.append(found)
        for found in unmatched:
            try:
                check_born(found.test.when, patient.person.birth_date)
                check_comparable(found.test, by_setup.get(found.test.setup, found.test))
                if self._is_new(found, rivals(found.test), taken) and self._is_own(found, patient):
                    fresh.append(found)
            except BadValueError as error:
                self._problems.append(f"Line {found.line}: {error}.")
        return fresh

    def _on_one_clock(
        self, own: list[Imported], by_setup: dict[tuple[str, ...], Measurement]
    ) -> list[Imported]:
        """Dates and years from baseline join only through the baseline's date."""
        first_lines: dict[tuple[str, ...], int] = {}
        kept = []
        for found in own:
            other = by_setup.get(found.test.setup, found.test)
            line = first_lines.setdefault(found.test.setup, found.line)
            convertible = {found.test.basis, other.basis} == {"date", "years"}
            if not (clash := time_clash(found.test, other)):
                kept.append(found)
            elif convertible and (baseline := self._answers.on("baseline_date", line)):
                kept.append(replace(found, test=_reckoned(found.test, baseline)))
            elif self._answers.on("mixed_time", line):
                self.tally.notes.append(f"Line {found.line}: skipped, as asked.")
            else:
                blank = Blank("baseline_date", "DATE", "the date of this eye's year 0")
                text = f"Line {line}, patient {found.patient_id}, {found.test.eye}: {clash}."
                choices = {"skip": "leave this eye's new tests out"}
                raise AmbiguousError(
                    Question(text, "mixed_time", choices, blank if convertible else None, line)
                )
        return kept

    def _complete(self, entry: Entry[Measurement], found: Imported) -> None:
        stands = not entry.corrected and match(entry.test, found.test) is Match.SAME
        if stands and (fuller := entry.test.completed_by(found.test)) != entry.test:
            self._revise(entry.key, replace(found, test=fuller))
        else:
            self.tally.known_tests += 1
            self.repeated.update([entry.key] if stands else ())

    def _is_new(self, found: Imported, rivals: dict[Match, list[int]], taken: set[int]) -> bool:
        option = "changed_test" if rivals[Match.CONFLICT] else "same_day"
        if not (keys := set(rivals[Match.CONFLICT] or rivals[Match.SAME_DAY])):
            return True
        when = f" on {text}" if (text := moment(found.test.when)) else ""
        if option == "changed_test":
            doubt = f"already has this test, with different values from {self._place(found)}"
        else:
            doubt = (
                f"already has a test of this eye{when}, with different values from "
                f"{self._place(found)}, and no time of day tells the two apart"
            )
        answer = self._answer(found, option, f"Patient {found.patient_id} {doubt}.")
        if answer == "replace":
            if len(keys) > 1:
                raise BadValueError("several stored tests could be the one to replace")
            taken |= keys
            self._revise(keys.pop(), found)
        return answer == "keep"

    def _is_own(self, found: Imported, patient: Patient) -> bool:
        """A device's UID under another patient means that one of the two is filed wrongly."""
        uid = found.test.uid
        for test_key, owner in stored_tests.with_uid(self._db, uid).items() if uid else ():
            if owner != patient.key and (other := patients.get(self._db, owner)):
                text = (
                    f"{self._place(found).capitalize()} is for patient {found.patient_id}, but the "
                    f"device gave a test of patient {other.person.patient_id} the same UID. "
                    "One of the two may be filed wrongly."
                )
                answer = self._answer(found, "changed_test", text)
                if answer == "replace":
                    stored_tests.decide(
                        self._db,
                        test_key,
                        "A later export names another patient",
                        f"import {self.begun()}",
                    )
                    self._change.record(Act.EXCLUDE_TEST, owner, test=test_key)
                return answer != "skip"
        return True

    def _answer(self, found: Imported, option: str, text: str) -> str:
        if not (answer := self._answers.on(option, found.line)):
            raise ask_about_change(text, option, found.line)
        if answer == "skip":
            self.tally.notes.append(f"Line {found.line}: skipped in favour of the stored test.")
        return answer

    def _place(self, found: Imported) -> str:
        return f"line {found.line}" if found.source else "this file"

    def _revise(self, key: int, found: Imported) -> None:
        stored_tests.revise(self._db, key, self._version(found))
        self.tally.changed_tests += 1

    def _version(self, found: Imported) -> Version:
        if found.source:
            return Version(
                found.test, f"{self._name}, line {found.line}", found.source, self.begun()
            )
        return Version(found.test, self._name, "", self.begun(), original=self._original)


def _reckoned(test: Measurement, baseline: str) -> Measurement:
    try:
        start = When(date=dates.past_date(baseline, "ymd"))
    except BadValueError as error:
        raise BadValueError(f"the baseline “{baseline}” {error}") from None
    if test.when.date:
        when = When(years=round(test.when.position - start.position, 6), age=test.when.age)
    else:
        when = replace(test.when, date=start.later_by(test.when.position).date)
    return replace(test, when=when)
