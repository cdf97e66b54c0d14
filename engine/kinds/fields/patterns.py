"""What it takes to follow one eye through changes of pattern and strategy."""

import itertools
import re
import statistics
from typing import NamedTuple

from engine.kinds.fields import normals
from engine.kinds.fields.grids import GRIDS
from engine.kinds.fields.measurement import STANDARD_PATTERN, FieldTest
from engine.measurements import Series, fold

_LEAST_COMMON_POINTS = 40


class SetupChange(NamedTuple):
    position: float  # midway between the two tests, on the axis of `When.position`
    what: str  # "Pattern" or "Strategy"
    before: str
    after: str


def changes(series: Series[FieldTest]) -> list[SetupChange]:
    """Each change of pattern or strategy. A test that names no strategy is passed over."""
    found = []
    for what, field in (("Pattern", "protocol"), ("Strategy", "strategy")):
        named = ((entry.test.when.position, getattr(entry.test, field)) for entry in series.entries)
        for (then, before), (now, after) in itertools.pairwise(one for one in named if one[1]):
            if re.sub(r"\W", "", fold(before)) != re.sub(r"\W", "", fold(after)):
                found.append(SetupChange((then + now) / 2, what, before, after))
    return sorted(found)


def comparable_mds(series: Series[FieldTest]) -> tuple[float | None, ...]:
    """The MD of each entry, on one footing.

    A 30-2's own MD includes an outer ring that the 24-2 lacks, and a 24-2C's may include its ten
    extra points. In a mixed series, each test of a larger pattern is therefore given the MD of the
    common points, if it has points. Our arithmetic and norms are not quite the perimeter's, so that
    MD is shifted by the usual gap between the two in this eye's tests of the smallest pattern.
    Where that gap is not known, only the perimeter's own deviations are trusted.
    """
    tests = [entry.test for entry in series.entries]
    smallest = series.protocols[0]  # 24-2, 24-2C and 30-2 sort by their number of points
    narrow = [test for test in tests if test.protocol == smallest]

    def on_common_points(test: FieldTest) -> float | None:
        for from_norms in (False, True):
            if (md := _common_md(series, test, from_norms=from_norms)) is None:
                continue
            ours = ((t.sure_md, _common_md(series, t, from_norms=from_norms)) for t in narrow)
            if gaps := [stated - found for stated, found in ours if found is not None]:
                return round(md + statistics.median(gaps), 2)
        md = _common_md(series, test, from_norms=False)
        return test.md if md is None else md

    return tuple(test.md if test.protocol == smallest else on_common_points(test) for test in tests)


def _common_md(series: Series[FieldTest], test: FieldTest, *, from_norms: bool) -> float | None:
    """From our age norms or from the perimeter's own deviations; None if the test lacks them."""
    common = GRIDS[STANDARD_PATTERN]
    points = [point for point in test.points if normals.place_of(point, test.eye) in common]
    if from_norms:
        found = normals.indices(points, test.eye, test.series_protocol, series.age_at(test.when))
        return found[0] if found else None
    if sum(point.total is not None for point in points) < _LEAST_COMMON_POINTS:
        return None
    return normals.indices_from_deviations(points, test.eye, test.series_protocol)[0]
