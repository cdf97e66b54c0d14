"""How the `mixture` model expects a field to change, and a test to measure it.

An eye has a true MD, a rate from one of seven classes, and a fixed multiplier of its noise. The
rate holds for a random time and is then drawn afresh. Each test meets one of six incidents, of
which three move the true MD for good. docs/methods.md gives the equations.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from engine.inference.arrays import Array

CLASSES = ("settled", "stable", "slow", "fast", "very fast", "collapsing", "improving")
SETTLED, STABLE, SLOW, FAST, VERY_FAST, COLLAPSING, IMPROVING = range(len(CLASSES))
RATE_MEANS = np.array([-0.04, -0.04, -0.35, -1.1, -2.4, -7.0, 0.5])  # dB/y
RATE_SDS = np.array([0.06, 0.06, 0.2, 0.4, 1.2, 4.0, 0.5])

# These shares are set aside whatever a population shows, so that no prior rules out fast loss, and
# none takes loss for granted in an old or damaged eye.
FIRST_RESERVE = np.array([0, 0.15, 0.03, 0.05, 0.04, 0.004, 0])
LATER_RESERVE = np.array([0, 0.15, 0, 0.05, 0.09, 0.004, 0])

INCIDENTS = ORDINARY, BAD_DAY, WILD_TEST, DROP, BIG_DROP, GAIN = range(6)
DROPS = slice(DROP, GAIN)
LASTING = np.array([0.0, 0, 0, 1, 1, 1])

LOG_NOISE_LEVELS = np.linspace(-1.05, 1.05, 8)  # the multipliers that an eye may have
NOISE_KNOTS_DB = np.array([-30.0, -24, -16, -10, -6, -3, 0])
BLIND_DB = -33.0

# What a cataract operation adds to the true MD, in dB. It is assumed, as the data have no events.
LIFT_MEAN, LIFT_SD = 1.5, 2.0

# The SD of the true MD's wandering after a year, over the noise SD, in each class.
WALK = np.array([0.17, *[0.3] * (len(CLASSES) - 1)])

# Yearly odds of each kind of drop. They are above what UWHVF supports, so that no drop is hidden.
_DROP_ODDS = np.array([0.0015, *[0.006] * (len(CLASSES) - 1)])
_BIG_DROP_ODDS = 0.003
# The yearly odds, during fast loss, of a further gain. UWHVF would choose 0.19, but the forecast of
# a glaucomatous eye must not count on it.
_UNRECORDED_CATARACT_ODDS = 0.06
_TYPICAL_AGE = 65.0
_FLOOR_DB = -31.0
# A step may have begun just before the last test, so even a prompt retest can meet one.
_STEP_LEAD_YEARS = 0.25


class Gap(NamedTuple):
    """The time before a test, and what the events recorded in it may have done."""

    years: Array
    age: Array  # as `age_score` gives it, halfway through
    new_rate: Array  # the chance that an event ends the rate
    drop_odds: Array  # this and the next two add to the incidents' odds
    big_drop_odds: Array
    gain_odds: Array
    lifts: Array  # cataract operations


class Incidents(NamedTuple):
    """The first axis is the incident. Sizes are in dB."""

    chance: Array
    mean: Array
    variance: Array
    noise_variance: Array  # of an ordinary test, without that axis


@dataclass(frozen=True)
class Process:
    """The constants that were fitted: see `tests/validation/fit_field_process.py`.

    Hazards and the odds of steps are for a year. A name with `_by_` is a slope of log odds, on
    `severity`, `age_score` or the log of the eye's noise multiplier.
    """

    noise_db: tuple[float, ...] = (0.42, 1.22, 1.27, 1.4, 1.03, 0.667, 0.531)  # at the knots
    slow_ends: float = 0.0674
    later_slow_odds: float = 3.69
    later_slow_by_severity: float = 1.53
    later_slow_by_age: float = 1.98
    bad_day_odds: float = 0.112
    bad_day_by_noise: float = 1.58
    bad_day_mean: float = -2.28  # this and the next are in noise SDs
    bad_day_sd: float = 1.69
    wild_odds: float = 0.00997
    drop_by_severity: float = 1.8
    drop_by_age: float = 0.791
    gain_odds: float = 0.00206
    gain_by_severity: float = 4.36

    # A prior that was built from a distribution of rates has its own.
    first_rate_means: tuple[float, ...] = tuple(RATE_MEANS.tolist())
    first_rate_sds: tuple[float, ...] = tuple(RATE_SDS.tolist())

    def noise_at(self, md: Array) -> Array:
        """The SD of an ordinary test of a typical eye."""
        return np.exp(np.interp(md, NOISE_KNOTS_DB, np.log(self.noise_db)))

    @property
    def ends(self) -> Array:
        """The hazard that a rate of each class ends."""
        return np.array([0.015, 0.035, self.slow_ends, 0.3, 0.3, 0.5, 0.7])

    def later_class(self, md: Array, age: Array) -> Array:
        """The chance of each class after a change of rate, along a new axis before the last."""
        slow = scipy.special.expit(
            np.log(self.later_slow_odds)
            + self.later_slow_by_severity * severity(md)
            + self.later_slow_by_age * age
        )
        return _LATER_WITHOUT_SLOW + _LATER_SHIFT_TO_SLOW * slow[..., None, :]

    def incidents(
        self, md: Array, rate_class: Array, log_noise: Array, gap: Gap | None
    ) -> Incidents:
        """What may befall a test of an eye with this true MD. A first test has no gap or step."""
        noise = np.exp(log_noise) * self.noise_at(md)
        near, far = room_at(md), room_at(md, 16)
        odds, mean, sd = np.zeros((3, len(INCIDENTS), *md.shape))
        odds[ORDINARY] = 1
        odds[BAD_DAY] = self.bad_day_odds * np.exp(self.bad_day_by_noise * log_noise)
        odds[WILD_TEST] = self.wild_odds * np.exp(3 * log_noise)
        if gap is not None:
            years, damage = gap.years + _STEP_LEAD_YEARS, severity(md)
            drop = np.exp(self.drop_by_severity * damage + self.drop_by_age * gap.age)
            gain = self.gain_odds * np.exp(self.gain_by_severity * damage)
            gain += _UNRECORDED_CATARACT_ODDS * _FAST_LOSS[rate_class]
            odds[DROP] = years * _DROP_ODDS[rate_class] * drop + gap.drop_odds
            odds[BIG_DROP] = years * _BIG_DROP_ODDS + gap.big_drop_odds
            odds[GAIN] = years * gain + gap.gain_odds
        mean[BAD_DAY], sd[BAD_DAY] = self.bad_day_mean * noise, self.bad_day_sd * noise
        mean[WILD_TEST], sd[WILD_TEST] = -4.5 * far, 7.5
        mean[DROP], sd[DROP] = -3.5 * near, 1.5 * near
        mean[BIG_DROP], sd[BIG_DROP] = -9 * far, 5 * far
        mean[GAIN], sd[GAIN] = 3.5, 2.5
        return Incidents(odds / odds.sum(axis=0), mean, sd**2, noise**2)


def severity(md: Array) -> Array:
    """From -0.5 at an MD of -1 dB or better, to 0.5 at -9 dB or worse."""
    return np.minimum(np.maximum((-5 - md) / 8, -0.5), 0.5)


def age_score(age: Array) -> Array:
    """Decades past 65, within the ages of 40 to 90. An unknown age, NaN, counts as 65."""
    return np.nan_to_num((np.clip(age, 40, 90) - _TYPICAL_AGE) / 10)


def room_at(md: Array, width_db: float = 8) -> Array:
    """The part of a loss that still shows, in a field within `width_db` of the floor."""
    return np.minimum(np.maximum((md - _FLOOR_DB) / width_db, 0), 1)


_ONE_CLASS = np.eye(len(CLASSES))[..., None] * (1 - LATER_RESERVE.sum())
_LATER_WITHOUT_SLOW = LATER_RESERVE[:, None] + _ONE_CLASS[STABLE]
_LATER_SHIFT_TO_SLOW = _ONE_CLASS[SLOW] - _ONE_CLASS[STABLE]
_FAST_LOSS = RATE_MEANS < -1
