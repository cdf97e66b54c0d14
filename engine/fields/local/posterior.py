"""The hierarchical model of the points' rates, summed exactly over its grids.

A point's slope is a shift common to the whole field, plus its own part. The common shift is true
diffuse change, plus whatever slope the visits' ups and downs happen to have. Each hemifield may
hold one worsening patch, whose points share a typical rate. Given the common shift and the
patches, the points are independent, so every sum is a product of small tables.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammainc, logsumexp, ndtr

from engine.fields.local.history import History
from engine.fields.local.layout import PLACES, Y, patches
from engine.fields.local.likelihood import CHANGES_DB, Slopes, slopes
from engine.fields.local.noise import FLOOR_DB, SCATTER, EyeNoise, eye_noise
from engine.inference.arrays import Array

# Assumed, and readier to believe in loss than a clinic's eyes would warrant, so that real loss is
# shrunk less. Rates are in dB/y beyond normal ageing.
PATCH_CHANCE = 0.8  # for each hemifield
PATCH_RATES = np.array([0.35, 0.7, 1.4, 2.8, 5.6])
PATCH_RATE_WEIGHTS = np.array([0.05, 0.15, 0.4, 0.3, 0.1])
SHARE_INSIDE, SHARE_OUTSIDE = 0.75, 0.1  # of points that worsen, in a hemifield with a patch
RATE_SHAPE = 3  # of the gamma distribution of their rates
STEADY_SD = 0.15
DIFFUSE_CHANCES = (0.2, 0.1)  # of loss, and of gain such as learning
DIFFUSE_RATES = (0.5, 0.3)  # the means of their gamma distributions
# Neighbours whose errors are correlated count for less, as evidence of a patch, than their number.
CORRELATION_COST = 2.0

COMMON_DB = 1.5 * np.sinh(0.1 * np.arange(-37, 28))
OWN_DB = 2 * np.sinh(0.13 * np.arange(-31, 9))


class Draws(NamedTuple):
    """Independent draws from the posterior, by (draw, point)."""

    rates: Array  # dB/y beyond normal ageing
    levels_db: Array  # at the tests' mean time


@dataclass(frozen=True)
class Posterior:
    history: History
    noise: EyeNoise
    slopes: Slopes
    likelihood: Array  # (common, point, own)
    own_priors: Array  # (inside or outside a patch, patch rate, own), and a last rate for no patch
    halves: tuple[Array, ...]  # upper and lower: (common, patch, patch rate), given the common
    shifts: Array  # (common, diffuse), with a last column for no diffuse change

    @property
    def span(self) -> float:
        return float(np.ptp(self.history.years))

    @property
    def bayes_factor(self) -> float:
        """That the whole field is worsening, or a patch is by more than the rest improves."""
        losing = PATCH_RATES[:, None] > np.r_[COMMON_DB, 0] / self.span
        quiet = [1 - half.sum(1)[:, :-1] @ losing for half in self.halves]
        after = np.sum(self.shifts * np.prod(quiet, axis=0) * np.r_[COMMON_DB >= 0, 1])
        before = (1 - PATCH_CHANCE) ** 2 * (1 - DIFFUSE_CHANCES[0])
        return float((1 / max(after, 1e-12) - 1) / (1 / before - 1))

    def draw(self, count: int, rng: np.random.Generator) -> Draws:
        flat = rng.choice(self.shifts.size, count, p=self.shifts.ravel())
        common, diffuse = np.unravel_index(flat, self.shifts.shape)
        priors = np.empty((count, len(PLACES), len(OWN_DB)), np.float32)
        for upper, half in zip((True, False), self.halves, strict=True):
            flat = np.empty(count, int)
            for index in np.unique(common):
                chosen = common == index
                flat[chosen] = rng.choice(half[index].size, chosen.sum(), p=half[index].ravel())
            patch, rate = np.unravel_index(flat, half.shape[1:])
            own_half = upper == (Y > 0)
            outside = ~patches(upper)[0][patch][:, own_half]
            priors[:, own_half] = self.own_priors[outside.astype(int), rate[:, None]]
        sums = (priors * self.likelihood[common]).cumsum(-1)
        own = (sums < sums[..., -1:] * rng.random((count, len(PLACES), 1))).sum(-1)
        own_db = OWN_DB[own] + np.gradient(OWN_DB)[own] * rng.uniform(-0.5, 0.5, own.shape)
        slope_db = COMMON_DB[common, None] + own_db
        mean, sd = (
            np.column_stack(
                [np.interp(x, CHANGES_DB, y) for x, y in zip(slope_db.T, table.T, strict=True)]
            )
            for table in (self.slopes.level_db, self.slopes.level_sd_db)
        )
        rates = (np.r_[COMMON_DB, 0][diffuse, None] + own_db) / self.span
        return Draws(rates, rng.normal(mean, sd))

    def next_test(self, draws: Draws, years: float, rng: np.random.Generator) -> Array:
        """What a test then would measure in each draw, with zero for not seen."""
        ahead = years - self.history.years.mean()
        visit_sd = rng.choice(
            self.noise.visit_sds_db, len(draws.rates), p=self.noise.visit_sd_weights
        )
        true = draws.levels_db + (draws.rates + self.history.ageing) * ahead
        db = SCATTER.sample(true, self.noise.scale, rng) + rng.normal(0, visit_sd)[:, None]
        return np.where(db < FLOOR_DB, 0, db)


def posterior_of(history: History) -> Posterior:
    noise = eye_noise(history)
    return combine(history, noise, slopes(history, noise))


def combine(history: History, noise: EyeNoise, found: Slopes) -> Posterior:
    from scipy.interpolate import CubicSpline

    changes = (COMMON_DB[:, None] + OWN_DB).clip(CHANGES_DB[0], CHANGES_DB[-1])
    log_likelihood = CubicSpline(CHANGES_DB, found.log_likelihood)(changes).transpose(0, 2, 1)
    likelihood = np.exp(log_likelihood - log_likelihood.max((0, 2), keepdims=True))
    priors = own_priors(float(np.ptp(history.years)))
    worth = 1 / (1 + CORRELATION_COST * noise.correlation)
    inside, outside = worth * np.log(likelihood @ priors[:, None].swapaxes(2, 3))
    rate_weights = np.r_[PATCH_CHANCE * PATCH_RATE_WEIGHTS, 1 - PATCH_CHANCE]
    halves, evidence = [], outside[..., -1].sum(1)
    for upper in (True, False):
        members, weights = patches(upper)
        background = (outside - outside[..., -1:])[:, upper == (Y > 0)].sum(1, keepdims=True)
        log_joint = (
            members @ (inside - outside) + background + np.log(np.outer(weights, rate_weights))
        )
        total = logsumexp(log_joint, axis=(1, 2))
        halves.append(np.exp(log_joint - total[:, None, None]))
        evidence += total
    shifts = shift_prior(history, noise) * np.exp(evidence - evidence.max())[:, None]
    return Posterior(
        history, noise, found, likelihood, priors, tuple(halves), shifts / shifts.sum()
    )


def own_priors(span: float) -> Array:
    edges = _edges(OWN_DB) / span
    steady = np.diff(ndtr(edges / STEADY_SD))
    worsening = np.vstack([*(gamma_between(-edges, mean) for mean in PATCH_RATES), steady])
    return np.array([s * worsening + (1 - s) * steady for s in (SHARE_INSIDE, SHARE_OUTSIDE)])


def shift_prior(history: History, noise: EyeNoise) -> Array:
    """By (common shift, diffuse change), with a last column for no diffuse change."""
    years, edges = history.years, _edges(COMMON_DB)
    span = np.ptp(years)
    parts = zip(DIFFUSE_CHANCES, (-1, 1), DIFFUSE_RATES, strict=True)
    diffuse = sum(chance * gamma_between(sign * edges / span, mean) for chance, sign, mean in parts)
    chance_sds = noise.visit_sds_db * span / np.sqrt(np.sum((years - years.mean()) ** 2))
    below = ndtr((edges[:, None] - np.r_[COMMON_DB, 0])[..., None] / chance_sds)
    by_chance = np.diff(below @ noise.visit_sd_weights, axis=0).clip(1e-30)
    return by_chance * np.r_[diffuse, 1 - sum(DIFFUSE_CHANCES)]


def _edges(grid: Array) -> Array:
    return np.r_[-np.inf, (grid[1:] + grid[:-1]) / 2, np.inf]


def gamma_between(edges: Array, mean: float) -> Array:
    """The probability of a rate of loss between each pair of edges."""
    return np.abs(np.diff(gammainc(RATE_SHAPE, edges.clip(0) * RATE_SHAPE / mean)))
