"""Where a field is heading by a chosen time, if its present course holds."""

import datetime as dt
from dataclasses import astuple, dataclass

import numpy as np

from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.kinds.fields.analysis import FieldResult, Verdict
from engine.kinds.fields.baselines import periods
from engine.kinds.fields.forecasts import Forecast
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.models.interface import EyePosterior, Observed
from engine.kinds.fields.models.registry import posterior_of
from engine.kinds.view import Viewpoint
from engine.measurements import NEXT_VISIT_YEARS, Series, When

STAGES_DB = (-12.0, -20.0)
LONGEST_YEARS = 20


@dataclass(frozen=True)
class Horizon(Viewpoint):
    """A date where there is one and the tests are dated; otherwise years after the last test."""

    years: float = 5.0
    date: dt.date | None = None

    def of(self, series: Series[FieldTest]) -> When:
        last = series.entries[-1].test.when
        years = When(self.date).position - last.position if self.date and last.date else self.years
        return last.later_by(min(max(years, NEXT_VISIT_YEARS), LONGEST_YEARS))


@dataclass(frozen=True)
class Outlook:
    """Times are years since the series began. A line's rows are its times and its MDs."""

    until: When
    trend: Array | None  # None where there are too few tests
    earlier_trends: list[Array]
    fan_years: Array
    fan_md: Array  # (time, forecast level)
    p_below: dict[float, float]  # for a test then, and each of `STAGES_DB` not yet passed


def outlook(
    series: Series[FieldTest], result: FieldResult, prior: Prior, horizon: Horizon
) -> Outlook:
    eyes = [period.observed for period in periods(series)]
    earlier = [_line(eyes[e.period], posterior_of(eyes[e.period], prior)) for e in result.earlier]
    eye, until = eyes[-1], horizon.of(series)
    if not len(eye.md):
        return Outlook(until, None, earlier, np.empty(0), np.empty((0, 5)), {})
    posterior, end = posterior_of(eye, prior), series.years_at(until)
    if result.verdict is Verdict.TOO_FEW:  # beyond the next visit it would be the population's
        end = series.years_at(Horizon(NEXT_VISIT_YEARS).of(series))
    future = np.linspace(eye.years[-1], end, 11)
    fan = [astuple(Forecast.of(posterior.next_test(years), eye.md.min())) for years in future]
    now, then = posterior.true_md(eye.years[-1]), posterior.next_test(end)
    return Outlook(
        until=until,
        trend=None if result.verdict is Verdict.TOO_FEW else _line(eye, posterior),
        earlier_trends=earlier,
        fan_years=future,
        fan_md=np.array(fan),
        p_below={stage: float(then.cdf(stage)) for stage in STAGES_DB if now.cdf(stage) < 0.5},
    )


def _line(eye: Observed, posterior: EyePosterior) -> Array:
    years = np.unique(eye.years)
    return np.array([years, [posterior.true_md(at).mean for at in years]])
