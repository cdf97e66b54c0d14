"""Finds the lasting steps in an eye's course."""

from dataclasses import dataclass

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.models.interface import Course

POSSIBLE, LIKELY = 0.3, 0.5
SMALLEST_DB = 2.0

_NEIGHBOUR_SHARE = 0.25  # of the likeliest gap's chance, for the gap beside it to be included


@dataclass(frozen=True)
class Step:
    """It came between two tests, which are neighbours unless its time is in doubt."""

    before_years: float
    after_years: float
    size_db: float  # as the tests around it show it; a drop is negative
    chance: float
    tests: int  # that show it


def steps_in(course: Course) -> list[Step]:
    """The possible steps that two or more tests show, in time order."""
    drops, gains = _located(course, course.p_drop, -1), _located(course, course.p_gain, 1)
    return sorted([*drops, *gains], key=lambda step: -step.tests)


def still_down(drop: Step, course: Course) -> bool:
    """Whether the true MD is still below where it stood, by a good part of the drop."""
    before = np.interp(drop.before_years, course.years, course.md)
    return bool(before - course.md[-1] >= max(SMALLEST_DB, -drop.size_db / 3))


def _located(course: Course, chances: Array, sign: int) -> list[Step]:
    left, found = np.r_[chances[:-1], 0], []
    while left[peak := int(left.argmax())] > POSSIBLE / 3:
        near = [i for i in (peak - 1, peak, peak + 1) if left[i] > _NEIGHBOUR_SHARE * left[peak]]
        before, after = near[0] - 1, near[-1]
        chance, size = float(left[near].sum()), _size_db(course, before, after)
        change = course.md[after] - course.md[before]
        if chance > POSSIBLE and min(sign * size, sign * 2 * change) >= SMALLEST_DB:
            times = course.years[[before, after]].tolist()
            found.append(Step(times[0], times[1], size, min(chance, 1), len(left) - after))
        left[near] = 0
    return found


def _size_db(course: Course, before: int, after: int) -> float:
    """The true MD's change is shrunk by the chance that there was no step, so what the tests on
    either side leave unexplained is added back."""
    residual = course.measured - course.md
    earlier, later = residual[max(before - 2, 0) : before + 1], residual[after : after + 3]
    return float(course.md[after] + np.median(later) - course.md[before] - np.median(earlier))
