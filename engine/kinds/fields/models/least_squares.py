"""The straight line that other tools draw, shown beside our estimate."""

from typing import NamedTuple

import numpy as np
import scipy

from engine.kinds.fields.models.interface import Observed


class Line(NamedTuple):
    slope: float  # dB/y
    intercept: float  # dB at year zero
    p_value: float  # one-sided, against no loss; 1 without a third test

    def at(self, years: float) -> float:
        return self.intercept + self.slope * years


def fit_line(eye: Observed) -> Line | None:
    """None unless the tests are at two or more times."""
    mean_years, mean_md = eye.years.mean(), eye.md.mean()
    t, y, freedom = eye.years - mean_years, eye.md - mean_md, len(eye.md) - 2
    if (spread := t @ t) < 1e-12:
        return None
    slope, p_value = t @ y / spread, 1.0
    if freedom:
        error = np.sqrt(np.sum((y - slope * t) ** 2) / freedom / spread)
        p_value = scipy.special.stdtr(freedom, slope / max(error, 1e-9))
    return Line(float(slope), float(mean_md - slope * mean_years), float(p_value))
