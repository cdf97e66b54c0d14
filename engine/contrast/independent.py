"""The independent method: each frequency of each test alone, under a flat prior, on a grid."""

import numpy as np

from engine.contrast.protocol import Protocol
from engine.inference.arrays import Array
from engine.measurements import ContrastTest

_EDGES = np.linspace(-1, 3, 1601)  # the prior's bounds, in log units
_GRID = (_EDGES[1:] + _EDGES[:-1]) / 2
_DRAWS = 2000


def posterior(test: ContrastTest, protocol: Protocol, seed: int = 0) -> Array:
    """Draws of log CS, shape (draw, frequency), with trials binned to the nearest frequency.

    Each column holds its posterior's evenly spaced quantiles, so means and intervals carry no
    sampling error. Columns are shuffled apart, as the frequencies are independent; tests that
    will be compared need different seeds for the same reason.
    """
    frequency, contrast, correct = protocol.trials_of(test)
    nearest = protocol.nearest(frequency)
    levels = (np.arange(_DRAWS) + 0.5) / _DRAWS
    shuffle = np.random.default_rng(seed)
    columns = []
    for index in range(len(protocol.frequencies_cpd)):
        log_likelihood = np.zeros_like(_GRID)
        for outcome in (True, False):
            shown = contrast[(nearest == index) & (correct == outcome)]
            for level, repeats in zip(*np.unique(shown, return_counts=True), strict=True):
                p_correct = protocol.p_correct(level, _GRID)
                log_likelihood += repeats * np.log(p_correct if outcome else 1 - p_correct)
        cumulative = np.r_[0, np.exp(log_likelihood - log_likelihood.max()).cumsum()]
        columns.append(shuffle.permutation(np.interp(levels, cumulative / cumulative[-1], _EDGES)))
    return np.column_stack(columns)
