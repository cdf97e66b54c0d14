"""Previewing and importing DICOM fields: python -m tests.benchmarks.imports [EARLIER] [FILES]

EARLIER is a folder with the source of another release, which is timed in the same run. Both are
run as a user runs them, from the command line.
"""

import datetime as dt
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.measure import Cost, show
from tests.devices import saved, static_perimetry

ROOT = Path(__file__).parents[2]
STEPS = {"preview": ["import", "--dry-run"], "import": ["import"]}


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


def cost_of(source, clinic, arguments, count):
    command = [sys.executable, source / "main.py", "--clinic", clinic, *arguments]
    environment, start = os.environ | {"PYTHONPATH": str(source)}, time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as child:
        said = child.stderr.read()
        usage = os.wait4(child.pid, 0)[2]
    assert f"{count:,} new tests" in said, said
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu, usage.ru_maxrss / 1024)


def both_steps(name, source, folder, count):
    """Returns the seconds and the core-seconds of the two steps together."""
    clinic, costs = folder.with_name(f"{folder.name} {name}"), []
    for step, arguments in STEPS.items():
        costs.append(cost := cost_of(source, clinic, [*arguments, folder], count))
        figures = f"{cost.seconds:.1f} s, {cost.core_seconds:.1f} core-s, {cost.peak_mb:.0f} MB"
        show(f"{name}: {step} of {count:,} files", figures)
    return sum(cost.seconds for cost in costs), sum(cost.core_seconds for cost in costs)


def main(root, earlier=None, files="10000"):
    for count in (int(files) // 10, int(files)):
        write_files(folder := root / str(count), count)
        ours = both_steps("this source", ROOT, folder, count)
    if earlier:
        theirs = both_steps("the earlier source", Path(earlier).resolve(), folder, count)
        for name, one, other in zip(("time", "processor time"), ours, theirs, strict=True):
            show(f"Share of the earlier source's {name}", f"{one / other:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), *sys.argv[1:])
