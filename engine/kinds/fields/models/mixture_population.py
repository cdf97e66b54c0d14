"""The population level of the `mixture` model: its constants, and its draws as weights."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.kinds.fields.models.components import NOISE_DB
from engine.kinds.fields.models.interface import spread_draws

SEVERITY_KNOTS_DB = np.array([-30.0, -20, -10, -4, 0])

# The true rate is a mixture of these Gaussians (dB/y), whose weights are fitted.
RATE_MEANS = np.array([0.8, 0.15, 0, -0.15, -0.45, -1.1, -3, -2])
RATE_SDS = np.array([0.8, 0.15, 0.07, 0.15, 0.33, 0.8, 2, 6])
RATE_CONCENTRATION = np.array([1.0, 2, 5, 5, 3, 1.5, 1, 1])
# No population, however stable, may rule out a fast loss in the next eye.
RESERVED_RATE_WEIGHT = np.array([0, 0, 0, 0, 0, 0, 0.009, 0.001])

LEVEL_RANGE_DB = (-40.0, 5.5)  # the support of an eye's mean MD
UNTRUSTED_EXCESS_DB = 5.0  # how far an implausibly high MD is above the limit, on average

VARIABLES = (
    *("rate_weight", "log_noise_at_knot", "noise_spread", "outlier_odds"),
    *("level_mean", "level_sd", "untrusted_share"),
)


@dataclass(frozen=True)
class MixturePopulation:
    """Draws lie along the first axis."""

    rate_means: Array
    rate_sds: Array
    rate_weight: Array
    log_noise_at_knot: Array
    noise_spread: Array
    outlier_odds: Array
    level_mean: Array
    level_sd: Array
    untrusted_share: Array

    def noise_weight(self, mean_md: float) -> Array:
        """The prior over `NOISE_DB` for an eye of this severity: (draw, noise level)."""
        centre = self.log_noise_at_knot @ knot_share(mean_md)
        weight = np.exp(
            -0.5 * ((np.log(NOISE_DB) - centre[:, None]) / self.noise_spread[:, None]) ** 2
        )
        return weight / weight.sum(axis=1, keepdims=True)

    def column_weight(self, tests: int) -> Array:
        """The prior of no outlier and of one given test, by rate: (draw, 2, rate component)."""
        none = 1 / (1 + tests * self.outlier_odds)
        outlier = np.stack([none, none * self.outlier_odds], axis=1)
        return outlier[:, :, None] * self.rate_weight[:, None, :]


@lru_cache(maxsize=8)
def population_of(prior: Prior, draws: int) -> MixturePopulation:
    """The prior names its own rate components, so any mixture of Gaussians can stand in."""
    return MixturePopulation(
        np.array(prior.settings["rate_means"]),
        np.array(prior.settings["rate_sds"]),
        **{name: spread_draws(prior, name, draws) for name in VARIABLES},
    )


def knot_share(mean_md: Array | float) -> Array:
    """Weights that interpolate between the severity knots."""
    knots = np.arange(len(SEVERITY_KNOTS_DB))
    position = np.interp(mean_md, SEVERITY_KNOTS_DB, knots)
    return np.maximum(1 - np.abs(np.subtract.outer(knots, position)), 0)
