"""Reads the columns that all tables share, and collects what is wrong with each row."""

import datetime as dt
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from engine.errors import AmbiguousError, Question, SightcastError
from engine.importers import cells, dates
from engine.importers.cells import BadValueError
from engine.importers.identity import merge_person
from engine.importers.reading import Answers
from engine.importers.table import Row, Table
from engine.measurements import Eye, Person, When
from engine.summary import day

T = TypeVar("T")

_PERSON_COLUMNS = ("patient", "name", "first_name", "last_name", "birth_date", "sex", "diagnosis")
_YEAR_UNITS = ("", "y", "yr", "yrs", "year", "years")


class RowReader:
    def __init__(self, table: Table, answers: Answers) -> None:
        self.table = table
        self.answers = answers
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.people: dict[str, Person] = {}
        # A column with nothing in it, as a template leaves behind, counts as absent.
        self._filled = {name for name in table.columns if any(row[name] for row in table.rows)}
        self._known: dict[tuple[str, ...], str] = {}
        self._date_order = dates.settle_order(
            ((row.line, row[name]) for row in table.rows for name in ("date", "birth_date")),
            answers.date_order,
        )
        self._ask_about_eye_codes()
        for name in {"years", "age"} & table.columns.keys():
            if (column := table.columns[name]).unit not in _YEAR_UNITS and not self.has("date"):
                raise SightcastError(f"The column “{column.heading}” must be in years.")

    def has(self, column: str) -> bool:
        return column in self._filled

    def require(self, *columns: str | tuple[str, ...]) -> None:
        """Each argument is a column, or a choice of columns."""
        choices = [(column,) if isinstance(column, str) else column for column in columns]
        missing = [" or ".join(names) for names in choices if not any(map(self.has, names))]
        if missing:
            present = ", ".join(f"“{heading[:40]}”" for heading in self.table.headings[:12])
            raise SightcastError(
                f"The table has no values for {', nor for '.join(missing)}. "
                f"Its columns are {present}."
            )

    @contextmanager
    def checking(self, row: Row) -> Iterator[None]:
        """Notes the row's first fault and goes on, so that one message can name every bad row."""
        try:
            yield
            if row.overflows:
                raise BadValueError("there are more values than headings (look for a stray comma)")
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
        return self.required(row, "eye", partial(cells.eye, zero_is=self.answers.eye_codes))

    def patient(self, row: Row) -> str:
        """The row's patient ID. Their other details gather in `people`."""
        details = tuple(row[column] for column in _PERSON_COLUMNS)
        if details not in self._known:
            person = self._person(row)
            known = self.people.setdefault(person.patient_id, person)
            self.people[person.patient_id] = merge_person(known, person, row.line, self.answers)
            self._known[details] = person.patient_id
        return self._known[details]

    def when(self, row: Row, *, future: bool = False, timed: bool = True) -> When:
        """The first of date, years and age that the table has is required; the rest are extras."""
        basis = next(filter(self.has, ("date", "years", "age")[: 3 if timed else 2]), None)
        when = When(
            years=self._number(row, "years", cells.YEARS, basis),
            age=self._number(row, "age", cells.AGE, basis),
        )
        if basis != "date":
            return when
        parse = dates.date if future else dates.past_date
        date = self.required(row, "date", partial(parse, order=self._date_order))
        time = self.required(row, "date", dates.time_within)
        return replace(when, date=date, time=time or self.optional(row, "time", dates.time))

    def _number(
        self, row: Row, column: str, quantity: cells.Quantity, basis: str | None
    ) -> float | None:
        if column == basis:
            return self.required(row, column, quantity)
        return self.optional(row, column, quantity)

    def _person(self, row: Row) -> Person:
        def text(column: str) -> str:
            # A surname may be Na or Null, so no word counts as missing here.
            return self.required(row, column, cells.text) if row[column] else ""

        return Person(
            patient_id=self.required(row, "patient", cells.patient_id),
            name=text("name") or f"{text('first_name')} {text('last_name')}".strip(),
            birth_date=self.optional(
                row, "birth_date", partial(dates.past_date, order=self._date_order)
            ),
            sex=self.optional(row, "sex", cells.sex) or "",
            diagnosis=self.optional(row, "diagnosis", cells.text) or "",
        )

    def _heading(self, column: str) -> str:
        return self.table.columns[column].heading

    def _ask_about_eye_codes(self) -> None:
        codes = {row["eye"] for row in self.table.rows}
        if codes & {"0", "1"} and not codes & {"2", "3"} and not self.answers.eye_codes:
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
