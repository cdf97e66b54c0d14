"""What an importer is told, and what it returns."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from engine.errors import SightcastError
from engine.importers.dates import DateOrder
from engine.measurements import Kind, Person, Test

MOST_LISTED = 10


def _answer(explanation: str) -> Any:
    return field(default=None, metadata={"help": explanation})


@dataclass(frozen=True)
class Answers:
    """The user's answers to the questions that a file can raise. Each is also an option."""

    date_order: DateOrder | None = _answer("How to read 03/04/21.")  # noqa: RUF009
    eye_codes: Literal["0-right", "0-left"] | None = _answer("Which eye is coded 0.")
    contrast_unit: Literal["fraction", "percent", "log"] | None = _answer(
        "The unit of bare contrasts."
    )
    md_loss: Literal["negative", "positive"] | None = _answer("The sign of loss in the MDs.")
    eye: Literal["OD", "OS", "OU"] | None = _answer("For a table with no eye column.")
    time_unit: Literal["years", "months", "weeks", "days"] | None = _answer(
        "The unit of time from baseline."
    )
    visit_months: float | None = _answer("Months between numbered visits that have no dates.")
    alternatives: int | None = _answer("The choices in each contrast trial, if not stated.")
    pupil_mm: float | None = _answer("The pupil's diameter in mm, for a table without one.")
    zernike_order: Literal["osa", "noll"] | None = _answer("How single indices count.")
    zernike_names: Literal["0-sine", "0-cosine"] | None = _answer("The last digit in Z310.")
    missing_id: Literal["new", "skip"] | None = _answer("For tests with no patient ID.")
    other_name: Literal["same-patient", "skip"] | None = _answer(
        "For a known ID under another name."
    )
    other_birth_date: Literal["keep-first", "use-new", "skip"] | None = _answer(
        "For a known ID with another birth date."
    )
    same_day: Literal["keep", "replace", "skip"] | None = _answer(
        "For a test that differs from one stored for that day."
    )
    changed_test: Literal["keep", "replace", "skip"] | None = _answer(
        "For a known test with other values."
    )
    mixed_time: Literal["skip"] | None = _answer("For dated and undated tests of one eye.")
    columns: dict[str, str] = field(default_factory=dict)  # our name to a heading, or to ""
    # Answers about one patient or test, by option and then by the line that raised the question.
    by_line: dict[str, dict[int, str]] = field(default_factory=dict)

    def on(self, option: str, line: int) -> str | None:
        return self.by_line.get(option, {}).get(line) or getattr(self, option, None)

    def plus(self, option: str, value: Any, line: int | None = None) -> "Answers":
        if line is None:
            return replace(self, **{option: value})
        # Another ID for a line withdraws what was said about the ID before it.
        kept = {
            name: {at: text for at, text in given.items() if at != line or name == "patient_id"}
            if option == "patient_id"
            else given
            for name, given in self.by_line.items()
        }
        return replace(self, by_line=kept | {option: kept.get(option, {}) | {line: value}})

    def over(self, others: "Answers") -> "Answers":
        """These answers, and the others where these are silent."""
        given = {name: value for name, value in vars(self).items() if value}
        by_line = {
            name: others.by_line.get(name, {}) | self.by_line.get(name, {})
            for name in {*self.by_line, *others.by_line}
        }
        merged: dict[str, Any] = {"columns": others.columns | self.columns, "by_line": by_line}
        return replace(others, **given | merged)

    @property
    def lasting(self) -> "Answers | None":
        """Those that hold for any table with the same headings, where the headings were new."""
        names = ["zernike_names"]
        if self.columns:
            names += ["columns", "date_order", "eye_codes", "time_unit", "md_loss"]
            names += ["contrast_unit", "zernike_order"]
        kept = Answers(**{name: getattr(self, name) for name in names})
        return None if kept == Answers() else kept


@dataclass(frozen=True)
class Imported:
    patient_id: str
    test: Test
    line: int
    source: str  # the test's own rows of the table, as CSV; empty where the file is the source


@dataclass(frozen=True)
class Reading:
    kind: Kind
    people: dict[str, Person]
    tests: list[Imported]
    notes: list[str]  # values that were dropped or flagged
    repeats: int = 0  # rows that only repeated another
    layout: str = ""  # a hash of a table's headings
    answers: Answers = field(default_factory=Answers)  # with any that were remembered


def listed(lines: list[str]) -> str:
    more = [f"… and {len(lines) - MOST_LISTED:,} more."] if len(lines) > MOST_LISTED else []
    return "\n".join(lines[:MOST_LISTED] + more)


def refuse(problems: list[str]) -> None:
    if problems:
        raise SightcastError(listed(problems))
