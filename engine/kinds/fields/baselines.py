"""Splits a series at each new baseline."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.models.interface import Observed
from engine.measurements import Entry, Event, Series


@dataclass(frozen=True)
class Period:
    after: Event | None  # the baseline that began it
    entries: tuple[Entry[FieldTest], ...]
    years: tuple[float, ...]  # of each entry, since the series began

    @property
    def observed(self) -> Observed:
        """The tests in use."""
        pairs = [(t, e.test.md) for t, e in zip(self.years, self.entries, strict=True) if e.used]
        return Observed(*np.array(pairs).reshape(-1, 2).T.copy())


def periods(series: Series[FieldTest]) -> list[Period]:
    """The last is the present one. A test on the day of an event counts as before it."""
    baselines = [event for event in series.events if event.new_baseline]
    starts = [event.when.position for event in baselines]
    found = []
    for index, after in enumerate([None, *baselines]):
        own = [e for e in series.entries if bisect_left(starts, e.test.when.position) == index]
        found.append(Period(after, tuple(own), tuple(series.years_at(e.test.when) for e in own)))
    return found


def observations(series: Series[FieldTest]) -> Observed:
    return periods(series)[-1].observed
