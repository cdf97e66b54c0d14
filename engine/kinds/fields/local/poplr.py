"""Permutation of pointwise linear regression (O'Leary, Chauhan and Artes 2012)."""

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from engine.inference.arrays import Array

MOST_ORDERS = 5040  # every order of seven tests

_TABLE_STEPS = 2**14
_EXACT_BELOW = -0.99  # where −ln p is too steep to interpolate
_BLOCK = 252  # orders at a time, which keeps the work in the processor's cache


class Poplr(NamedTuple):
    statistics: Array  # for each of `orders`: the sum of −ln p, each one-sided against no loss

    @property
    def p_value(self) -> float:
        return float(np.mean(self.statistics >= self.statistics[0] - 1e-6))


def poplr(years: Array, db: Array) -> Poplr:
    """`db` is by (test, point), for three or more tests.

    A slope's p depends only on its correlation with time, so one table serves every order.
    """
    tests = len(years)
    points, times = unit(db), unit(years)[orders(tests)]
    values, rises = _table(tests)
    sums = []
    for start in range(0, len(times), _BLOCK):
        r = times[start : start + _BLOCK] @ points
        place = (r + 1) * (_TABLE_STEPS / 2)
        index = place.astype(np.intp)
        terms = values.take(index) + rises.take(index) * (place - index)
        if (steep := r < _EXACT_BELOW).any():
            terms[steep] = _surprise(r[steep], tests)
        sums.append(terms.sum(1))
    return Poplr(np.concatenate(sums))


@lru_cache(maxsize=32)
def orders(tests: int) -> Array:
    """The true order, then the others in a fixed shuffle. Beyond seven tests they are a sample."""
    rng = np.random.default_rng(0)
    if math.factorial(tests) <= MOST_ORDERS:
        found = np.array(list(itertools.permutations(range(tests))))
        rng.shuffle(found[1:])
    else:
        found = np.tile(np.arange(tests), (MOST_ORDERS, 1))
        found[1:] = rng.permuted(found[1:], axis=1)
    return found


def unit(values: Array) -> Array:
    """Centred and of length one, down each column."""
    centred = values - values.mean(0)
    return centred / np.linalg.norm(centred, axis=0).clip(1e-9)


def _surprise(r: Array, tests: int) -> Array:
    half = (tests - 2) / 2
    return -np.log(scipy.special.betainc(half, half, ((r + 1) / 2).clip(1e-12, 1)).clip(1e-300))


@lru_cache(maxsize=32)
def _table(tests: int) -> tuple[Array, Array]:
    values = _surprise(np.linspace(-1, 1, _TABLE_STEPS + 1), tests)
    return values, np.diff(values, append=0)
