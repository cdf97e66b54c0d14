"""One eye's exact posterior under the `mixture` model."""

import numpy as np

from engine.kinds.fields.distribution import Mixture, heaviest
from engine.kinds.fields.models.components import (
    DRIFT_PER_NOISE,
    NOISE_DB,
    OUTLIER_MEAN,
    OUTLIER_SD,
    Components,
    drift_covariance,
)
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.mixture_population import MixturePopulation


class MixturePosterior:
    def __init__(self, eye: Observed, population: MixturePopulation) -> None:
        self._years, self._mean_md = eye.years, float(eye.md.mean())
        self._parts = parts = Components(
            eye.years[None], eye.md[None], population.rate_means, population.rate_sds
        )
        # Draws differ only in their weights, so mixing over them is averaging the prior.
        tests = len(eye.years)
        prior = np.tensordot(
            population.noise_weight(self._mean_md), population.column_weight(tests), (0, 0)
        )
        log_weight = np.log(prior + 1e-300)[:, np.minimum(np.arange(tests + 1), 1)]
        log_weight += parts.log_likelihood[0]
        weight = np.exp(log_weight - log_weight.max())
        kept = heaviest(weight)
        self._level, self._outlier, _ = kept
        self._noise = NOISE_DB[self._level]
        self._next_outlying = float(np.mean(1 - 1 / (1 + population.outlier_odds)))
        self.rate = Mixture(
            weight[kept] / weight[kept].sum(), parts.rate[0][kept], np.sqrt(parts.rate_var[0][kept])
        )

    @property
    def noise_db(self) -> float:
        """With outlying tests counted in."""
        share = self._next_outlying
        inflation = 1 + share * (OUTLIER_SD**2 + (1 - share) * OUTLIER_MEAN**2)
        return float(self.rate.weight @ self._noise * np.sqrt(inflation))

    @property
    def drift_db(self) -> float:
        return float(DRIFT_PER_NOISE * self.rate.weight @ self._noise)

    def true_md(self, years: float) -> Mixture:
        """By universal kriging within each component."""
        parts, rate, noise = self._parts, self.rate, self._noise
        tests, drift, whiten = len(self._years), parts.drift[0], parts.whiten[0]
        towards = drift_covariance(years - self._years)
        cross = whiten @ (towards - drift.mean(axis=1))
        spread = 1 / tests + drift.mean() - 2 * towards.mean() - cross @ cross
        load = np.append(0, -1 / tests - cross @ whiten)[self._outlier] * noise
        which = (0, self._level, self._outlier)
        lever = years - self._years.mean() - cross @ parts.t[0] - load * parts.shift_per_rate[which]
        mean = self._mean_md + cross @ parts.y[0] + load * parts.shift[which] + lever * rate.means
        variance = noise**2 * spread + load**2 * parts.shift_var[0, 0, self._outlier]
        return Mixture(rate.weight, mean, np.sqrt(variance + (lever * rate.sds) ** 2))

    def next_test(self, years: float) -> Mixture:
        """A new test may itself be outlying."""
        true, noise = self.true_md(years), self._noise
        variance = true.sds**2 + noise**2
        return Mixture(
            np.outer([1 - self._next_outlying, self._next_outlying], true.weight).ravel(),
            np.concatenate([true.means, true.means + OUTLIER_MEAN * noise]),
            np.sqrt(np.concatenate([variance, variance + (OUTLIER_SD * noise) ** 2])),
        )
