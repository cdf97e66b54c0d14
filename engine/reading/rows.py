"""Reads the columns that all tables share, and collects what is wrong with each row."""

import datetime as dt
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias, TypeVar

from engine.errors import AmbiguousError, Blank, Question, SightcastError
from engine.measurements import Eye, Measurement, Person, When, fold
from engine.reading import cells, dates
from engine.reading.answers import Answers
from engine.reading.cells import PER_YEAR, TIME_UNITS, BadValueError
from engine.reading.columns import PERSON_COLUMNS, TIME_COLUMNS, Column, time_unit_in
from engine.reading.doubts.eyes import code_of, eye_codes
from engine.reading.doubts.order import DATE_COLUMNS, date_order, swapped_cells
from engine.reading.doubts.survey import Survey
from engine.reading.people import LeftOutError, identify
from engine.reading.reading import Imported, Reading, refuse, skipped_as_asked
from engine.reading.repeats import DistinctTests
from engine.reading.table import NAMING_COLUMNS, Row, Table, ask_for_columns
from engine.summary import day, in_words
from engine.tasks import checkpoint

T = TypeVar("T")
RowRead: TypeAlias = Callable[[Row], Measurement | Sequence[Measurement]]

_LONGEST_FOLLOW_UP_YEARS = 50
_FEWEST_AT_ONE_AGE = 4


class RowReader:
    def __init__(
        self, table: Table, answers: Answers, people: dict[str, Person] | None = None
    ) -> None:
        """The sheets of one workbook share their `people`."""
        self.table = table
        self.answers = answers
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.people = {} if people is None else people
        self._filled = set(table.filled)
        self._known: dict[tuple[object, ...], str | None] = {}
        self._ids: dict[str, str] = {}  # another ID given on its first line holds for the rest
        self._date_order = date_order([*table.rows, *table.guest_rows], answers)
        self._swapped: dict[str, set[str]] = {name: set() for name in DATE_COLUMNS}
        self._eye_codes: dict[str, Eye] = {}
        self._moments: dict[tuple[str, bool], tuple[dt.date, dt.time | None]] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        self._na_is_no_id = False
        if table.from_sheet:
            self._settle_doubts()
        if all(re.fullmatch(r"\d+[.,]0", row["patient"]) for row in table.rows):
            self.notes.append("Every ID ends in .0, and is kept so: 12.0 and 12 are two patients.")
        self._visit_years: float | None = None
        if self.has("age") and TIME_UNITS.get(table.columns["age"].unit or "years") != "years":
            if not (self.has("date") or self.has("years")):
                raise SightcastError(f"The column “{self._heading('age')}” must be in years.")
            self._filled.remove("age")
        self._per_year = PER_YEAR[self._time_unit()] if self.has("years") else 1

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
        # Missing IDs are asked for line by line.
        stated = {"eye": self.answers["eye"], "patient": no_ids}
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
        """Lets visit numbers stand for time, in a table that has no other. An age that is the same
        for most of an eye's tests is the age at baseline, and is no measure of time."""
        if self.has("date") or self.has("years"):
            return
        survey = Survey(self.table)
        if self.has("age") and not (self.table.from_sheet and survey.tied("age")):
            return
        if not (self.has("test") and all(row["test"].isdecimal() for row in self.table.rows)):
            self._ask_about_ages(survey)
            return
        if (months := self.answered("visit_months", cells.VISIT_MONTHS)) is None:
            text = f"The tests are numbered under “{self._heading('test')}”, but have no dates."
            blank = Blank("visit_months", "N", "the months between visits")
            raise AmbiguousError(Question(text, blank=blank))
        self._visit_years = months / 12
        self._filled.add("years")

    def each_test(self, kind: str, read: RowRead) -> Reading:
        """For tables whose rows hold whole tests. A test that repeats another is read once."""
        distinct = self._distinct(self.table.rows, read)
        refuse(self.problems)
        return Reading(kind, self.people, distinct.tests, self.notes, distinct.repeats)

    def each_guest_test(self, noun: str, read: RowRead) -> list[Imported]:
        """A fault in a guest's value is only noted, as one in any optional column is."""
        tests = self._distinct(self.table.guest_rows, read).tests
        self.notes += [f"{fault[:-1]}, so its {noun} was left out." for fault in self.problems]
        self.problems.clear()
        return tests

    def _distinct(self, rows: Sequence[Row], read: RowRead) -> DistinctTests:
        distinct = DistinctTests(self.answers)
        for row in rows:
            with self.checking(row):
                patient, found = self.patient(row), read(row)
                for test in [found] if isinstance(found, Measurement) else found:
                    check_born(test.when, self.people[patient].birth_date)
                    distinct.add(Imported(patient, test, row.line, self.table.source_of([row])))
        return distinct

    @contextmanager
    def checking(self, row: Row) -> Iterator[None]:
        """Notes the row's first fault and goes on, so that one message can name every bad row."""
        checkpoint()
        try:
            yield
            if row.overflows:
                raise BadValueError("there are more values than headings (look for a stray comma)")
        except LeftOutError:
            self.notes.append(skipped_as_asked(row.line))
        except BadValueError as error:
            self.problems.append(f"Line {row.line}: {error}.")

    def required(self, row: Row, column: str, parse: Callable[[str], T]) -> T:
        if not (cell := row.cells.get(column)):
            raise BadValueError(f"{self._heading(column)} is empty")
        try:
            return parse(cell)
        except BadValueError as error:
            shown = cells.shortened(cell)
            raise BadValueError(f"{self._heading(column)} “{shown}” {error}") from None

    def optional(self, row: Row, column: str, parse: Callable[[str], T]) -> T | None:
        if not (cell := row.cells.get(column)) or cells.is_missing(cell):
            return None
        try:
            return self.required(row, column, parse)
        except BadValueError as error:
            self.notes.append(f"Line {row.line}: {error}, and was left out.")
            return None

    def spelled_once(self, row: Row, column: str) -> str | None:
        """An optional name, as the table first spells it, so that Glare and glare are one."""
        name = self.optional(row, column, cells.text)
        return name and self._spellings.setdefault((column, name.casefold()), name)

    def eye(self, row: Row) -> Eye:
        if not self.has("eye") and (stated := self.answers["eye"]):
            return Eye(stated)
        if self._eye_codes and (coded := self._eye_codes.get(code_of(row["eye"]))):
            return coded
        return self.required(row, "eye", cells.eye)

    def patient(self, row: Row) -> str:
        """The row's patient ID. Their other details gather in `people`."""
        details: tuple[object, ...] = tuple(map(row.cells.get, PERSON_COLUMNS))
        if known := self._known.get(details):
            return known
        if self.has("patient") and not (self._has_id(row) or row["birth_date"]):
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
        basis = next(filter(self._filled.__contains__, TIME_COLUMNS[: 3 if timed else 2]), None)
        years = self._years(row, basis) if "years" in self._filled else None
        age = self._number(row, "age", cells.AGE, basis) if "age" in self._filled else None
        if basis != "date":
            return When(years=years, age=age)
        if (key := (row["date"], future)) not in self._moments:
            parse = self._dated("date", dates.date if future else dates.past_date)
            date = self.required(row, "date", parse)
            self._moments[key] = date, self.required(row, "date", dates.time_within)
        date, time = self._moments[key]
        return When(date, time or self.optional(row, "time", dates.time), years, age)

    def other_date(self, row: Row, column: str) -> dt.date:
        return self.required(row, column, self._dated(column, dates.past_date))

    def title_applies(self, title: str, said: str) -> bool:
        """A title may describe its tests, or only mention something, as "Not SWAP" does."""
        if answer := self.answers["table_title"]:
            return answer == "applies"
        text = f"The title or the sheet's name, “{cells.shortened(title)}”, has “{said}”."
        choices = {"applies": "it describes the tests", "ignore": "it does not"}
        raise AmbiguousError(Question(text, "table_title", choices))

    def add_column(self, column: Column, cell_in: Callable[[Row], str]) -> None:
        self.table.columns[column.name] = column
        self._filled.add(column.name)
        for row in self.table.rows:
            checkpoint()
            row.cells[column.name] = cell_in(row)

    def _dated(
        self, column: str, parse: Callable[[str, dates.DateOrder], dt.date]
    ) -> Callable[[str], dt.date]:
        def read(cell: str) -> dt.date:
            if cell in self._swapped[column]:
                cell = dates.swapped(dates.date(cell, self._date_order)).isoformat()
            return parse(cell, self._date_order)

        return read

    def _years(self, row: Row, basis: str | None) -> float | None:
        if self._visit_years:
            return round((self.required(row, "test", cells.number) - 1) * self._visit_years, 6)
        return self._number(row, "years", self._in_years, basis)

    def _in_years(self, cell: str) -> float:
        if cells.parsed(cells.number, cell) is None:
            return cells.duration(cell)
        if self._per_year == 1:
            return cells.YEARS(cell)
        if re.search(r",\d{3}$", cell):
            raise BadValueError("may have a thousands separator; leave it out")
        return cells.YEARS.check(round(cells.number(cell) / self._per_year, 6))

    def _time_unit(self) -> str:
        column, answer = self.table.columns["years"], self.answers["time_unit"]
        if column.unfamiliar and not column.unit:
            stated = self.answers.insisted("time_unit") or time_unit_in(column.heading)
        else:
            stated = TIME_UNITS.get(column.unit or "years")
        if stated or self.has("date"):
            return stated or answer or "years"
        written = {row["years"] for row in self.table.rows}
        values = [n for cell in written if (n := cells.parsed(cells.number, cell))]
        if not values:  # each cell states its own unit
            return "years"
        text = f"The column “{column.heading}” does not say what it counts."
        if answer and "time_unit" in self.answers.remembered:
            if max(values) / PER_YEAR[answer] <= _LONGEST_FOLLOW_UP_YEARS:
                return answer
            text += f" It was {answer} in an earlier table, but here it reaches {max(values):g}."
        elif answer:
            return answer
        raise AmbiguousError(Question(text, "time_unit", {unit: unit for unit in PER_YEAR}))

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
            patient_id=self.required(row, "patient", cells.patient_id) if self._has_id(row) else "",
            name=text("name") or f"{text('first_name')} {text('last_name')}".strip(),
            birth_date=self.optional(
                row, "birth_date", self._dated("birth_date", dates.birth_date)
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

    def _settle_doubts(self) -> None:
        """Settles what only a whole column can show."""
        rows = [*self.table.rows, *self.table.guest_rows]
        for name in filter(self.has, DATE_COLUMNS):
            self._swapped[name] = swapped_cells(rows, name, self._date_order, self.answers)
        self._eye_codes = eye_codes({row["eye"] for row in rows}, self.answers["eye_codes"])
        self._check_stated_eye()
        own = [row for row in rows if row["patient"] == "NA"]
        self._na_is_no_id = any(
            len({fold(row[name]) for row in own if not cells.is_missing(row[name])}) > 1
            for name in PERSON_COLUMNS[1:-1]
        )

    def _has_id(self, row: Row) -> bool:
        """NA is an ID, unless its rows disagree on who they are."""
        written = row["patient"]
        return not (cells.is_no_id(written) or (self._na_is_no_id and written == "NA"))

    def _ask_about_ages(self, survey: Survey) -> None:
        crowded = (
            rows
            for rows in (survey.eyes if self.has("age") else ())
            if len({(*row.source,) for row in rows}) >= _FEWEST_AT_ONE_AGE
            and len({row["age"] for row in rows}) == 1
        )
        if (rows := next(crowded, None)) and not self.answers["many_tests"]:
            text = (
                f"From line {rows[0].line}, all {len(rows):,} tests of one eye have the same age, "
                "and nothing else gives their time. If a column does, name it."
            )
            choices = {"keep": "they were all done at that age"}
            raise AmbiguousError(Question(text, "many_tests", choices, NAMING_COLUMNS))


def check_born(when: When, birth_date: dt.date | None) -> None:
    if when.date and birth_date and when.date < birth_date:
        raise BadValueError(
            f"the date {day(when.date)} is before the patient's birth on {day(birth_date)}"
        )
