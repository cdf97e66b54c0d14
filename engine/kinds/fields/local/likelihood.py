"""What each point's own tests say about its slope, with its level integrated out on a grid."""

from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.layout import NEIGHBOURLINESS, PLACES
from engine.kinds.fields.local.noise import POINT_SCALES, SCATTER, EyeNoise
from engine.kinds.fields.normals import norms_for

# A level is the true sensitivity at the tests' mean time. It runs on below the floor.
LEVELS_DB = np.r_[-24:20:1.0, 20:40:0.5]
# Slopes are gridded as the change over the whole follow-up, so the grid suits any length of it.
CHANGES_DB = 3 * np.sinh(0.15 * np.arange(-26, 19))

_STEP_DB = 0.25
_TRUE_DB = np.arange(-24, 44, _STEP_DB)
_ANY_LEVEL_SHARE = 0.1


class Slopes(NamedTuple):
    """By (change, point), for each of `CHANGES_DB` beyond normal ageing."""

    log_likelihood: Array
    level_db: Array  # the mean of the level, given the change
    level_sd_db: Array

    def log_likelihood_at(self, changes_db: Array) -> Array:
        from scipy.interpolate import CubicSpline

        return CubicSpline(CHANGES_DB, self.log_likelihood)(changes_db)


def level_prior(history: History) -> Array:
    """By (level, point): near what the neighbours suggest, and less surely so among damaged ones.

    A share is spread over all levels, so that a lone defect is believed.
    """
    normal = np.array([norms_for("24-2")[place].db for place in PLACES])
    mean, weights = history.mean_db, NEIGHBOURLINESS * np.isfinite(history.db).any(0) + 1e-30
    weights /= weights.sum(1, keepdims=True)
    deviation = np.where(mean < 2, -4, mean) - normal
    around = weights @ deviation
    spread = np.sqrt((weights @ deviation**2 - around**2).clip(0))
    scale = 0.8 + 0.3 * spread + 0.12 * np.abs(around)
    near = (1 + ((LEVELS_DB[:, None] - normal - around) / scale) ** 2 / 3) ** -2
    widths = np.gradient(LEVELS_DB)[:, None]
    near *= widths / (near * widths).sum(0)
    return (1 - _ANY_LEVEL_SHARE) * near + _ANY_LEVEL_SHARE * widths / widths.sum()


def slopes(history: History, eye: EyeNoise) -> Slopes:
    years = history.years - history.years.mean()
    offsets = eye.visits_db[:, None] + np.outer(years, history.ageing)
    total = np.zeros((len(CHANGES_DB), len(LEVELS_DB), len(POINT_SCALES), len(PLACES)), np.float32)
    for share, db, offset in zip(years / history.span, history.db, offsets, strict=True):
        table = SCATTER.log_likelihood(db, offset, _TRUE_DB, eye.scale * POINT_SCALES)
        true = (LEVELS_DB + share * CHANGES_DB[:, None]).clip(_TRUE_DB[0], _TRUE_DB[-2])
        fraction, index = np.modf((true - _TRUE_DB[0]) / _STEP_DB)
        rise = np.diff(table, axis=0)[index.astype(int)]
        rise *= fraction.astype(np.float32)[..., None, None]
        total += rise
        total += table[index.astype(int)]
    total -= total.max((0, 1, 2))
    joint = np.exp(total.clip(-80)).mean(2) * level_prior(history)
    likelihood = joint.sum(1)
    level = LEVELS_DB @ joint / likelihood
    variance = LEVELS_DB**2 @ joint / likelihood - level**2
    return Slopes(np.log(likelihood), level, np.sqrt(variance.clip(0)))
