"""What clinics ask of one test: whether it is better than before an event, worse than the other
eye, or worse under glare or in dim light."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.analysis import ContrastResult
from engine.kinds.contrast.change import change
from engine.kinds.contrast.conditions import departures
from engine.kinds.contrast.difference import Difference, paired_curves
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.visits import periods_of, same_visit, taken_with
from engine.measurements import Event, Eye, Series


class Topic(StrEnum):
    EVENT = "event"
    EYE = "eye"
    CONDITION = "condition"


@dataclass(frozen=True, eq=False)
class Comparison:
    """After less before, this eye less the other, or the harder condition less the easier."""

    topic: Topic
    first: ContrastTest
    second: ContrastTest
    difference: Difference
    curves: Array  # log CS of the first and of the second, with gaps where it is not known
    event: Event | None = None


def comparisons_of(
    series: Series[ContrastTest],
    result: ContrastResult,
    index: int,
    others: Sequence[Series[ContrastTest]],
) -> list[Comparison]:
    """`others` holds the patient's other contrast series."""
    found = []
    if across := periods_of(series).event_before(index):
        event, before = across
        tests, since = (
            (series.used[before], series.used[index]),
            change(series, result, before, index),
        )
        curves = np.array([result.curve(place).values() for place in (before, index)])
        found.append(Comparison(Topic.EVENT, *tests, since.estimate, curves, event))
    own = same_visit(series, index)
    for topic, other, comes_first in _partners(series, others):
        if not (theirs := taken_with(series, index, other)):
            continue
        first, second = (theirs, own) if comes_first else (own, theirs)
        # Always fitted with the right eye first, so that the two eyes' answers mirror each other.
        step = -1 if (first[0].eye, second[0].eye) == (Eye.OS, Eye.OD) else 1
        one, another = (first, second)[::step]
        draws, known = paired_curves(one, another, result)
        difference = Difference.of(draws[::step], np.array([-1, 1]), known, result)
        curves = np.where(known, draws[::step].mean(axis=1), np.nan)
        found.append(Comparison(topic, first[-1], second[-1], difference, curves))
    return found


def _partners(
    series: Series[ContrastTest], others: Sequence[Series[ContrastTest]]
) -> Iterator[tuple[Topic, Series[ContrastTest], bool]]:
    """Each series to compare with, and whether it is the one that is subtracted."""
    protocol, eye = series.entries[0].test.series_protocol, series.key.eye
    alike = [other for other in others if other.entries[0].test.series_protocol == protocol]
    for other in alike:
        is_fellow = {eye, other.key.eye} == {Eye.OD, Eye.OS}
        if is_fellow and departures(other.key.condition) == departures(series.key.condition):
            yield Topic.EYE, other, True
    same_eye = [series, *(other for other in alike if other.key.eye is eye)]
    if easier := _easier(series, same_eye):
        yield Topic.CONDITION, easier, True
    for other in same_eye:
        if _easier(other, same_eye) is series:
            yield Topic.CONDITION, other, False


def _easier(
    series: Series[ContrastTest], same_eye: Sequence[Series[ContrastTest]]
) -> Series[ContrastTest] | None:
    """Mesopic with glare is set against mesopic, and mesopic against ordinary viewing."""
    own = departures(series.key.condition)
    within = (one for one in same_eye if one.used and departures(one.key.condition) < own)
    return max(within, key=lambda one: len(departures(one.key.condition)), default=None)
