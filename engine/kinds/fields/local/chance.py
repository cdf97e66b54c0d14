"""How often an unchanging eye would look this bad, judged by shuffling its own tests.

The verdict rests on this and not on the posterior, so its false alarms do not depend on the noise
model being right for the clinic's perimeter or for this patient.
"""

from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.local import prior
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.layout import PLACES, Y, patches
from engine.kinds.fields.local.noise import SCATTER
from engine.kinds.fields.local.poplr import orders, poplr, unit

_ORDERS, _BLOCK = 2000, 40  # a block stays in the processor's cache
_PRIOR_TESTS = 12  # the weight of the usual noise at a point's level, against the point's own
_STEPS = 64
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

    tables = [np.log1p(share * (ratios - 1)) for share in (prior.SHARE_INSIDE, prior.SHARE_OUTSIDE)]
    places = ((slopes / np.sqrt(squares)).clip(-0.999, 0.999) + 1) * _STEPS / 2
    blocks = np.split(places, range(_BLOCK, len(places), _BLOCK))
    return np.concatenate([_sum_over_patches(tables, block) for block in blocks])


def _sum_over_patches(tables: list[Array], places: Array) -> Array:
    """Tables are by (point, step, patch rate), and places along their steps by (order, point)."""
    fraction, step = np.modf(places[..., None])
    points, step = np.arange(len(PLACES)), step[..., 0].astype(int)
    inside, outside = (
        table[points, step] * (1 - fraction) + table[points, step + 1] * fraction
        for table in tables
    )
    evidence = np.zeros(len(places))
    for upper in (True, False):
        members, chances = patches(upper)
        logs = np.tensordot(inside - outside, members.astype(float), (1, 1))
        logs += outside[:, upper == (Y > 0)].sum(1)[..., None]
        factor = np.exp(logs.clip(-50, 600)) @ chances @ prior.PATCH_RATE_WEIGHTS
        evidence += np.log1p(prior.PATCH_CHANCE * (factor - 1))
    return evidence
