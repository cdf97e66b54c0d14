"""Mixtures of Gaussians, in which every field model's posterior for one eye is exact."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from engine.inference.arrays import Array


@dataclass(frozen=True)
class Mixture:
    weight: Array
    means: Array
    sds: Array

    @property
    def mean(self) -> float:
        return float(self.weight @ self.means)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.weight @ (self.sds**2 + (self.means - self.mean) ** 2)))

    def cdf(self, value: ArrayLike) -> Array:
        return (
            scipy.special.ndtr((np.asarray(value)[..., None] - self.means) / self.sds) @ self.weight
        )

    def quantiles(self, levels: ArrayLike) -> Array:
        """Newton's method on the probit of the CDF, with bisection when it leaves the bracket."""
        goal = scipy.special.ndtri(levels)
        each = self.means + self.sds * goal[:, None]
        low, high, value = each.min(axis=1), each.max(axis=1), each @ self.weight
        density_weight = self.weight / self.sds
        for _ in range(80):
            z = (value[:, None] - self.means) / self.sds
            probit = scipy.special.ndtri(
                (scipy.special.ndtr(z) @ self.weight).clip(1e-15, 1 - 1e-15)
            )
            miss = probit - goal
            done = np.abs(miss) < 1e-5
            if done.all():
                break
            low, high = np.where(miss < 0, value, low), np.where(miss < 0, high, value)
            slope = np.exp((probit[:, None] ** 2 - z**2) / 2) @ density_weight
            step = value - miss / np.maximum(slope, 1e-12)
            step = np.where((low < step) & (step < high), step, (low + high) / 2)
            value = np.where(done, value, step)
        return value


def heaviest(weight: Array, dropped_mass: float = 5e-4) -> tuple[Array, ...]:
    """The indices of all but the lightest components, which together hold `dropped_mass`."""
    ranked = np.sort(weight, axis=None)
    smallest = ranked[np.searchsorted(ranked.cumsum(), dropped_mass * ranked.sum())]
    return np.nonzero(weight >= smallest)
