"""What each kind of recorded event may do to an eye's course.

Every number here is assumed from clinical experience, because no public series records its events.
"""

from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.models.interface import Observed, Recorded
from engine.kinds.fields.models.mixture.process import Gap, age_score
from engine.measurements import EventKind


class _Effect(NamedTuple):
    """The fields of `Gap` that an event sets."""

    new_rate: float
    drop_odds: float = 0.0
    big_drop_odds: float = 0.0
    gain_odds: float = 0.0
    lifts: float = 0.0


_FRESH_START = _Effect(0.8, 0.15, 0.05, 0.1)
_EFFECTS = {
    EventKind.SURGERY: _FRESH_START,
    EventKind.LASER: _Effect(0.4, 0.01),
    EventKind.DROPS: _Effect(0.3),
    # The rate ends only where the cataract itself was the cause of the loss.
    EventKind.CATARACT: _Effect(0.15, 0.02, 0.01, 0.15, lifts=1),
    EventKind.OTHER: _Effect(0.2, 0.05, 0.02, 0.05),
}


def gaps_between(eye: Observed, starts: Array, ends: Array) -> Array:
    """A row of the fields of `Gap` for each span. An event on the day of a test comes after it."""
    gaps = np.zeros((len(starts), len(Gap._fields)))
    gaps[:, 0] = ends - starts
    gaps[:, 1] = age_score(eye.age_at((starts + ends) / 2))
    for event in eye.events:
        within, effect = (starts <= event.years) & (event.years < ends), _effect_of(event)
        gaps[within, 2] += (1 - gaps[within, 2]) * effect.new_rate
        gaps[within, 3:] += effect[1:]
    return gaps


def _effect_of(event: Recorded) -> _Effect:
    return _FRESH_START if event.restarts_rate else _EFFECTS[event.kind]
