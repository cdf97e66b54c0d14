"""The test points of a DICOM static perimetry file (PS3.3 C.8.26.4)."""

import statistics
from collections.abc import Sequence
from typing import Any

from engine.errors import SightcastError
from engine.kinds.fields.grids import GRIDS, NOT_SEEN, Point, mirrored
from engine.kinds.fields.readers.exams import SCREENING
from engine.measurements import Eye

_CORRECTED = "GeneralizedDefectCorrectedSensitivityDeviation"


def first(data: Any, sequence: str) -> Any:
    """A sequence's first item, or an empty one."""
    items = data.get(sequence)
    return items[0] if items else {}


def points_of(data: Any) -> list[Point]:
    points = [_point(item) for item in data.get("VisualFieldTestPointSequence") or ()]
    if not points:  # the standard requires them, and they come after the indices
        raise SightcastError("The DICOM file has no test points. It may be incomplete.")
    # Some makers give the defect, with loss positive. Then sensitivity plus "deviation" is the
    # smooth normal field, where it should be their difference.
    known = [(max(point.db, 0), point.total) for point in points if point.total is not None]
    if len(known) > 2 and "haag" in str(data.get("Manufacturer")).casefold():
        as_given, reversed_ = (
            statistics.pvariance([db - sign * total for db, total in known]) for sign in (1, -1)
        )
        if reversed_ < as_given:
            return [
                p._replace(total=_negated(p.total), pattern=_negated(p.pattern)) for p in points
            ]
    return points


def pattern_of(points: Sequence[Point]) -> str:
    """For a file that does not name its pattern."""
    for eye in (Eye.OD, Eye.OS):
        places = {(mirrored(point.x, eye), point.y) for point in points} - {(0, 0)}
        for name, grid in GRIDS.items():
            if places <= set(grid) and len(places) >= len(grid) - 2:
                return name
    return f"custom ({len(points)} points)"


def _point(item: Any) -> Point:
    db = _rounded(item.get("SensitivityValue"))
    if item.get("StimulusResults") == "NOT SEEN":
        db = NOT_SEEN
    elif db is None:
        raise SightcastError(f"This is {SCREENING}.")
    normals = first(item, "VisualFieldTestPointNormalsSequence")
    corrected = {} if normals.get(f"{_CORRECTED}Flag") == "NO" else normals
    return Point(
        round(item.VisualFieldTestPointXCoordinate, 2) + 0.0,
        round(item.VisualFieldTestPointYCoordinate, 2) + 0.0,
        NOT_SEEN if db < 0 else db,
        _rounded(normals.get("AgeCorrectedSensitivityDeviationValue")),
        _rounded(corrected.get(f"{_CORRECTED}Value")),
        _level(normals.get("AgeCorrectedSensitivityDeviationProbabilityValue")),
        _level(corrected.get(f"{_CORRECTED}ProbabilityValue")),
    )


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 2) + 0.0


def _negated(value: float | None) -> float | None:
    return None if value is None else 0.0 - value


def _level(percentile: float | None) -> float | None:
    """No point is at the zeroth percentile: zero stands for "not significant"."""
    if percentile is None or not 0 <= percentile <= 100:
        return None
    return round(percentile / 100, 5) or 1.0
