"""How often an unchanging eye would look this bad, judged by shuffling its own tests.

The verdict rests on this and not on the posterior, so its false alarms do not depend on the noise
model being right for the clinic's perimeter or for this patient.
"""

from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.local import prior
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.layout import Patches
from engine.kinds.fields.local.noise import SCATTER
from engine.kinds.fields.local.poplr import orders, poplr, unit

_ORDERS, _BLOCK = 2000, 120  # a block stays in the processor's cache
_PRIOR_TESTS = 12  # the weight of the usual noise at a point's level, against the point's own
_STEPS = 64
_LARGEST_LOG = 80
_SHARES = (prior.SHARE_INSIDE, prior.SHARE_OUTSIDE)
_LOSSES_DB = np.geomspace(0.3, 60, 18)


class Chance(NamedTuple):
    p_value: float
    poplr_p: float


def chance_of(history: History, scale: float) -> Chance:
    """Fisher's combination of two ranks among the orders: of the patches' evidence, which finds
    local loss, and of PoPLR's sum, which finds widespread loss. `scale` is the eye's noise."""
    reference = poplr(history.years, history.changes_db)
    evidence = _patch_evidence(history, scale)
    ranks = _rank(evidence) * _rank(reference.statistics[: len(evidence)])
    return Chance(float(np.mean(ranks <= ranks[0])), reference.p_value)


def _rank(values: Array) -> Array:
    """How many are as large, with a margin for rounding so that equal orders tie."""
    return len(values) - np.searchsorted(np.sort(values), values - 1e-5)


def _patch_evidence(history: History, scale: float) -> Array:
    """The model's log Bayes factor for worsening patches, in each order.

    Student-t likelihoods stand in for the model's, since they depend on the order through the
    slope alone. Loss common to the whole field is taken out, and with it the visits' noise.
    """
    years, changes = history.years, history.changes_db
    tests, seen = len(years), history.mean_db > 1
    usual_sd = SCATTER.spread * SCATTER.sd(history.mean_db, scale)
    squares = _PRIOR_TESTS * usual_sd**2 + np.sum(changes**2, axis=0)
    slopes = unit(years)[orders(tests)[:_ORDERS]] @ changes
    weights = seen / squares + 1e-12
    slopes -= np.minimum(slopes @ weights / weights.sum(), 0)[:, None]

    r = np.linspace(-0.999, 0.999, _STEPS + 1)[:, None]
    loss = _LOSSES_DB / np.sqrt(squares)[:, None, None]
    ratios = (1 + 2 * loss * r + loss**2) ** (-(_PRIOR_TESTS + tests - 1) / 2)
    edges = np.r_[0, np.sqrt(_LOSSES_DB[1:] * _LOSSES_DB[:-1]), np.inf]
    edges /= np.linalg.norm(years - years.mean())
    ratios = ratios @ np.transpose([prior.gamma_between(edges, m) for m in prior.PATCH_RATES])
    ratios[~seen] = 1

    inside, outside = (np.log1p(share * (ratios - 1)) for share in _SHARES)
    places = ((slopes / np.sqrt(squares)).clip(-0.999, 0.999) + 1) * _STEPS / 2
    evidence = np.zeros(len(places))
    for patches in history.layout.patches:
        half = patches.half
        gains, base = _look_up(np.array([inside - outside, outside])[:, half], places.T[half])
        blocks = np.split(gains, range(_BLOCK, len(places), _BLOCK), axis=1)
        logs = np.concatenate([_sum_over_patches(patches, block) for block in blocks])
        factor = np.exp((logs + base.sum(0)).astype(float).clip(-50, 600))
        evidence += np.log1p(prior.PATCH_CHANCE * (factor @ prior.PATCH_RATE_WEIGHTS - 1))
    return evidence


def _look_up(tables: Array, places: Array) -> Array:
    """Interpolates tables by (table, point, step, patch rate) at places by (point, order)."""
    step = places.astype(np.intp)
    fraction = (places - step).astype(np.float32)[..., None]
    rows = step + (_STEPS + 1) * np.arange(len(places))[:, None]
    values = tables.astype(np.float32).reshape(len(tables), -1, tables.shape[-1])
    found = np.diff(values, axis=1).take(rows, axis=1)
    found *= fraction.repeat(tables.shape[-1], axis=-1)
    found += values.take(rows, axis=1)
    return found


def _sum_over_patches(patches: Patches, gains: Array) -> Array:
    """The log of the patches' mean likelihood ratio, from log ratios by (point, order, rate)."""
    members = patches.members[:, patches.half].astype(np.float32)
    logs = members @ gains.reshape(len(gains), -1)
    # Only overwhelming evidence overflows single precision, so the shift is seldom needed.
    peak = 0
    if gains.clip(0).sum(0).max() > _LARGEST_LOG:
        logs -= (peak := logs.max(0))
    total = patches.chances.astype(np.float32) @ np.exp(logs, out=logs)
    return (peak + np.log(total)).reshape(gains.shape[1:])
