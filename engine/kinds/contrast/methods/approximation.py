"""A Gaussian approximation of related curves, by expectation propagation along a tree.

Each curve departs from what is expected of it as its parent does, plus a Gaussian step of its own.
The last curves are those of the tests. The cost is linear in the number of curves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.methods.likelihood import Cells
from engine.kinds.contrast.protocol import Protocol

NO_PARENT = -1

_OCTAVES_IN_STEP = 4.0  # how far along the curve a local shift reaches
_ROUNDS = 10


def spread(protocol: Protocol, everywhere: float, locally: float) -> Array:
    """The scale matrix of a shift at all frequencies together with one at some of them."""
    octaves = np.log2(protocol.frequencies_cpd)
    return everywhere**2 + locally**2 * np.exp(
        -np.abs(octaves[:, None] - octaves) / _OCTAVES_IN_STEP
    )


@dataclass(frozen=True, eq=False)
class Tree:
    """Each array has a row for each curve. A parent comes before its children."""

    parent: Array
    mean: Array
    root: Array  # of the curve's covariance, given its parent
    gain: Array  # how far it follows its parent

    @classmethod
    def fitted(
        cls, cells: Cells, tests: int, parent: Array, expected: Array, steps: Sequence[Array]
    ) -> "Tree":
        """`steps` holds the covariance of each curve's own step."""
        step_precision = np.linalg.inv(steps)
        owner, weight = len(parent) - tests + cells.test, cells.weight
        at_cells = np.vecdot(expected[owner], weight)
        outer = weight[:, :, None] * weight[:, None, :]
        children = np.flatnonzero(parent != NO_PARENT).tolist()
        sites = np.zeros((2, len(owner)))
        for _ in range(_ROUNDS):
            precision, pull = step_precision.copy(), np.zeros(expected.shape)
            np.add.at(precision, owner, sites[0, :, None, None] * outer)
            np.add.at(pull, owner, (sites[1] - sites[0] * at_cells)[:, None] * weight)
            for child in reversed(children):
                step = step_precision[child]
                passed = np.linalg.solve(precision[child], step).T
                precision[parent[child]] += step - passed @ step
                pull[parent[child]] += passed @ pull[child]
            own_cov = np.linalg.inv(precision)
            gain, mean, cov = own_cov @ step_precision, np.matvec(own_cov, pull), own_cov.copy()
            for child in children:
                mean[child] += gain[child] @ mean[parent[child]]
                cov[child] += gain[child] @ cov[parent[child]] @ gain[child].T
            variance = np.vecdot(np.matvec(cov[owner], weight), weight)
            sites = cells.refined(sites, at_cells + np.vecdot(mean[owner], weight), variance)
        return cls(parent, expected + mean, np.linalg.cholesky(own_cov), gain)

    def curves(self, standard: Array) -> Array:
        """Turns standard normal draws, of shape (curve, draw, frequency), into log CS."""
        moved = standard @ self.root.mT
        for child in np.flatnonzero(self.parent != NO_PARENT):
            moved[child] += moved[self.parent[child]] @ self.gain[child].T
        return self.mean[:, None] + moved
