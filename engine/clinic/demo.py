"""The demo clinic. Every patient is simulated, and each shows one thing."""

import datetime as dt
from pathlib import Path

import numpy as np

from engine.clinic.clinic import Clinic
from engine.clinic.locations import default_folder
from engine.errors import SightcastError
from engine.kinds.demo import Simulation
from engine.kinds.registry import demo_cases
from engine.measurements import Event, Person, When
from engine.records import events, patients, stored_tests
from engine.records.acts import Act
from engine.records.database import Connection
from engine.records.door import changing
from engine.records.stored_tests import Origin, Version

SIMULATED_EYES = "Simulated patients"


def open_demo(folder: Path | None = None) -> Clinic:
    """Opens the demo clinic, filling it the first time. It never joins a clinic of real records."""
    clinic = Clinic(folder or default_folder("demo"), create=True)
    with changing(clinic.db, Act.FILL_DEMO) as change:
        present = patients.search(change.db)
        if not present:
            _fill(change.db)
    if folder and present and not any(patient.simulated for patient in present):
        clinic.close()
        raise SightcastError(f"{clinic.folder} holds real records. The demo needs its own folder.")
    return clinic


def is_demo(clinic: Clinic) -> bool:
    with clinic.db.reading() as db:
        return any(patient.simulated for patient in patients.search(db, "DEMO-", limit=20))


def _fill(db: Connection) -> None:
    for number, lesson, age, diagnosis, truth, simulate in demo_cases():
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
                stored_tests.add(db, key, [Version(item, Origin.SIMULATED)])
