"""What a `mixture` prior says of a new eye: its first rate, its noise and its first MD."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.mixture.process import (
    FIRST_RESERVE,
    IMPROVING,
    LOG_NOISE_LEVELS,
    SLOW,
    Process,
    age_score,
    severity,
)

LEVEL_RANGE_DB = (-40.0, 5.5)  # the support of an eye's first MD
UNTRUSTED_EXCESS_DB = 5.0  # how far an implausibly high MD is above the limit, on average


@dataclass(frozen=True)
class MixturePopulation:
    """The arrays are the parameters of fields_mixture.stan, with draws along the first axis."""

    process: Process
    class_share: Array
    slow_by_severity: Array
    slow_by_age: Array
    improving_by_severity: Array
    log_noise: Array
    log_noise_by_severity: Array
    noise_spread: Array
    level_mean: Array
    level_sd: Array
    untrusted_share: Array

    def class_chance(self, traits: Array) -> Array:
        """Of each class of first rate, for eyes with these `traits_of`: (draw, eye, class)."""
        damage, age = traits.T
        odds = self.class_share[:, None, :].repeat(len(traits), axis=1)
        slow = np.outer(self.slow_by_severity, damage) + np.outer(self.slow_by_age, age)
        odds[..., SLOW] *= np.exp(slow)
        odds[..., IMPROVING] *= np.exp(np.outer(self.improving_by_severity, damage))
        return FIRST_RESERVE + (1 - FIRST_RESERVE.sum()) * odds / odds.sum(axis=-1, keepdims=True)

    def noise_chance(self, traits: Array) -> Array:
        """Of each of `LOG_NOISE_LEVELS`: (draw, eye, level)."""
        centre = self.log_noise[:, None] + np.outer(self.log_noise_by_severity, traits[:, 0])
        z = (LOG_NOISE_LEVELS - centre[..., None]) / self.noise_spread[:, None, None]
        weight = np.exp(-0.5 * z**2)
        return weight / weight.sum(axis=-1, keepdims=True)


def traits_of(eyes: Sequence[Observed]) -> Array:
    """A row for each eye: the severity of its first test, and its age score then."""
    md, age = np.array([(eye.md[0], eye.age_at(eye.years[0])) for eye in eyes]).reshape(-1, 2).T
    return np.column_stack([severity(md), age_score(age)])
