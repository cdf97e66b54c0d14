"""What every field model provides."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.kinds.fields.distribution import Mixture
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD


class Observed(NamedTuple):
    """One eye's tests, in time order. Years may have any origin."""

    years: Array
    md: Array  # dB

    def first(self, tests: int) -> "Observed":
        return Observed(self.years[:tests], self.md[:tests])

    def plausible(self) -> "Observed":
        keep = self.md <= HIGHEST_PLAUSIBLE_MD
        return Observed(self.years[keep], self.md[keep])


class Simulated(NamedTuple):
    md: Array
    true_md: Array
    rate_db_per_year: float
    noise_db: float  # of a test that is not outlying


class EyePosterior(Protocol):
    @property
    def rate(self) -> Mixture:
        """In dB/y."""

    @property
    def noise_db(self) -> float:
        """The SD of one test about the eye's true MD."""

    @property
    def drift_db(self) -> float:
        """The SD after one year of the true MD's random walk about its trend."""

    def true_md(self, years: float) -> Mixture: ...

    def next_test(self, years: float) -> Mixture: ...


class Model(Protocol):
    @property
    def program(self) -> str: ...

    @property
    def variables(self) -> tuple[str, ...]: ...

    def settings(self) -> dict[str, Any]:
        """Constants that a prior must carry with its draws."""

    def scalars(self, draws: dict[str, Array]) -> dict[str, Array]:
        """The parameters that people read."""

    def stan_data(self, eyes: Sequence[Observed]) -> dict[str, Any]: ...

    def posterior(self, eye: Observed, prior: Prior) -> EyePosterior: ...

    def rate_prior(self, prior: Prior) -> Mixture:
        """The true rate of an eye that has no tests yet."""

    def log_likelihood(self, eyes: Sequence[Observed], prior: Prior, draws: int) -> Array:
        """The density of all of each eye's tests, with every constant: shape (draw, eye)."""

    def simulate(self, years: Array, prior: Prior, rng: np.random.Generator) -> Simulated: ...


def spread_draws(prior: Prior, name: str, draws: int) -> Array:
    """At most `draws` of a parameter's draws, evenly spaced."""
    pooled = prior.pooled(name)
    return pooled[:: -(-len(pooled) // draws)]
