"""Reads `mixture` priors, and gives one another distribution of first rates."""

from dataclasses import asdict, fields, replace
from functools import lru_cache
from typing import Any

import numpy as np
import scipy

from engine.inference.priors import Prior
from engine.kinds.fields.models.distribution import Mixture
from engine.kinds.fields.models.interface import spread_draws
from engine.kinds.fields.models.mixture.population import MixturePopulation
from engine.kinds.fields.models.mixture.process import (
    FIRST_RESERVE,
    NOISE_KNOTS_DB,
    RATE_MEANS,
    RATE_SDS,
    Process,
)

VARIABLES = tuple(field.name for field in fields(MixturePopulation) if field.name != "process")

_RATE_SLOPES = ("slow_by_severity", "slow_by_age", "improving_by_severity")
_QUADRATURE_POINTS = 200
_STRAIGHT_LINE_KNOTS_DB = (-30, -20, -10, -4, 0)


@lru_cache(maxsize=8)
def population_of(prior: Prior, draws: int) -> MixturePopulation:
    current = migrated(prior)
    parameters = {name: spread_draws(current, name, draws) for name in VARIABLES}
    return MixturePopulation(_process_of(current), **parameters)


def settings_of(process: Process) -> dict[str, Any]:
    """A prior carries its constants, since its draws were fitted under them."""
    values = asdict(process)
    return {"process": {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}}


def predates_steps(prior: Prior) -> bool:
    """Whether it was made for the `mixture` model in which an eye was one straight line."""
    return "rate_weight" in prior.draws


def migrated(prior: Prior) -> Prior:
    """A straight-line prior's rates and noise become the first rates and noise of today's model."""
    if not predates_steps(prior):
        return prior
    by_knot = prior.pooled("log_noise_at_knot").mean(axis=0)
    noise_db = np.exp(np.interp(NOISE_KNOTS_DB, _STRAIGHT_LINE_KNOTS_DB, by_knot))
    draws = {name: prior.draws[name] for name in VARIABLES if name in prior.draws}
    draws["log_noise"] = draws["log_noise_by_severity"] = np.zeros_like(draws["noise_spread"])
    with_noise = replace(
        prior, draws=draws, settings=settings_of(Process(noise_db=tuple(noise_db.tolist())))
    )
    rates = Mixture(
        prior.pooled("rate_weight").mean(axis=0),
        np.array(prior.settings["rate_means"]),
        np.array(prior.settings["rate_sds"]),
    )
    return with_first_rates(with_noise, rates)


def with_first_rates(prior: Prior, rates: Mixture) -> Prior:
    """The same prior, but that every eye's first rate comes from `rates`.

    Each rate goes to the classes in proportion to their densities there, and a class takes the mean
    and SD of what it was given. A class that falls short of its reserve is topped up.
    """
    nodes = scipy.special.ndtri((np.arange(_QUADRATURE_POINTS) + 0.5) / _QUADRATURE_POINTS)
    values = (rates.means[:, None] + rates.sds[:, None] * nodes).reshape(-1, 1)
    log_density = -0.5 * ((values - RATE_MEANS) / RATE_SDS) ** 2 - np.log(RATE_SDS)
    given = scipy.special.softmax(log_density, axis=1)
    given *= rates.weight.repeat(len(nodes))[:, None] / len(nodes)
    top_up = np.maximum(FIRST_RESERVE - given.sum(axis=0), 1e-9)
    total = given.sum(axis=0) + top_up
    means = ((given * values).sum(axis=0) + top_up * RATE_MEANS) / total
    squares = (given * (values - means) ** 2).sum(axis=0)
    squares += top_up * (RATE_SDS**2 + (RATE_MEANS - means) ** 2)
    process = replace(
        _process_of(prior),
        first_rate_means=tuple(means.tolist()),
        first_rate_sds=tuple(np.sqrt(squares / total).tolist()),
    )
    share, zeros = np.maximum(total - FIRST_RESERVE, 0), np.zeros_like(prior.draws["noise_spread"])
    draws = {**prior.draws, **dict.fromkeys(_RATE_SLOPES, zeros)}
    draws["class_share"] = zeros[..., None] + share / share.sum()
    return replace(prior, draws=draws, settings=settings_of(process))


def _process_of(prior: Prior) -> Process:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in prior.settings["process"].items()
    }
    return Process(**values)
