"""The constants of the new-defect search, the point forecast and the change map.

`tests/validation/fit_points.py` fits them and writes the file that they are read from.
"""

import json
from dataclasses import dataclass
from functools import cache

import cattrs

import resources

FILE = resources.ROOT / "norms" / "points.json"

Numbers = tuple[float, ...]


@dataclass(frozen=True)
class DefectConstants:
    levels_db: Numbers
    sds: Numbers  # of one test at each of those levels, on the even scale
    correlated_share: float  # of the errors' variance
    correlation_steps: float  # the distance over which that correlation falls by a factor of e
    threshold: float  # for a patch's score
    threshold_of_three: float  # for an eye that has only three tests


@dataclass(frozen=True)
class CourseConstants:
    """Natural logarithms, on the even scale.

    Each variance has three: that of the whole field, that of a mode of average roughness, and the
    slope of the logarithm against log roughness.
    """

    noise: Numbers
    drift: Numbers  # in a year
    step: Numbers
    odd_test: Numbers
    slope_share: float  # the variance of a steady slope, over that of the drift
    step_odds: float  # in a year
    odd_test_odds: float
    noise_spread: float  # the ratio between one of an eye's possible scales and the next
    drift_spread: float


@dataclass(frozen=True)
class ForecastConstants:
    course: CourseConstants
    quantiles: tuple[Numbers, ...]  # regression weights for the 5%, 50% and 95% quantiles


@dataclass(frozen=True)
class RetestLimits:
    """The change from two baselines that 5% of retests fall below, in dB."""

    levels_db: Numbers  # of the baselines
    changes_db: Numbers  # with the whole field's change taken out


@dataclass(frozen=True)
class Fitted:
    defects: DefectConstants
    forecast: ForecastConstants
    retest: RetestLimits


@cache
def fitted() -> Fitted:
    return cattrs.structure(json.loads(FILE.read_text(encoding="utf-8")), Fitted)
