"""The hierarchical model of the points' rates, summed exactly over its grids.

A point's slope is a shift common to the whole field, plus its own part. The common shift is true
diffuse change, plus whatever slope the visits' ups and downs happen to have. Each hemifield may
hold one worsening patch, with a typical rate. Each cluster in it has a rate near that one, and each
point a rate near its cluster's. Given all above them, the points are independent, so every sum is
a product of small tables. The tables are in single precision, which halves the time.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from engine.inference.arrays import Array
from engine.kinds.fields.local import prior
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.layout import Patches
from engine.kinds.fields.local.likelihood import CHANGES_DB, slopes
from engine.kinds.fields.local.noise import EyeNoise, eye_noise
from engine.kinds.fields.local.prior import COMMON_DB, DIFFUSE_DB, OWN_DB

# Neighbours whose errors are correlated count for less, as evidence of a patch, than their number.
CORRELATION_COST = 2.0

_LEAST_LOG = -60  # keeps exponentials within single precision


class Hemifield(NamedTuple):
    """Probabilities given the common shift. The last rate stands for no patch."""

    patches: Patches
    chances: Array  # by (patch, patch rate, common)
    parts: Array  # likelihoods up to a factor, by (part, cluster rate, common)


@dataclass(frozen=True)
class Posterior:
    history: History
    noise: EyeNoise
    likelihood: Array  # up to a factor, by (own change, common, point)
    own_priors: Array  # as `prior.own_changes` gives them
    halves: tuple[Hemifield, ...]
    shifts: Array  # probabilities by (common, diffuse)

    @property
    def bayes_factor(self) -> float:
        """That the whole field is worsening, or a patch is by more than the rest improves."""
        gaining = prior.PATCH_RATES[:, None] <= DIFFUSE_DB / self.history.span
        harmless = np.vstack([gaining, np.ones(len(DIFFUSE_DB))])
        quiet = [half.chances.sum(0).T @ harmless for half in self.halves]
        after = np.sum(self.shifts * np.prod(quiet, axis=0) * (DIFFUSE_DB >= 0))
        before = (1 - prior.PATCH_CHANCE) ** len(self.halves) * (1 - prior.DIFFUSE_CHANCES[0])
        return float((1 / max(after, 1e-12) - 1) / (1 / before - 1))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Independent draws of the rates in dB/y beyond normal ageing, by (draw, point)."""
        layout = self.history.layout
        flat = rng.choice(self.shifts.size, count, p=self.shifts.ravel())
        common, diffuse = np.unravel_index(flat, self.shifts.shape)
        drawn, row = np.unique(common, return_inverse=True)
        rates = len(prior.CLUSTER_RATES)
        # Each point's prior in each draw, as a row of `own_priors` with its first two axes joined.
        priors = np.empty((count, len(layout)), np.intp)
        for patches, chances, parts in self.halves:
            sums = chances[..., drawn].reshape(-1, len(drawn)).cumsum(0)
            patch, rate = np.divmod(_pick(sums, row, rng), rates)
            weights = parts[
                patches.part_of[patch], np.arange(rates)[:, None, None], common[:, None]
            ]
            weights *= prior.CLUSTER_RATES.T[:, rate, None]
            columns = np.arange(weights[0].size).reshape(count, -1)
            cluster_rate = _pick(weights.reshape(rates, -1).cumsum(0), columns, rng)
            priors[:, patches.half] = np.where(
                patches.members[:, patches.half][patch],
                cluster_rate[:, layout.cluster_of[patches.half]],
                rates + rate[:, None],
            )
        likelihood = self.likelihood[:, drawn].reshape(len(OWN_DB), -1)
        up_to = np.tri(len(OWN_DB), dtype=np.float32)[:, None]
        sums = (up_to * self.own_priors.reshape(-1, len(OWN_DB))).reshape(-1, len(OWN_DB))
        columns = (priors * len(drawn) + row[:, None]) * len(layout) + np.arange(len(layout))
        own = _pick((sums @ likelihood).reshape(len(OWN_DB), -1), columns, rng)
        own_db = OWN_DB[own] + np.gradient(OWN_DB)[own] * (rng.random(own.shape) - 0.5)
        return (DIFFUSE_DB[diffuse, None] + own_db) / self.history.span


def posterior_of(history: History) -> Posterior:
    noise = eye_noise(history)
    return combine(history, noise, slopes(history, noise))


def combine(history: History, noise: EyeNoise, log_likelihood: Array) -> Posterior:
    """`log_likelihood` is what `slopes` gives."""
    logs = (_spline() @ log_likelihood).reshape(len(OWN_DB), len(COMMON_DB), -1)
    peaks = logs.max(0)
    likelihood = np.exp(np.maximum(logs - peaks, _LEAST_LOG))
    own_priors = prior.own_changes(history.span).astype(np.float32)
    by_rate = np.log(np.tensordot(own_priors, likelihood, 1)) + peaks
    inside, outside = by_rate.transpose(0, 3, 1, 2) / (1 + CORRELATION_COST * noise.correlation)
    halves, evidence = zip(
        *(_hemifield(patches, inside, outside) for patches in history.layout.patches), strict=True
    )
    total = np.sum(evidence, axis=0, dtype=float)
    shifts = prior.common_changes(history, noise) * np.exp(total - total.max())[:, None]
    return Posterior(history, noise, likelihood, own_priors, halves, shifts / shifts.sum())


@cache
def _spline() -> Array:
    """Interpolates from `CHANGES_DB` to each sum of an own change and a common shift."""
    changes = (OWN_DB[:, None] + COMMON_DB).clip(CHANGES_DB[0], CHANGES_DB[-1]).ravel()
    weights = scipy.interpolate.CubicSpline(CHANGES_DB, np.eye(len(CHANGES_DB)))(changes)
    return weights.round(10).astype(np.float32)


def _hemifield(patches: Patches, inside: Array, outside: Array) -> tuple[Hemifield, Array]:
    """Takes log-likelihoods by (point, rate, common), and adds the evidence for each common."""
    logs = np.tensordot(patches.parts.astype(np.float32), inside, 1)
    peaks = logs.max(1, keepdims=True)
    parts = np.exp(np.maximum(logs - peaks, _LEAST_LOG))
    by_patch_rate = np.log(prior.CLUSTER_RATES.astype(np.float32) @ parts) + peaks
    joint = np.tensordot((~patches.members & patches.half).astype(np.float32), outside, 1)
    for part in patches.part_of.T:
        joint += by_patch_rate[part]
    joint += np.log(np.outer(patches.chances, prior.PATCH_RATE_CHANCES), dtype=np.float32)[
        ..., None
    ]
    peak = joint.max(0).max(0)
    chances = np.exp(np.maximum(joint - peak, _LEAST_LOG))
    total = chances.sum(0).sum(0)
    return Hemifield(patches, chances / total, parts), peak + np.log(total)


def _pick(sums: Array, columns: Array, rng: np.random.Generator) -> Array:
    """Draws a row for each of `columns`, by bisecting the weights that are summed down it."""
    rows, width = sums.shape
    target = sums[-1].take(columns) * rng.random(columns.shape, np.float32)
    at = columns.copy()
    while rows > 1:
        half = rows // 2
        at += (sums.take(at + (half - 1) * width) < target) * (half * width)
        rows -= half
    return at // width
