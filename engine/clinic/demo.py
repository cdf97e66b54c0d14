"""The demo clinic. Every patient is simulated, and each shows one thing."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine.clinic.folder import Clinic, default_folder
from engine.contrast.norms import Norms
from engine.contrast.published import letter_prior
from engine.contrast.simulator import take_letter_test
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
    EventKind,
    Eye,
    FieldTest,
    Kind,
    Person,
    Series,
    Test,
    When,
    csv1000,
    group_series,
)
from engine.records import events, patients, tests
from engine.records.database import Connection
from engine.records.tests import Version
from engine.tasks import Task

SIMULATED_EYES = "Simulated patients"


@dataclass(frozen=True)
class _Simulation:
    rng: np.random.Generator
    age: int

    def visits(self, number: int, every_years: float) -> list[When]:
        """The last was a week ago, and the others fall within a few weeks of their due date."""
        last = When(date=dt.date.today() - dt.timedelta(days=7))
        slip = np.r_[np.random.default_rng(number).uniform(-0.06, 0.06, number - 1), 0]
        return [last.later_by((i - number + 1) * every_years + slip[i]) for i in range(number)]

    def fields(
        self, eye: Eye, number: int, md: Callable[[float], float], noise_db: float, iop: float = 16
    ) -> list[FieldTest]:
        visits = self.visits(number, 0.5)
        truths = [md(when.position - visits[0].position) for when in visits]
        return [
            FieldTest(
                eye,
                when,
                md=round(self.rng.normal(truth, noise_db), 2),
                psd=round(min(13, 1.6 - 0.7 * truth) * self.rng.uniform(0.9, 1.1), 2),
                iop=float(round(self.rng.normal(iop, 1.5))),
                false_positives=int(self.rng.integers(0, 7)) / 100,
                strategy="SITA Standard",
            )
            for when, truth in zip(visits, truths, strict=True)
        ]

    def contrast(self, eye: Eye, losses: Sequence[Sequence[float] | float]) -> list[ContrastTest]:
        """One test a year, each `loss` log units below the typical eye of this age."""
        norms = Norms.of(letter_prior(), "")
        found = []
        for when, loss in zip(self.visits(len(losses), 1), losses, strict=True):
            truth = self.rng.multivariate_normal(
                norms.expected(self.age) - loss, norms.test_cov / 4
            )
            found.append(ContrastTest(eye, when, take_letter_test(truth, self.rng)))
        return found


def _fast(sim: _Simulation) -> Sequence[Test]:
    return [
        *sim.fields(Eye.OD, 11, lambda t: -3 - 1.7 * t, 0.8, iop=23),
        *sim.fields(Eye.OS, 11, lambda t: -2, 0.6),
    ]


def _stable(sim: _Simulation) -> Sequence[Test]:
    return [
        *sim.fields(Eye.OD, 12, lambda t: -1.5, 0.5),
        *sim.fields(Eye.OS, 12, lambda t: -4, 0.7),
    ]


def _noisy(sim: _Simulation) -> Sequence[Test]:
    right = sim.fields(Eye.OD, 8, lambda t: -10, 2.4)
    right[2] = replace(right[2], md=-1.9, false_positives=0.31)
    return [*right, *sim.fields(Eye.OS, 8, lambda t: -7, 2.0)]


def _too_few(sim: _Simulation) -> Sequence[Test]:
    return [*sim.fields(Eye.OD, 2, lambda t: -3, 1), *sim.fields(Eye.OS, 1, lambda t: -1, 1)]


def _contrast_loss(sim: _Simulation) -> Sequence[Test]:
    cataract = np.array([0.3, 0.4, 0.55, 0.7, 0.7, 0.6])
    return [
        *sim.contrast(Eye.OD, [0.0, (cataract / 2).tolist(), cataract.tolist()]),
        *sim.contrast(Eye.OS, [-0.05] * 3),
        *sim.fields(Eye.OD, 5, lambda t: -2, 0.3),
        *sim.fields(Eye.OS, 5, lambda t: -0.5, 0.5),
    ]


def _chart(sim: _Simulation) -> Sequence[Test]:
    """Scores from row A to row D, a year apart."""
    scores = {Eye.OD: ("5544", "4432", "321S"), Eye.OS: ("5554", "5645", "5554")}
    return [
        ContrastTest(
            eye, when, (), csv1000.PROTOCOL, 0, values=tuple(map(csv1000.value_of, "ABCD", row))
        )
        for eye, rows in scores.items()
        for when, row in zip(sim.visits(3, 1), rows, strict=True)
    ]


def _floor(sim: _Simulation) -> Sequence[Test]:
    return [*sim.fields(Eye.OD, 9, lambda t: -13, 1.2), *sim.fields(Eye.OS, 9, lambda t: -29, 0.7)]


def _sudden(sim: _Simulation) -> Sequence[Test]:
    return [
        *sim.fields(Eye.OD, 8, lambda t: -3, 0.6),
        *sim.fields(Eye.OS, 8, lambda t: -4 - 6.5 * (t > 3.2), 0.6),
    ]


def _early(sim: _Simulation) -> Sequence[Test]:
    return [
        *sim.fields(Eye.OD, 5, lambda t: -5 - 2 * t, 0.6, iop=24),
        *sim.fields(Eye.OS, 5, lambda t: -2, 0.6),
    ]


def _operated(sim: _Simulation) -> Sequence[Test | Event]:
    right = sim.fields(Eye.OD, 15, lambda t: -4 - 1.8 * min(t, 4.1), 0.7, iop=25)
    right[9:] = [replace(test, iop=(test.iop or 0) - 13) for test in right[9:]]
    left = sim.fields(Eye.OS, 15, lambda t: -3, 0.6)
    left[11:] = [replace(test, strategy="SITA Faster") for test in left[11:]]
    surgery = right[8].when.later_by(0.15)
    return [
        *right,
        *left,
        Event(EventKind.DROPS, Eye.OD, right[3].when.later_by(0.1), "Second drop added"),
        Event(EventKind.SURGERY, Eye.OD, surgery, "Trabeculectomy", new_baseline=True),
    ]


_GLAUCOMA = "Primary open-angle glaucoma"
_PATIENTS: Sequence[tuple[str, int, str, str, Callable[[_Simulation], Sequence[Test | Event]]]] = (
    ("Fast loss", 68, _GLAUCOMA, "The right eye truly loses 1.7 dB a year.", _fast),
    ("Stable", 59, _GLAUCOMA, "Neither eye truly changes.", _stable),
    ("Noisy tests", 77, _GLAUCOMA, "Neither eye truly changes; one test is unreliable.", _noisy),
    ("Too few tests", 52, "Glaucoma suspect", "Neither eye truly changes.", _too_few),
    ("Contrast loss", 71, "Cataract, right eye", "The right eye loses contrast.", _contrast_loss),
    ("At the floor", 83, _GLAUCOMA, "The left field is too damaged to follow by MD.", _floor),
    ("Sudden drop", 64, _GLAUCOMA, "The left eye truly lost 6.5 dB since the last visit.", _sudden),
    ("Early fast loss", 61, _GLAUCOMA, "The right eye truly loses 2 dB a year.", _early),
    ("After surgery", 73, _GLAUCOMA, "Surgery truly halted the right eye's loss.", _operated),
    ("Chart scores", 66, "Diabetic retinopathy", "The right eye's CSV-1000 scores fall.", _chart),
)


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
    for number, (lesson, age, diagnosis, truth, simulate) in enumerate(_PATIENTS, start=1):
        person = Person(
            patient_id=f"DEMO-{number:02}",
            name=f"Demo {number}: {lesson}",
            birth_date=When(date=dt.date.today()).later_by(-age - 0.07 * number).date,
            sex="Female" if number % 2 else "Male",
            diagnosis=diagnosis,
            notes=f"Simulated patient. {truth}",
        )
        key = patients.add(db, person, simulated=True).key
        for item in simulate(_Simulation(np.random.default_rng(number), age)):
            if isinstance(item, Event):
                events.add(db, key, item)
            else:
                tests.add(db, key, [Version(item, "Simulated")])
