"""What the demo's patients are made with."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.measurements import Event, Measurement, When


@dataclass(frozen=True)
class Simulation:
    rng: np.random.Generator
    age: int

    def visits(self, number: int, every_years: float) -> list[When]:
        """The last was a week ago, and the others fall within a few weeks of their due date."""
        last = When(date=dt.date.today() - dt.timedelta(days=7))
        slip = np.r_[np.random.default_rng(number).uniform(-0.06, 0.06, number - 1), 0]
        return [last.later_by((i - number + 1) * every_years + slip[i]) for i in range(number)]


class Case(NamedTuple):
    number: int  # in the patient's ID, and the seed of their tests
    lesson: str
    age: int
    diagnosis: str
    truth: str
    simulate: Callable[[Simulation], Sequence[Measurement | Event]]
