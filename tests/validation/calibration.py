"""Simulation-based calibration: the truth's quantile in the posterior should be uniform."""

import numpy as np

from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.registry import model_of, posterior_of
from engine.kinds.fields.models.windows import shows_a_trend

QUANTITIES = ("Rate", "Recent rate", "True MD today", "Next test")


def quantiles_of_truth(prior, eyes, fitted_with=None):
    """A column for each of `QUANTITIES`, from eyes with 3 to 12 tests at uneven times."""
    rng, rows = np.random.default_rng(0), []
    schedules = [rng.gamma(3, 0.25, rng.integers(4, 14)).cumsum() for _ in range(eyes)]
    plans = [Observed(years, years, rng.uniform(45, 85)) for years in schedules]
    for plan, truth in zip(plans, model_of(prior).simulate(plans, prior, rng), strict=True):
        eye = Observed(plan.years, truth.md, plan.age).only(slice(-1))
        too_high = prior.model == "mixture" and eye.md.max() > HIGHEST_PLAUSIBLE_MD
        if too_high or not shows_a_trend(eye.years):
            continue
        posterior = posterior_of(eye, fitted_with or prior)
        true_md, (long, recent) = truth.true_md[:-1], posterior.rate_tests
        counted = true_md - truth.gained[:-1] if posterior.leaves_out_gains else true_md
        rows.append(
            (
                posterior.rate.cdf(np.polyfit(eye.years[-long:], counted[-long:], 1)[0]),
                posterior.recent_rate.cdf(np.polyfit(eye.years[-recent:], true_md[-recent:], 1)[0]),
                posterior.true_md().cdf(true_md[-1]),
                posterior.next_test(plan.years[-1]).cdf(truth.md[-1]),
            )
        )
    return np.array(rows)
