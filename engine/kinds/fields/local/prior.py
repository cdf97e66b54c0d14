"""What the point model expects of rates before it sees an eye.

These figures are assumed. They believe in loss more readily than a clinic's eyes would warrant, so
that real loss is shrunk less. Rates are in dB/y beyond normal ageing.
"""

import numpy as np
import scipy

from engine.inference.arrays import Array
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.noise import EyeNoise

PATCH_CHANCE = 0.8  # for each hemifield
PATCH_RATES = np.array([0.35, 0.7, 1.4, 2.8, 5.6])
PATCH_RATE_WEIGHTS = np.array([0.05, 0.15, 0.4, 0.3, 0.1])
SHARE_INSIDE, SHARE_OUTSIDE = 0.8, 0.1  # of points that worsen, in a hemifield with a patch
RATE_SHAPE = 2  # of the gamma distribution of their rates
STEADY_SD = 0.15  # of the other points' rates
STEADY_MOST_DB = 2.0  # the most that this SD adds up to, however long the follow-up
DIFFUSE_CHANCES = (0.2, 0.1)  # of loss, and of gain such as learning
DIFFUSE_RATES = (0.5, 0.3)  # the means of their gamma distributions

# Here and below, a last rate stands for no patch.
PATCH_RATE_CHANCES = np.r_[PATCH_CHANCE * PATCH_RATE_WEIGHTS, 1 - PATCH_CHANCE]
# By (patch rate, cluster rate): the same, half or double.
CLUSTER_RATES = (
    np.array(
        [
            [3, 1, 0, 0, 0, 0],
            [1, 2, 1, 0, 0, 0],
            [0, 1, 2, 1, 0, 0],
            [0, 0, 1, 2, 1, 0],
            [0, 0, 0, 1, 3, 0],
            [0, 0, 0, 0, 0, 4],
        ]
    )
    / 4
)

# Grids of the change over the whole follow-up, finest near zero.
COMMON_DB = 1.5 * np.sinh(0.1 * np.arange(-37, 28))
DIFFUSE_DB = np.r_[COMMON_DB, 0]  # the last stands for no diffuse change
OWN_DB = 2 * np.sinh(0.13 * np.arange(-31, 17))


def own_changes(span: float) -> Array:
    """By (inside or outside a patch, typical rate, own change)."""
    edges = _edges(OWN_DB) / span
    steady = np.diff(scipy.special.ndtr(edges / min(STEADY_SD, STEADY_MOST_DB / span)))
    worsening = np.vstack([*(gamma_between(-edges, mean) for mean in PATCH_RATES), steady])
    return np.array([s * worsening + (1 - s) * steady for s in (SHARE_INSIDE, SHARE_OUTSIDE)])


def common_changes(history: History, noise: EyeNoise) -> Array:
    """By (common shift, diffuse change). They differ by the visits' chance slope."""
    edges, span = _edges(COMMON_DB), history.span
    parts = zip(DIFFUSE_CHANCES, (-1, 1), DIFFUSE_RATES, strict=True)
    diffuse = sum(chance * gamma_between(sign * edges / span, mean) for chance, sign, mean in parts)
    chance_sds = noise.visit_sds_db * span / np.linalg.norm(history.years - history.years.mean())
    likely = noise.visit_sd_weights > 1e-5
    below = scipy.special.ndtr((edges[:, None] - DIFFUSE_DB)[..., None] / chance_sds[likely])
    by_chance = np.diff(below @ noise.visit_sd_weights[likely], axis=0).clip(1e-30)
    return by_chance * np.r_[diffuse, 1 - sum(DIFFUSE_CHANCES)]


def gamma_between(edges: Array, mean: float) -> Array:
    """The probability of a rate of loss between each pair of edges."""
    return np.abs(np.diff(scipy.special.gammainc(RATE_SHAPE, edges.clip(0) * RATE_SHAPE / mean)))


def _edges(grid: Array) -> Array:
    return np.r_[-np.inf, (grid[1:] + grid[:-1]) / 2, np.inf]
