"""When two rows are the same patient, or the same test."""

import re
from dataclasses import fields, replace
from enum import Enum, auto
from typing import Any, TypeVar

from engine.errors import AmbiguousError, Question
from engine.importers.cells import BadValueError
from engine.importers.reading import Answers
from engine.measurements import ContrastTest, Person, SeriesKey, Test, When, fold
from engine.summary import day

R = TypeVar("R", bound=Test | When | Person)


class Match(Enum):
    SAME = auto()  # nothing in the two disagrees
    CONFLICT = auto()  # certainly one test, with different values
    SAME_DAY = auto()  # different values and no clock time: a second test, or a changed one
    DIFFERENT = auto()


def occasion(test: Test) -> tuple[object, ...]:
    """Tests can be one and the same only where this is equal."""
    position = None if test.basis == "test" else round(test.when.position, 6)
    return (SeriesKey.of(test), test.basis, position, test.label if position is None else None)


def match(first: Test, second: Test) -> Match:
    """Compares two tests of one patient and one occasion."""
    marks = [(first.when.time, second.when.time), (first.label, second.label)]
    known = [one == other for one, other in marks if one and other]
    if not all(known):
        return Match.DIFFERENT
    if all(
        _agree(getattr(first, field.name), getattr(second, field.name))
        for field in fields(first)
        if field.name not in ("when", "label")
    ):
        return Match.SAME
    return Match.CONFLICT if known else Match.SAME_DAY


def completed(known: R, new: R) -> R:
    """`known`, with whatever it lacks taken from `new`."""
    changes: dict[str, Any] = {}
    for field in fields(known):
        value, offered = getattr(known, field.name), getattr(new, field.name)
        if isinstance(value, When):
            changes[field.name] = completed(value, offered)
        elif value is None or value == "":
            changes[field.name] = offered
    return replace(known, **changes)


def merge_person(known: Person, new: Person, line: int, answers: Answers) -> Person:
    """Joins two descriptions under one ID, and stops where they may be two people."""
    both_dated = known.birth_date and new.birth_date
    if known.birth_date and new.birth_date and known.birth_date != new.birth_date:
        raise BadValueError(
            f"patient {known.patient_id} is born on {day(new.birth_date)} here, but already has "
            f"the birth date {day(known.birth_date)}; check that the ID is right"
        )
    words = [set(re.findall(r"\w+", fold(person.name))) for person in (known, new)]
    one_name = words[0] <= words[1] or words[1] <= words[0]
    if not (one_name or both_dated or answers.other_name):
        raise AmbiguousError(
            Question(
                f"Line {line} calls patient {known.patient_id} “{new.name}”, but that ID belongs "
                f"to “{known.name}”, and no birth date confirms that they are one person.",
                "other_name",
                {"same-patient": "they are the same patient; keep the first name"},
            )
        )
    return completed(known, new)


def check_comparable(test: Test, other: Test) -> None:
    """Two tests of one series must count time the same way, and be the same task."""
    if test.basis != other.basis:
        ways = {"date": "a date", "years": "years from baseline", "age": "an age"}
        ways["test"] = "only a test number"
        raise BadValueError(
            f"this test has {ways[str(test.basis)]}, but the eye's other tests have "
            f"{ways[str(other.basis)]}, so they cannot be put in order; use one or the other"
        )
    if isinstance(test, ContrastTest) and isinstance(other, ContrastTest):  # noqa: SIM102
        if test.alternatives != other.alternatives:
            raise BadValueError(
                f"this test has {test.alternatives} alternatives, but the eye's other "
                f"“{test.protocol}” tests have {other.alternatives}; give it a protocol of its own"
            )


def _agree(one: object, other: object) -> bool:
    return one is None or other is None or one == other
