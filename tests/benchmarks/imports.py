"""Importing 1,000 and 10,000 DICOM fields: python -m tests.benchmarks.imports"""

import datetime as dt
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import psutil

from engine.clinic.clinic import Clinic
from engine.clinic.intake.importing import Batch, Status, preview
from engine.reading.answers import Answers
from engine.tasks import run
from tests.benchmarks.measure import show
from tests.devices import saved, static_perimetry


def write_files(folder, count):
    """Ten for each patient. Only the ID, date and UID differ, so those bytes are replaced."""
    marks = {"PatientID": "PPPPPP", "StudyDate": "19991231", "SOPInstanceUID": "2.25.9999999"}
    template = saved(static_perimetry(**marks))
    folder.mkdir()
    for number in range(count):
        date = dt.date(2010 + number % 10, 3, 1)
        content = template
        for mark, value in zip(
            marks.values(),
            (f"{number // 10:06}", f"{date:%Y%m%d}", f"2.25.1{number:06}"),
            strict=True,
        ):
            content = content.replace(mark.encode(), value.encode())
        (folder / f"{number:06}.dcm").write_bytes(content)


def measure(folder, step):
    """Prints the seconds, the growth in peak memory, and the longest wait for the progress bar."""
    process, ticks, megabytes = psutil.Process(), [], []

    def note(_=None):
        ticks.append(time.perf_counter())
        megabytes.append(process.memory_info().rss / 2**20)

    with Clinic(folder.with_name(f"{folder.name}-clinic"), create=True) as clinic:
        run(preview(clinic, [min(folder.iterdir())], Answers()))
        note()
        task = (
            preview(clinic, [folder], Answers())
            if step == "preview"
            else Batch(clinic).take_paths([folder], Answers())
        )
        reports = run(task, note)
    assert {report.status for report in reports} == {Status.NEW}
    note()
    print(
        ticks[-1] - ticks[0],
        max(megabytes),
        max(megabytes) - megabytes[0],
        max(b - a for a, b in pairwise(ticks)),
    )


def main(root):
    for count in (1_000, 10_000):
        write_files(root / str(count), count)
    for step in ("preview", "import"):
        small, large = (
            [
                *map(
                    float,
                    subprocess.check_output(
                        [sys.executable, "-m", __spec__.name, root / count, step]
                    ).split(),
                )
            ]
            for count in ("1000", "10000")
        )
        for name, one, other in zip(
            ("seconds", "peak MB", "growth in MB", "longest pause, s"), small, large, strict=True
        ):
            show(f"{step}: {name}", f"{one:.2f} and {other:.2f} ({other / (one or 1):.1f}×)")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(Path(sys.argv[1]), sys.argv[2])
    else:
        with tempfile.TemporaryDirectory() as name:
            main(Path(name))
