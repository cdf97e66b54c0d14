"""What every field model provides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD
from engine.kinds.fields.models.distribution import Mixture
from engine.measurements import EventKind
from engine.tasks import Task


class Recorded(NamedTuple):
    """An event in an eye's record, on the same clock as its tests."""

    years: float
    kind: EventKind
    new_baseline: bool = False

    @property
    def restarts_rate(self) -> bool:
        """Cataract surgery treats no glaucoma, so a rate that began again there would hide loss."""
        return self.new_baseline and self.kind is not EventKind.CATARACT


@dataclass(frozen=True, eq=False)
class Observed:
    """One eye's tests, in time order. Years may have any origin."""

    years: Array
    md: Array  # dB
    age: float | None = None  # at year zero
    events: tuple[Recorded, ...] = ()

    def only(self, tests: slice | Array) -> "Observed":
        return replace(self, years=self.years[tests], md=self.md[tests])

    def first(self, tests: int) -> "Observed":
        return self.only(slice(tests))

    def plausible(self) -> "Observed":
        return self.only(self.md <= HIGHEST_PLAUSIBLE_MD)

    def periods(self) -> list["Observed"]:
        """The tests between new baselines. A test on the day of an event counts as before it."""
        starts = [event.years for event in self.events if event.new_baseline]
        period = np.searchsorted(starts, self.years)
        return [self.only(period == index) for index in range(len(starts) + 1)]

    def age_at(self, years: Array) -> Array:
        """NaN where the age is unknown."""
        return years + (np.nan if self.age is None else self.age)


class Simulated(NamedTuple):
    """Each has a value in dB for every test."""

    md: Array
    true_md: Array
    gained: Array  # the part of the true MD that came from steps up


class Course(NamedTuple):
    """An eye's past, as all its tests show it. Arrays have a value for each test that was used."""

    years: Array
    measured: Array  # the test's own MD
    md: Array  # the mean of the true MD
    p_drop: Array  # the chance of a lasting step down just before the test
    p_gain: Array  # and of one up
    p_odd_last: float  # the chance that the last test was a bad day, a wild test or a step down


class Outcomes(NamedTuple):
    """The median of a later test if the last one showed a lasting drop, and if it did not."""

    p_lasts: float
    if_lasts: float
    if_passes: float


class EyePosterior(Protocol):
    @property
    def rate(self) -> Mixture:
        """In dB/y, over the last five years where the model lets the rate change."""

    @property
    def recent_rate(self) -> Mixture:
        """The same, over the last two."""

    @property
    def rate_tests(self) -> tuple[int, int]:
        """How many of the latest tests in `course` each of those rates covers."""

    @property
    def leaves_out_gains(self) -> bool:
        """Whether `rate` leaves out the steps up that no event explains."""

    @property
    def course(self) -> Course: ...

    @property
    def noise_db(self) -> float:
        """The SD of one test about the eye's true MD."""

    @property
    def drift_db(self) -> float:
        """The SD after one year of the true MD's random walk about its trend."""

    def true_md(self) -> Mixture:
        """At the last test."""

    def next_test(self, years: float, before: int | None = None) -> Mixture:
        """What a test would measure then, from all the tests or from those before this one."""

    def outcomes(self, years: float) -> Outcomes | None:
        """None from a model that has no steps."""


class Model(Protocol):
    @property
    def program(self) -> str: ...

    @property
    def variables(self) -> tuple[str, ...]: ...

    def settings(self) -> dict[str, Any]:
        """Constants that a prior must carry with its draws."""

    def scalars(self, draws: dict[str, Array]) -> dict[str, Array]:
        """The parameters that people read."""

    def stan_data(self, eyes: Sequence[Observed]) -> Task[dict[str, Any]]: ...

    def posterior(self, eye: Observed, prior: Prior) -> EyePosterior: ...

    def rate_prior(self, prior: Prior) -> Mixture:
        """The true rate of a typical eye that has no tests yet."""

    def log_likelihood(self, eyes: Sequence[Observed], prior: Prior, draws: int) -> Array:
        """The density of all of each eye's tests, with every constant: shape (draw, eye)."""

    def simulate(
        self, eyes: Sequence[Observed], prior: Prior, rng: np.random.Generator
    ) -> list[Simulated]:
        """New eyes from one population, with the test dates, ages and events of these."""


def spread_draws(prior: Prior, name: str, draws: int) -> Array:
    """At most `draws` of a parameter's draws, evenly spaced."""
    pooled = prior.pooled(name)
    return pooled[:: -(-len(pooled) // draws)]
