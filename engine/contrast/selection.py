"""What the user has chosen to look at in a contrast series."""

from dataclasses import dataclass
from typing import Literal

from engine.contrast.analysis import ContrastResult
from engine.contrast.change import Change, Course, change, course, visit_before
from engine.contrast.hierarchical import visits_of
from engine.measurements import ContrastTest, Series
from engine.summary import moment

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
    places = {name_of(test): index for index, test in enumerate(series.used)}
    last, visit = len(series.used) - 1, visits_of(series)
    index = last if selection.view == "trend" else places.get(selection.test or "", last)
    other = places.get(selection.against or "")
    if other is None or visit[other] == visit[index]:
        other = visit_before(series, index)
    pair = None if other is None else (min(index, other), max(index, other))
    return Selected(selection, index, pair, pair and change(result, *pair), course(series, result))
