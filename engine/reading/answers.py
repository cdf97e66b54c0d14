"""What only the user can say about a file, and the options through which they say it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeAlias

from engine.errors import AmbiguousError, SightcastError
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


_KEEP_OR_REPLACE = ("keep", "replace", "skip")
SHARED_OPTIONS = (
    Option(
        "date_order", "How to read 03/04/21.", ("dmy", "mdy", "ymd"), memory=Memory.WITH_COLUMNS
    ),
    Option("eye_codes", "Which eye is coded 0.", ("0-right", "0-left"), memory=Memory.WITH_COLUMNS),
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
)


@dataclass(init=False)
class Answers:
    """The values that a user has given for some options. Treat one as unchangeable."""

    given: Mapping[str, Answer]
    columns: Mapping[str, str]  # from our name for a column to its heading, or to "" for none
    # Answers about one patient or test, by option and then by the line that raised the question.
    by_line: Mapping[str, Mapping[int, str]]

    def __init__(
        self,
        given: Mapping[str, Answer | None] | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        by_line: Mapping[str, Mapping[int, str]] | None = None,
        **more: Answer | None,
    ) -> None:
        every = {**(given or {}), **more}
        self.given = {name: value for name, value in sorted(every.items()) if value is not None}
        self.columns, self.by_line = columns or {}, by_line or {}

    def __getitem__(self, option: str) -> str | None:
        return None if (value := self.given.get(option)) is None else str(value)

    def number(self, option: str) -> float | None:
        return None if (value := self.given.get(option)) is None else float(value)

    def on(self, option: str, line: int) -> str | None:
        """The answer about one line, or else the answer for the whole file."""
        return self.by_line.get(option, {}).get(line) or self[option]

    def plus(self, option: str, value: Answer, line: int | None = None) -> "Answers":
        if line is None:
            return Answers({option: value}).over(self)
        kept = self.by_line
        if option == "patient_id":  # another ID withdraws what was said about the ID before it
            kept = {
                name: {at: text for at, text in own.items() if at != line}
                for name, own in kept.items()
            }
        earlier = Answers(self.given, columns=self.columns, by_line=kept)
        return Answers(by_line={option: {line: str(value)}}).over(earlier)

    def over(self, others: "Answers") -> "Answers":
        """These answers, and the others where these are silent."""
        by_line = {
            name: {**others.by_line.get(name, {}), **self.by_line.get(name, {})}
            for name in sorted({*self.by_line, *others.by_line})
        }
        columns = {**others.columns, **self.columns}
        return Answers({**others.given, **self.given}, columns=columns, by_line=by_line)

    def lasting(self, options: Iterable[Option]) -> "Answers | None":
        """Those that hold for any table with the same headings."""
        wanted = {Memory.ALWAYS, Memory.WITH_COLUMNS} if self.columns else {Memory.ALWAYS}
        given = {one.name: self.given.get(one.name) for one in options if one.memory in wanted}
        kept = Answers(given, columns=self.columns)
        return None if kept == Answers() else kept

    def to_json(self) -> dict[str, object]:
        return {**self.given, "columns": self.columns, "by_line": self.by_line}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Answers":
        given = dict(stored)
        by_line = {
            name: {int(line): text for line, text in own.items()}
            for name, own in given.pop("by_line").items()
        }
        return cls(columns=given.pop("columns"), by_line=by_line, **given)
