"""Simulation-based calibration: the truth's quantile in the posterior should be uniform."""

import numpy as np
from scipy import stats

from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD
from engine.kinds.fields.models.components import DRIFT_PER_NOISE, OUTLIER_MEAN, OUTLIER_SD
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.registry import model_of, posterior_of


def later_test(eye, gap_years, prior, rng):
    """Under the mixture, the true MD drifts on, and a new test may be outlying whatever came
    before it."""
    error = rng.normal()
    if prior.model == "mixture":
        odds = rng.choice(prior.pooled("outlier_odds"))
        error += rng.normal(0, DRIFT_PER_NOISE * np.sqrt(gap_years))
        error += rng.normal(OUTLIER_MEAN, OUTLIER_SD) * (rng.random() < odds / (1 + odds))
    return eye.true_md[-1] + eye.rate_db_per_year * gap_years + eye.noise_db * error


def calibration(prior, eyes, fitted_with=None):
    """Kolmogorov-Smirnov p values, for eyes with 1 to 15 tests at uneven times."""
    rng, quantiles = np.random.default_rng(0), []
    while len(quantiles) < eyes:
        years = rng.exponential(0.7, rng.integers(1, 16)).cumsum().round(1)
        eye, gap = model_of(prior).simulate(years, prior, rng), rng.exponential(2)
        if prior.model == "mixture" and eye.md.max() > HIGHEST_PLAUSIBLE_MD:
            continue  # the product sets such tests aside
        posterior = posterior_of(Observed(years, eye.md), fitted_with or prior)
        quantiles.append(
            (
                posterior.rate.cdf(eye.rate_db_per_year),
                posterior.true_md(years[-1]).cdf(eye.true_md[-1]),
                posterior.next_test(years[-1] + gap).cdf(later_test(eye, gap, prior, rng)),
            )
        )
    p_values = stats.kstest(quantiles, "uniform", axis=0).pvalue
    return dict(zip(("Rate", "True MD today", "Next test"), p_values, strict=True))
