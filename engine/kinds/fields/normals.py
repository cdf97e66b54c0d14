"""Healthy sensitivity by age, and the deviations and indices that follow from it.

`tests/validation/fit_norms.py` fits the parameters. They hold for white size III stimuli on a
Humphrey perimeter.
"""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

import resources
from engine.kinds.fields.grids import BLIND_SPOT, Place, Point, mirrored
from engine.measurements.basics import Eye

LEVELS = (0.05, 0.02, 0.01, 0.005)
WITHIN_LIMITS = 1.0  # the level of a point that is not unusual
REFERENCE_AGE = 60
NORMS = resources.ROOT / "norms" / "fields.json"

_Values: TypeAlias = np.ndarray[Any, Any]

_PATTERNS = {"24-2": "24-2", "24-2C": "24-2", "30-2": "24-2", "10-2": "10-2"}
_NOT_SEEN_DB = -2.0  # what Humphrey perimeters count for "<0"
_LEAST_SHARE = 0.75  # of a pattern's points, for indices that stand for the whole field


class Normal(NamedTuple):
    """At one place, in dB."""

    db: float  # at `REFERENCE_AGE`
    db_per_year: float
    sd: float
    total_limits: Sequence[float]  # the deviation at each of `LEVELS`
    pattern_limits: Sequence[float]

    def at(self, age: float) -> float:
        return self.db + self.db_per_year * (age - REFERENCE_AGE)


@cache
def norms_for(protocol: str) -> dict[Place, Normal]:
    """By place in the right eye's frame; empty where no norms apply."""
    if protocol not in _PATTERNS:
        return {}
    rows = json.loads(NORMS.read_text(encoding="utf-8"))[_PATTERNS[protocol]]
    return {(x, y): Normal(*normal) for x, y, *normal in rows}


def place_of(point: Point, eye: Eye) -> Place:
    """In the right eye's frame."""
    return mirrored(point.x, eye), point.y


def total_deviations(
    points: Sequence[Point], eye: Eye, protocol: str, age: float | None
) -> list[float | None]:
    """From the age norms, for each point that has one."""
    normals = [norms_for(protocol).get(place_of(point, eye)) for point in points]
    return [
        (point.db if point.db >= 0 else _NOT_SEEN_DB) - normal.at(age)
        if normal and age is not None
        else None
        for point, normal in zip(points, normals, strict=True)
    ]


def general_height(totals: Sequence[float] | _Values) -> float:
    """The 85th percentile of total deviation: the seventh best point of a 24-2."""
    return float(sorted(totals, reverse=True)[max(int(0.15 * len(totals)) - 1, 0)])


def level(deviation: float, limits: Sequence[float]) -> float:
    """The rarest of `LEVELS` that a deviation reaches."""
    reached = (p for p, limit in zip(LEVELS, limits, strict=True) if deviation < limit)
    return min(reached, default=WITHIN_LIMITS)


def indices(
    points: Sequence[Point], eye: Eye, protocol: str, age: float | None
) -> tuple[float, float] | None:
    """MD and PSD from the age norms; None without norms, an age or most of the pattern."""
    pairs = zip(points, total_deviations(points, eye, protocol, age), strict=True)
    known = [point._replace(total=total) for point, total in pairs if total is not None]
    if not known or len(known) < _LEAST_SHARE * len(norms_for(protocol)):
        return None
    return indices_from_deviations(known, eye, protocol)


def indices_from_deviations(
    points: Sequence[Point], eye: Eye, protocol: str
) -> tuple[float, float]:
    """MD and PSD of the points that have a total deviation, of which there must be one.

    Points count by the inverse of their normal variance (Heijl's indices) where all have norms,
    and equally otherwise.
    """
    totals = {place_of(point, eye): point.total for point in points if point.total is not None}
    totals = {place: total for place, total in totals.items() if place not in BLIND_SPOT} or totals
    norms = norms_for(protocol)
    values = np.array(list(totals.values()))
    weighted = totals.keys() <= norms.keys()
    variances = np.array([norms[place].sd ** 2 if weighted else 1.0 for place in totals])
    md = np.average(values, weights=1 / variances)
    spread = np.sum((values - md) ** 2 / variances) / max(len(values) - 1, 1)
    return round(float(md), 2), round(float(np.sqrt(variances.mean() * spread)), 2)
