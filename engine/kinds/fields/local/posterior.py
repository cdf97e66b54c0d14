"""The hierarchical model of the points' rates, summed exactly over its grids.

A point's slope is a shift common to the whole field, plus its own part. The common shift is true
diffuse change, plus whatever slope the visits' ups and downs happen to have. Each hemifield may
hold one worsening patch, with a typical rate. Each cluster in it has a rate near that one, and each
point a rate near its cluster's. Given all above them, the points are independent, so every sum is
a product of small tables.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from engine.inference.arrays import Array
from engine.kinds.fields.local import prior
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.layout import CLUSTER_OF, PLACES, Y, patch_parts, patches
from engine.kinds.fields.local.likelihood import CHANGES_DB, Slopes, slopes
from engine.kinds.fields.local.noise import FLOOR_DB, SCATTER, EyeNoise, eye_noise
from engine.kinds.fields.local.prior import COMMON_DB, DIFFUSE_DB, OWN_DB

# Neighbours whose errors are correlated count for less, as evidence of a patch, than their number.
CORRELATION_COST = 2.0


class Draws(NamedTuple):
    """Independent draws from the posterior, by (draw, point)."""

    rates: Array  # dB/y beyond normal ageing
    levels_db: Array  # at the tests' mean time


class Hemifield(NamedTuple):
    """Probabilities given the common shift. The last rate stands for no patch."""

    upper: bool
    patches: Array  # (common, patch, patch rate)
    clusters: Array  # (common, patch, cluster, cluster rate): likelihoods, up to a factor


@dataclass(frozen=True)
class Posterior:
    history: History
    noise: EyeNoise
    slopes: Slopes
    likelihood: Array  # (common, point, own)
    halves: tuple[Hemifield, ...]
    shifts: Array  # (common, diffuse)

    @property
    def bayes_factor(self) -> float:
        """That the whole field is worsening, or a patch is by more than the rest improves."""
        losing = prior.PATCH_RATES[:, None] > DIFFUSE_DB / self.history.span
        quiet = [1 - half.patches.sum(1)[:, :-1] @ losing for half in self.halves]
        after = np.sum(self.shifts * np.prod(quiet, axis=0) * (DIFFUSE_DB >= 0))
        return float((1 / max(after, 1e-12) - 1) / (1 / prior.NO_LOSS_CHANCE - 1))

    def draw(self, count: int, rng: np.random.Generator) -> Draws:
        flat = rng.choice(self.shifts.size, count, p=self.shifts.ravel())
        common, diffuse = np.unravel_index(flat, self.shifts.shape)
        own_priors = prior.own_changes(self.history.span).astype(np.float32)
        weights = self.likelihood.astype(np.float32)[common]
        for half in self.halves:
            patch, rate = np.unravel_index(_pick_patches(half, common, rng), half.patches.shape[1:])
            cluster_rate = _pick(
                half.clusters[common, patch] * prior.CLUSTER_RATES[rate, None], rng
            )
            own_half = half.upper == (Y > 0)
            inside = patches(half.upper)[0][patch]
            rates = np.where(inside, cluster_rate[:, CLUSTER_OF], rate[:, None])
            weights[:, own_half] *= own_priors[1 - inside[:, own_half], rates[:, own_half]]
        own = _pick(weights, rng)
        own_db = OWN_DB[own] + np.gradient(OWN_DB)[own] * rng.uniform(-0.5, 0.5, own.shape)
        place = np.interp(COMMON_DB[common, None] + own_db, CHANGES_DB, range(len(CHANGES_DB)))
        at = np.round(place).astype(int), np.arange(len(PLACES))
        levels = rng.normal(self.slopes.level_db[at], self.slopes.level_sd_db[at])
        return Draws((DIFFUSE_DB[diffuse, None] + own_db) / self.history.span, levels)

    def next_test(self, draws: Draws, years: float, rng: np.random.Generator) -> Array:
        """What a test then would measure in each draw, with zero for not seen."""
        noise, ahead = self.noise, years - self.history.years.mean()
        visit_sd = rng.choice(noise.visit_sds_db, len(draws.rates), p=noise.visit_sd_weights)
        true = draws.levels_db + (draws.rates + self.history.ageing) * ahead
        db = SCATTER.sample(true, noise.scale, rng) + rng.normal(0, visit_sd)[:, None]
        return np.where(db < FLOOR_DB, 0, db)


def posterior_of(history: History) -> Posterior:
    noise = eye_noise(history)
    return combine(history, noise, slopes(history, noise))


def combine(history: History, noise: EyeNoise, found: Slopes) -> Posterior:
    changes = (COMMON_DB[:, None] + OWN_DB).clip(CHANGES_DB[0], CHANGES_DB[-1])
    log_likelihood = found.log_likelihood_at(changes).transpose(0, 2, 1)
    likelihood = np.exp(log_likelihood - log_likelihood.max((0, 2), keepdims=True))
    by_rate = likelihood @ prior.own_changes(history.span)[:, None].swapaxes(2, 3)
    inside, outside = np.log(by_rate) / (1 + CORRELATION_COST * noise.correlation)
    halves, evidence = zip(*(_hemifield(up, inside, outside) for up in (True, False)), strict=True)
    total = np.sum(evidence, axis=0)
    shifts = prior.common_changes(history, noise) * np.exp(total - total.max())[:, None]
    return Posterior(history, noise, found, likelihood, halves, shifts / shifts.sum())


def _hemifield(upper: bool, inside: Array, outside: Array) -> tuple[Hemifield, Array]:
    """Takes log-likelihoods by (common, point, rate), and adds the evidence for each common."""
    members, chances = patches(upper)
    distinct, index = patch_parts(upper)
    logs = distinct @ inside
    peaks = logs.max(-1, keepdims=True)
    clusters = np.exp((logs - peaks).clip(-600))
    joint = (np.log(clusters @ prior.CLUSTER_RATES.T) + peaks)[:, index].sum(2)
    joint += (~members & (upper == (Y > 0))) @ outside
    joint += np.log(np.outer(chances, prior.PATCH_RATE_CHANCES))
    total = scipy.special.logsumexp(joint, axis=(1, 2))
    return Hemifield(upper, np.exp(joint - total[:, None, None]), clusters[:, index]), total


def _pick_patches(half: Hemifield, common: Array, rng: np.random.Generator) -> Array:
    flat = np.empty(len(common), int)
    for index in np.unique(common):
        chosen, chances = common == index, half.patches[index].ravel()
        flat[chosen] = rng.choice(len(chances), chosen.sum(), p=chances)
    return flat


def _pick(weights: Array, rng: np.random.Generator) -> Array:
    """An index along the last axis, with chances in proportion to the weights."""
    sums = weights.cumsum(-1)
    return (sums < sums[..., -1:] * rng.random(sums[..., -1:].shape)).sum(-1)
