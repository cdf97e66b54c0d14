"""What the user has chosen to look at in a contrast series."""

from dataclasses import dataclass
from typing import Literal

from engine.contrast.analysis import ContrastResult
from engine.contrast.change import (
    Change,
    Course,
    change,
    course,
    is_ordered,
    leading_test,
    visit_before,
)
from engine.contrast.hierarchical import visits_of
from engine.measurements import ContrastTest, Series
from engine.summary import day, moment

View = Literal["curve", "change", "trend"]


@dataclass(frozen=True)
class Selection:
    """Tests are chosen by name, so that one choice serves both eyes."""

    view: View = "curve"
    test: str | None = None  # by default, or in an eye without it, the latest
    against: str | None = None  # by default, the visit before
    overlays: frozenset[str] = frozenset()  # other methods, and "responses"


@dataclass(frozen=True)
class Selected:
    selection: Selection
    index: int
    pair: tuple[int, int] | None  # the two tests compared, the earlier first
    change: Change | None
    course: Course


def name_of(test: ContrastTest) -> str:
    if test.basis == "test":
        return f"test {test.label}"
    return moment(test.when) + (f", test {test.label}" if test.label else "")


def select(
    series: Series[ContrastTest], result: ContrastResult, selection: Selection
) -> Selected | None:
    if not result.tests:
        return None
    last, visit = leading_test(series, result), visits_of(series)
    index = None if selection.view == "trend" else _place_of(selection.test, series)
    index, other = last if index is None else index, _place_of(selection.against, series)
    other = other if is_ordered(series) else None
    if other is None or visit[other] == visit[index]:
        other = visit_before(series, index)
    pair = None if other is None else (min(index, other), max(index, other))
    return Selected(selection, index, pair, pair and change(result, *pair), course(series, result))


def _place_of(name: str | None, series: Series[ContrastTest]) -> int | None:
    """The test of that name or, as the fellow eye is tested minutes later, of that day."""
    if name is None:
        return None
    tests = list(enumerate(series.used))
    exact = [index for index, test in tests if name_of(test) == name]
    that_day = [i for i, test in tests if test.when.date and name.startswith(day(test.when.date))]
    return next(iter(exact + that_day[::-1]), None)
