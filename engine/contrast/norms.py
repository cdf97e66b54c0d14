"""A contrast prior, read as the population that one eye is compared with."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from engine.contrast.protocol import FDA_FREQUENCIES, Protocol
from engine.inference.arrays import Array
from engine.inference.priors import Population, Prior, today
from engine.measurements import LETTER_ALTERNATIVES, LETTERS, Kind

MODEL = "hierarchical"

_ADULT_AGES = (20, 85)  # the age effect is not extended beyond these


@dataclass(frozen=True)
class Norms:
    mean: Array  # log CS at the reference age
    individual_cov: Array  # includes the uncertainty of the mean
    test_cov: Array
    reference_age: float | None
    per_decade: Array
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
            reference_age=prior.settings["reference_age"],
            per_decade=np.array(prior.settings["per_decade"]),
            describes_condition=known,
        )

    def expected(self, age: float | None) -> Array:
        if age is None or self.reference_age is None:
            return self.mean
        return self.mean + self.per_decade * (np.clip(age, *_ADULT_AGES) - self.reference_age) / 10

    def normal_range(self, age: float | None) -> Array:
        """The 2.5th and 97.5th percentiles of one test of one eye, shape (2, frequency)."""
        spread = 1.96 * np.sqrt(np.diag(self.individual_cov + self.test_cov))
        return self.expected(age) + np.outer([-1, 1], spread)


def protocol_of(prior: Prior) -> Protocol:
    stored = prior.settings["protocol"]
    return Protocol(**{**stored, "frequencies_cpd": tuple(stored["frequencies_cpd"])})


def settings(
    protocol: Protocol,
    conditions: list[str],
    reference_age: float | None = None,
    per_decade: tuple[float, ...] = (),
) -> dict[str, Any]:
    return {
        "protocol": asdict(protocol),
        "conditions": conditions,
        "reference_age": reference_age,
        "per_decade": list(per_decade),
    }


def letter_prior() -> Prior:
    """Published means, with every other value assumed and listed as such."""
    mean = np.array([1.32, 1.37, 1.38, 1.20, 0.69, 0.22])  # Choi 2024
    individual_sd = np.array([0.14, 0.14, 0.14, 0.16, 0.17, 0.20])
    steps = np.abs(np.subtract.outer(range(6), range(6)))
    individual_correlation = np.where(steps, 0.95 - 0.05 * steps, 1)
    per_decade = (-0.02, -0.03, -0.04, -0.05, -0.06, -0.07)
    return Prior(
        kind=Kind.CONTRAST,
        model=MODEL,
        protocol=LETTERS,
        name="Letter test, published norms",
        population=Population(
            "Means of 334 eyes, median age 61 "
            "(Choi 2024, doi:10.3928/23258160-20240124-01); spreads assumed"
        ),
        fitted_on=today(),
        draws={
            "mu": mean[None, None, :, None],
            "individual_cov": (np.outer(individual_sd, individual_sd) * individual_correlation)[
                None, None
            ],
            "test_cov": (0.08**2 * 0.5**steps)[None, None],
        },
        settings=settings(Protocol(FDA_FREQUENCIES, LETTER_ALTERNATIVES), [""], 61, per_decade),
        assumptions=(
            "SD between eyes of 0.14 to 0.20 log units, near the CSV-1000's published SDs",
            "Correlation between frequencies of 0.9 for neighbours, falling to 0.7",
            "SD between tests of 0.08, with a correlation of 0.5 for neighbours",
            "The published fall of 0.02 to 0.07 a decade, assigned from 1 to 18 cpd in order",
            "Psychometric slope 2.74, lapse rate 0.02, ten letters",
        ),
    )
