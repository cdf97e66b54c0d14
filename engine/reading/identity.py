"""When two tests are one and the same."""

import datetime as dt
from enum import Enum, auto

from engine.errors import AmbiguousError, Question
from engine.measurements import Measurement
from engine.reading.cells import BadValueError


class Match(Enum):
    SAME = auto()  # nothing in the two disagrees
    CONFLICT = auto()  # certainly one test, with different values
    SAME_DAY = auto()  # different values and no clock time: a second test, or a changed one
    DIFFERENT = auto()


def occasion(test: Measurement) -> tuple[object, ...]:
    """Tests with no device UID can be one and the same only where this is equal."""
    position = None if test.basis == "test" else round(test.when.position, 6)
    return (test.setup, test.basis, position, test.label if position is None else None)


def ask_about_change(text: str, option: str, line: int) -> AmbiguousError:
    choices = {
        "keep": "they are two tests; keep both",
        "replace": "this one corrects the other",
        "skip": "the other is right; leave this one out",
    }
    return AmbiguousError(Question(text, option, choices, line=line))


def time_clash(test: Measurement, other: Measurement) -> str | None:
    if test.basis == other.basis:
        return None
    ways = {"date": "a date", "years": "years from baseline", "age": "an age"}
    ways["test"] = "only a test number"
    return (
        f"this test has {ways[str(test.basis)]}, but the eye's other tests have "
        f"{ways[str(other.basis)]}, so they cannot be put in order"
    )


def check_comparable(test: Measurement, other: Measurement) -> None:
    """Two tests of one series must count time the same way, and be the same task."""
    if clash := time_clash(test, other):
        raise BadValueError(f"{clash}; use one or the other")
    if clash := test.clash_with(other):
        raise BadValueError(clash)


def match(first: Measurement, second: Measurement, *, one_file: bool = False) -> Match:
    """Compares two tests of one patient. Those of different files may be rounded differently."""
    marks = _agreeing_marks(first, second)
    same_uid = first.uid and first.uid == second.uid
    if occasion(first) != occasion(second) or not all(marks):
        return Match.CONFLICT if same_uid else Match.DIFFERENT
    agree = first.values_agree(second, exactly=one_file, same_moment=bool(marks))
    if agree is None:
        return Match.DIFFERENT
    if agree:
        return Match.SAME
    return Match.CONFLICT if marks or same_uid else Match.SAME_DAY


def _agreeing_marks(first: Measurement, second: Measurement) -> list[bool]:
    """Compares the clock time and the label, where both tests have one."""
    marks = [first.label == second.label] if first.label and second.label else []
    if not (first.when.time and second.when.time):
        return marks
    one, other = (dt.datetime.combine(dt.date.min, t) for t in (first.when.time, second.when.time))
    return [*marks, first.is_timed_like(second, abs(one - other))]
