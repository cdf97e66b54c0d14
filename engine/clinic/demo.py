"""The demo clinic. Every patient is simulated, and each shows one thing."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from engine.clinic.demo import points, trends, wavefront
from engine.clinic.demo.simulation import Simulation
from engine.clinic.folder import Clinic
from engine.clinic.places import default_folder
from engine.contrast.study.design import Group
from engine.contrast.study.simulation import simulate_study
from engine.errors import SightcastError
from engine.fields.forecasts import LOWEST_MD
from engine.fields.models.registry import model_of
from engine.inference.priors import default_prior
from engine.measurements import (
    ContrastTest,
    Entry,
    Event,
    Eye,
    FieldTest,
    Kind,
    Person,
    Series,
    When,
    group_series,
)
from engine.records import events, patients, tests
from engine.records.database import Connection
from engine.records.tests import Version
from engine.tasks import Task
from engine.wavefront.simulation import simulate_cohort

SIMULATED_EYES = "Simulated patients"
_CASES = (*trends.CASES, *points.CASES, *wavefront.CASES)


def open_demo(folder: Path | None = None) -> Clinic:
    """Opens the demo clinic, filling it the first time. It never joins a clinic of real records."""
    clinic = Clinic(folder or default_folder("demo"), create=True)
    with clinic.db.writing() as db:
        present = patients.search(db)
        if not present:
            _fill(db)
    if folder and present and not any(patient.simulated for patient in present):
        clinic.close()
        raise SightcastError(f"{clinic.folder} holds real records. The demo needs its own folder.")
    return clinic


def is_demo(clinic: Clinic) -> bool:
    with clinic.db.reading() as db:
        return any(patient.simulated for patient in patients.search(db, "DEMO-", limit=20))


def simulated_cohort(eyes: int = 300) -> list[tuple[str, Series[FieldTest]]]:
    """Eyes drawn from the shipped prior, enough to try the Population page on. Those that lose
    faster are given a higher IOP."""
    rng, prior = np.random.default_rng(0), default_prior(Kind.FIELDS)
    cohort = []
    for index in range(eyes):
        years = np.r_[0, rng.uniform(0.4, 1.1, rng.integers(4, 11)).cumsum()]
        eye = model_of(prior).simulate(years, prior, rng)
        age, iop = rng.normal(66, 10), rng.normal(16 - 4 * max(eye.rate_db_per_year, -2), 3)
        entries = [
            Entry(FieldTest(Eye.OD, When(years=t, age=age + t), md, iop=round(iop)))
            for t, md in zip(years.tolist(), eye.md.clip(LOWEST_MD, 5).tolist(), strict=True)
        ]
        cohort.append((f"SIMULATED-{index + 1}", group_series(entries)[0]))
    return cohort


def simulated_everyone(kind: Kind) -> Sequence[tuple[str, Series[Any]]]:
    """For the Population page."""
    return simulate_cohort(300) if kind is Kind.WAVEFRONT else simulated_cohort()


def simulated_study() -> Task[Sequence[tuple[str, Series[ContrastTest]]]]:
    """Glare costs 0.3 log units, and treatment truly gains 0.15 by the second visit."""
    shifts = {
        Group(arm, condition, visit): -0.3 * (condition == "Glare")
        + 0.15 * ((arm, visit) == ("Treated", "2"))
        for arm in ("Control", "Treated")
        for condition in ("Daylight", "Glare")
        for visit in ("1", "2")
    }
    return (yield from simulate_study(24, shifts, seed=0)).everyone


def _fill(db: Connection) -> None:
    for number, (lesson, age, diagnosis, truth, simulate) in enumerate(_CASES, start=1):
        person = Person(
            patient_id=f"DEMO-{number:02}",
            name=f"Demo {number}: {lesson}",
            birth_date=When(date=dt.date.today()).later_by(-age - 0.07 * number).date,
            sex="Female" if number % 2 else "Male",
            diagnosis=diagnosis,
            notes=f"Simulated patient. {truth}",
        )
        key = patients.add(db, person, simulated=True).key
        for item in simulate(Simulation(np.random.default_rng(number), age)):
            if isinstance(item, Event):
                events.add(db, key, item)
            else:
                tests.add(db, key, [Version(item, "Simulated")])
