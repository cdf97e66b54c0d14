"""Prints the point figures of docs/benchmarks.md.

python -m tests.benchmarks.points [--earlier CHECKOUT] [--pyvisualfields PYTHON]

CHECKOUT holds an earlier version of Sightcast. PYTHON is an interpreter that has pyvisualfields.
That depends on AGPL code, so it belongs in a throwaway environment and never in Sightcast's.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from engine.clinic.clinic import Clinic
from engine.clinic.results.analysis import analyse_charts, stale_charts
from engine.kinds.fields.analysis import analyse
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.local.history import history_of
from engine.kinds.fields.local.poplr import poplr
from engine.tasks import run
from tests.benchmarks.measure import show
from tests.point_support import series_of, whole_result
from tests.support import DATA, store
from tests.validation.point_data import public, uwhvf

EYES, FEW = 50, 2
THEIRS = """
import json, sys, timeit
import numpy as np, pandas as pd
from PyVisualFields import visualFields
found = []
for days, db in json.load(sys.stdin):
    dates = pd.Timestamp("2000-01-01") + pd.to_timedelta(days, "D")
    about = pd.DataFrame({"id": 1, "eye": "OD", "date": dates.strftime("%Y-%m-%d"), "age": 60})
    points = np.insert(np.array(db), [25, 33], 0, axis=1)
    table = about.join(pd.DataFrame(points, columns=[f"l{i}" for i in range(1, 55)]))
    result = visualFields.poplr(table)
    seconds = min(timeit.repeat(lambda: visualFields.poplr(table), number=1, repeat=3))
    found.append([float(result["csl"]), float(result["cslp"]), seconds])
print(json.dumps(found))
"""


def best_seconds(work):
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3))


def against_pyvisualfields(python):
    """On real sensitivities, of eyes with no constant point: a slope's p is undefined there."""
    real = [history_of(series) for series in public("glaucoma_24-2") + public("retest_24-2")]
    for tests in (6, 7, 10):
        eyes = [history.part(slice(tests)) for history in real]
        eyes = [eye for eye in eyes if np.ptp(eye.db, axis=0).all()]
        cases = json.dumps(
            [((eye.years * 365.25).round().tolist(), eye.db.tolist()) for eye in eyes]
        )
        done = subprocess.run(
            [python, "-c", THEIRS], input=cases, capture_output=True, text=True, check=True
        )
        statistic, p_value, seconds = np.transpose(json.loads(done.stdout.splitlines()[-1]))
        ours = [poplr(eye.years, eye.db) for eye in eyes]
        own_seconds = sum(best_seconds(partial(poplr, eye.years, eye.db)) for eye in eyes)
        name = f"PoPLR, {len(eyes)} eyes of {tests} tests"
        show(
            f"{name}: largest gap in the sum",
            f"{np.abs(statistic - [o.statistics[0] for o in ours]).max():.5f}",
        )
        show(
            f"{name}: largest gap in p", f"{np.abs(p_value - [o.p_value for o in ours]).max():.4f}"
        )
        times = f"{1000 * own_seconds / len(eyes):.2f} against {1000 * seconds.mean():.1f}"
        show(f"{name}: ms an eye", f"{times}, {seconds.sum() / own_seconds:.0f} times as fast")


def one_eye():
    longest, prior = public("glaucoma_24-2")[0], FIELDS.shipped[0]
    for tests in (6, 10, len(longest.used)):
        series = series_of(longest.used[:tests])
        md, whole = (
            best_seconds(partial(f, series)) for f in (partial(analyse, prior=prior), whole_result)
        )
        show(
            f"One eye of {tests} tests: ms for MD, then with its points",
            f"{1000 * md:.0f}, {1000 * whole:.0f}",
        )


def one_patient():
    """Runs first, so that it pays for loading libraries as a clinic's first patient does."""
    with tempfile.TemporaryDirectory() as folder, Clinic(Path(folder), create=True) as clinic:
        store(clinic, DATA / "fields" / "glaucoma_24-2.csv")
        start, steps = time.process_time(), []
        task = analyse_charts(clinic, stale_charts(clinic))
        run(task, lambda progress: steps.append((progress.milestone, time.process_time() - start)))
        total = time.process_time() - start
    md = next(seconds for milestone, seconds in steps if milestone)
    show(
        "A patient of 42 fields: processor seconds until MD is stored, then the points",
        f"{md:.2f}, {total:.2f}",
    )


def against_earlier(checkout):
    """Processor time for `estimate`, from reading to printing, less that for a file of few eyes."""
    cases = {
        "4 to 6 real tests": [history for _, history in uwhvf()[:EYES]],
        "10 synthetic tests": [history_of(series) for series in public("lei_reliable")[:EYES]],
        "15 or 27 real tests": [history_of(s) for s in public("glaucoma_24-2")] * (EYES // 2),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, eyes in cases.items():
            few, many = (_write(eyes[:size], Path(folder, f"{size}.csv")) for size in (FEW, EYES))
            ours, theirs = (
                1000 * (_seconds(root, many) - _seconds(root, few)) / (EYES - FEW)
                for root in (Path(__file__).parents[2], checkout)
            )
            times = f"{ours:.0f} against {theirs:.0f}, or {ours / theirs:.2f}"
            show(f"An eye of {name}: ms, against the earlier version", times)


def _write(eyes, path):
    lines = [",".join(["patient,eye,years,age", *(f"vf.{point + 1}" for point in range(52))])]
    for number, eye in enumerate(eyes):
        for years, db in zip(eye.years, eye.db, strict=True):
            lines.append(",".join(map(str, [number, "OD", years, 60 + years, *db])))
    path.write_text("\n".join(lines))
    return path


def _seconds(root, file):
    start = sum(os.times()[2:4])
    command = [sys.executable, root / "main.py", "estimate", file]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": ""}, capture_output=True, check=True)
    return sum(os.times()[2:4]) - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--earlier", type=Path)
    parser.add_argument("--pyvisualfields")
    options = parser.parse_args()
    one_patient()
    one_eye()
    if options.earlier:
        against_earlier(options.earlier)
    if options.pyvisualfields:
        against_pyvisualfields(options.pyvisualfields)
