"""The geometry of any set of test points: their neighbours, clusters and likely patches of loss.

Places are in degrees in the right eye's frame, as is everything in this package.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.grids import BLIND_SPOT, GRIDS, Place
from engine.kinds.fields.normals import norms_for

STANDARD_PLACES = tuple(place for place in GRIDS["24-2"] if place not in BLIND_SPOT)

# Garway-Heath's six sectors, as UWHVF assigns them. They are named for the field, not the disc.
SECTORS = (
    *("Superior peripheral", "Superior arcuate", "Central"),
    *("Inferior arcuate", "Inferior peripheral", "Temporal"),
)
_SECTOR_ROWS = ("0000", "011100", "11111105", "11112225", "43332225", "43333345", "443344", "4444")
# A central grid lies mostly within one sector, so it is divided into quadrants.
QUADRANTS = ("Superior nasal", "Superior temporal", "Inferior nasal", "Inferior temporal")
_CENTRAL_DEGREES = 13

_PATCH_SIZES = (1, 2, 4, 7, 11, 17, 26)
_ACROSS_CLUSTERS_STEPS = 2
_ADJACENT_STEPS = 1.25
_NEIGHBOURLY_STEPS = 7 / 6
_HILL_DB_PER_DEGREE = 0.3  # how normal sensitivity falls beyond the points that have norms


class Patches(NamedTuple):
    """The groups of points that may worsen together, in one hemifield."""

    half: Array  # flags the hemifield's points
    members: Array  # flags by (patch, point)
    chances: Array  # each patch's prior probability
    parts: Array  # the distinct overlaps of a patch and a cluster, as flags by (part, point)
    part_of: Array  # the part that each (patch, cluster) has


class PointLayout:
    """Distances count in steps of the local spacing, so that one model serves every grid."""

    def __init__(self, places: tuple[Place, ...]) -> None:
        self.places = places
        xy = np.array(places, float)
        self.x, self.y = xy.T
        self.eccentricity = np.hypot(self.x, self.y)
        self._degrees = np.linalg.norm(xy[:, None] - xy, axis=2)
        spacing = np.sort(self._degrees)[:, 2]
        self.steps = self._degrees / np.sqrt(np.outer(spacing, spacing))
        self.adjacent = (self.steps > 0) & (self.steps <= _ADJACENT_STEPS)
        # Nerve fibres do not cross the horizontal midline.
        self.same_half = np.equal.outer(self.y > 0, self.y > 0)
        nearness = np.exp(-((self.steps / _NEIGHBOURLY_STEPS) ** 2)) * (self.steps > 0)
        self.neighbourliness = nearness * (0.1 + self.same_half)

        names: tuple[str, ...] = QUADRANTS
        numbers = 2 * (self.y <= 0) + (self.x > 0)
        if not self.is_central:
            sectors = np.array([int(digit) for digit in "".join(_SECTOR_ROWS)])
            names, numbers = SECTORS, sectors[self._nearest(STANDARD_PLACES)]
        present, self.cluster_of = np.unique(numbers, return_inverse=True)
        self.clusters = tuple(names[number] for number in present)

        norms = norms_for("10-2" if self.is_central else "24-2")
        known = tuple(norms)
        nearest = [known[index] for index in self._nearest(known)]
        farther = self.eccentricity - np.linalg.norm(nearest, axis=1)
        self.normal_db = np.array([norms[p].db for p in nearest]) - _HILL_DB_PER_DEGREE * farther
        self.ageing_db_per_year = np.array([norms[place].db_per_year for place in nearest])

    def __len__(self) -> int:
        return len(self.places)

    @property
    def is_central(self) -> bool:
        return bool(self.eccentricity.max() <= _CENTRAL_DEGREES)

    @cached_property
    def patches(self) -> tuple[Patches, ...]:
        """Those of each hemifield that has points."""
        return tuple(self._patches(half) for half in (self.y > 0, self.y <= 0) if half.any())

    @cached_property
    def modes(self) -> tuple[Array, Array]:
        """The neighbour graph's eigenvalues and eigenvectors, from the smoothest to the roughest.

        The first mode is the whole field. Eigenvalues are scaled to a mean of one.
        """
        laplacian = np.diag(self.neighbourliness.sum(1)) - self.neighbourliness
        roughness, vectors = np.linalg.eigh(laplacian)
        return roughness.clip(0) / roughness.mean(), vectors

    def _nearest(self, others: tuple[Place, ...]) -> Array:
        """For each point, the index of the nearest of the other places in its own hemifield."""
        x, y = np.array(others).T
        apart = np.hypot(self.x[:, None] - x, self.y[:, None] - y)
        return np.where(np.equal.outer(self.y > 0, y > 0), apart, np.inf).argmin(1)

    def _patches(self, half: Array) -> Patches:
        """A patch is a point with its nearest neighbours, as they come or from its cluster first.

        Each size is equally likely, and whole clusters count as one more size.
        """
        in_cluster = np.arange(len(self.clusters))[:, None] == self.cluster_of
        other_cluster = ~in_cluster[self.cluster_of]
        apart = np.vstack(
            [(self.steps + extra * other_cluster)[half] for extra in (0, _ACROSS_CLUSTERS_STEPS)]
        )
        apart[:, ~half] = np.inf
        ranked = np.sort(apart)
        families = [apart <= ranked[:, [min(size, half.sum()) - 1]] for size in _PATCH_SIZES]
        families.append(in_cluster[np.unique(self.cluster_of[half])] & half)
        weights = np.concatenate([np.full(len(family), 1 / len(family)) for family in families])
        members, index = np.unique(np.vstack(families), axis=0, return_inverse=True)
        overlaps = (members[:, None] & in_cluster).reshape(-1, len(self))
        parts, part_of = np.unique(overlaps, axis=0, return_inverse=True)
        chances = np.bincount(index, weights) / len(families)
        return Patches(half, members, chances, parts, part_of.reshape(len(members), -1))


@lru_cache(maxsize=32)
def point_layout(places: tuple[Place, ...]) -> PointLayout:
    """Needs three or more distinct places."""
    return PointLayout(places)
