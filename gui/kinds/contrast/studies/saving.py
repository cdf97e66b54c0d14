"""Joins the fitting of a study to a clinic's tests and its saved studies."""

from typing import TypeAlias

from engine.clinic.clinic import Clinic
from engine.clinic.population import studies
from engine.clinic.population.fitting import clinic_series
from engine.clinic.population.studies import Saved
from engine.kinds.contrast.demo import simulated_study
from engine.kinds.contrast.kind import CONTRAST
from engine.kinds.contrast.study.design import Plan
from engine.kinds.contrast.study.fitting import Study, StudyFit
from engine.kinds.contrast.study.work import Description, fit_described, reopened
from engine.measurements import Everyone
from engine.tasks import Task

SavedStudy: TypeAlias = Saved[Description]


def candidates(clinic: Clinic, *, simulated: bool) -> Task[Everyone]:
    return simulated_study() if simulated else clinic_series(clinic, CONTRAST)


def fit_and_save(
    clinic: Clinic, plan: Plan, *, simulated: bool = False, replacing: SavedStudy | None = None
) -> Task[tuple[SavedStudy, Study]]:
    everyone = yield from candidates(clinic, simulated=simulated)
    about, study = yield from fit_described(everyone, plan, clinic.scratch, simulated=simulated)
    saved = studies.save(clinic, about, study.fit, () if simulated else about.plan.subjects)
    if replacing:
        studies.remove(clinic, replacing)
    return saved, study


def open_study(clinic: Clinic, saved: SavedStudy) -> Task[Study]:
    everyone = yield from candidates(clinic, simulated=saved.description.simulated)
    return reopened(everyone, saved.description, studies.load_fit(clinic, saved, StudyFit))
