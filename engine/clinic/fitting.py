"""Fits a population prior to many patients' series."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.contrast import norms
from engine.contrast import population as contrast_population
from engine.contrast.protocol import MOST_FREQUENCIES, Protocol
from engine.errors import SightcastError
from engine.fields import population as field_population
from engine.fields.analysis import observations
from engine.inference.priors import Population, Prior
from engine.measurements import ContrastTest, Kind, Series
from engine.tasks import Task


@dataclass(frozen=True)
class PriorRequest:
    """A prior holds these words, so they must not name a patient."""

    name: str | None = None
    population: str = "A clinic's own patients"
    model: str | None = None
    frequencies_cpd: tuple[float, ...] = ()
    slope: float | None = None


def fit_prior(
    kind: Kind, cohort: Sequence[tuple[str, Series[Any]]], request: PriorRequest, scratch: Path
) -> Task[Prior]:
    cohort = [(patient, series) for patient, series in cohort if series.used]
    protocols = sorted({series.key.protocol for _, series in cohort})
    if len(protocols) != 1:
        found = ", ".join(protocols) or "no usable tests"
        raise SightcastError(f"A prior describes one protocol, and there are: {found}.")
    models = field_population.MODELS if kind is Kind.FIELDS else (norms.MODEL,)
    model = request.model or models[0]
    if model not in models:
        raise SightcastError(f"The model for {kind} must be {' or '.join(models)}, not {model}.")
    eyes: dict[object, list[Any]] = {}
    for patient, series in cohort:
        eyes.setdefault((patient, series.key.eye), []).extend(series.used)
    patients = len({patient for patient, _ in cohort})
    population = Population(request.population, patients, len(eyes), sum(map(len, eyes.values())))
    name = request.name or f"{protocols[0]}, {model}"
    if kind is Kind.CONTRAST:
        protocol = _protocol([test for tests in eyes.values() for test in tests], request)
        return contrast_population.fit_prior([*eyes.values()], protocol, name, population, scratch)
    if request.frequencies_cpd or request.slope:
        raise SightcastError("Frequencies and slope are for contrast trials, not visual fields.")
    observed = [observations(series) for _, series in cohort]
    return field_population.fit_prior(observed, model, protocols[0], name, population, scratch)


def _protocol(tests: list[ContrastTest], request: PriorRequest) -> Protocol:
    if len({test.alternatives for test in tests}) > 1:
        raise SightcastError("A prior describes one task, and the number of alternatives varies.")
    protocol = Protocol.of_tests(tests)
    if frequencies := tuple(sorted(set(request.frequencies_cpd))):
        if len(frequencies) > MOST_FREQUENCIES:
            raise SightcastError(f"Give at most {MOST_FREQUENCIES} frequencies.")
        protocol = replace(protocol, frequencies_cpd=frequencies)
    return replace(protocol, slope=request.slope or protocol.slope)
