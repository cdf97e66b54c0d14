"""How much an eye's tests can tell: against the prior so far, and under each future schedule."""

from functools import cache, lru_cache
from statistics import NormalDist

import numpy as np

from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.kinds.fields.models.interface import EyePosterior, Observed
from engine.kinds.fields.models.least_squares import fit_line
from engine.kinds.fields.models.registry import model_of

INTERVALS_MONTHS = (4, 6, 12)
LOSS_TO_DETECT_DB_PER_YEAR = 1.0
LONGEST_WAIT_YEARS = 15

_NEEDED_Z = float(
    NormalDist().inv_cdf(0.95) + NormalDist().inv_cdf(0.8)
)  # one-sided 5% test, 80% power


def prior_share(eye: Observed, posterior: EyePosterior, prior: Prior) -> float:
    """How far the estimate lies from the eye's least-squares slope towards the prior's mean.

    Where those two are too close for that to be told, it is the prior's part of the precision.
    For a Gaussian prior the two measures agree.
    """
    if (line := fit_line(eye)) is None:
        return 1.0
    from_noise, from_drift = _slope_variances(eye.years)
    tests = posterior.noise_db**2 * from_noise + posterior.drift_db**2 * from_drift
    centre, spread = _rate_prior(prior)
    apart, moved = line.slope - centre, line.slope - posterior.rate.mean
    return float(np.clip((apart * moved + tests) / (apart**2 + tests + spread**2), 0, 1))


def years_to_detect(posterior: EyePosterior) -> tuple[float | None, ...]:
    """For each interval, from the last test; None where it takes over `LONGEST_WAIT_YEARS`."""
    waits = []
    for months in INTERVALS_MONTHS:
        years, from_noise, from_drift = _schedule(months)
        variance = posterior.noise_db**2 * from_noise + posterior.drift_db**2 * from_drift
        enough = years[variance <= (LOSS_TO_DETECT_DB_PER_YEAR / _NEEDED_Z) ** 2]
        waits.append(float(enough[0]) if len(enough) else None)
    return tuple(waits)


def _slope_variances(years: Array) -> tuple[float, float]:
    """The variance of a least-squares slope under unit noise, and under a unit random walk."""
    centred = years - years.mean()
    weight = centred / (centred @ centred)
    walk = -0.5 * np.abs(years[:, None] - years)
    return float(weight @ weight), float(weight @ walk @ weight)


@cache
def _schedule(months: int) -> Array:
    """Rows: the time of each test from the third on, and the slope's variances by then."""
    years = np.arange(0, 12 * LONGEST_WAIT_YEARS + 1, months) / 12
    return np.array([(years[n], *_slope_variances(years[: n + 1])) for n in range(2, len(years))]).T


@lru_cache(maxsize=8)
def _rate_prior(prior: Prior) -> tuple[float, float]:
    """Its mean, and an SD from its central 95%: a heavy tail's own says little about most eyes."""
    rates = model_of(prior).rate_prior(prior)
    low, high = rates.quantiles([0.025, 0.975])
    return rates.mean, float(high - low) / (2 * 1.96)
