"""From one eye's field tests and a prior to its rates, steps, verdict and forecast."""

from dataclasses import replace

import numpy as np

from engine.inference.priors import Prior
from engine.kinds.fields import information
from engine.kinds.fields.baselines import observations, periods, with_mds
from engine.kinds.fields.forecasts import Forecast
from engine.kinds.fields.local.analysis import Finding, analyse_points
from engine.kinds.fields.local.history import has_points
from engine.kinds.fields.maps import other_eye_tests
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD, FieldTest
from engine.kinds.fields.midline.loss import midline_loss
from engine.kinds.fields.models.distribution import Mixture
from engine.kinds.fields.models.interface import EyePosterior, Observed
from engine.kinds.fields.models.least_squares import fit_line
from engine.kinds.fields.models.prospect import Prospect
from engine.kinds.fields.models.registry import posterior_of
from engine.kinds.fields.models.windows import FEWEST_TESTS, shows_a_trend
from engine.kinds.fields.results import Check, FieldResult, PossibleDrop, Rate, Trend
from engine.kinds.fields.steps import LIKELY, Step, steps_in, still_down
from engine.kinds.fields.treatment.rates import changes_in
from engine.kinds.fields.verdicts import Verdict
from engine.measurements import NEXT_VISIT_YEARS, EventKind, Series, When
from engine.tasks import Task

MODEL_VERSION = 11

FLOOR_DB = -25.0
SURE = 0.95
WORTH_ACTING_ON = 0.25  # the chance of recent loss at which a verdict alerts
SHORTFALL_DB = 3.0

_ODD_TEST = 0.8
_UNLIKELY_TEST = 0.08
_WHOLE_FIELD_DROP_DB = -4.0  # a smaller drop in MD may be no more than the new defect itself

_LOCAL_VERDICTS = {
    Finding.PROGRESSING: Verdict.LOCAL,
    Finding.POSSIBLE: Verdict.POSSIBLY_LOCAL,
    Finding.RECENT: Verdict.POSSIBLY_LOCAL,
    Finding.EARLIER: Verdict.EARLIER_LOSS,
    Finding.SLOW: Verdict.SLOW,
}


def usual_next_visit(series: Series[FieldTest]) -> When:
    return series.entries[-1].test.when.later_by(NEXT_VISIT_YEARS)


def analyse(
    series: Series[FieldTest], prior: Prior, next_years: float | None = None
) -> FieldResult:
    if next_years is None:
        next_years = series.years_at(usual_next_visit(series))
    result = FieldResult(Verdict.NO_MD, Verdict.NO_MD, next_years, local_pending=has_points(series))
    eye = observations(series)
    if len(eye.md):
        result = _with_md(result, series, eye, prior)
    verdict = Verdict.NO_MD if series.used and not len(eye.md) else _md_verdict(series, result)
    meanwhile = _first(verdict, Verdict.PENDING) if result.local_pending else verdict
    if (midline := midline_loss(series)) and midline.is_new:
        meanwhile = Verdict.MIDLINE
    return replace(result, verdict=meanwhile, md_verdict=verdict, midline=midline)


def refinement(series: Series[FieldTest], result: FieldResult) -> Task[FieldResult] | None:
    """The slower work that completes a result, if there is any. It must not start until driven."""
    return _with_points(series, result) if result.local_pending else None


def is_progressing(trend: Trend) -> bool:
    """Whether loss is sure, probably faster than 0.5 dB a year, and may well be going on."""
    return _lost_much(trend) and trend.recent.p_faster_than[0] > WORTH_ACTING_ON


def _with_md(
    result: FieldResult, series: Series[FieldTest], eye: Observed, prior: Prior
) -> FieldResult:
    posterior, next_years = posterior_of(eye, prior), result.next_years
    trend = _trend(eye, posterior, prior, next_years)
    steps = steps_in(posterior.course)
    drop = _recent_drop(eye, steps, posterior, trend) if trend else None
    # A test that only confirms a drop is not another one.
    may_be_new = not (drop and eye.md[-1] > eye.md[-2] - SHORTFALL_DB)
    return replace(
        result,
        tests=len(eye.periods()[-1].md),
        trend=trend,
        latest=_check_latest(series, eye, posterior),
        at_floor=bool(eye.md[-2:].mean() <= FLOOR_DB),
        steps=tuple(step for step in steps if step.chance > LIKELY or step is drop),
        drop=drop,
        possible_drop=(
            _possible_drop(eye, posterior, trend, next_years) if trend and may_be_new else None
        ),
        excluded_shortfall_db=_excluded_shortfall(series, posterior),
        prospect=Prospect.of(posterior, eye.years[-1]),
        changes=changes_in(eye, posterior.noise_db),
    )


def _with_points(series: Series[FieldTest], result: FieldResult) -> Task[FieldResult]:
    is_lost = bool(result.midline and result.midline.is_seen_once)
    local = yield from analyse_points(series, result.next_years, side_is_lost=is_lost)
    by_md, by_points = result.md_verdict, _LOCAL_VERDICTS.get(local.finding, Verdict.NO_CLEAR)
    if by_points is Verdict.LOCAL and local.widespread:
        # MD measures loss across the whole field, and may already have found it slow or past.
        measured = by_md in (Verdict.EARLIER_LOSS, Verdict.SLOW)
        by_points = by_md if measured else Verdict.PROGRESSING
    verdict = _first(by_md, by_points)
    if local.new_defect and not (result.drop and result.drop.size_db <= _WHOLE_FIELD_DROP_DB):
        verdict = Verdict.NEW_DEFECT
    if result.verdict is Verdict.MIDLINE:
        verdict = Verdict.MIDLINE
    return replace(result, verdict=verdict, local=local, local_pending=False)


def _first(*verdicts: Verdict) -> Verdict:
    return min(verdicts, key=lambda verdict: verdict.rank)


def _md_verdict(series: Series[FieldTest], result: FieldResult) -> Verdict:
    trend = result.shown_trend
    findings = {
        Verdict.SUDDEN: result.drop,
        Verdict.POSSIBLE_DROP: result.possible_drop,
        Verdict.PROGRESSING: trend and is_progressing(trend),
        Verdict.POSSIBLY_FAST: trend and trend.recent.p_faster_than[1] > WORTH_ACTING_ON,
        Verdict.REPEAT: result.excluded_shortfall_db,
        Verdict.AT_FLOOR: result.at_floor and (trend or result.tests >= FEWEST_TESTS),
        Verdict.CHECK_EYE: trend and other_eye_tests(series),
        Verdict.TOO_FEW: trend is None,
        Verdict.EARLIER_LOSS: trend and _lost_much(trend),
        Verdict.SLOW: trend and trend.rate.p_worsening > SURE,
    }
    return next((verdict for verdict, holds in findings.items() if holds), Verdict.NO_CLEAR)


def _lost_much(trend: Trend) -> bool:
    return trend.established and trend.rate.p_worsening > SURE and trend.rate.p_faster_than[0] > 0.5


def _rate(posterior: EyePosterior, *, recent: bool = False) -> Rate:
    tests, years = posterior.rate_tests[recent], posterior.course.years
    rate = posterior.recent_rate if recent else posterior.rate
    return Rate.of(rate, tests, float(years[-1] - years[-tests]))


def _trend(eye: Observed, posterior: EyePosterior, prior: Prior, next_years: float) -> Trend | None:
    if not (tests := posterior.rate_tests[0]):
        return None
    course, present = posterior.course, eye.periods()[-1]
    covered = eye.only(eye.years >= course.years[-tests])
    line = fit_line(present) if len(present.md) else None
    return Trend(
        established=shows_a_trend(covered.plausible().years[-tests:]),
        rate=_rate(posterior),
        recent=_rate(posterior, recent=True),
        md=float(course.md[-1]),
        earlier_change_db=float(course.md[-tests] - course.md[0]),
        gains_left_out=_gains_left_out(eye, posterior),
        ols_rate=line.slope if line else None,
        prior_share=information.prior_share(covered, posterior, prior),
        noise_db=posterior.noise_db,
        years_to_detect=information.years_to_detect(posterior),
        next_visit=Forecast.of(posterior.next_test(next_years), eye.md.min()),
    )


def _gains_left_out(eye: Observed, posterior: EyePosterior) -> tuple[float, ...]:
    """The times of the tests that first show each likely gain which the rate does not count."""
    course = posterior.course
    operations = [event.years for event in eye.events if event.kind is EventKind.CATARACT]
    operated = np.searchsorted(course.years, operations, side="right")
    return tuple(
        float(course.years[test])
        for test in range(len(course.years) - posterior.rate_tests[0] + 1, len(course.years))
        if course.p_gain[test] > LIKELY and (posterior.leaves_out_gains or test in operated)
    )


def _recent_drop(
    eye: Observed, steps: list[Step], posterior: EyePosterior, trend: Trend
) -> Step | None:
    """The largest drop among the tests of the recent rate, or across the event that began them."""
    # Fast loss by itself can pass for a step, so beside it a step has to be the likelier account.
    least_chance = LIKELY if is_progressing(trend) else 0
    years = posterior.course.years
    begun_by_event = any(
        np.count_nonzero(years > event.years) == trend.recent.tests for event in eye.events
    )
    # A drop that the latest test confirms is news, whatever was recorded since it was first seen.
    most_tests = max(trend.recent.tests if begun_by_event else trend.recent.tests - 1, 2)
    recent = [
        step
        for step in steps
        if step.size_db < 0 and step.chance > least_chance and still_down(step, posterior.course)
        if step.tests <= most_tests
    ]
    return min(recent, key=lambda step: step.size_db, default=None)


def _possible_drop(
    eye: Observed, posterior: EyePosterior, trend: Trend, next_years: float
) -> PossibleDrop | None:
    """Where fast loss explains a low test as well, the rates raise the alert, if there are any."""
    plausible = np.flatnonzero(eye.md <= HIGHEST_PLAUSIBLE_MD)
    is_odd = posterior.course.p_odd_last > _ODD_TEST
    if len(plausible) < 2 or (trend.established and not is_odd):
        return None
    last = int(plausible[-1])
    forecast = posterior.next_test(eye.years[last], before=last)
    if not (below := _shortfall(forecast, eye.md[last], 1 if is_odd else _UNLIKELY_TEST)):
        return None
    outcomes = posterior.outcomes(next_years) if is_odd else None
    return PossibleDrop(float(eye.years[last]), below, outcomes)


def _shortfall(forecast: Mixture, md: float, lowest_share: float) -> float | None:
    """How far an MD is below its forecast, if that is far and within the forecast's lowest part."""
    below = float(forecast.quantiles([0.5])[0] - md)
    return below if below > SHORTFALL_DB and forecast.cdf(md) < lowest_share else None


def _check_latest(
    series: Series[FieldTest], eye: Observed, posterior: EyePosterior
) -> Check | None:
    latest, md = with_mds(series)[-1]
    if not (before := len(eye.md) - latest.used):
        return None
    forecast = posterior.next_test(series.years_at(latest.test.when), before)
    return Check(md, Forecast.of(forecast, eye.md.min()), not latest.used)


def _excluded_shortfall(series: Series[FieldTest], posterior: EyePosterior) -> float | None:
    """An unreliable test may still be the first sign of real loss, until a good one follows it."""
    present = len(periods(series)[-1].entries)
    for entry, md in with_mds(series)[::-1][:present]:
        if entry.used:
            break
        forecast = posterior.next_test(series.years_at(entry.test.when))
        if below := _shortfall(forecast, md, _UNLIKELY_TEST):
            return below
    return None
