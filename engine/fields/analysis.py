"""From one eye's field tests and a prior to its rate, verdict and forecast."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.fields import gaussian, least_squares
from engine.fields.mixture import EyePosterior
from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.measurements import FieldTest, Series, When

MODEL_VERSION = 1

FEWEST_TESTS = 3
SHORTEST_FOLLOW_UP_YEARS = 0.45
FLOOR_DB = -25.0
NEXT_VISIT_YEARS = 0.5
FORECAST_LEVELS = np.array([0.025, 0.25, 0.5, 0.75, 0.975])


class Verdict(StrEnum):
    TOO_FEW = "Too few tests"
    PROGRESSING = "Progressing"
    AT_FLOOR = "At the floor"
    NO_CLEAR = "No clear progression"


@dataclass(frozen=True)
class Forecast:
    """What a test would measure, in dB."""

    low95: float
    low50: float
    md: float
    high50: float
    high95: float


@dataclass(frozen=True)
class Trend:
    """Rates are in dB/y, and their interval is 95%."""

    rate: float
    rate_low: float
    rate_high: float
    ols_rate: float | None
    p_worsening: float
    p_faster_than_1: float
    next_visit: Forecast
    posterior: EyePosterior


@dataclass(frozen=True)
class FieldResult:
    verdict: Verdict
    tests: int
    follow_up_years: float
    trend: Trend | None  # None when every test is excluded


def observations(series: Series[FieldTest]) -> tuple[Array, Array]:
    """Years since the series began, and MD, of the tests in use."""
    years = np.array([series.years_at(test.when) for test in series.used])
    return years, np.array([test.md for test in series.used])


def usual_next_visit(series: Series[FieldTest]) -> When:
    return series.entries[-1].test.when.later_by(NEXT_VISIT_YEARS)


def forecast(posterior: EyePosterior, years: Array | float) -> Array:
    """The quantiles at `FORECAST_LEVELS`, along the last axis."""
    return posterior.md(years, measured=True).quantiles(FORECAST_LEVELS)


def analyse(
    series: Series[FieldTest], prior: Prior, next_years: float | None = None
) -> FieldResult:
    years, md = observations(series)
    if not len(md):
        return FieldResult(Verdict.TOO_FEW, 0, 0.0, None)
    if next_years is None:
        next_years = series.years_at(usual_next_visit(series))
    posterior = gaussian.posterior(years, md, prior)
    rate = posterior.rate
    low, high = rate.quantiles(np.array([0.025, 0.975])).tolist()
    trend = Trend(
        rate=float(rate.mean),
        rate_low=low,
        rate_high=high,
        ols_rate=least_squares.slope(years, md),
        p_worsening=float(rate.cdf(0)),
        p_faster_than_1=float(rate.cdf(-1)),
        next_visit=Forecast(*forecast(posterior, next_years).tolist()),
        posterior=posterior,
    )
    follow_up = float(years[-1] - years[0])
    return FieldResult(_verdict(md, follow_up, trend), len(md), follow_up, trend)


def _verdict(md: Array, follow_up_years: float, trend: Trend) -> Verdict:
    if len(md) < FEWEST_TESTS:
        return Verdict.TOO_FEW
    if trend.p_worsening > 0.95:
        return Verdict.PROGRESSING
    if md[-2:].mean() <= FLOOR_DB:
        return Verdict.AT_FLOOR
    return Verdict.NO_CLEAR if follow_up_years >= SHORTEST_FOLLOW_UP_YEARS else Verdict.TOO_FEW
