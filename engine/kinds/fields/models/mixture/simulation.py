"""Draws eyes from the `mixture` model, for predictive checks and the demo."""

from collections.abc import Sequence

import numpy as np
import scipy

from engine.inference.arrays import Array
from engine.kinds.fields.models.interface import Observed, Simulated
from engine.kinds.fields.models.mixture import filtering
from engine.kinds.fields.models.mixture.events import gaps_between
from engine.kinds.fields.models.mixture.population import LEVEL_RANGE_DB, MixturePopulation
from engine.kinds.fields.models.mixture.process import (
    BLIND_DB,
    CLASSES,
    GAIN,
    LASTING,
    LIFT_MEAN,
    LIFT_SD,
    LOG_NOISE_LEVELS,
    RATE_MEANS,
    RATE_SDS,
    WALK,
    Gap,
    age_score,
    room_at,
    severity,
)


def simulate(
    eyes: Sequence[Observed], population: MixturePopulation, rng: np.random.Generator
) -> list[Simulated]:
    """All the eyes take each step together. Those with fewer tests are cut short afterwards."""
    gaps = np.zeros((max(len(eye.years) for eye in eyes) - 1, len(Gap._fields), len(eyes)))
    for place, eye in enumerate(eyes):
        gaps[: len(eye.years) - 1, :, place] = gaps_between(eye, eye.years[:-1], eye.years[1:])
    cohort = _Cohort(np.array([eye.age_at(eye.years[0]) for eye in eyes]), population, rng)
    visits = [cohort.latest(), *(cohort.after(Gap(*gap)) for gap in gaps)]
    by_eye = np.transpose(visits)
    return [Simulated(*own[:, : len(eye.years)]) for own, eye in zip(by_eye, eyes, strict=True)]


class _Cohort:
    """The present state of every eye."""

    def __init__(self, ages: Array, population: MixturePopulation, rng: np.random.Generator):
        self._process, self._rng, self._each = population.process, rng, np.arange(len(ages))
        draw, (low, high) = rng.integers(len(population.level_mean)), LEVEL_RANGE_DB
        level = rng.normal(population.level_mean[draw], population.level_sd[draw], len(ages))
        self._md = low + (high - low) * scipy.special.expit(level)
        traits = np.column_stack([severity(self._md), age_score(ages)])
        self._log_noise = LOG_NOISE_LEVELS[self._choose(population.noise_chance(traits)[draw].T)]
        self._class = self._choose(population.class_chance(traits)[draw].T)
        first_class = np.eye(len(CLASSES))[:, self._class]
        belief = filtering.first_test(self._process, self._md, self._log_noise, first_class).belief
        own = self._choose(belief.weight.sum(axis=1)), self._class, self._each
        self._true_md, self._rate = (
            rng.normal(belief.mean[state][own], np.sqrt(belief.cov[state, state][own]))
            for state in (filtering.MD, filtering.RATE)
        )
        self._gained = np.zeros(len(ages))

    def latest(self) -> Array:
        return np.array([self._md, self._true_md, self._gained])

    def after(self, gap: Gap) -> Array:
        process, rng = self._process, self._rng
        walk = WALK[self._class] * process.noise_at(self._true_md)
        lift = rng.normal(LIFT_MEAN * gap.lifts, LIFT_SD * np.sqrt(gap.lifts))
        self._follow_rates(gap)
        self._true_md += lift + rng.normal(0, walk * np.sqrt(gap.years))
        possible = process.incidents(self._true_md, self._class, self._log_noise, gap)
        incident = self._choose(possible.chance)
        own = incident, self._each
        size = rng.normal(possible.mean[own], np.sqrt(possible.variance[own]))
        self._md = rng.normal(self._true_md + size, np.sqrt(possible.noise_variance))
        self._true_md += size * LASTING[incident]
        self._gained += lift + size * (incident == GAIN)
        return self.latest()

    def _follow_rates(self, gap: Gap) -> None:
        """The rate may change once in a gap, by itself or through an event."""
        process, rng = self._process, self._rng
        until_change = rng.exponential(1 / process.ends[self._class])
        treated = rng.random(len(self._each)) < gap.new_rate
        until_change[treated] = (rng.random(len(self._each)) * gap.years)[treated]
        changes = until_change < gap.years
        self._move(np.minimum(until_change, gap.years))
        later = self._choose(process.later_class(self._true_md, gap.age))
        self._class = np.where(changes, later, self._class)
        self._rate = np.where(changes, rng.normal(RATE_MEANS[later], RATE_SDS[later]), self._rate)
        self._move(np.maximum(gap.years - until_change, 0))

    def _move(self, years: Array) -> None:
        moved = self._true_md + self._rate * years * room_at(self._true_md)
        self._true_md = np.maximum(moved, np.minimum(self._true_md, BLIND_DB))

    def _choose(self, chance: Array) -> Array:
        """One option for each eye, from chances of shape (option, eye)."""
        return (chance[:-1].cumsum(axis=0) < self._rng.random(len(self._each))).sum(axis=0)
