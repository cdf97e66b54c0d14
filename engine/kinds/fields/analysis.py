"""From one eye's field tests and a prior to its rate, verdict and forecast."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from engine.inference.priors import Prior
from engine.kinds.fields import alerts, information
from engine.kinds.fields.baselines import Period, periods
from engine.kinds.fields.forecasts import Forecast
from engine.kinds.fields.least_squares import fit_line
from engine.kinds.fields.local.analysis import Finding, LocalResult, analyse_points
from engine.kinds.fields.local.history import has_points
from engine.kinds.fields.maps import other_eye_tests
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.models.interface import EyePosterior, Observed
from engine.kinds.fields.models.registry import posterior_of
from engine.measurements import NEXT_VISIT_YEARS, Series, When
from engine.tasks import Task

MODEL_VERSION = 7

FEWEST_TESTS = 3
SHORTEST_FOLLOW_UP_YEARS = 0.45
FLOOR_DB = -25.0
SURE = 0.95
RATE_BAND_EDGES = (-0.5, -1.0, -2.0)

_OUTRUNS_DB_PER_YEAR = 0.5


class Verdict(StrEnum):
    """In order of precedence, after too few tests."""

    TOO_FEW = "Too few tests"
    NEW_DEFECT = "New defect"
    SUDDEN = "Sudden worsening"
    PROGRESSING = "Progressing"
    LOCAL = "Progressing locally"
    POSSIBLY_FAST = "Possible fast loss: retest soon"
    POSSIBLY_LOCAL = "Possible local loss"
    AT_FLOOR = "At the floor"
    REPEAT = "Repeat the test"
    CHECK_EYE = "Check which eye"
    PENDING = "Checking the points"
    NO_CLEAR = "No clear progression"


_LOCAL_VERDICTS = {
    Finding.PROGRESSING: Verdict.LOCAL,
    Finding.POSSIBLE: Verdict.POSSIBLY_LOCAL,
    Finding.RECENT: Verdict.POSSIBLY_LOCAL,
}


@dataclass(frozen=True)
class Rate:
    """In dB/y, with a 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, posterior: EyePosterior) -> "Rate":
        return cls(posterior.rate.mean, *posterior.rate.quantiles([0.025, 0.975]).tolist())


@dataclass(frozen=True)
class Trend:
    rate: Rate
    ols_rate: float | None
    p_worsening: float
    p_faster_than: tuple[float, ...]  # each of `RATE_BAND_EDGES`
    prior_share: float
    noise_db: float
    years_to_detect: tuple[float | None, ...]
    next_visit: Forecast


@dataclass(frozen=True)
class Check:
    """The latest test, used or not, against the forecast from the tests before it."""

    md: float
    expected: Forecast
    excluded: bool


@dataclass(frozen=True)
class EarlierRate:
    period: int  # its place in `periods`
    tests: int
    rate: Rate


@dataclass(frozen=True)
class FieldResult:
    """Of the tests since the last new baseline, but for `earlier`."""

    verdict: Verdict
    tests: int = 0
    follow_up_years: float = 0.0
    trend: Trend | None = None  # None when no test is in use
    latest: Check | None = None
    at_floor: bool = False
    drop: alerts.Drop | None = None
    fast_ols_rate: float | None = None
    recent_rate: float | None = None  # of the last few tests, where that far outruns the trend
    excluded_shortfall_db: float | None = None  # of a test excluded since the last one used
    earlier: tuple[EarlierRate, ...] = ()
    next_years: float = 0.0  # the time of the forecasts, since the series began
    local_pending: bool = False  # until `refinement` has added the next
    local: LocalResult | None = None


def usual_next_visit(series: Series[FieldTest]) -> When:
    return series.entries[-1].test.when.later_by(NEXT_VISIT_YEARS)


def analyse(
    series: Series[FieldTest], prior: Prior, next_years: float | None = None
) -> FieldResult:
    *past, present = periods(series)
    earlier = tuple(
        EarlierRate(index, len(eye.md), Rate.of(posterior_of(eye, prior)))
        for index, eye in enumerate(period.observed for period in past)
        if _shows_a_trend(eye.plausible())
    )
    eye = present.observed
    if next_years is None:
        next_years = series.years_at(usual_next_visit(series))
    pending = has_points(series)
    if not len(eye.md):
        return FieldResult(
            Verdict.TOO_FEW, earlier=earlier, next_years=next_years, local_pending=pending
        )
    posterior, plausible = posterior_of(eye, prior), eye.plausible()
    trend = _trend(eye, posterior, prior, next_years)
    enough = _shows_a_trend(plausible)
    at_floor = bool(eye.md[-2:].mean() <= FLOOR_DB)
    drop = alerts.sudden_drop(plausible, prior)
    fast = alerts.fast_loss(plausible) if enough else None
    recent = alerts.recent_fast_loss(plausible)
    recent = recent if recent and recent < trend.rate.low - _OUTRUNS_DB_PER_YEAR else None
    shortfall = _excluded_shortfall(present, posterior)
    findings = {
        Verdict.TOO_FEW: len(plausible.md) < FEWEST_TESTS and not shortfall,
        Verdict.SUDDEN: drop is not None,
        Verdict.PROGRESSING: len(plausible.md) >= FEWEST_TESTS and trend.p_worsening > SURE,
        Verdict.POSSIBLY_FAST: bool(fast or recent),
        Verdict.AT_FLOOR: at_floor,
        Verdict.REPEAT: shortfall is not None,
        Verdict.CHECK_EYE: enough and bool(other_eye_tests(series)),
        Verdict.PENDING: enough and pending,
        Verdict.NO_CLEAR: enough,
    }
    return FieldResult(
        verdict=next((verdict for verdict, holds in findings.items() if holds), Verdict.TOO_FEW),
        tests=len(eye.md),
        follow_up_years=float(np.ptp(eye.years)),
        trend=trend,
        latest=_check_latest(present, posterior, prior),
        at_floor=at_floor,
        drop=drop,
        fast_ols_rate=fast,
        recent_rate=recent,
        excluded_shortfall_db=shortfall,
        earlier=earlier,
        next_years=next_years,
        local_pending=pending,
    )


def refinement(series: Series[FieldTest], result: FieldResult) -> Task[FieldResult] | None:
    """The slower work that completes a result, if there is any. It must not start until driven."""
    return _with_points(series, result) if result.local_pending else None


def _with_points(series: Series[FieldTest], result: FieldResult) -> Task[FieldResult]:
    local = yield from analyse_points(series, result.next_years)
    by_md = Verdict.NO_CLEAR if result.verdict is Verdict.PENDING else result.verdict
    by_points = _LOCAL_VERDICTS.get(local.finding, Verdict.NO_CLEAR)
    if by_points is Verdict.LOCAL and local.widespread:
        by_points = Verdict.PROGRESSING
    verdict = min(by_md, by_points, key=list(Verdict).index)
    if local.new_defect:
        verdict = Verdict.NEW_DEFECT
    return replace(result, verdict=verdict, local=local, local_pending=False)


def _shows_a_trend(eye: Observed) -> bool:
    return len(eye.md) >= FEWEST_TESTS and bool(np.ptp(eye.years) >= SHORTEST_FOLLOW_UP_YEARS)


def _trend(eye: Observed, posterior: EyePosterior, prior: Prior, next_years: float) -> Trend:
    line = fit_line(eye)
    p_worsening, *p_faster_than = posterior.rate.cdf([0, *RATE_BAND_EDGES]).clip(0, 1).tolist()
    return Trend(
        rate=Rate.of(posterior),
        ols_rate=line.slope if line else None,
        p_worsening=p_worsening,
        p_faster_than=tuple(p_faster_than),
        prior_share=information.prior_share(eye, posterior, prior),
        noise_db=posterior.noise_db,
        years_to_detect=information.years_to_detect(posterior),
        next_visit=Forecast.of(posterior.next_test(next_years), eye.md.min()),
    )


def _check_latest(period: Period, posterior: EyePosterior, prior: Prior) -> Check | None:
    latest, eye = period.entries[-1], period.observed
    if latest.used:
        if len(eye.md) < 2:
            return None
        posterior = posterior_of(eye.first(len(eye.md) - 1), prior)
    expected = Forecast.of(posterior.next_test(period.years[-1]), eye.md.min())
    return Check(latest.test.md, expected, not latest.used)


def _excluded_shortfall(period: Period, posterior: EyePosterior) -> float | None:
    """An unreliable test may still be the first sign of real loss, until a good one follows it."""
    for years, entry in zip(reversed(period.years), reversed(period.entries), strict=True):
        if entry.used:
            break
        if below := alerts.shortfall(posterior.next_test(years), entry.test.md):
            return below
    return None
