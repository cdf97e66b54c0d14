"""One eye's posterior under the `mixture` model."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD
from engine.kinds.fields.models.distribution import Mixture, heaviest
from engine.kinds.fields.models.interface import Course, Observed, Outcomes
from engine.kinds.fields.models.mixture import filtering
from engine.kinds.fields.models.mixture.events import gaps_between
from engine.kinds.fields.models.mixture.filtering import MD, RATE, Passage, Update
from engine.kinds.fields.models.mixture.population import MixturePopulation, traits_of
from engine.kinds.fields.models.mixture.process import (
    BAD_DAY,
    DROPS,
    GAIN,
    LASTING,
    LOG_NOISE_LEVELS,
    ORDINARY,
    WALK,
    Gap,
)
from engine.kinds.fields.models.windows import rate_windows, slope_factors

_LIKELY_DROP, _POSSIBLE_GAIN = 0.3, 0.02
_LEAST_VARIANCE = 1e-10


class MixturePosterior:
    """The two rates are least-squares slopes of the true MD, which the filter keeps as sums.

    Both leave out what a recorded cataract operation gained. The longer one also leaves out a gain
    that nobody recorded, unless it may be the recovery from a drop, so that no gain hides a loss.
    """

    def __init__(self, eye: Observed, population: MixturePopulation) -> None:
        self._given = eye
        if eye.md.min() > HIGHEST_PLAUSIBLE_MD:  # nothing is known but that the field is not poor
            eye = replace(eye, years=eye.years[-1:], md=np.array([HIGHEST_PLAUSIBLE_MD]))
        eye = eye.plausible()
        self._eye, self._population, self._process = eye, population, population.process
        self._gaps = gaps_between(eye, eye.years[:-1], eye.years[1:])
        self._lifted = Gap(*self._gaps.T).lifts > 0
        windows = rate_windows(eye)
        self.rate_tests = (len(eye.md) - windows.long, len(eye.md) - windows.recent)
        self._factors = np.array([slope_factors(eye.years, start) for start in windows])
        self.leaves_out_gains = True
        self._filter()
        later = slice(windows.long + 1, None)
        after_a_drop = self.course.p_drop[later].cumsum() > _LIKELY_DROP
        if self.course.p_gain[later] @ after_a_drop > _POSSIBLE_GAIN:
            self.leaves_out_gains = False
            self._filter()

    @cached_property
    def rate(self) -> Mixture:
        return self._slope(0)

    @cached_property
    def recent_rate(self) -> Mixture:
        return self._slope(1)

    @cached_property
    def course(self) -> Course:
        md, chance = filtering.smooth(self._updates, self._passages, self._lane_weights[-1])
        p_odd_last = float(chance[-1, BAD_DAY:GAIN].sum())
        p_gain = np.maximum(chance[:, GAIN], np.r_[False, self._lifted])
        return Course(
            self._eye.years, self._eye.md, md, chance[:, DROPS].sum(axis=1), p_gain, p_odd_last
        )

    @cached_property
    def noise_db(self) -> float:
        """With bad days counted in."""
        process, level = self._process, self.course.md[-1:].repeat(len(LOG_NOISE_LEVELS))
        test = process.incidents(level, np.zeros(1, int), LOG_NOISE_LEVELS, None)
        share = test.chance[BAD_DAY] / (test.chance[BAD_DAY] + test.chance[ORDINARY])
        inflation = 1 + share * (process.bad_day_sd**2 + (1 - share) * process.bad_day_mean**2)
        return float(self._lane_weights[-1] @ np.sqrt(test.noise_variance * inflation))

    @cached_property
    def drift_db(self) -> float:
        by_class = self._weight().sum(axis=(0, 2))
        return float(by_class @ WALK * self._process.noise_at(self.course.md[-1]))

    def true_md(self) -> Mixture:
        belief = self._updates[-1].belief
        return _mixture(self._weight(), belief.mean[MD], belief.cov[MD, MD])

    def next_test(self, years: float, before: int | None = None) -> Mixture:
        known = self._given.only(slice(before))
        if tests := len(known.plausible().md):
            return _mixture(*self._forecast(years, tests))
        alone = self if before is None else MixturePosterior(known, self._population)
        return _mixture(*alone._forecast(years, 1))

    def outcomes(self, years: float) -> Outcomes | None:
        weight, means, variances = self._forecast(years, len(self._updates))
        dropped = np.zeros(len(LASTING), bool)
        dropped[DROPS] = True
        lasts, passes = (
            float(_mixture(weight[:, own], means[:, own], variances[:, own]).quantiles([0.5])[0])
            for own in (dropped, ~dropped)
        )
        return Outcomes(float(weight[:, dropped].sum()), lasts, passes)

    def _filter(self) -> None:
        process, md, factors = self._process, self._eye.md, self._factors
        # A gain raises the true MD at every later test, so a sum holds it by its later factors.
        later = factors[:, :0:-1].cumsum(axis=1)[:, ::-1]
        left_out = np.array([[self.leaves_out_gains], [False]]) | self._lifted
        # A prior's draws differ only in these chances, so mixing over them is taking the mean.
        traits = traits_of([self._eye])
        first_class = self._population.class_chance(traits).mean(axis=0).T
        update = filtering.first_test(process, md[0], LOG_NOISE_LEVELS, first_class, len(factors))
        filtering.add_to_sums(update.belief, factors[:, 0])
        self._updates: list[Update] = [update]
        self._passages: list[Passage] = []
        self._lane_weights = [self._population.noise_chance(traits).mean(axis=(0, 1))]
        for test, gain_in_sums in enumerate((-later * left_out).T, start=1):
            gap = Gap(*self._gaps[test - 1])
            belief, passage = filtering.cross(process, update.belief, gap, gain_in_sums)
            incidents = filtering.incidents_at(process, belief, LOG_NOISE_LEVELS, gap)
            update = filtering.observe(belief, incidents, md[test], gain_in_sums)
            filtering.add_to_sums(update.belief, factors[:, test])
            weight = self._lane_weights[-1] * np.exp(update.log_likelihood)
            self._updates.append(update)
            self._passages.append(passage)
            self._lane_weights.append(weight / weight.sum())

    def _weight(self) -> Array:
        return self._updates[-1].belief.weight * self._lane_weights[-1]

    def _slope(self, window: int) -> Mixture:
        """Where the tests are too few for a slope, it is the rate that the eye has now."""
        state = 2 + window if self._factors[window].any() else RATE
        belief = self._updates[-1].belief
        return _mixture(self._weight(), belief.mean[state], belief.cov[state, state])

    def _forecast(self, years: float, tests: int) -> tuple[Array, Array, Array]:
        """Weights, means and variances, by (incident, last incident, rate class, noise level)."""
        start = self._eye.years[tests - 1 : tests]
        gap = Gap(*gaps_between(self._eye, start, np.maximum(start, years))[0])
        known = self._updates[tests - 1].belief.without_sums()
        belief, _ = filtering.cross(self._process, known, gap, np.empty(0))
        test = filtering.incidents_at(self._process, belief, LOG_NOISE_LEVELS, gap)
        return (
            belief.weight * self._lane_weights[tests - 1] * test.chance,
            belief.mean[MD] + test.mean,
            belief.cov[MD, MD] + test.noise_variance + test.variance,
        )


def _mixture(weight: Array, means: Array, variances: Array) -> Mixture:
    kept = heaviest(weight)
    sds = np.sqrt(np.maximum(variances[kept], _LEAST_VARIANCE))
    return Mixture(weight[kept] / weight[kept].sum(), means[kept], sds)
