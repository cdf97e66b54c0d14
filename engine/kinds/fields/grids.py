"""Where the Humphrey patterns test, and how the two eyes mirror each other."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.measurements.basics import Eye

Place = tuple[float, float]

NOT_SEEN = -1.0  # not even the brightest stimulus, which is 0 dB


class Point(NamedTuple):
    """Degrees from fixation as the patient sees them, with right and up positive."""

    x: float
    y: float
    db: float  # sensitivity, or `NOT_SEEN`
    total: float | None = None  # the device's own deviations, in dB
    pattern: float | None = None
    total_p: float | None = None  # the device's probability levels, as fractions
    pattern_p: float | None = None

    @classmethod
    def from_json(cls, values: Sequence[Any]) -> "Point":
        """Converting each value by its type took most of the time of loading a stored field."""
        return cls(*values)

    def to_json(self) -> Sequence[float | None]:
        return self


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
GRIDS["24-2C"] = (
    *GRIDS["24-2"],
    *((5, 7), (-1, 5), (1, 5), (7, 5), (-5, 1), (-7, -1), (-7, -5), (-1, -5), (5, -7), (1, -9)),
)
BLIND_SPOT: tuple[Place, ...] = ((15, 3), (15, -3))

_BESIDE_BLIND_SPOT = ((9, -3), (21, -3))
_OPPOSITE_BLIND_SPOT = ((-15, -3),)
_HOLE_DB, _HOLE_DEPTH_DB = 15, 10


def mirrored(x: float, eye: Eye) -> float:
    """From an eye's own frame to the right eye's, or back."""
    return -x + 0.0 if eye is Eye.OS else x


def in_order(points: Sequence[Point]) -> tuple[Point, ...]:
    return tuple(sorted(points, key=lambda point: (-point.y, point.x)))


def blind_spot_side(points: Sequence[Point]) -> Eye | None:
    """The eye whose blind spot the field shows: a hole on one side, and good sight on the other.

    The hole must lie between points that see, or a nasal defect would pass for one.
    """
    db = {(point.x, point.y): point.db for point in points}
    for eye in (Eye.OD, Eye.OS):
        hole, beside, opposite = (
            [db[place] for x, y in places if (place := (mirrored(x, eye), y)) in db]
            for places in (BLIND_SPOT[1:], _BESIDE_BLIND_SPOT, _OPPOSITE_BLIND_SPOT)
        )
        if not (hole and beside and opposite):
            continue
        if hole[0] <= _HOLE_DB and min(*opposite, *beside) >= hole[0] + _HOLE_DEPTH_DB:
            return eye
    return None


def side_suggested(points: Sequence[Point]) -> Eye | None:
    """The eye that a field looks like: by its blind spot, or else by the 24-2 nasal step."""
    far = {(point.x, point.y) for point in points if abs(point.x) == 27}
    steps = {eye: {(mirrored(-27, eye), y) for y in (3, -3)} for eye in (Eye.OD, Eye.OS)}
    return blind_spot_side(points) or next((eye for eye in steps if far == steps[eye]), None)
