"""A population prior: posterior draws of a model's population parameters, with their provenance."""

import datetime as dt
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import resources
from engine.errors import SightcastError
from engine.inference import store
from engine.inference.arrays import Array
from engine.inference.diagnostics import Diagnostics, Parameter
from engine.summary import count


def today() -> str:
    return dt.date.today().isoformat()


@dataclass(frozen=True)
class Population:
    description: str
    patients: int = 0
    eyes: int = 0
    tests: int = 0
    informative_eyes: int = 0  # those with enough tests to show a rate
    digest: str = ""  # one hash of the whole cohort, to recognise it again

    def __str__(self) -> str:
        if not self.eyes:
            return self.description
        size = count(self.eyes, "eye")
        size += f" of {count(self.patients, 'patient')}" if self.patients else ""
        return f"{self.description}: {size}"


@dataclass(frozen=True)
class PriorLabel:
    """What a result keeps of the prior that it was computed under."""

    id: str
    name: str
    model: str
    protocol: str
    population: str


@dataclass(frozen=True, eq=False)
class Prior:
    kind: str
    model: str
    protocol: str
    name: str
    population: Population
    fitted_on: str  # an ISO date
    draws: dict[str, Array]  # each of shape (chain, draw, ...); never anything about one eye
    settings: dict[str, Any] = field(default_factory=dict)  # constants of the model
    parameters: tuple[Parameter, ...] = ()
    diagnostics: Diagnostics | None = None  # None where nothing was sampled
    assumptions: tuple[str, ...] = ()

    @cached_property
    def id(self) -> str:
        return store.checksum(self)[:12]

    @cached_property
    def label(self) -> PriorLabel:
        return PriorLabel(self.id, self.name, self.model, self.protocol, str(self.population))

    def pooled(self, name: str) -> Array:
        """A parameter's draws with the chains end to end."""
        return self.draws[name].reshape(-1, *self.draws[name].shape[2:])

    def require_convergence(self) -> None:
        if self.diagnostics and not self.diagnostics.converged:
            raise SightcastError(
                f"The prior “{self.name}” did not converge ({self.diagnostics}), "
                "so it cannot be used."
            )


def save_prior(path: Path, prior: Prior) -> None:
    store.save(path, "prior", prior)


def load_prior(path: Path) -> Prior:
    return store.load(path, "prior", Prior).content


@cache
def shipped(name: str) -> Prior:
    return load_prior(resources.PRIORS / f"{name}.h5")
