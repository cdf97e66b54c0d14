"""Which of an eye's tests its two rates cover."""

from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.models.interface import Observed

FEWEST_TESTS = 3
SHORTEST_FOLLOW_UP_YEARS = 0.45
RATE_YEARS, RECENT_YEARS = 5, 2

_RATE_TESTS, _RECENT_TESTS = 5, 4
_SLACK_YEARS = 0.1  # keeps a visit that was a few weeks early inside the window


class Windows(NamedTuple):
    """The place of the first test in each."""

    long: int
    recent: int


def rate_windows(eye: Observed) -> Windows:
    """Each reaches further back where tests are few or bunched, but never past a fresh start."""
    restarts = [event.years for event in eye.events if event.restarts_rate]
    earliest = int(np.searchsorted(eye.years, max(restarts, default=-np.inf), side="right"))
    ago = eye.years[-1] - eye.years

    def start(years: float, tests: int) -> int:
        by_time = int((ago > years + _SLACK_YEARS).sum())
        by_span = int((ago >= years / 2).sum()) - 1
        return max(min(by_time, by_span, len(ago) - tests), earliest)

    return Windows(start(RATE_YEARS, _RATE_TESTS), start(RECENT_YEARS, _RECENT_TESTS))


def shows_a_trend(years: Array) -> bool:
    return len(years) >= FEWEST_TESTS and bool(np.ptp(years) >= SHORTEST_FOLLOW_UP_YEARS)


def slope_factors(years: Array, start: int) -> Array:
    """Each test's factor in a least-squares slope from `start` on; zeros if they show no trend."""
    factors = np.zeros(len(years))
    if shows_a_trend(years[start:]):
        centred = years[start:] - years[start:].mean()
        factors[start:] = centred / (centred @ centred)
    return factors
