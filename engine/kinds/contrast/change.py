"""Change in one eye: between two visits, as a trend, and the next visit's forecast."""

from dataclasses import dataclass

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.analysis import ContrastResult
from engine.kinds.contrast.curves import Curve
from engine.kinds.contrast.difference import Difference, paired_curves
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.visits import is_ordered, periods_of, same_visit, visits_of
from engine.measurements import NEXT_VISIT_YEARS, Series

LARGE_LOSS = 0.3  # log units, at two or more frequencies
FEWEST_VISITS_FOR_A_TREND = 3


@dataclass(frozen=True)
class ContrastChange:
    estimate: Difference
    p_large_loss: float | None
    unshrunk: tuple[float | None, ...]  # each test analysed alone, with no prior population
    unshrunk_aulcsf: float | None


@dataclass(frozen=True)
class Course:
    """Time is in years or, for tests with only a number, in visits."""

    times: Array  # of each test
    start: int  # the first test of the trend
    trend: Difference | None  # per unit of time; None with too few visits
    next_time: float
    next_test: Curve | None  # None at the floor, or after an operation that no test has followed


def leading_test(series: Series[ContrastTest], result: ContrastResult) -> int:
    """The test that speaks for the eye: the latest or, where nobody knows which that is, the
    worst."""
    if is_ordered(series):
        return len(series.used) - 1
    return int(result.true_log_cs.mean(axis=(1, 2)).argmin())


def change(
    series: Series[ContrastTest], result: ContrastResult, first: int, second: int
) -> ContrastChange:
    """The eye's own fit does not reach across an operation, so there the visits are paired."""
    if periods_of(series).start_of(second) > first or series.used[first].chart:
        curves, known = paired_curves(same_visit(series, first), same_visit(series, second), result)
    else:
        curves, known = result.true_log_cs[[first, second]], _known(result, [first, second])
    estimate = Difference.of(curves, np.array([-1, 1]), known, result)
    measured = [value is not None for value in estimate.log_cs]
    # Only what can be measured counts, so a loss stops at the floor.
    before, after = np.maximum(curves, result.floor)[:, :, measured]
    large = ((before - after >= LARGE_LOSS).sum(axis=1) >= 2).mean()
    alone = [result.tests[index].curves for index in (first, second)]
    method = "parametric" if all("parametric" in curves for curves in alone) else "independent"
    earlier, later = (curves[method] for curves in alone)
    unshrunk = np.maximum(later.values(), result.floor) - np.maximum(earlier.values(), result.floor)
    return ContrastChange(
        estimate=estimate,
        p_large_loss=float(large) if sum(measured) >= 2 else None,
        unshrunk=tuple(
            float(v) if ok and np.isfinite(v) else None
            for v, ok in zip(unshrunk, measured, strict=True)
        ),
        unshrunk_aulcsf=later.aulcsf.point - earlier.aulcsf.point
        if later.aulcsf and earlier.aulcsf and estimate.aulcsf
        else None,
    )


def course(series: Series[ContrastTest], result: ContrastResult) -> Course:
    """The trend is the least-squares line through the true curves since the last operation or
    new baseline. The forecast runs on along it, and adds the variation between retests."""
    tests, periods, last = series.used, periods_of(series), leading_test(series, result)
    visit, start, is_timed = visits_of(tests), periods.start_of(last), tests[0].basis != "test"
    times = np.array([series.years_at(test.when) for test in tests]) if is_timed else visit + 1.0
    gap, ahead, trend = NEXT_VISIT_YEARS if is_timed else 1, result.true_log_cs[last], None
    enough = visit[-1] - visit[start] + 1 >= FEWEST_VISITS_FOR_A_TREND
    if enough and np.ptp(times[start:]) >= gap and is_ordered(series):
        centred, curves = times[start:] - times[start:].mean(), result.true_log_cs[start:]
        weights = centred / (centred @ centred)
        trend = Difference.of(curves, weights, _known(result, [*range(start, len(tests))]), result)
        usable = [value is not None for value in trend.log_cs]
        ahead = ahead + gap * np.tensordot(weights, curves, 1) * usable
    noise = np.random.default_rng(0).normal(size=ahead.shape)
    ahead = ahead + noise @ np.linalg.cholesky(result.retest_cov).T
    next_test = None
    if not (periods.event_since or result.at_floor(last)):
        next_test = Curve.of(ahead, _known(result, [last]), result.protocol)
    return Course(times, start, trend, float(times[-1] + gap), next_test)


def _known(result: ContrastResult, tests: list[int]) -> Array:
    return np.all([result.curve(index).known for index in tests], axis=0)
