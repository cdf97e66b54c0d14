"""What an importer is told, and what it returns."""

from dataclasses import dataclass
from typing import Literal

from engine.errors import SightcastError
from engine.importers.dates import DateOrder
from engine.measurements import Kind, Person, Test

MOST_LISTED = 10


@dataclass(frozen=True)
class Answers:
    """The user's answers to the questions that a file can raise."""

    date_order: DateOrder | None = None
    eye_codes: Literal["0-right", "0-left"] | None = None
    contrast_unit: Literal["fraction", "percent", "log"] | None = None
    md_loss: Literal["negative", "positive"] | None = None
    same_day: Literal["keep", "skip"] | None = None
    other_name: Literal["same-patient"] | None = None


@dataclass(frozen=True)
class Imported:
    patient_id: str
    test: Test
    line: int
    source: str  # the test's own rows of the table, as CSV


@dataclass(frozen=True)
class Reading:
    kind: Kind
    people: dict[str, Person]
    tests: list[Imported]
    notes: list[str]  # values that were dropped or flagged
    repeats: int = 0  # rows that only repeated another


def listed(lines: list[str]) -> str:
    more = [f"… and {len(lines) - MOST_LISTED:,} more."] if len(lines) > MOST_LISTED else []
    return "\n".join(lines[:MOST_LISTED] + more)


def refuse(problems: list[str]) -> None:
    if problems:
        raise SightcastError(listed(problems))
