"""Change in one eye: between two visits, as a trend over all, and the next visit's forecast."""

from dataclasses import dataclass

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.analysis import ContrastResult
from engine.kinds.contrast.curves import Curve, Interval, area_of
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.methods.hierarchical import visits_of
from engine.measurements import NEXT_VISIT_YEARS, Series
from engine.measurements.labels import labels_give_order

LARGE_LOSS = 0.3  # log units, at two or more frequencies
FEWEST_VISITS_FOR_A_TREND = 3


@dataclass(frozen=True)
class Difference:
    """A change, or a rate of change, in the eye itself. None marks what is not known."""

    log_cs: tuple[Interval | None, ...]
    p_loss: tuple[float | None, ...]
    aulcsf: Interval | None
    p_overall_loss: float | None  # in AULCSF or, without it, in the mean over frequencies


@dataclass(frozen=True)
class ContrastChange:
    estimate: Difference
    p_large_loss: float
    unshrunk: tuple[float | None, ...]  # each test analysed alone, with no prior population
    unshrunk_aulcsf: float | None


@dataclass(frozen=True)
class Course:
    """Time is in years or, for tests with only a number, in visits."""

    times: Array  # of each test
    trend: Difference | None  # per unit of time; None with too few visits
    next_time: float
    next_test: Curve


def is_ordered(series: Series[ContrastTest]) -> bool:
    return series.used[0].basis != "test" or labels_give_order(test.label for test in series.used)


def leading_test(series: Series[ContrastTest], result: ContrastResult) -> int:
    """The test that speaks for the eye: the latest or, where nobody knows which that is, the
    worst."""
    if is_ordered(series):
        return len(series.used) - 1
    return int(result.true_log_cs.mean(axis=(1, 2)).argmin())


def visit_before(series: Series[ContrastTest], index: int) -> int | None:
    """The last test of the visit before this test's."""
    visit = visits_of(series)
    earlier = np.flatnonzero(visit < visit[index])
    return int(earlier[-1]) if len(earlier) and is_ordered(series) else None


def change(result: ContrastResult, first: int, second: int) -> ContrastChange:
    weights = np.zeros(len(result.tests))
    weights[first] -= 1
    weights[second] += 1
    estimate = _difference(result, weights)
    known = [value is not None for value in estimate.log_cs]
    # Only what can be measured counts, so a loss stops at the floor.
    before, after = result.true_log_cs[[first, second]][:, :, known].clip(min=0)
    alone = [result.tests[index].curves for index in (first, second)]
    method = "parametric" if all("parametric" in curves for curves in alone) else "independent"
    earlier, later = (curves[method] for curves in alone)
    unshrunk = later.values() - earlier.values()
    return ContrastChange(
        estimate=estimate,
        p_large_loss=float(((before - after >= LARGE_LOSS).sum(axis=1) >= 2).mean()),
        unshrunk=tuple(
            float(v) if ok and np.isfinite(v) else None
            for v, ok in zip(unshrunk, known, strict=True)
        ),
        unshrunk_aulcsf=later.aulcsf.point - earlier.aulcsf.point
        if later.aulcsf and earlier.aulcsf
        else None,
    )


def course(series: Series[ContrastTest], result: ContrastResult) -> Course:
    """The trend is the least-squares line through the eye's true curves, draw by draw. The
    forecast runs on from the last visit along it, and adds the variation between retests."""
    visit = visits_of(series)
    last = leading_test(series, result)
    is_timed = series.used[0].basis != "test"
    times = (
        np.array([series.years_at(test.when) for test in series.used]) if is_timed else visit + 1.0
    )
    gap, ahead, trend = NEXT_VISIT_YEARS if is_timed else 1, result.true_log_cs[last], None
    known = np.array(result.curve(last).known)
    if visit.max() + 1 >= FEWEST_VISITS_FOR_A_TREND and np.ptp(times) >= gap and is_ordered(series):
        centred = times - times.mean()
        weights = centred / (centred @ centred)
        trend = _difference(result, weights)
        usable = [value is not None for value in trend.log_cs]
        ahead = ahead + gap * np.tensordot(weights, result.true_log_cs, 1) * usable
    noise = (
        np.random.default_rng(0).normal(size=ahead.shape) @ np.linalg.cholesky(result.retest_cov).T
    )
    return Course(
        times, trend, float(times[-1] + gap), Curve.of(ahead + noise, known, result.protocol)
    )


def _difference(result: ContrastResult, weights: Array) -> Difference:
    """A weighted sum of the tests' true curves."""
    involved = np.flatnonzero(weights)
    curves = [result.curve(int(index)) for index in involved]
    known = np.all([curve.known for curve in curves], axis=0) & np.ones(
        len(result.retest_cov), bool
    )
    # A loss can be followed down to the floor, but not along it.
    at_floor = np.sum([curve.values() <= 0 for curve in curves], axis=0)
    measurable = known & (at_floor < 2)
    draws = np.tensordot(weights, result.true_log_cs, 1)
    areas = area_of(result.true_log_cs, known, result.protocol)
    area = None if areas is None else weights @ areas
    overall = area if area is not None else draws[:, measurable].sum(axis=1)
    losses = (draws < 0).mean(axis=0).tolist()
    return Difference(
        log_cs=tuple(
            v if ok else None for v, ok in zip(Interval.each(draws), measurable, strict=True)
        ),
        p_loss=tuple(p if ok else None for p, ok in zip(losses, measurable, strict=True)),
        aulcsf=None if area is None else Interval.of(area),
        p_overall_loss=float((overall < 0).mean()) if measurable.any() else None,
    )
