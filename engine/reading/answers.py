"""What only the user can say about a file, and the options through which they say it."""

import codecs
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeAlias

from engine.errors import AmbiguousError, SightcastError
from engine.measurements import fold
from engine.reading import cells, dates

Answer: TypeAlias = str | float

AMBIGUOUS_DATE = "That date reads in more than one way. Write it like 2024-03-31 or 31 Mar 2024."


class Memory(Enum):
    """Whether an answer also holds for later tables that have the same headings."""

    NEVER = auto()
    WITH_COLUMNS = auto()  # only where the user had to name the columns too
    ALWAYS = auto()


@dataclass(frozen=True)
class Option:
    """One thing that a user can state, in a form or with the flag of the same name."""

    name: str
    help: str
    choices: tuple[str, ...] = ()
    parse: Callable[[str], Answer] = str  # raises BadValueError for text that will not do
    placeholder: str = ""  # stands for the value in the command line's help
    default: Answer | None = None  # giving this value is the same as giving none
    memory: Memory = Memory.NEVER
    is_flag: bool = False  # it is given with no value
    by_line: bool = False  # it is always about the patient or test on one line

    def read(self, text: str) -> Answer:
        try:
            return self.parse(text.strip())
        except cells.BadValueError as error:
            raise SightcastError(f"“{text}” {error}.") from error


def _past_date(text: str) -> str:
    try:
        return str(dates.past_date(text, dates.settle_order([(1, text)], None)))
    except AmbiguousError as error:
        raise SightcastError(AMBIGUOUS_DATE) from error


def _code_page(text: str) -> str:
    name = f"cp{text}" if text.isdecimal() else text
    try:
        b"a".decode(name, "replace")
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise cells.BadValueError("is not a code page, such as cp932 or cp1251") from None


def _eye_codes(text: str) -> str:
    if not all(re.fullmatch(r".+-(right|left|both)", part.strip()) for part in text.split(",")):
        raise cells.BadValueError("must be a code and its eye, such as 0-right or D-right,I-left")
    return text


_KEEP_OR_REPLACE = ("keep", "replace", "skip")
SHARED_OPTIONS = (
    Option(
        "date_order", "How to read 03/04/21.", ("dmy", "mdy", "ymd"), memory=Memory.WITH_COLUMNS
    ),
    Option(
        "encoding",
        "The code page of text that is not Unicode, such as cp932.",
        parse=_code_page,
        placeholder="NAME",
    ),
    Option("swapped_dates", "For dates with the day and month changed over.", ("swap", "keep")),
    Option("far_date", "For a test that is years from all others.", ("keep", "skip")),
    Option("many_tests", "For an eye with many tests at one time.", ("keep",)),
    Option("blank_cells", "For IDs and eyes left blank under a filled one.", ("above", "missing")),
    Option("table_title", "For a title that may describe the tests.", ("applies", "ignore")),
    Option("formatted_ids", "For an ID that is stored without its format.", ("stored", "shown")),
    Option(
        "eye_codes",
        "Which eye a code stands for, such as 0-right or D-right.",
        parse=_eye_codes,
        placeholder="CODE-SIDE",
        memory=Memory.WITH_COLUMNS,
    ),
    Option("eye", "For a table with no eye column.", ("OD", "OS", "OU")),
    Option(
        "time_unit",
        "The unit of time from baseline.",
        ("years", "months", "weeks", "days"),
        memory=Memory.WITH_COLUMNS,
    ),
    Option(
        "visit_months",
        "Months between numbered visits that have no dates.",
        parse=cells.VISIT_MONTHS,
        placeholder="N",
    ),
    Option("missing_id", "For tests with no patient ID.", ("new", "skip")),
    Option("other_name", "For a known ID under another name or sex.", ("same-patient", "skip")),
    Option(
        "other_birth_date",
        "For a known ID with another birth date.",
        ("keep-first", "use-new", "skip"),
    ),
    Option("same_day", "For a test that differs from one stored for that day.", _KEEP_OR_REPLACE),
    Option("changed_test", "For a known test with other values.", _KEEP_OR_REPLACE),
    Option(
        "same_values",
        "For a test with a stored one's values, at another time of day or under the other eye.",
        _KEEP_OR_REPLACE,
    ),
    Option("erased_patient", "For the ID of a patient who was erased.", ("import", "skip")),
    Option("mixed_time", "For dated and undated tests of one eye.", ("skip",)),
    Option(
        "patient_id",
        "The ID of the patient on that line.",
        parse=cells.patient_id,
        placeholder="LINE=ID",
        by_line=True,
    ),
    Option(
        "baseline_date",
        "The date of year 0 for the eye on that line.",
        parse=_past_date,
        placeholder="LINE=DATE",
        by_line=True,
    ),
    Option(
        "test_date",
        "The right date for the far test on that line.",
        parse=_past_date,
        placeholder="LINE=DATE",
        by_line=True,
    ),
)


@dataclass(init=False)
class Answers:
    """The values that a user has given for some options. Treat one as unchangeable."""

    given: Mapping[str, Answer]
    # From our name for a column to its heading, to several on separate lines, or to "" for none.
    columns: Mapping[str, str]
    # Answers about one patient or test, by option and then by the line that raised the question.
    by_line: Mapping[str, Mapping[int, str]]
    ignored: Mapping[str, bool]  # by heading; False takes back an earlier answer
    skipped_sheets: Mapping[str, bool]  # by name, likewise
    # Options that were given for several files at once, with "columns" for those three mappings.
    shared: frozenset[str]
    remembered: frozenset[str]  # options that were given for an earlier table with these headings

    def __init__(
        self,
        given: Mapping[str, Answer | None] | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        by_line: Mapping[str, Mapping[int, str]] | None = None,
        ignored: Mapping[str, bool] | None = None,
        skipped_sheets: Mapping[str, bool] | None = None,
        shared: Iterable[str] = (),
        remembered: Iterable[str] = (),
        **more: Answer | None,
    ) -> None:
        every = {**(given or {}), **more}
        self.given = {name: value for name, value in sorted(every.items()) if value is not None}
        self.columns, self.by_line = columns or {}, by_line or {}
        self.ignored, self.skipped_sheets = ignored or {}, skipped_sheets or {}
        self.shared, self.remembered = frozenset(shared), frozenset(remembered)

    def __getitem__(self, option: str) -> str | None:
        return None if (value := self.given.get(option)) is None else str(value)

    def number(self, option: str) -> float | None:
        return None if (value := self.given.get(option)) is None else float(value)

    def on(self, option: str, line: int) -> str | None:
        """The answer about one line, or else the answer for the whole file."""
        return self.by_line.get(option, {}).get(line) or self[option]

    def unasked(self, option: str) -> str | None:
        """The answer to use where the file raises no such question. An answer that was given for
        several files at once applies only to those that do raise it."""
        return None if option in self.shared else self[option]

    def insisted(self, option: str) -> str | None:
        """The answer, if it was given for just this file."""
        return None if option in self.remembered else self.unasked(option)

    def headings_for(self, name: str) -> list[str]:
        return [heading for heading in self.columns.get(name, "").split("\n") if heading]

    @property
    def is_shared(self) -> bool:
        """Whether a column or a sheet that is named may be another file's."""
        return "columns" in self.shared

    def but(self, **changes: Any) -> "Answers":
        return Answers(**{**vars(self), **changes})

    def among_several(self) -> "Answers":
        return self.but(shared=[*self.given, "columns"])

    def plus(self, option: str, value: Answer, line: int | None = None) -> "Answers":
        if line is None:
            return Answers({option: value}).over(self)
        kept = self.by_line
        if option == "patient_id":  # another ID withdraws what was said about the ID before it
            kept = {
                name: {at: text for at, text in own.items() if at != line}
                for name, own in kept.items()
            }
        return Answers(by_line={option: {int(line): str(value)}}).over(self.but(by_line=kept))

    def over(self, others: "Answers") -> "Answers":
        """These answers, and the others where these are silent."""
        by_line = {
            name: {**others.by_line.get(name, {}), **self.by_line.get(name, {})}
            for name in sorted({*self.by_line, *others.by_line})
        }
        named = {fold(heading) for name in self.columns for heading in self.headings_for(name)}
        settled = named | {fold(heading) for heading, ignored in self.ignored.items() if ignored}
        columns = {}
        for name, headings in others.columns.items():
            left = [one for one in others.headings_for(name) if fold(one) not in settled]
            if left or not headings:
                columns[name] = "\n".join(left)
        ignored = {one: mark for one, mark in others.ignored.items() if fold(one) not in named}
        return Answers(
            {**others.given, **self.given},
            columns={**columns, **self.columns},
            by_line=by_line,
            ignored={**ignored, **self.ignored},
            skipped_sheets={**others.skipped_sheets, **self.skipped_sheets},
            shared=self.shared | (others.shared - self.given.keys()),
            remembered=self.remembered | (others.remembered - self.given.keys()),
        )

    def over_remembered(self, earlier: "Answers") -> "Answers":
        """A new choice of sheets replaces the earlier one, so that a workbook of two kinds of test
        can be imported once for each."""
        skipped = {} if self.skipped_sheets else earlier.skipped_sheets
        return self.over(earlier.but(remembered=earlier.given, skipped_sheets=skipped))

    def lasting(self, options: Iterable[Option]) -> "Answers | None":
        """The answers that hold for any table with the same headings, or None if there are none."""
        wanted = {Memory.ALWAYS, Memory.WITH_COLUMNS} if self.columns else {Memory.ALWAYS}
        given = {one.name: self.given.get(one.name) for one in options if one.memory in wanted}
        kept = Answers(
            given, columns=self.columns, ignored=self.ignored, skipped_sheets=self.skipped_sheets
        )
        return None if kept == Answers() else kept

    def to_json(self) -> dict[str, object]:
        rarer = {
            "ignored": self.ignored,
            "skipped_sheets": self.skipped_sheets,
            "shared": sorted(self.shared),
            "remembered": sorted(self.remembered),
        }
        usual = {**self.given, "columns": self.columns, "by_line": self.by_line}
        return usual | {name: value for name, value in rarer.items() if value}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Answers":
        by_line = {
            name: {int(line): text for line, text in own.items()}
            for name, own in stored["by_line"].items()
        }
        return cls(**{**stored, "by_line": by_line})
