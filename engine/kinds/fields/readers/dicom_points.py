"""The test points of a DICOM static perimetry object (PS3.3 C.8.26.4)."""

import statistics
from collections.abc import Sequence

from engine.errors import SightcastError
from engine.kinds.fields.grids import BLIND_SPOT, GRIDS, NOT_SEEN, Point, mirrored
from engine.kinds.fields.readers.exams import mean_sensitivity, screening_error
from engine.measurements import Eye
from engine.reading.documents.dicom import DataSet

_CORRECTED = "GeneralizedDefectCorrectedSensitivityDeviation"
_CORRECTED_FLAG, _CORRECTED_VALUE = f"{_CORRECTED}Flag", f"{_CORRECTED}Value"
_CORRECTED_PROBABILITY = f"{_CORRECTED}ProbabilityValue"


def points_of(data: DataSet, eye: Eye) -> list[Point]:
    points = [_point(item) for item in data.items("VisualFieldTestPointSequence")]
    if not points:  # the standard requires them, and they come after the indices
        raise SightcastError("The DICOM file has no test points. It may be incomplete.")
    if "haag" in data.text("Manufacturer").casefold():
        return _with_loss_negative(points)
    # Zeiss has no normal values at the blind spot, and writes deviations of zero there.
    blind = {(mirrored(x, eye), y) for x, y in BLIND_SPOT}
    return [
        Point(*point[:3]) if point[:2] in blind and not (point.total or point.pattern) else point
        for point in points
    ]


def pattern_of(points: Sequence[Point], named: str = "") -> str:
    """The pattern that the file names, unless it names none or its points make a larger one."""
    if named and len(points) <= len(GRIDS.get(named, points)):
        return named
    for eye in (Eye.OD, Eye.OS):
        places = {(mirrored(point.x, eye), point.y) for point in points} - {(0, 0)}
        for name, grid in GRIDS.items():
            if places <= set(grid) and len(places) >= len(grid) - len(BLIND_SPOT):
                return name
    return named or f"custom ({len(points)} points)"


def _point(item: DataSet) -> Point:
    db = _sensitivity(item.number("SensitivityValue"), item.text("StimulusResults") != "NOT SEEN")
    if (again := item.number("RetestSensitivityValue")) is not None:
        db = mean_sensitivity([db, _sensitivity(again, item.text("RetestStimulusSeen") != "NO")])
    x = _rounded(item.number("VisualFieldTestPointXCoordinate"))
    y = _rounded(item.number("VisualFieldTestPointYCoordinate"))
    if x is None or y is None:
        raise SightcastError("The DICOM file has a test point with no position.")
    normals = item.first("VisualFieldTestPointNormalsSequence")
    is_corrected = normals.text(_CORRECTED_FLAG) != "NO"
    return Point(
        x,
        y,
        db,
        _rounded(normals.number("AgeCorrectedSensitivityDeviationValue")),
        _rounded(normals.number(_CORRECTED_VALUE)) if is_corrected else None,
        _level(normals.number("AgeCorrectedSensitivityDeviationProbabilityValue")),
        _level(normals.number(_CORRECTED_PROBABILITY)) if is_corrected else None,
    )


def _sensitivity(db: float | None, seen: bool) -> float:
    if not seen:
        return NOT_SEEN
    if db is None:
        raise screening_error()
    return NOT_SEEN if db < 0 else round(db, 2) + 0.0


def _with_loss_negative(points: list[Point]) -> list[Point]:
    """An Octopus may give each point's defect, with loss positive, in place of its deviation.

    Sensitivity minus deviation is the smooth normal field, so the sign that gives the smoother
    field is the right one.
    """
    known = [(max(point.db, 0), point.total) for point in points if point.total is not None]
    if len(known) < 3:
        return points
    as_given, reversed_ = (
        statistics.pvariance([db - sign * total for db, total in known]) for sign in (1, -1)
    )
    if as_given <= reversed_:
        return points
    return [p._replace(total=_negated(p.total), pattern=_negated(p.pattern)) for p in points]


def _rounded(value: float | None) -> float | None:
    """Takes off the noise of single precision, and the sign of a negative zero."""
    if value is None:
        return None
    return (value if value.is_integer() else round(value, 2)) + 0.0


def _negated(value: float | None) -> float | None:
    return None if value is None else 0.0 - value


def _level(percentile: float | None) -> float | None:
    """No point is at the zeroth percentile, so zero stands for "not significant"."""
    if percentile is None or not 0 <= percentile <= 100:
        return None
    return round(percentile / 100, 5) if percentile else 1.0
