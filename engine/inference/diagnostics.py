"""Whether a fit can be believed: rank-normalised R-hat, effective sample size and divergences."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.errors import Breakdown, FitError
from engine.inference.arrays import Array

LARGEST_R_HAT = 1.02
SMALLEST_ESS = 200
LARGEST_DIVERGENT_SHARE = 0.0025
PARETO_K_LIMIT = 0.7


@dataclass(frozen=True)
class Diagnostics:
    r_hat: float  # the largest
    ess: float  # the smallest, bulk or tail
    divergences: int
    draws: int

    @property
    def converged(self) -> bool:
        return (
            self.r_hat <= LARGEST_R_HAT
            and self.ess >= SMALLEST_ESS
            and self.divergences <= LARGEST_DIVERGENT_SHARE * self.draws
        )

    def __str__(self) -> str:
        return (
            f"largest R-hat {self.r_hat:.3f}, smallest ESS {self.ess:,.0f}, "
            f"{self.divergences:,} divergent of {self.draws:,} draws"
        )

    def require_convergence(self) -> None:
        if not self.converged:
            raise FitError(
                Breakdown.NOT_CONVERGED, self.r_hat, self.ess, self.divergences, self.draws
            )


@dataclass(frozen=True)
class Parameter:
    name: str
    mean: float
    sd: float
    r_hat: float
    ess: float


def diagnose(draws: Mapping[str, Array], divergences: int) -> Diagnostics:
    columns = np.concatenate([value.reshape(*value.shape[:2], -1) for value in draws.values()], 2)
    r_hat, ess = _r_hat_and_ess(columns)
    return Diagnostics(float(r_hat.max()), float(ess.min()), divergences, columns[..., 0].size)


def describe(scalars: Mapping[str, Array]) -> tuple[Parameter, ...]:
    """Summarises named draws, each of shape (chain, draw)."""
    r_hat, ess = _r_hat_and_ess(np.stack(list(scalars.values()), axis=2))
    return tuple(
        Parameter(name, float(value.mean()), float(value.std(ddof=1)), float(r), float(e))
        for (name, value), r, e in zip(scalars.items(), r_hat, ess, strict=True)
    )


def psis_loo(log_likelihood: Array, harmless_weight: float = 1.0) -> Array:
    """From shape (draw, unit), rows of each unit's elpd, Pareto k and effective parameters.

    A unit has no tail to smooth, and a k of zero, if its largest importance weights are all alike
    or are within `harmless_weight` times their mean.
    """
    from arviz_stats.base import array_stats
    from scipy.special import logsumexp

    draws = len(log_likelihood)
    left_out = np.log(draws) - logsumexp(-log_likelihood, axis=0)
    kept_in = logsumexp(log_likelihood, axis=0) - np.log(draws)
    found = np.array([left_out, np.zeros_like(left_out), kept_in - left_out])
    tail = np.sort(log_likelihood, axis=0)[: int(np.sqrt(draws))]
    has_tail = (np.ptp(tail, axis=0) > 1e-3) & (left_out - tail[0] > np.log(harmless_weight))
    if has_tail.any():
        with np.errstate(all="ignore"):
            smoothed = np.array(array_stats.loo(log_likelihood[None, :, has_tail], 0, 1))
        unsmoothed = found[:, has_tail] + [[0], [np.inf], [0]]
        found[:, has_tail] = np.where(np.isfinite(smoothed[0]), smoothed, unsmoothed)
    return found


def _r_hat_and_ess(columns: Array) -> tuple[Array, Array]:
    from arviz_stats.base import array_stats

    with np.errstate(all="ignore"):
        r_hat = array_stats.rhat(columns, chain_axis=0, draw_axis=1)
        bulk = array_stats.ess(columns, chain_axis=0, draw_axis=1)
        tail = array_stats.ess(columns, chain_axis=0, draw_axis=1, method="tail", prob=0.05)
    # A chain that never moved has no R-hat, and has not converged.
    return np.nan_to_num(r_hat, nan=99.0), np.nan_to_num(np.minimum(bulk, tail))
