"""The `mixture` model, as the rest of Sightcast sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import scipy

from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD
from engine.kinds.fields.models.distribution import Mixture
from engine.kinds.fields.models.interface import Observed, Simulated
from engine.kinds.fields.models.mixture import simulation, table
from engine.kinds.fields.models.mixture.eye import MixturePosterior
from engine.kinds.fields.models.mixture.population import (
    LEVEL_RANGE_DB,
    UNTRUSTED_EXCESS_DB,
    traits_of,
)
from engine.kinds.fields.models.mixture.priors import VARIABLES, population_of, settings_of
from engine.kinds.fields.models.mixture.process import (
    CLASSES,
    FIRST_RESERVE,
    IMPROVING,
    LOG_NOISE_LEVELS,
    SLOW,
    Process,
)
from engine.tasks import Task, run

_DRAWS_FOR_ONE_EYE = 100
_DECIMALS = 10  # of a likelihood whose largest value is 1
_CLASS_CONCENTRATION = np.array([4.0, 4, 1.5, 1, 1, 1, 1])


@dataclass(frozen=True)
class MixtureModel:
    process: Process = field(default_factory=Process)  # for a new fit; a prior carries its own
    program: str = "fields_mixture"
    variables: tuple[str, ...] = VARIABLES

    def settings(self) -> dict[str, Any]:
        return settings_of(self.process)

    def scalars(self, draws: dict[str, Array]) -> dict[str, Array]:
        chance = FIRST_RESERVE + (1 - FIRST_RESERVE.sum()) * draws["class_share"]
        return {
            "mean_rate": chance @ np.array(self.process.first_rate_means),
            **{f"first_rate[{name}]": chance[..., i] for i, name in enumerate(CLASSES)},
            **{name: value for name, value in draws.items() if value.ndim == 2},
        }

    def stan_data(self, eyes: Sequence[Observed]) -> Task[dict[str, Any]]:
        found = yield from _tabulate(self.process, eyes)
        return {
            "E": len(found.level),
            "C": len(CLASSES),
            "S": len(LOG_NOISE_LEVELS),
            "slow": SLOW + 1,
            "improving": IMPROVING + 1,
            "noise_level": LOG_NOISE_LEVELS,
            "reserve": FIRST_RESERVE,
            "concentration": _CLASS_CONCENTRATION,
            "likelihood": found.likelihood.reshape(len(found.level), -1).round(_DECIMALS),
            "log_factor": float(found.log_factor.sum()),
            "severity": found.traits[:, 0],
            "age": found.traits[:, 1],
            "level": found.level,
            "trusted": int(found.trusted.sum()),
            "untrusted": int(found.untrusted.sum()),
        }

    def posterior(self, eye: Observed, prior: Prior) -> MixturePosterior:
        return MixturePosterior(eye, population_of(prior, _DRAWS_FOR_ONE_EYE))

    def rate_prior(self, prior: Prior) -> Mixture:
        population = population_of(prior, _DRAWS_FOR_ONE_EYE)
        return Mixture(
            population.class_chance(np.zeros((1, 2))).mean(axis=(0, 1)),
            np.array(population.process.first_rate_means),
            np.array(population.process.first_rate_sds),
        )

    def log_likelihood(self, eyes: Sequence[Observed], prior: Prior, draws: int) -> Array:
        population = population_of(prior, draws)
        found = run(_tabulate(population.process, eyes))
        share = population.untrusted_share[:, None]
        result = np.log(share) * found.untrusted + np.log1p(-share) * found.trusted
        by_noise = np.vecmat(population.class_chance(found.traits), found.likelihood)
        later = np.log(np.vecdot(by_noise, population.noise_chance(found.traits)))
        mean, sd = population.level_mean[:, None], population.level_sd[:, None]
        first = -0.5 * ((found.level - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))
        result[:, found.trusted > 0] += first + later
        return result + found.log_factor

    def simulate(
        self, eyes: Sequence[Observed], prior: Prior, rng: np.random.Generator
    ) -> list[Simulated]:
        return simulation.simulate(eyes, population_of(prior, _DRAWS_FOR_ONE_EYE), rng)


MIXTURE = MixtureModel()


class _Table(NamedTuple):
    """All that the likelihood needs. The last three cover only the eyes with a trusted test."""

    log_factor: Array  # restores the scale of `likelihood`, and holds the other constants
    trusted: Array  # tests
    untrusted: Array
    likelihood: Array  # (eye, first class, noise level), of which each eye's largest is 1
    traits: Array
    level: Array  # the first MD, on a logit scale


def _tabulate(process: Process, eyes: Sequence[Observed]) -> Task[_Table]:
    plausible = [eye.plausible() for eye in eyes]
    trusted = np.array([len(eye.md) for eye in plausible])
    untrusted = np.array([len(eye.md) for eye in eyes]) - trusted
    excess = np.array([np.maximum(eye.md - HIGHEST_PLAUSIBLE_MD, 0).sum() for eye in eyes])
    log_factor = -excess / UNTRUSTED_EXCESS_DB - untrusted * np.log(UNTRUSTED_EXCESS_DB)
    used = [eye for eye in plausible if len(eye.md)]
    each_class = np.broadcast_to(np.eye(len(CLASSES)), (len(used), len(CLASSES), len(CLASSES)))
    logs = yield from table.log_likelihoods(process, used, each_class)
    largest = logs.max(axis=(1, 2))
    low, high = LEVEL_RANGE_DB
    share = np.maximum((np.array([eye.md[0] for eye in used]) - low) / (high - low), 0.01)
    log_factor[trusted > 0] += largest - np.log((high - low) * share * (1 - share))
    likelihood = np.exp(logs - largest[:, None, None])
    return _Table(
        log_factor, trusted, untrusted, likelihood, traits_of(used), scipy.special.logit(share)
    )
