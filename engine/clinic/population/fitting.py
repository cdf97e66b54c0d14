"""Fits a population prior to the series of a file or of the clinic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from engine.clinic import library, trail
from engine.clinic.folder import Clinic
from engine.clinic.results import read_series
from engine.clinic.views import all_charts
from engine.contrast import norms
from engine.contrast import population as contrast_population
from engine.contrast.protocol import Protocol
from engine.errors import SightcastError
from engine.fields.models.registry import MODELS
from engine.fields.population import fitting as field_fitting
from engine.fields.population.cohort import Cohort, members_of
from engine.inference.priors import Population, Prior
from engine.measurements import ContrastTest, Kind, Series
from engine.records import patients
from engine.records.audit import Action
from engine.tasks import Progress, Task
from engine.wavefront import reference
from engine.wavefront.population import fitting as wavefront_fitting
from engine.wavefront.population.cohort import Eyes

Everyone: TypeAlias = Sequence[tuple[str, Series[Any]]]  # each series with its patient's ID

CLINIC_EYES = "This clinic's patients"
FILE_EYES = "Patients of an imported table"

_MODELS = {Kind.FIELDS: [*MODELS], Kind.CONTRAST: [norms.MODEL], Kind.WAVEFRONT: [reference.MODEL]}


@dataclass(frozen=True)
class PriorRequest:
    """A prior holds these words, so they must not name a patient."""

    name: str | None = None
    population: str = FILE_EYES
    model: str | None = None
    frequencies_cpd: tuple[float, ...] = ()
    slope: float | None = None
    protocol: str | None = None


def clinic_series(clinic: Clinic, kind: Kind) -> Task[Everyone]:
    keys, found = all_charts(clinic, kind), []
    if keys:
        trail.note(clinic, Action.VIEWED, detail=f"all {kind} tests, for an analysis of many")
    for index, chart in enumerate(keys):
        yield Progress("Reading the records", index / len(keys))
        with clinic.db.reading() as db:
            if patient := patients.get(db, chart.patient_key):
                found += [(patient.person.patient_id, s) for s in read_series(db, patient, kind)]
    return found


def fit_prior(kind: Kind, everyone: Everyone, request: PriorRequest, scratch: Path) -> Task[Prior]:
    everyone = [pair for pair in everyone if pair[1].used]
    protocols = sorted({series.key.protocol for _, series in everyone})
    protocol = request.protocol or (protocols[0] if len(protocols) == 1 else None)
    if protocol is None or protocol not in protocols:
        raise SightcastError(
            f"A prior describes one protocol. Choose with --protocol from: {', '.join(protocols)}."
            if protocols
            else "There are no such tests in use to fit a prior to."
        )
    models = _MODELS[kind]
    model = models[0] if request.model in (None, "default") else request.model
    if model is None or model not in models:
        raise SightcastError(f"The model for {kind} must be {' or '.join(models)}, not {model}.")
    name = request.name or f"{protocol}, {model}"
    if kind is not Kind.CONTRAST and (request.frequencies_cpd or request.slope):
        raise SightcastError(f"Frequencies and slope are for contrast trials, not for {kind}.")
    if kind is Kind.WAVEFRONT:
        return wavefront_fitting.fit_prior(Eyes.of(everyone, request.population), request.name)
    if kind is Kind.FIELDS:
        cohort = Cohort.of(everyone, request.population, protocol)
        return field_fitting.fit_prior(cohort, model, name, scratch)
    eyes: dict[tuple[str, str], list[ContrastTest]] = {}
    for patient, series in everyone:
        if series.key.protocol == protocol:
            eyes.setdefault((patient, series.key.eye), []).extend(series.used)
    tests = [test for own in eyes.values() for test in own]
    population = Population(
        request.population, len({key[0] for key in eyes}), len(eyes), len(tests)
    )
    return contrast_population.fit_prior(
        [*eyes.values()],
        Protocol.for_fitting(tests, request.frequencies_cpd, request.slope),
        name,
        population,
        scratch,
    )


def fit_and_keep(clinic: Clinic, request: PriorRequest, cohort: Cohort | Eyes) -> Task[Prior]:
    request = replace(request, population=request.population or cohort.description)
    if isinstance(cohort, Eyes):
        eyes = replace(cohort, description=request.population)
        prior = yield from wavefront_fitting.fit_prior(eyes, request.name)
        return (yield from keep_fitted(clinic, prior, None))
    everyone = [(member.patient_id, member.series) for member in cohort.members]
    prior = yield from fit_prior(Kind.FIELDS, everyone, request, clinic.scratch)
    return (yield from keep_fitted(clinic, prior, cohort))


def keep_fitted(clinic: Clinic, prior: Prior, fitted_to: Cohort | None) -> Task[Prior]:
    """Adds a prior to the library, noting whether it has seen any of the clinic's own eyes."""
    saw_clinic = False
    if fitted_to and (everyone := (yield from clinic_series(clinic, Kind.FIELDS))):
        ours = {member.signature for member in members_of(everyone)}
        saw_clinic = any(len(m.tests) > 2 and m.signature in ours for m in fitted_to.members)
    library.keep(clinic, prior, saw_clinic=saw_clinic)
    return prior
