"""Splits a series at each new baseline, and gives it as the numbers that a model takes."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.models.interface import Observed, Recorded
from engine.kinds.fields.patterns import comparable_mds
from engine.measurements import Entry, Event, Series


@dataclass(frozen=True)
class Period:
    after: Event | None  # the baseline that began it
    entries: tuple[Entry[FieldTest], ...]


def periods(series: Series[FieldTest]) -> list[Period]:
    """The last is the present one. A test on the day of an event counts as before it."""
    baselines = [event for event in series.events if event.new_baseline]
    starts = [event.when.position for event in baselines]
    found = []
    for index, after in enumerate([None, *baselines]):
        own = [e for e in series.entries if bisect_left(starts, e.test.when.position) == index]
        found.append(Period(after, tuple(own)))
    return found


def with_mds(series: Series[FieldTest]) -> list[tuple[Entry[FieldTest], float]]:
    """Each entry that has an MD, with that MD on the footing of the whole series."""
    pairs = zip(series.entries, comparable_mds(series), strict=True)
    return [(entry, md) for entry, md in pairs if md is not None]


def observations(series: Series[FieldTest]) -> Observed:
    """Every MD in use, with the eye's age and events. Years count from the first test."""
    used = [(entry.test.when, md) for entry, md in with_mds(series) if entry.used]
    ages = ((series.age_at(entry.test.when), entry.test.when) for entry in series.entries)
    return Observed(
        years=np.array([series.years_at(when) for when, _ in used]),
        md=np.array([md for _, md in used]),
        age=next((age - series.years_at(when) for age, when in ages if age is not None), None),
        events=tuple(
            Recorded(series.years_at(event.when), event.kind, event.new_baseline)
            for event in series.events
        ),
    )
