"""What each point's own tests say about its slope, with its level integrated out on a grid."""

import numpy as np
import scipy

from engine.inference.arrays import Array
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.noise import POINT_SCALES, SCATTER, EyeNoise

# A level is the true sensitivity at the tests' mean time. It runs on below the floor. This grid and
# that of true sensitivities are finest where sensitivity is high, since noise is least there.
LEVELS_DB = np.r_[-24:14:2.0, 14:23:1.0, 23:40:0.5]
# Slopes are gridded as the change over the whole follow-up, so the grid suits any length of it.
CHANGES_DB = 3 * np.sinh(0.15 * np.arange(-26, 19))

_TRUE_DB = np.r_[-24:10:2.0, 10:18:1.0, 18:26:0.5, 26:38:0.25, 38:44.5:0.5]
_ANY_LEVEL_SHARE = 0.1


def level_prior(history: History) -> Array:
    """By (level, point): near what the neighbours suggest, and less surely so among damaged ones.

    A share is spread over all levels, so that a lone defect is believed.
    """
    normal, mean = history.layout.normal_db, history.mean_db
    weights = history.layout.neighbourliness * np.isfinite(history.db).any(0) + 1e-30
    weights /= weights.sum(1, keepdims=True)
    deviation = np.where(mean < 2, -4, mean) - normal
    around = weights @ deviation
    spread = np.sqrt((weights @ deviation**2 - around**2).clip(0))
    scale = 0.8 + 0.3 * spread + 0.12 * np.abs(around)
    near = 1 / (1 + ((LEVELS_DB[:, None] - normal - around) / scale) ** 2 / 3) ** 2
    widths = np.gradient(LEVELS_DB)[:, None]
    near *= widths / (near * widths).sum(0)
    return (1 - _ANY_LEVEL_SHARE) * near + _ANY_LEVEL_SHARE * widths / widths.sum()


def slopes(history: History, eye: EyeNoise) -> Array:
    """The log-likelihood by (change, point), for each of `CHANGES_DB` beyond normal ageing."""
    years = history.years - history.years.mean()
    offsets = eye.visits_db[:, None] + np.outer(years, history.ageing)
    tables = SCATTER.log_likelihood(history.db, offsets, _TRUE_DB, eye.scale * POINT_SCALES)
    total = _along_lines(years / history.span) @ tables.reshape(len(years) * len(_TRUE_DB), -1)
    total = total.reshape(-1, len(POINT_SCALES), len(history.layout))
    total -= total.max(0).max(0)
    np.exp(np.maximum(total, -70, out=total), out=total)
    weights = np.tile(level_prior(history), len(POINT_SCALES)).astype(np.float32)
    by_scale = np.einsum("clp,lp->cp", total.reshape(len(CHANGES_DB), *weights.shape), weights)
    return np.log(by_scale.reshape(len(CHANGES_DB), len(POINT_SCALES), -1).mean(1))


def _along_lines(shares: Array) -> "scipy.sparse.csr_array":
    """The matrix that sums tables by (test, true sensitivity) along each (change, level) line.

    It interpolates linearly. `shares` are the tests' times from their mean, over the follow-up.
    """
    true = LEVELS_DB[:, None] + shares[:, None, None] * CHANGES_DB
    place = np.interp(true.T, _TRUE_DB, np.arange(len(_TRUE_DB))).clip(max=len(_TRUE_DB) - 1.001)
    below = place.astype(np.int32)
    fraction = (place - below).astype(np.float32)
    below += len(_TRUE_DB) * np.arange(len(shares), dtype=np.int32)
    weights = np.concatenate([1 - fraction, fraction], axis=-1).ravel()
    columns = np.concatenate([below, below + 1], axis=-1).ravel()
    starts = np.arange(0, len(weights) + 1, 2 * len(shares), dtype=np.int32)
    shape = len(starts) - 1, len(shares) * len(_TRUE_DB)
    return scipy.sparse.csr_array((weights, columns, starts), shape=shape)
