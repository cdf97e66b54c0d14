"""Checks that do not wait for the posterior, which explains early loss as noise."""

from dataclasses import dataclass

import numpy as np

from engine.inference.priors import Prior
from engine.kinds.fields.distribution import Mixture
from engine.kinds.fields.least_squares import fit_line
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.registry import posterior_of

FAST_DB_PER_YEAR, FAST_P = -1.0, 0.05
DROP_DB, LASTING_DB, DROP_P = 3.0, 2.0, 0.08

RECENT_TESTS, RECENT_P = 6, 0.01

_STEP_WINDOW, _CONFIRMING_TESTS, _MOST_CANDIDATES = 6, 3, 3
# One earlier test may have been a lucky one, so a drop from it must be larger and be confirmed.
_DROP_FROM_ONE_TEST_DB = 5.0


@dataclass(frozen=True)
class Drop:
    years: float  # of the first test after it
    size_db: float  # below the forecast made before it
    tests: int  # since it


def fast_loss(eye: Observed, p_limit: float = FAST_P) -> float | None:
    """The least-squares rate, if it is both fast and below zero by a one-sided t test."""
    line = fit_line(eye)
    is_fast = line and line.slope < FAST_DB_PER_YEAR and line.p_value < p_limit
    return line.slope if line and is_fast else None


def recent_fast_loss(eye: Observed) -> float | None:
    """The same of the last few tests, since years of stability outweigh them in any one line."""
    recent = Observed(eye.years[-RECENT_TESTS:], eye.md[-RECENT_TESTS:])
    is_long = len(eye.md) > RECENT_TESTS and np.ptp(recent.years) >= 1
    return fast_loss(recent, RECENT_P) if is_long else None


def shortfall(forecast: Mixture, md: float) -> float | None:
    """How far an MD is below its forecast, if that is both far and unlikely."""
    if forecast.cdf(md) >= DROP_P:
        return None
    below = float(forecast.quantiles([0.5])[0]) - md
    return below if below > DROP_DB else None


def sudden_drop(eye: Observed, prior: Prior) -> Drop | None:
    """A step down that the forecast made before it did not allow for, with no recovery since."""
    years, md = eye
    steps = {
        k: _step_db(eye, k)
        for k in range(1 if len(md) > 2 else 2, len(md))
        if md[max(k - _STEP_WINDOW, 0) : k].mean() - md[k:].max()
        > (LASTING_DB if k > 1 else _DROP_FROM_ONE_TEST_DB)
    }
    for k in sorted(steps, key=steps.__getitem__)[:_MOST_CANDIDATES]:
        if steps[k] > -DROP_DB:
            break
        after = float(md[k : k + _CONFIRMING_TESTS].mean())
        size = shortfall(posterior_of(eye.first(k), prior).next_test(years[k]), after)
        if size and md[k:].max() < after + size - LASTING_DB:
            return Drop(float(years[k]), size, len(md) - k)
    return None


def _step_db(eye: Observed, k: int) -> float:
    """The least-squares step at test k, beside a line so that a steady decline shows none."""
    near = np.arange(max(k - _STEP_WINDOW, 0), min(k + _STEP_WINDOW, len(eye.md)))
    design = np.column_stack([np.ones(len(near)), eye.years[near] - eye.years[k], near >= k])
    # The ridge, in squared years, stops a few close tests from implying an absurd slope.
    normal = design.T @ design + np.diag([0, 0.25, 0])
    return float(np.linalg.solve(normal, design.T @ eye.md[near])[2])
