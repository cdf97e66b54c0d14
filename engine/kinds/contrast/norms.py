"""A contrast prior, read as the population that one eye is compared with."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.kinds.contrast.methods.likelihood import ASSUMED_VALUE_SD
from engine.kinds.contrast.protocol import Protocol

MODEL = "hierarchical"

RETEST_SD = 0.08
VALUE_ASSUMPTION = f"A recorded value has an SD of {ASSUMED_VALUE_SD}, unless the file gives one"


@dataclass(frozen=True)
class Ageing:
    reference_age: float  # of the prior's mean
    per_decade: tuple[float, ...]
    youngest: float  # the effect is not extended beyond these
    oldest: float


@dataclass(frozen=True)
class Norms:
    mean: Array  # log CS at the reference age
    individual_cov: Array  # includes the uncertainty of the mean
    test_cov: Array
    ageing: Ageing | None
    describes_condition: bool

    @classmethod
    def of(cls, prior: Prior, condition: str) -> "Norms":
        """Matches the mean and covariance of the population draws."""
        conditions = prior.settings["conditions"]
        known = condition in conditions
        # For an unknown condition, anywhere among the known ones will do as a starting point.
        chosen = [conditions.index(condition)] if known else range(len(conditions))
        means = np.concatenate([prior.pooled("mu")[:, :, index] for index in chosen])
        centred = means - means.mean(axis=0)
        return cls(
            mean=means.mean(axis=0),
            individual_cov=prior.pooled("individual_cov").mean(axis=0)
            + centred.T @ centred / len(means),
            test_cov=prior.pooled("test_cov").mean(axis=0),
            ageing=Ageing(**ageing) if (ageing := prior.settings["ageing"]) else None,
            describes_condition=known,
        )

    def expected(self, age: float | None) -> Array:
        if age is None or (ageing := self.ageing) is None:
            return self.mean
        years = np.clip(age, ageing.youngest, ageing.oldest) - ageing.reference_age
        return self.mean + np.array(ageing.per_decade) * years / 10

    def normal_range(self, age: float | None) -> Array:
        """The 2.5th and 97.5th percentiles of one test of one eye, shape (2, frequency)."""
        spread = 1.96 * np.sqrt(np.diag(self.individual_cov + self.test_cov))
        return self.expected(age) + np.outer([-1, 1], spread)


def protocol_of(prior: Prior) -> Protocol:
    stored = prior.settings["protocol"]
    return Protocol(**{**stored, "frequencies_cpd": tuple(stored["frequencies_cpd"])})


def settings(
    protocol: Protocol, conditions: list[str], ageing: Ageing | None = None
) -> dict[str, Any]:
    return {
        "protocol": asdict(protocol),
        "conditions": conditions,
        "ageing": ageing and asdict(ageing),
    }


def retest_cov(frequencies: int) -> Array:
    """The assumed variation between tests of an unchanged eye, where none has been fitted."""
    return RETEST_SD**2 * 0.5 ** np.abs(np.subtract.outer(range(frequencies), range(frequencies)))
