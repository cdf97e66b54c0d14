"""A model of a clinic's records that is simple enough to be plainly right.

Sightcast must work out from dates and values which rows are one test. The model is told, because
every row names the exam that it came from.
"""

import datetime as dt
import itertools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

BIRTH_DATES = {"A": dt.date(1945, 1, 20), "B": dt.date(1985, 1, 20), "C": dt.date(1960, 1, 20)}


class Exam(NamedTuple):
    """A test as the perimeter exports it. One with no MD has points, from which it is computed."""

    date: dt.date
    eye: str
    md: float | None


# Two exams of one day are both exported as the right eye's, so one of them may be mislabelled.
TWINS = (Exam(dt.date(2019, 3, 14), "OD", -12.0), Exam(dt.date(2019, 3, 14), "OD", -1.0))
CLOCKED = Exam(dt.date(2020, 3, 14), "OD", -3.0)  # two systems give it times six minutes apart
AMENDED = Exam(dt.date(2021, 3, 14), "OD", -5.0)  # only A has it, and some exports change its MD
POINTS = Exam(dt.date(2018, 3, 14), "OS", None)


class Row(NamedTuple):
    exam: Exam
    md: float | None
    extras: frozenset[str]  # which of psd, iop and false_positives it gives
    time: str = ""


class File(NamedTuple):
    patient_id: str
    rows: tuple[Row, ...]


class Fact(NamedTuple):
    """How one exam stands in a patient's record."""

    exam: Exam
    eye: str
    md: float | None
    extras: frozenset[str]
    exclusion: str | None
    copies: int


@dataclass
class Statement:
    """What one import, or one correction, said about an exam."""

    revision: int  # zero at first; each correction or replacement has a higher number
    eye: str
    md: float | None
    extras: frozenset[str]
    import_key: int | None  # None for what no undo takes out
    is_correction: bool = False


@dataclass
class Holding:
    """One exam under one ID."""

    statements: list[Statement] = field(default_factory=list)
    decision: tuple[int, str | None] | None = None
    reviewed: bool = False


@dataclass
class Model:
    born: dict[str, dt.date] = field(default_factory=dict)  # every ID that has a record
    merged_into: dict[str, str] = field(default_factory=dict)
    holdings: dict[tuple[str, Exam], Holding] = field(default_factory=dict)
    imports: list[int] = field(default_factory=list)
    waiting: dict[File, bool] = field(default_factory=dict)  # whether the inbox has a copy of it
    erased: set[str] = field(default_factory=set)
    clock: int = 0

    # What follows from it.

    @property
    def listed(self):
        return sorted(self.born.keys() - self.merged_into.keys())

    def ids_of(self, patient_id):
        """All the IDs of the patient who has this one."""
        kept = self.merged_into.get(patient_id, patient_id)
        return [one for one in self.born if self.merged_into.get(one, one) == kept]

    def exams_of(self, patient_id):
        ids, found = self.ids_of(patient_id), defaultdict(list)
        for (holder, exam), holding in self.holdings.items():
            if holder in ids:
                found[exam].append(holding)
        return found

    def facts(self, patient_id):
        """Each exam counts once, with its last revision and the last decision about it."""
        found = []
        for exam, holdings in self.exams_of(patient_id).items():
            said = [one for holding in holdings for one in holding.statements]
            last = max(said, key=lambda one: one.revision)
            standing = (one.extras for one in said if one.revision == last.revision)
            extras = frozenset(itertools.chain(*standing))
            usual = (0, "40% false positives" if "false_positives" in extras else None)
            _, exclusion = max((h.decision for h in holdings if h.decision), default=usual)
            found.append(Fact(exam, last.eye, last.md, extras, exclusion, len(holdings) - 1))
        return found

    def question_about(self, file):
        if file.patient_id in self.erased and file.patient_id not in self.born:
            return "erased_patient"
        exams, in_file = self.exams_of(file.patient_id), {row.exam for row in file.rows}
        for row in file.rows:
            if row.exam in exams:
                said = {one.md for holding in exams[row.exam] for one in holding.statements}
                if row.md not in said:
                    return "same_day"
            elif any(
                (fact.exam.date, fact.eye) == (row.exam.date, row.exam.eye)
                for fact in self.facts(file.patient_id)
                if fact.exam not in in_file
            ):
                return "same_day"
        return None

    # What can be done to it.

    def store(self, file, import_key):
        """An import that says nothing new has no key, and cannot be undone."""
        self.born.setdefault(file.patient_id, BIRTH_DATES[file.patient_id])
        self.waiting.pop(file, None)
        self.imports += [import_key] if import_key else []
        for row in file.rows if import_key else ():
            holding = self.holdings.setdefault((file.patient_id, row.exam), Holding())
            same = [s for s in holding.statements if s.md == row.md and not s.is_correction]
            revision = same[0].revision if same else self._tick() if holding.statements else 0
            holding.statements.append(
                Statement(revision, row.exam.eye, row.md, row.extras, import_key)
            )

    def undo(self, import_key):
        self.imports.remove(import_key)
        for key, holding in list(self.holdings.items()):
            corrected = max((s.revision for s in holding.statements if s.is_correction), default=0)
            holding.statements = [
                one
                for one in holding.statements
                if one.import_key != import_key or one.revision < corrected
            ]
            if not holding.statements:
                del self.holdings[key]

    def correct(self, patient_id, fact):
        correction = Statement(self._tick(), fact.eye, fact.md, fact.extras, None, True)
        for holding in self.exams_of(patient_id)[fact.exam]:
            holding.statements.append(correction)

    def decide(self, patient_id, exam, exclusion):
        decision = (self._tick(), exclusion)
        for holding in self.exams_of(patient_id)[exam]:
            holding.decision = decision

    def mark(self, patient_id, *, reviewed):
        for holding in itertools.chain(*self.exams_of(patient_id).values()):
            holding.reviewed = reviewed

    def erase(self, patient_id):
        ids = self.ids_of(patient_id)
        self.erased.update(ids)
        self.born = {one: date for one, date in self.born.items() if one not in ids}
        self.merged_into = {one: kept for one, kept in self.merged_into.items() if one not in ids}
        self.holdings = {key: one for key, one in self.holdings.items() if key[0] not in ids}
        self.waiting = {
            file: is_copied
            for file, is_copied in self.waiting.items()
            if not (is_copied and file.patient_id in ids)
        }

    def _tick(self):
        self.clock += 1
        return self.clock
