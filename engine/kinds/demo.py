"""What the demo's patients are made with."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.contrast.norms import Norms
from engine.contrast.published import letter_prior
from engine.contrast.simulator import take_letter_test
from engine.measurements import (
    ContrastTest,
    Event,
    Eye,
    FieldTest,
    Test,
    When,
)


@dataclass(frozen=True)
class Simulation:
    rng: np.random.Generator
    age: int

    def visits(self, number: int, every_years: float) -> list[When]:
        """The last was a week ago, and the others fall within a few weeks of their due date."""
        last = When(date=dt.date.today() - dt.timedelta(days=7))
        slip = np.r_[np.random.default_rng(number).uniform(-0.06, 0.06, number - 1), 0]
        return [last.later_by((i - number + 1) * every_years + slip[i]) for i in range(number)]

    def fields(
        self, eye: Eye, number: int, md: Callable[[float], float], noise_db: float, iop: float = 16
    ) -> list[FieldTest]:
        visits = self.visits(number, 0.5)
        truths = [md(when.position - visits[0].position) for when in visits]
        return [
            FieldTest(
                eye,
                when,
                md=round(self.rng.normal(truth, noise_db), 2),
                psd=round(min(13, 1.6 - 0.7 * truth) * self.rng.uniform(0.9, 1.1), 2),
                iop=float(round(self.rng.normal(iop, 1.5))),
                false_positives=int(self.rng.integers(0, 7)) / 100,
                strategy="SITA Standard",
            )
            for when, truth in zip(visits, truths, strict=True)
        ]

    def contrast(self, eye: Eye, losses: Sequence[Sequence[float] | float]) -> list[ContrastTest]:
        """One test a year, each `loss` log units below the typical eye of this age."""
        norms = Norms.of(letter_prior(), "")
        found = []
        for when, loss in zip(self.visits(len(losses), 1), losses, strict=True):
            truth = self.rng.multivariate_normal(
                norms.expected(self.age) - loss, norms.test_cov / 4
            )
            found.append(ContrastTest(eye, when, take_letter_test(truth, self.rng)))
        return found


class Case(NamedTuple):
    lesson: str
    age: int
    diagnosis: str
    truth: str
    simulate: Callable[[Simulation], Sequence[Test | Event]]
