"""The lines and bands that a plot draws for a field result."""

from dataclasses import dataclass

import numpy as np

from engine.fields.analysis import FieldResult, Verdict, forecast, observations
from engine.inference.arrays import Array
from engine.measurements import FieldTest, Series


@dataclass(frozen=True)
class Course:
    """Times are years since the series began."""

    trend_years: Array  # empty where there are too few tests for a trend
    trend_md: Array
    fan_years: Array
    fan_md: Array  # shape (time, forecast level)


def course(series: Series[FieldTest], result: FieldResult, until_years: float) -> Course | None:
    if result.trend is None:
        return None
    posterior = result.trend.posterior
    years = observations(series)[0]
    past = np.array([] if result.verdict is Verdict.TOO_FEW else [years[0], years[-1]])
    future = np.linspace(years[-1], until_years, 9)
    return Course(
        past, posterior.md(past, measured=False).mean, future, forecast(posterior, future)
    )
