"""The default model: a skewed, heavy-tailed rate, a noise level for each eye that follows
severity, a slow drift, and an occasional outlying test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.kinds.fields.distribution import Mixture
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD
from engine.kinds.fields.models import mixture_population as constants
from engine.kinds.fields.models.components import (
    DRIFT_PER_NOISE,
    NOISE_DB,
    OUTLIER_MEAN,
    OUTLIER_SD,
    Components,
)
from engine.kinds.fields.models.interface import Observed, Simulated
from engine.kinds.fields.models.mixture_eye import MixturePosterior
from engine.kinds.fields.models.mixture_population import (
    LEVEL_RANGE_DB,
    UNTRUSTED_EXCESS_DB,
    knot_share,
    population_of,
)

_DRAWS_FOR_ONE_EYE = 100
_DECIMALS = 10  # of a likelihood whose largest value is 1
_CELLS_AT_ONCE = 2000  # eyes times tests; bounds memory


class MixtureModel:
    program = "fields_mixture"
    variables: tuple[str, ...] = constants.VARIABLES

    def settings(self) -> dict[str, Any]:
        return {
            "rate_means": constants.RATE_MEANS.tolist(),
            "rate_sds": constants.RATE_SDS.tolist(),
        }

    def scalars(self, draws: dict[str, Array]) -> dict[str, Array]:
        rates = zip(constants.RATE_MEANS, constants.RATE_SDS, strict=True)
        weight, noise = draws["rate_weight"], np.exp(draws["log_noise_at_knot"])
        return {
            "mean_rate": weight @ constants.RATE_MEANS,
            **{
                f"noise[{md:g} dB]": noise[..., i]
                for i, md in enumerate(constants.SEVERITY_KNOTS_DB)
            },
            **{name: value for name, value in draws.items() if value.ndim == 2},
            **{f"rate_weight[{m:g} sd {s:g}]": weight[..., i] for i, (m, s) in enumerate(rates)},
        }

    def stan_data(self, eyes: Sequence[Observed]) -> dict[str, Any]:
        table = _tabulate(eyes, constants.RATE_MEANS, constants.RATE_SDS)
        used = table.trusted > 0
        return {
            "E": int(used.sum()),
            "J": len(NOISE_DB),
            "K": len(constants.RATE_MEANS),
            "S": len(constants.SEVERITY_KNOTS_DB),
            "log_noise": np.log(NOISE_DB),
            "rate_concentration": constants.RATE_CONCENTRATION,
            "reserved_rate_weight": constants.RESERVED_RATE_WEIGHT,
            "likelihood": table.likelihood.reshape(len(eyes), -1)[used].T.round(_DECIMALS),
            "log_factor": float(table.log_factor.sum()),
            "knot_share": knot_share(table.mean_md[used]),
            "N": int(table.trusted.max()),
            "eyes_with_tests": np.bincount(table.trusted)[1:],
            "level": table.level[used],
            "trusted": int(table.trusted.sum()),
            "untrusted": int(table.untrusted.sum()),
        }

    def posterior(self, eye: Observed, prior: Prior) -> MixturePosterior:
        trusted = eye.plausible()
        if not len(trusted.md):  # nothing is known but that the field is not poor
            trusted = Observed(eye.years[-1:], np.array([HIGHEST_PLAUSIBLE_MD]))
        return MixturePosterior(trusted, population_of(prior, _DRAWS_FOR_ONE_EYE))

    def rate_prior(self, prior: Prior) -> Mixture:
        p = population_of(prior, _DRAWS_FOR_ONE_EYE)
        return Mixture(p.rate_weight.mean(axis=0), p.rate_means, p.rate_sds)

    def log_likelihood(self, eyes: Sequence[Observed], prior: Prior, draws: int) -> Array:
        p = population_of(prior, draws)
        table = _tabulate(eyes, p.rate_means, p.rate_sds)
        result = np.log(p.untrusted_share)[:, None] * table.untrusted + table.log_factor
        result += np.log1p(-p.untrusted_share)[:, None] * table.trusted
        for i in np.flatnonzero(table.trusted):
            columns = p.column_weight(table.trusted[i]).reshape(len(result), -1)
            by_noise = columns @ table.likelihood[i].reshape(-1, len(NOISE_DB))
            result[:, i] += np.log(np.vecdot(by_noise, p.noise_weight(table.mean_md[i])))
            z = (table.level[i] - p.level_mean) / p.level_sd
            result[:, i] -= 0.5 * z**2 + np.log(p.level_sd * np.sqrt(2 * np.pi))
        return result

    def simulate(self, years: Array, prior: Prior, rng: np.random.Generator) -> Simulated:
        """Like the likelihood, this ignores the perimeter's floor."""
        p, (low, high) = population_of(prior, _DRAWS_FOR_ONE_EYE), LEVEL_RANGE_DB
        draw = rng.integers(len(p.level_mean))
        mean_md = low + (high - low) * scipy.special.expit(
            rng.normal(p.level_mean[draw], p.level_sd[draw])
        )
        noise = rng.choice(NOISE_DB, p=p.noise_weight(mean_md)[draw])
        k = rng.choice(len(p.rate_means), p=p.rate_weight[draw] / p.rate_weight[draw].sum())
        rate = rng.normal(p.rate_means[k], p.rate_sds[k])
        steps = rng.normal(0, DRIFT_PER_NOISE * noise * np.sqrt(np.diff(years, prepend=years[0])))
        true, error = rate * years + steps.cumsum(), rng.normal(0, noise, len(years))
        trusted = rng.random(len(years)) >= p.untrusted_share[draw]
        if trusted.any():
            if rng.random() >= 1 / (1 + trusted.sum() * p.outlier_odds[draw]):
                outlier = rng.choice(np.flatnonzero(trusted))
                error[outlier] += noise * rng.normal(OUTLIER_MEAN, OUTLIER_SD)
            true += mean_md - (true + error)[trusted].mean()
        too_high = HIGHEST_PLAUSIBLE_MD + rng.exponential(UNTRUSTED_EXCESS_DB, len(years))
        return Simulated(np.where(trusted, true + error, too_high), true, float(rate), float(noise))


MIXTURE = MixtureModel()


def with_rate_prior(prior: Prior, rates: Mixture) -> Prior:
    """A `mixture` prior's noise and outliers, under another distribution of rates."""
    shape = (*prior.draws["outlier_odds"].shape, len(rates.weight))
    return replace(
        prior,
        draws={**prior.draws, "rate_weight": np.broadcast_to(rates.weight, shape).copy()},
        settings={"rate_means": rates.means.tolist(), "rate_sds": rates.sds.tolist()},
    )


@dataclass(frozen=True)
class _Table:
    """All that the likelihood needs of each eye. One with no trusted test has a flat table."""

    likelihood: Array  # (eye, no outlier or any, rate component, noise level), largest 1
    log_factor: Array  # restores the scale, and holds the likelihood's other constants
    trusted: Array
    untrusted: Array
    mean_md: Array
    level: Array


def _tabulate(eyes: Sequence[Observed], rate_means: Array, rate_sds: Array) -> _Table:
    kept = [eye.plausible() for eye in eyes]
    tests = np.array([len(eye.md) for eye in kept])
    untrusted = np.array([len(eye.md) for eye in eyes]) - tests
    excess = np.array([np.maximum(eye.md - HIGHEST_PLAUSIBLE_MD, 0).sum() for eye in eyes])
    log_factor = -excess / UNTRUSTED_EXCESS_DB - untrusted * np.log(UNTRUSTED_EXCESS_DB)
    likelihood = np.zeros((len(eyes), 2, len(rate_means), len(NOISE_DB)))
    likelihood[:, 0], mean_md = 1, np.zeros(len(eyes))
    for n in np.unique(tests[tests > 0]):
        same = np.flatnonzero(tests == n)
        for rows in np.array_split(same, min(len(same), 1 + len(same) * n // _CELLS_AT_ONCE)):
            years, md = np.array([kept[i] for i in rows]).swapaxes(0, 1)
            logs = Components(years, md, rate_means, rate_sds).log_likelihood
            largest = logs.max(axis=(1, 2, 3))
            scaled = np.exp(logs - largest[:, None, None, None])
            likelihood[rows] = np.stack([scaled[:, :, 0], scaled[:, :, 1:].sum(axis=2)], axis=1).mT
            log_factor[rows] += largest - 0.5 * np.log(n)  # the Jacobian of the mean
            mean_md[rows] = md.mean(axis=1)
    low, high = LEVEL_RANGE_DB
    share = np.maximum((mean_md - low) / (high - low), 0.01)
    log_factor -= (tests > 0) * np.log((high - low) * share * (1 - share))  # and of the logit
    return _Table(likelihood, log_factor, tests, untrusted, mean_md, scipy.special.logit(share))
