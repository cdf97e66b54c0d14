"""Simulation-based calibration: the truth's quantile in the posterior should be uniform."""

import numpy as np
from scipy import stats

from engine.fields.models.interface import Observed
from engine.fields.models.registry import model_of, posterior_of
from engine.measurements import HIGHEST_PLAUSIBLE_MD


def calibration(prior, eyes, fitted_with=None):
    """Kolmogorov-Smirnov p values, for eyes with 1 to 15 tests at uneven times."""
    rng, quantiles = np.random.default_rng(0), []
    while len(quantiles) < eyes:
        years = rng.exponential(0.7, rng.integers(2, 17)).cumsum().round(1)
        eye = model_of(prior).simulate(years, prior, rng)
        if prior.model == "mixture" and eye.md.max() > HIGHEST_PLAUSIBLE_MD:
            continue  # the product sets such tests aside
        posterior = posterior_of(Observed(years[:-1], eye.md[:-1]), fitted_with or prior)
        quantiles.append(
            (
                posterior.rate.cdf(eye.rate_db_per_year),
                posterior.true_md(years[-2]).cdf(eye.true_md[-2]),
                posterior.next_test(years[-1]).cdf(eye.md[-1]),
            )
        )
    p_values = stats.kstest(quantiles, "uniform", axis=0).pvalue
    return dict(zip(("Rate", "True MD today", "Next test"), p_values, strict=True))
