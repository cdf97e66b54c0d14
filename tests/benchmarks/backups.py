"""Peak memory of an encrypted backup, a restore and an erasure's rewrite, as a clinic grows."""

import os
import tempfile
from pathlib import Path

from engine.clinic.clinic import Clinic
from engine.clinic.patients import editing
from engine.clinic.recovery_key import RecoveryKey
from engine.clinic.storage import backups
from engine.measurements import Person
from engine.records import reviews
from engine.records.databases.postgres import Login
from engine.tasks import run
from tests.benchmarks.measure import measured, show

REPORT_BYTES = 200_000


def measure(folder, megabytes):
    """The clinic is filled with issued reports of random bytes, which no compression shrinks."""
    key, file = RecoveryKey.generate(), folder / "backup.zip.age"
    with Clinic(folder / "clinic", create=True) as clinic:
        backups.set_recovery_key(clinic, key)
        patient = editing.add_patient(clinic, Person("1"))
        with clinic.db.writing() as db:
            for _ in range(megabytes * 10**6 // REPORT_BYTES):
                reviews.issue(db, patient.key, os.urandom(REPORT_BYTES))
        for name, work in {
            "Backup": lambda: run(backups.back_up(clinic, file)),
            "Restore": lambda: run(backups.restore(file, folder / "new", login=Login(), key=key)),
            "Rewrite": clinic.db.scrub,
        }.items():
            with measured() as cost:
                work()
            figures = f"{cost.peak_mb:.0f} MB at the peak, {cost.core_seconds:.1f} core-seconds"
            show(f"{name} of {megabytes} MB", figures)


if __name__ == "__main__":
    for size in (50, 500):
        with tempfile.TemporaryDirectory() as temporary:
            measure(Path(temporary), size)
