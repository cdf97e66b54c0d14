"""The points of a 24-2 field, their nerve-fibre clusters, and the patches that may worsen."""

from functools import cache

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.grids import BLIND_SPOT, GRIDS

# In the right eye's frame, as is everything in this package.
PLACES = tuple(place for place in GRIDS["24-2"] if place not in BLIND_SPOT)
X, Y = np.array(PLACES).T

# Garway-Heath's six sectors, as UWHVF assigns them. They are named for the field, not the disc.
CLUSTERS = (
    *("Superior peripheral", "Superior arcuate", "Central"),
    *("Inferior arcuate", "Inferior peripheral", "Temporal"),
)
_ROWS = ("0000", "011100", "11111105", "11112225", "43332225", "43333345", "443344", "4444")
CLUSTER_OF = np.array([int(digit) for digit in "".join(_ROWS)])

_DEGREES_APART = np.hypot(X[:, None] - X, Y[:, None] - Y)
# Nerve fibres do not cross the horizontal midline.
_SAME_HALF = Y[:, None] * Y > 0
ADJACENT = _DEGREES_APART == 6
NEIGHBOURLINESS = np.exp(-((_DEGREES_APART / 7) ** 2)) * (_DEGREES_APART > 0) * (0.1 + _SAME_HALF)

_PATCH_SIZES = (1, 2, 4, 7, 11, 17, 26)
_ACROSS_CLUSTERS_DEGREES = 12


@cache
def patches(upper: bool) -> tuple[Array, Array]:
    """One hemifield's patches, as (patch, point) flags, and each one's prior probability.

    A patch is a point with its nearest neighbours, taken as they come or from its own cluster
    first. Each size is equally likely, and whole clusters count as one more size.
    """
    half = upper == (Y > 0)
    other_cluster = CLUSTER_OF[:, None] != CLUSTER_OF
    apart = np.vstack(
        [(_DEGREES_APART + extra * other_cluster)[half] for extra in (0, _ACROSS_CLUSTERS_DEGREES)]
    )
    apart[:, ~half] = np.inf
    families = [apart <= np.sort(apart)[:, [size - 1]] for size in _PATCH_SIZES]
    families.append(np.array([half & (k == CLUSTER_OF) for k in np.unique(CLUSTER_OF[half])]))
    weights = np.concatenate([np.full(len(family), 1 / len(family)) for family in families])
    members, index = np.unique(np.vstack(families), axis=0, return_inverse=True)
    return members, np.bincount(index, weights) / len(families)


@cache
def patch_parts(upper: bool) -> tuple[Array, Array]:
    """The distinct overlaps of a patch and a cluster, and which one each (patch, cluster) has."""
    parts = patches(upper)[0][:, None] & (np.arange(len(CLUSTERS))[:, None] == CLUSTER_OF)
    distinct, index = np.unique(parts.reshape(-1, len(PLACES)), axis=0, return_inverse=True)
    return distinct, index.reshape(parts.shape[:2])
