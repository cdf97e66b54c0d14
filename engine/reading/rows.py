"""Reads the columns that all tables share, and collects what is wrong with each row."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from engine.errors import AmbiguousError, Blank, Question, SightcastError
from engine.measurements import DAYS_PER_YEAR, Eye, Measurement, Person, When
from engine.reading import cells, dates
from engine.reading.answers import Answers
from engine.reading.cells import BadValueError
from engine.reading.identity import Match, ask_about_change, match, occasion
from engine.reading.people import LeftOutError, identify
from engine.reading.reading import Imported, Reading, refuse
from engine.reading.table import Row, Table, ask_for_columns
from engine.summary import day, in_words
from engine.tasks import checkpoint

T = TypeVar("T")

_PERSON_COLUMNS = ("patient", "name", "first_name", "last_name", "birth_date", "sex", "diagnosis")
_PER_YEAR = {"years": 1, "months": 12, "weeks": DAYS_PER_YEAR / 7, "days": DAYS_PER_YEAR}
_UNITS = {
    **dict.fromkeys(["", "y", "yr", "yrs", "year", "years"], "years"),
    **dict.fromkeys(["mo", "month", "months"], "months"),
    **dict.fromkeys(["wk", "week", "weeks"], "weeks"),
    **dict.fromkeys(["d", "day", "days"], "days"),
}


class RowReader:
    def __init__(self, table: Table, answers: Answers) -> None:
        self.table = table
        self.answers = answers
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.people: dict[str, Person] = {}
        # A column with nothing in it, as a template leaves behind, counts as absent.
        self._filled = {name for name in table.columns if any(row[name] for row in table.rows)}
        self._known: dict[tuple[object, ...], str | None] = {}
        self._ids: dict[str, str] = {}  # another ID given on its first line holds for the rest
        self._date_order = dates.settle_order(
            ((row.line, row[name]) for row in table.rows for name in ("date", "birth_date")),
            answers["date_order"],
        )
        self._ask_about_eye_codes()
        self._check_stated_eye()
        if all(re.fullmatch(r"\d+[.,]0", row["patient"]) for row in table.rows):
            self.notes.append("Every ID ends in .0, and is kept so: 12.0 and 12 are two patients.")
        self._visit_years: float | None = None
        if self.has("age") and _UNITS.get(table.columns["age"].unit) != "years":
            if not (self.has("date") or self.has("years")):
                raise SightcastError(f"The column “{self._heading('age')}” must be in years.")
            self._filled.remove("age")
        self._per_year = _PER_YEAR[self._time_unit()] if self.has("years") else 1

    def has(self, column: str) -> bool:
        return column in self._filled

    def answered(self, option: str, quantity: cells.Quantity) -> float | None:
        if (value := self.answers.number(option)) is None:
            return None
        try:
            return quantity.check(value)
        except BadValueError as error:
            raise SightcastError(f"The answer {value:g} {error}.") from error

    def require(self, *columns: str | tuple[str, ...]) -> None:
        """Each argument is a column, or a choice of columns."""
        choices = [(column,) if isinstance(column, str) else column for column in columns]
        no_ids = "patient" in self.table.columns or "patient" in self.answers.columns
        stated = {
            "eye": self.answers["eye"],
            "patient": no_ids,
        }  # missing IDs are asked for by name
        missing = [
            " or ".join(names)
            for names in choices
            if not any(self.has(name) or stated.get(name) for name in names)
        ]
        if missing:
            present = ", ".join(f"“{heading[:40]}”" for heading in self.table.headings[:12])
            lack = f"has no values for {in_words(missing)}"
            if len(missing) > 2:
                lack = "is unfamiliar, so its columns need naming"
            raise ask_for_columns(f"The table {lack}. Its columns are {present}.")

    def space_visits(self) -> None:
        """Lets visit numbers stand for time, in a table that has no other."""
        if any(map(self.has, ("date", "years", "age"))) or not self.has("test"):
            return
        if not all(row["test"].isdecimal() for row in self.table.rows):
            return
        if (months := self.answered("visit_months", cells.VISIT_MONTHS)) is None:
            text = f"The tests are numbered under “{self._heading('test')}”, but have no dates."
            blank = Blank("visit_months", "N", "the months between visits")
            raise AmbiguousError(Question(text, blank=blank))
        self._visit_years = months / 12
        self._filled.add("years")

    def each_test(self, kind: str, read: Callable[[Row], Measurement]) -> Reading:
        """For tables with a row for each test. A row that repeats another is read once."""
        occasions: dict[tuple[object, ...], list[Imported]] = defaultdict(list)
        repeats = 0
        for row in self.table.rows:
            with self.checking(row):
                patient, test = self.patient(row), read(row)
                check_born(test.when, self.people[patient].birth_date)
                found = Imported(patient, test, row.line, self.table.source_of([row]))
                repeats += self._add(found, occasions[patient, occasion(test)])
        refuse(self.problems)
        tests = [found for group in occasions.values() for found in group]
        return Reading(kind, self.people, tests, self.notes, repeats)

    @contextmanager
    def checking(self, row: Row) -> Iterator[None]:
        """Notes the row's first fault and goes on, so that one message can name every bad row."""
        checkpoint()
        try:
            yield
            if row.overflows:
                raise BadValueError("there are more values than headings (look for a stray comma)")
        except LeftOutError:
            self.notes.append(f"Line {row.line}: skipped, as asked.")
        except BadValueError as error:
            self.problems.append(f"Line {row.line}: {error}.")

    def required(self, row: Row, column: str, parse: Callable[[str], T]) -> T:
        if not row[column]:
            raise BadValueError(f"{self._heading(column)} is empty")
        try:
            return parse(row[column])
        except BadValueError as error:
            shown = row[column] if len(row[column]) <= 40 else row[column][:40] + "…"
            raise BadValueError(f"{self._heading(column)} “{shown}” {error}") from None

    def optional(self, row: Row, column: str, parse: Callable[[str], T]) -> T | None:
        if cells.is_missing(row[column]):
            return None
        try:
            return self.required(row, column, parse)
        except BadValueError as error:
            self.notes.append(f"Line {row.line}: {error}, and was left out.")
            return None

    def eye(self, row: Row) -> Eye:
        if (stated := self.answers["eye"]) and not self.has("eye"):
            return Eye(stated)
        return self.required(row, "eye", partial(cells.eye, zero_is=self.answers["eye_codes"]))

    def patient(self, row: Row) -> str:
        """The row's patient ID. Their other details gather in `people`."""
        details: tuple[object, ...] = tuple(row[column] for column in _PERSON_COLUMNS)
        if self.has("patient") and not (row["patient"] or row["birth_date"]):
            details += (row.line,)  # nothing shows that two such rows are one person's
        if details not in self._known:
            stated = self._person(row)
            meant = replace(stated, patient_id=self._ids.get(stated.patient_id, stated.patient_id))
            person = identify(meant, row.line, self.people.get, self.answers)
            self._known[details] = person.patient_id if person else None
            if person:
                self.people[person.patient_id] = person
                if stated.patient_id:
                    self._ids.setdefault(stated.patient_id, person.patient_id)
        if (patient_id := self._known[details]) is None:
            raise LeftOutError
        return patient_id

    def when(self, row: Row, *, future: bool = False, timed: bool = True) -> When:
        """The first of date, years and age that the table has is required; the rest are extras."""
        basis = next(filter(self.has, ("date", "years", "age")[: 3 if timed else 2]), None)
        when = When(
            years=self._years(row, basis),
            age=self._number(row, "age", cells.AGE, basis) if self.has("age") else None,
        )
        if basis != "date":
            return when
        parse = dates.date if future else dates.past_date
        date = self.required(row, "date", partial(parse, order=self._date_order))
        time = self.required(row, "date", dates.time_within)
        return replace(when, date=date, time=time or self.optional(row, "time", dates.time))

    def _years(self, row: Row, basis: str | None) -> float | None:
        if self._visit_years:
            return round((self.required(row, "test", cells.number) - 1) * self._visit_years, 6)

        def in_years(cell: str) -> float:
            if self._per_year == 1:
                return cells.YEARS(cell)
            if re.search(r",\d{3}$", cell):
                raise BadValueError("may have a thousands separator; leave it out")
            return cells.YEARS.check(round(cells.number(cell) / self._per_year, 6))

        return self._number(row, "years", in_years, basis)

    def _time_unit(self) -> str:
        column = self.table.columns["years"]
        stated = None if column.unfamiliar and not column.unit else _UNITS.get(column.unit)
        if unit := stated or self.answers["time_unit"] or ("years" if self.has("date") else None):
            return unit
        text = f"The column “{column.heading}” does not say what it counts."
        raise AmbiguousError(Question(text, "time_unit", {unit: unit for unit in _PER_YEAR}))

    def _add(self, found: Imported, others: list[Imported]) -> bool:
        """Adds a test to those of its occasion. Returns whether it only repeated one of them."""
        matches = [match(other.test, found.test, one_file=True) for other in others]
        if Match.SAME in matches:
            other = others[index := matches.index(Match.SAME)]
            others[index] = replace(other, test=other.test.completed_by(found.test))
            return True
        if Match.CONFLICT in matches:
            other = others[matches.index(Match.CONFLICT)]
            if not (answer := self.answers.on("changed_test", found.line)):
                text = f"Line {found.line} is the test of line {other.line}, with different values."
                raise ask_about_change(text, "changed_test", found.line)
            if answer == "skip":
                raise LeftOutError
            if answer == "replace":
                others.remove(other)
        others.append(found)
        return False

    def _number(
        self, row: Row, column: str, quantity: Callable[[str], float], basis: str | None
    ) -> float | None:
        if column == basis:
            return self.required(row, column, quantity)
        return self.optional(row, column, quantity)

    def _person(self, row: Row) -> Person:
        def text(column: str) -> str:
            # A surname may be Na or Null, so no word counts as missing here.
            return self.required(row, column, cells.text) if row[column] else ""

        return Person(
            patient_id=self.required(row, "patient", cells.patient_id) if row["patient"] else "",
            name=text("name") or f"{text('first_name')} {text('last_name')}".strip(),
            birth_date=self.optional(
                row, "birth_date", partial(dates.past_date, order=self._date_order)
            ),
            sex=self.optional(row, "sex", cells.sex) or "",
            diagnosis=self.optional(row, "diagnosis", cells.text) or "",
        )

    def _heading(self, column: str) -> str:
        return self.table.columns[column].heading

    def _check_stated_eye(self) -> None:
        """A table may have a column for each eye, such as "MD (OD)"."""
        if self.has("eye") or not (stated := self.answers["eye"]):
            return
        for column in self.table.columns.values():
            if cells.eyes_in(column.heading) - {stated}:
                raise ask_for_columns(f"“{column.heading}” is not a column for {stated}.")

    def _ask_about_eye_codes(self) -> None:
        codes = {row["eye"] for row in self.table.rows}
        if codes & {"0", "1"} and not codes & {"2", "3"} and not self.answers["eye_codes"]:
            raise AmbiguousError(
                Question(
                    "The eye is coded as 0 or 1, and perimeters use these codes both ways round.",
                    "eye_codes",
                    {"0-right": "0 is the right eye", "0-left": "0 is the left eye"},
                )
            )


def check_born(when: When, birth_date: dt.date | None) -> None:
    if when.date and birth_date and when.date < birth_date:
        raise BadValueError(
            f"the date {day(when.date)} is before the patient's birth on {day(birth_date)}"
        )
