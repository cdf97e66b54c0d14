"""When two tests are one and the same."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import fields, replace
from enum import Enum, auto
from typing import Any, TypeVar

from engine.errors import AmbiguousError, Question
from engine.importers.cells import BadValueError
from engine.measurements import ContrastTest, FieldTest, MdSource, Person, Point, Test, When, fold

_ROUNDING = dict.fromkeys(
    ("md", "psd", "false_positives", "false_negatives", "fixation_losses"), 0.0051
) | {"vfi": 0.51}
_SHORTEST_FIELD_TEST = dt.timedelta(seconds=60)
_MD_SOURCES = list(MdSource)  # the most trusted first
R = TypeVar("R", bound=Test | When | Person)


class Match(Enum):
    SAME = auto()  # nothing in the two disagrees
    CONFLICT = auto()  # certainly one test, with different values
    SAME_DAY = auto()  # different values and no clock time: a second test, or a changed one
    DIFFERENT = auto()


def occasion(test: Test) -> tuple[object, ...]:
    """Tests with no device UID can be one and the same only where this is equal."""
    position = None if test.basis == "test" else round(test.when.position, 6)
    return (setup_of(test), test.basis, position, test.label if position is None else None)


def setup_of(test: Test) -> tuple[str, ...]:
    """A field is the same test whether or not its MD had to be computed."""
    return (test.eye, test.protocol, "" if isinstance(test, FieldTest) else test.condition)


def uid_of(test: Test) -> str | None:
    return test.uid if isinstance(test, FieldTest) else None


def match(first: Test, second: Test, *, one_file: bool = False) -> Match:
    """Compares two tests of one patient. Those of different files may be rounded differently."""
    known = _agreeing_marks(first, second)
    same_uid = uid_of(first) and uid_of(first) == uid_of(second)
    if occasion(first) != occasion(second) or not all(known):
        return Match.CONFLICT if same_uid else Match.DIFFERENT
    names = {field.name for field in fields(first)} - {"when", "label", "uid", "md_source"}
    if isinstance(first, FieldTest) and isinstance(second, FieldTest):
        computed = MdSource.NORMS in (first.md_source, second.md_source)
        if computed or first.md_source != second.md_source:
            # Nothing but the clock or the points can show that such tests are one.
            if not (known or (first.points and second.points)):
                return Match.DIFFERENT
            names -= {"md", "psd"}
    slack = {} if one_file else _ROUNDING
    if all(_agree(n, getattr(first, n), getattr(second, n), slack.get(n)) for n in names):
        return Match.SAME
    return Match.CONFLICT if known or same_uid else Match.SAME_DAY


def completed(known: R, new: R) -> R:
    """`known`, with whatever it lacks taken from `new`."""
    changes: dict[str, Any] = {}
    for field in fields(known):
        value, offered = getattr(known, field.name), getattr(new, field.name)
        if isinstance(value, When):
            changes[field.name] = completed(value, offered)
        elif field.name != "md_source" and value in (None, "", ()):
            changes[field.name] = offered
    if isinstance(known, FieldTest) and isinstance(new, FieldTest):
        changes["points"] = max(known.points, new.points, key=_richness)
        if _MD_SOURCES.index(new.md_source) < _MD_SOURCES.index(known.md_source):
            changes |= {"md": new.md, "psd": new.psd, "md_source": new.md_source}
    return replace(known, **changes)


def ask_about_change(text: str, option: str, line: int) -> AmbiguousError:
    choices = {
        "keep": "they are two tests; keep both",
        "replace": "this one corrects the other",
        "skip": "the other is right; leave this one out",
    }
    return AmbiguousError(Question(text, option, choices, line=line))


def time_clash(test: Test, other: Test) -> str | None:
    if test.basis == other.basis:
        return None
    ways = {"date": "a date", "years": "years from baseline", "age": "an age"}
    ways["test"] = "only a test number"
    return (
        f"this test has {ways[str(test.basis)]}, but the eye's other tests have "
        f"{ways[str(other.basis)]}, so they cannot be put in order"
    )


def check_comparable(test: Test, other: Test) -> None:
    """Two tests of one series must count time the same way, and be the same task."""
    if clash := time_clash(test, other):
        raise BadValueError(f"{clash}; use one or the other")
    if isinstance(test, ContrastTest) and isinstance(other, ContrastTest):  # noqa: SIM102
        if test.alternatives != other.alternatives:
            raise BadValueError(
                f"this test has {test.alternatives} alternatives, but the eye's other "
                f"“{test.protocol}” tests have {other.alternatives}; give it a protocol of its own"
            )


def _agreeing_marks(first: Test, second: Test) -> list[bool]:
    """For the clock time and the label, where both tests have one."""
    marks = [first.label == second.label] if first.label and second.label else []
    if not (first.when.time and second.when.time):
        return marks
    one, other = (dt.datetime.combine(dt.date.min, t) for t in (first.when.time, second.when.time))
    if not (isinstance(first, FieldTest) and isinstance(second, FieldTest)):
        return [*marks, one == other]
    # A printed report and the measurements behind it may carry the times of different events.
    is_its_report = (
        bool(first.uid and second.uid and first.psd)
        and bool(first.points) != bool(second.points)
        and (first.md, first.psd) == (second.md, second.psd)
    )
    return [abs(one - other) < _SHORTEST_FIELD_TEST or is_its_report]


def _agree(name: str, one: Any, other: Any, slack: float | None) -> bool:
    if one is None or other is None:
        return True
    if name == "points":
        db = {(point.x, point.y): max(point.db, 0) for point in one}
        return all(abs(db.get((x, y), value) - value) <= 0.51 for x, y, value in _seen(other))
    if name == "strategy":
        one, other = (re.sub(r"\W", "", fold(text)) for text in (one, other))
    return one == other or (slack is not None and abs(one - other) <= slack)


def _seen(points: Sequence[Point]) -> list[tuple[float, float, float]]:
    return [(point.x, point.y, max(point.db, 0)) for point in points]


def richness(test: Test) -> tuple[int, int]:
    """How much a copy of a test says: its points first."""
    given = sum(value is not None for value in vars(test).values())
    return _richness(test.points) if isinstance(test, FieldTest) else 0, given


def _richness(points: Sequence[Point]) -> int:
    return sum(value is not None for point in points for value in point)
