"""Where the Humphrey patterns test, and how the two eyes mirror each other."""

from collections.abc import Sequence

from engine.measurements.basics import Eye
from engine.measurements.tests import Point

Place = tuple[float, float]


def _rows(step: int, half_widths: Sequence[int], nasal_step: bool = False) -> tuple[Place, ...]:
    """`half_widths` counts the points on each side, from the top row down to the midline."""
    widths = [*half_widths, *reversed(half_widths)]
    places = []
    for index, width in enumerate(widths):
        y = step * (len(half_widths) - index - 0.5)
        extra = nasal_step and abs(y) < step
        places += [(step * (column + 0.5), y) for column in range(-width - extra, width)]
    return tuple(places)


# In degrees, for a right eye, row by row from the top left: the order of numbered columns.
GRIDS = {
    "24-2": _rows(6, (2, 3, 4, 4), nasal_step=True),
    "30-2": _rows(6, (2, 3, 4, 5, 5)),
    "10-2": _rows(2, (1, 3, 4, 4, 5)),
}
BLIND_SPOT: tuple[Place, ...] = ((15, 3), (15, -3))


def mirrored(x: float, eye: Eye) -> float:
    """From an eye's own frame to the right eye's, or back."""
    return -x + 0.0 if eye is Eye.OS else x


def in_order(points: Sequence[Point]) -> tuple[Point, ...]:
    return tuple(sorted(points, key=lambda point: (-point.y, point.x)))
