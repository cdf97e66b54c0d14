"""The independent method: each frequency of each test alone, under a flat prior, on a grid."""

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.methods.likelihood import Responses
from engine.kinds.contrast.protocol import Protocol

_EDGES = np.linspace(-1, 3, 801)  # the prior's bounds, in log units
_GRID = (_EDGES[1:] + _EDGES[:-1]) / 2


def posterior(test: ContrastTest, protocol: Protocol, seed: int = 0, draws: int = 2000) -> Array:
    """Draws of log CS, shape (draw, frequency), with responses binned to the nearest frequency.

    Each column holds its posterior's evenly spaced quantiles, so means and intervals carry no
    sampling error. Columns are shuffled apart, as the frequencies are independent; tests that
    will be compared need different seeds for the same reason.
    """
    responses = Responses.of(test, protocol)
    nearest = protocol.nearest(responses.frequency_cpd)
    levels, shuffle, columns = (np.arange(draws) + 0.5) / draws, np.random.default_rng(seed), []
    for log_likelihood in responses.summed(nearest, len(protocol.frequencies_cpd), _GRID):
        cumulative = np.r_[0, np.exp(log_likelihood - log_likelihood.max()).cumsum()]
        columns.append(shuffle.permutation(np.interp(levels, cumulative / cumulative[-1], _EDGES)))
    return np.column_stack(columns)
