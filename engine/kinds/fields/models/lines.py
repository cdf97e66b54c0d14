"""`gaussian` and `student-t`: a correlated random intercept and slope, and one noise level for all.

The Student-t is a Gaussian whose covariance is scaled for each eye, so one code serves both: the
Gaussian has a single scale of 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import scipy

from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.kinds.fields.models.distribution import Mixture, heaviest
from engine.kinds.fields.models.interface import Course, Observed, Simulated, spread_draws
from engine.tasks import Task

_SUMS = ("n", "sum_t", "sum_tt", "sum_y", "sum_ty", "sum_yy")
_ODD_BELOW = 0.025


@dataclass(frozen=True)
class _Line:
    """By component: the level at `origin_years`, the rate, their covariance, and the noise."""

    origin_years: float
    rate: Mixture
    level: Array
    level_var: Array
    level_rate_cov: Array
    noise_var: Array

    def true_md(self, years: float) -> Mixture:
        t = years - self.origin_years
        variance = self.level_var + 2 * t * self.level_rate_cov + (t * self.rate.sds) ** 2
        return Mixture(self.rate.weight, self.level + t * self.rate.means, np.sqrt(variance))

    def test(self, years: float) -> Mixture:
        true = self.true_md(years)
        return Mixture(true.weight, true.means, np.sqrt(true.sds**2 + self.noise_var))


class LinePosterior:
    """One straight line from each new baseline to the next. The latest gives every figure."""

    drift_db = 0.0
    leaves_out_gains = False

    def __init__(self, eye: Observed, population: "_Population") -> None:
        self._eye, self._population = eye, population
        self._periods = _periods(eye)
        self._line = _line(self._periods[-1], population)
        self.rate = self.recent_rate = self._line.rate
        self.rate_tests = (len(eye.periods()[-1].md),) * 2
        self.noise_db = float(np.sqrt(self.rate.weight @ self._line.noise_var))

    @cached_property
    def course(self) -> Course:
        """A line has no steps. Its last test is odd if it fell below its own 95% forecast."""
        lines = [*(_line(period, self._population) for period in self._periods[:-1]), self._line]
        md = [
            line.true_md(line.origin_years).mean + line.rate.mean * (own.years - line.origin_years)
            for line, own in zip(lines, self._periods, strict=True)
        ]
        years, measured = self._eye.years, self._eye.md
        odd = len(years) > 1 and self.next_test(years[-1], -1).cdf(measured[-1]) < _ODD_BELOW
        never = np.zeros(len(years))
        return Course(years, measured, np.concatenate(md), never, never, float(odd))

    def true_md(self) -> Mixture:
        return self._line.true_md(self._eye.years[-1])

    def next_test(self, years: float, before: int | None = None) -> Mixture:
        if before is None:
            return self._line.test(years)
        return _line(_periods(self._eye.first(before))[-1], self._population).test(years)

    def outcomes(self, years: float) -> None:
        return None


@dataclass(frozen=True)
class _Population:
    """Shape (draw, scale). G is the covariance of an eye's effects over the noise variance."""

    beta0: Array
    beta1: Array
    noise_var: Array
    g00: Array
    g01: Array
    g11: Array
    log_weight: Array


@dataclass(frozen=True)
class LineModel:
    program: str
    variables: tuple[str, ...]
    draws_for_one_eye: int

    def settings(self) -> dict[str, Any]:
        return {}

    def scalars(self, draws: dict[str, Array]) -> dict[str, Array]:
        return draws

    def stan_data(self, eyes: Sequence[Observed]) -> Task[dict[str, Any]]:
        """The tests after a new baseline count as another eye."""
        yield from ()
        sums = np.array([_sums(period) for eye in eyes for period in _periods(eye)])
        data = dict(zip(_SUMS, sums.T, strict=True))
        return {**data, "E": len(sums), "sum_yy": data["sum_yy"].sum()}

    def posterior(self, eye: Observed, prior: Prior) -> LinePosterior:
        return LinePosterior(eye, _population(prior, self.draws_for_one_eye))

    def rate_prior(self, prior: Prior) -> Mixture:
        p = _population(prior, self.draws_for_one_eye)
        weight, means, variances = np.broadcast_arrays(
            np.exp(p.log_weight), p.beta1, p.g11 * p.noise_var
        )
        return Mixture(weight.ravel() / weight.sum(), means.ravel(), np.sqrt(variances.ravel()))

    def log_likelihood(self, eyes: Sequence[Observed], prior: Prior, draws: int) -> Array:
        p = _population(prior, draws)

        def of_line(period: Observed) -> Array:
            return scipy.special.logsumexp(_condition(p, *_sums(period))[0], axis=1)

        return np.column_stack([sum(map(of_line, _periods(eye))) for eye in eyes])

    def simulate(
        self, eyes: Sequence[Observed], prior: Prior, rng: np.random.Generator
    ) -> list[Simulated]:
        draw = rng.integers(len(prior.pooled("rho")))
        beta0, beta1, sigma, tau0, tau1, rho, *nu = (prior.pooled(v)[draw] for v in self.variables)

        def one(years: Array) -> Simulated:
            z0, z1 = rng.normal(size=2) * (np.sqrt(nu[0] / rng.chisquare(nu[0])) if nu else 1)
            rate = beta1 + tau1 * (rho * z0 + np.sqrt(1 - rho**2) * z1)
            true = beta0 + tau0 * z0 + rate * (years - years[0])
            return Simulated(rng.normal(true, sigma), true, np.zeros(len(years)))

        return [one(eye.years) for eye in eyes]


_SHARED = ("beta0", "beta1", "sigma", "tau0", "tau1", "rho")
GAUSSIAN = LineModel("fields_gaussian", _SHARED, draws_for_one_eye=250)
STUDENT_T = LineModel("fields_student_t", (*_SHARED, "nu"), draws_for_one_eye=80)


def _periods(eye: Observed) -> list[Observed]:
    return [period for period in eye.periods() if len(period.md)]


def _line(eye: Observed, p: _Population) -> _Line:
    """The conjugate posterior under each population draw, with the draws weighted equally."""
    log_density, shift0, shift1, v00, v01, v11 = _condition(p, *_sums(eye))
    weight = np.exp(log_density - log_density.max(axis=1, keepdims=True))
    weight /= weight.sum(axis=1, keepdims=True)
    kept = heaviest(weight)
    noise_var = p.noise_var[kept[0], 0]
    rate = Mixture(
        weight[kept] / weight[kept].sum(), (p.beta1 + shift1)[kept], np.sqrt(v11[kept] * noise_var)
    )
    level, origin = (p.beta0 + shift0)[kept], float(eye.years[0])
    return _Line(origin, rate, level, v00[kept] * noise_var, v01[kept] * noise_var, noise_var)


def _sums(eye: Observed) -> tuple[Any, ...]:
    t, y = eye.years - eye.years[0], eye.md
    return len(t), t.sum(), t @ t, y.sum(), t @ y, y @ y


@lru_cache(maxsize=8)
def _population(prior: Prior, draws: int) -> _Population:
    beta0, beta1, sigma, tau0, tau1, rho = (spread_draws(prior, v, draws)[:, None] for v in _SHARED)
    log_scale = log_weight = np.zeros_like(sigma)
    if "nu" in prior.draws:  # the trapezoid rule of fields_student_t.stan
        half = spread_draws(prior, "nu", draws)[:, None] / 2
        spacing = (half + 1) ** -0.5
        log_scale = spacing * np.arange(-5, 23)
        log_weight = np.log(spacing) + half * np.log(half) - scipy.special.gammaln(half)
        log_weight = log_weight - half * (log_scale + np.exp(-log_scale))
    unit = np.exp(log_scale) / sigma**2
    covariance = (unit * tau0**2, unit * rho * tau0 * tau1, unit * tau1**2)
    return _Population(beta0, beta1, sigma**2, *covariance, log_weight)


def _condition(
    p: _Population, n: int, st: float, stt: float, sy: float, sty: float, syy: float
) -> tuple[Array, ...]:
    """By the Woodbury identity: the log density of the tests, the posterior shifts of level and
    rate, and their covariance over the noise variance."""
    r0, r1 = sy - p.beta0 * n - p.beta1 * st, sty - p.beta0 * st - p.beta1 * stt
    residual = syy - p.beta0 * (sy + r0) - p.beta1 * (sty + r1)
    det_g = p.g00 * p.g11 - p.g01**2
    det = 1 + p.g00 * n + 2 * p.g01 * st + p.g11 * stt + det_g * max(n * stt - st**2, 0)
    v00, v01, v11 = (
        (p.g00 + det_g * stt) / det,
        (p.g01 - det_g * st) / det,
        (p.g11 + det_g * n) / det,
    )
    shift0, shift1 = v00 * r0 + v01 * r1, v01 * r0 + v11 * r1
    unexplained = (residual - r0 * shift0 - r1 * shift1) / p.noise_var
    log_density = p.log_weight - 0.5 * (
        np.log(det) + unexplained + n * np.log(2 * np.pi * p.noise_var)
    )
    return log_density, shift0, shift1, v00, v01, v11
