"""Mixtures of Gaussians, in which every field model's posterior for one eye is exact."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from engine.inference.arrays import Array


@dataclass(frozen=True)
class Mixture:
    """One quantity. The last axis runs over components; any before it are separate quantities."""

    weight: Array
    means: Array
    sds: Array

    @property
    def mean(self) -> Array:
        return self.means @ self.weight

    @property
    def sd(self) -> Array:
        spread = (self.means - self.mean[..., None]) ** 2
        return np.sqrt((self.sds**2 + spread) @ self.weight)

    def cdf(self, value: float) -> Array:
        return ndtr((value - self.means) / self.sds) @ self.weight

    def quantiles(self, levels: Array) -> Array:
        """Shape (..., level), by Newton's method on the probit scale within a shrinking bracket."""
        means, sds, z = self.means[..., None, :], self.sds[..., None, :], ndtri(levels)
        each = means + sds * z[:, None]
        low, high, value = each.min(axis=-1), each.max(axis=-1), each @ self.weight
        for _ in range(60):
            standard = (value[..., None] - means) / sds
            probit = ndtri(np.clip(ndtr(standard) @ self.weight, 1e-15, 1 - 1e-15))
            if np.abs(probit - z).max() < 1e-6:
                break
            low, high = np.where(probit < z, value, low), np.where(probit > z, value, high)
            slope = (np.exp(-0.5 * standard**2) / sds) @ self.weight * np.exp(0.5 * probit**2)
            step = value - (probit - z) / np.maximum(slope, 1e-100)
            value = np.where((low <= step) & (step <= high), step, (low + high) / 2)
        return value


@dataclass(frozen=True)
class EyePosterior:
    """An eye's level (dB, at `origin_years`), rate (dB/y) and test noise, by component."""

    origin_years: float
    components: Array  # rows: weight, level, rate, their covariance (3 rows), noise variance

    @classmethod
    def of(
        cls,
        origin_years: float,
        *,
        weight: Array,
        level: Array,
        rate: Array,
        level_var: Array,
        level_rate_cov: Array,
        rate_var: Array,
        noise_var: Array,
    ) -> "EyePosterior":
        rows = (weight, level, rate, level_var, level_rate_cov, rate_var, noise_var)
        return cls(origin_years, np.array(rows))

    @property
    def rate(self) -> Mixture:
        weight, _, rate, _, _, rate_var, _ = self.components
        return Mixture(weight, rate, np.sqrt(rate_var))

    def md(self, years: Array | float, *, measured: bool) -> Mixture:
        """MD at the given times: the eye's true value, or what a test would measure."""
        weight, level, rate, level_var, cov, rate_var, noise_var = self.components
        t = np.asarray(years)[..., None] - self.origin_years
        variance = level_var + 2 * t * cov + t**2 * rate_var + (noise_var if measured else 0)
        return Mixture(weight, level + t * rate, np.sqrt(variance))
