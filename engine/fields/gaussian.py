"""The `gaussian` model: a correlated random intercept and slope, and one noise level for all."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from engine.fields.mixture import EyePosterior
from engine.inference.arrays import Array
from engine.inference.priors import Prior

PARAMETERS = ("beta0", "beta1", "sigma", "tau0", "tau1", "rho")

_POPULATION_DRAWS = 250


def stan_data(eyes: Sequence[tuple[Array, Array]]) -> dict[str, Any]:
    """From each eye's years and MDs."""
    sums = np.array([_sums(years - years[0], md) for years, md in eyes])
    data: dict[str, Any] = dict(
        zip(("n", "sum_t", "sum_tt", "sum_y", "sum_ty", "sum_yy"), sums.T, strict=True)
    )
    return data | {"E": len(eyes), "sum_yy": data["sum_yy"].sum()}


def posterior(years: Array, md: Array, prior: Prior) -> EyePosterior:
    """The conjugate posterior under each population draw, with the draws weighted equally."""
    beta0, beta1, sigma, tau0, tau1, rho = _draws(prior)
    n, sum_t, sum_tt, sum_y, sum_ty, _ = _sums(years - years[0], md)
    noise_var, unexplained = sigma**2, 1 - rho**2
    p00 = 1 / (tau0**2 * unexplained) + n / noise_var
    p11 = 1 / (tau1**2 * unexplained) + sum_tt / noise_var
    p01 = -rho / (tau0 * tau1 * unexplained) + sum_t / noise_var
    det = p00 * p11 - p01**2
    r0 = (sum_y - n * beta0 - sum_t * beta1) / noise_var
    r1 = (sum_ty - sum_t * beta0 - sum_tt * beta1) / noise_var
    return EyePosterior.of(
        float(years[0]),
        weight=np.full(len(sigma), 1 / len(sigma)),
        level=beta0 + (p11 * r0 - p01 * r1) / det,
        rate=beta1 + (p00 * r1 - p01 * r0) / det,
        level_var=p11 / det,
        level_rate_cov=-p01 / det,
        rate_var=p00 / det,
        noise_var=noise_var,
    )


def _sums(t: Array, y: Array) -> tuple[Any, ...]:
    return len(t), t.sum(), t @ t, y.sum(), t @ y, y @ y


@lru_cache(maxsize=8)
def _draws(prior: Prior) -> Array:
    draws = np.array([prior.pooled(name) for name in PARAMETERS])
    return draws[:, :: max(1, draws.shape[1] // _POPULATION_DRAWS)]
