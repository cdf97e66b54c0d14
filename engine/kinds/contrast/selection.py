"""What the user has chosen to look at in a contrast series."""

from dataclasses import dataclass
from typing import Literal

from engine.kinds.contrast.analysis import ContrastResult
from engine.kinds.contrast.change import (
    ContrastChange,
    Course,
    change,
    course,
    is_ordered,
    leading_test,
    visit_before,
)
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.methods.hierarchical import visits_of
from engine.kinds.view import Viewpoint
from engine.measurements import Series
from engine.summary import place_named

View = Literal["curve", "change", "trend"]


@dataclass(frozen=True)
class Selection(Viewpoint):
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
    change: ContrastChange | None
    course: Course


def select(
    series: Series[ContrastTest], result: ContrastResult, selection: Selection
) -> Selected | None:
    if not result.tests:
        return None
    last, visit = leading_test(series, result), visits_of(series)
    names, times = [test.name for test in series.used], [test.when for test in series.used]
    index = None if selection.view == "trend" else place_named(selection.test, names, times)
    index, other = last if index is None else index, place_named(selection.against, names, times)
    other = other if is_ordered(series) else None
    if other is None or visit[other] == visit[index]:
        other = visit_before(series, index)
    pair = None if other is None else (min(index, other), max(index, other))
    return Selected(selection, index, pair, pair and change(result, *pair), course(series, result))
