"""Kills, a full disk, damaged results, a server restart, and four workstations at once.

python -m tests.validation.durability [KILLS]
"""

import datetime as dt
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine.clinic import backup_file
from engine.clinic.clinic import Clinic
from engine.clinic.intake.importing import Batch
from engine.clinic.outbound.exporting import export_results
from engine.clinic.patients import editing
from engine.clinic.results import analysis
from engine.clinic.results.listings import list_patients
from engine.clinic.results.views import find_patient, view_chart
from engine.clinic.storage import backups
from engine.errors import SightcastError, UnreachableError
from engine.inference import stan
from engine.kinds.fields.kind import FIELDS
from engine.reading.answers import Answers
from engine.records.charts import ChartKey
from engine.tasks import run
from tests.home import move_home
from tests.linux_side import UNDER_WINE
from tests.server import OWNER, environment_of, running_server
from tests.support import analyse, chart_of, exclude, letter_table, print_table

PATIENTS = 6


def visit(number):
    """A file of both eyes, whose date gives its number."""
    date = dt.date(1950, 1, 1) + dt.timedelta(days=number)
    md = round(random.Random(number).uniform(-9, -1), 2)
    rows = "".join(f"P{number % PATIENTS},{eye},{date},{md}\n" for eye in ("OD", "OS"))
    return f"patient,eye,date,md\n{rows}"


def take(clinic, text):
    report = Batch(clinic).take(Path("visit.csv"), text.encode(), Answers())
    assert not report.refusal, report.refusal


def check(folder, acknowledged, backup=None):
    """Raises if an acknowledged record is lost, a file is half stored, or a result is stale."""
    with Clinic(folder) as clinic:
        assert not clinic.db.faults()
        stored = Counter()
        for listing in list_patients(clinic, "", 1000):
            if not (chart := view_chart(clinic, ChartKey(listing.patient.key, FIELDS.name))):
                continue
            dates = (e.test.when.date for eye in chart.eyes for e in eye.series.entries)
            stored.update((date - dt.date(1950, 1, 1)).days for date in dates)
            headlines = [headline for kind, headline in listing.headlines if kind is FIELDS]
            if headlines and not chart.stale:
                for eye, headline in zip(chart.eyes, headlines, strict=True):
                    afresh = run(eye.analysed(clinic.scratch))
                    assert afresh.result == eye.result
                    assert afresh.headline == headline
        assert acknowledged <= stored.keys()
        assert set(stored.values()) <= {2}
    if backup and backup.exists():
        run(backup_file.unpack(backup, None))


def in_child(work, *arguments):
    """Returns the child, and the lines by which it acknowledges, as they come."""
    reading, writing = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.Process(target=work, args=(*arguments, partial(_send, writing)))
    child.start()
    writing.close()

    def lines():
        with reading, suppress(EOFError, BrokenPipeError):
            while True:
                yield reading.recv()

    return child, lines()


def _send(pipe, line):
    pipe.send(str(line))


def kill(child):
    assert child.is_alive()
    child.kill()
    child.join()


def keep_working(folder, activity, numbers, backup, say):
    with Clinic(folder) as clinic:
        say("ready")
        for number in numbers:
            if activity != "backup" or number == numbers[0]:  # An empty clinic replaces no backup.
                take(clinic, visit(number))
                say(number)
            if activity == "analysis":
                if number % 5 == 0:
                    take(clinic, letter_table(f"C{number}"))
                analyse(clinic)
            elif activity == "backup":
                run(backups.back_up(clinic, backup))
    time.sleep(60)


def kills(new_clinic, count):
    """A new clinic for every 25, so that checking all of it after each kill stays quick."""
    rng, files = random.Random(0), 0
    for first in range(0, count, 25):
        folder, acknowledged = new_clinic(), set()
        for turn in range(first, min(first + 25, count)):
            activity = ("import", "analysis", "backup")[turn % 3]
            numbers, backup = range(turn * 100, turn * 100 + 100), folder.with_suffix(".zip")
            child, pipe = in_child(keep_working, folder, activity, numbers, backup)
            assert next(pipe) == "ready"
            time.sleep(rng.uniform(0, 0.2 if activity == "import" else 1.0))
            kill(child)
            acknowledged |= {int(line) for line in pipe}
            check(folder, acknowledged, backup)
        files += len(acknowledged)
    return f"{count} kills, {files:,} acknowledged files"


def damaged_results(folder):
    with Clinic(folder) as clinic:
        for number in range(3 * PATIENTS):
            take(clinic, visit(number))
        before = run(export_results(clinic, FIELDS.name))
        for index, file in enumerate(files := sorted(folder.glob("results/*/*.h5"))):
            whole = file.read_bytes()
            altered = whole.replace(b'"mean": ', b'"mean":1', 1)
            file.write_bytes((whole[: len(whole) // 2], altered, b"")[index % 3])
        assert all(chart_of(clinic, f"P{n}").eyes[0].result is None for n in range(PATIENTS))
        assert run(export_results(clinic, FIELDS.name)) == before
    return f"{len(files)} files, each computed again"


def full_disk(disk):
    """`disk` is a small file system of its own."""
    folder, backup, acknowledged, refusals = disk / "clinic", disk / "backup.zip", set(), 0
    Clinic(folder, create=True).close()
    for turn, free_kb in enumerate((0, 40, 100, 200, 400, 800, 1600)):
        with Clinic(folder) as clinic:
            (disk / "ballast").write_bytes(
                bytes(max(0, shutil.disk_usage(disk).free - 1024 * free_kb))
            )
            for number in range(turn * 10, turn * 10 + 10):
                try:
                    take(clinic, visit(number))
                    acknowledged.add(number)
                    analyse(clinic)
                    run(backups.back_up(clinic, backup))
                except UnreachableError:
                    refusals += 1
            (disk / "ballast").unlink()
            analyse(clinic)
        check(folder, acknowledged, backup)
    assert refusals
    assert acknowledged
    return f"{refusals} plain refusals, {len(acknowledged)} acknowledged files"


def on_a_small_disk(root):
    (disk := root / "disk").mkdir()
    script = 'mount -t tmpfs -o size=12m none "$0" && exec "$@" "$0"'
    inside = [sys.executable, "-m", __spec__.name, "--full-disk"]
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk]
    if (
        sys.platform == "win32"
        or subprocess.run([*namespace, "true"], capture_output=True).returncode
    ):
        return "not run: this system allows no mount namespace"
    return subprocess.check_output([*namespace, *inside], text=True).strip()


def persist(folder, say):
    with Clinic(folder) as clinic:
        for number in range(10**4):
            try:
                take(clinic, visit(number))
                say(number)
                analyse(clinic)
            except UnreachableError:
                say("lost")
                time.sleep(0.05)


def restarts(folder, server, count):
    child, pipe = in_child(persist, folder)
    rng, lines = random.Random(1), [next(pipe)]
    for _ in range(count):
        time.sleep(rng.uniform(0, 0.3))
        server.stop()
        while lines[-1] != "lost":
            lines.append(next(pipe))
            assert lines[-1]
        server.start()
        while lines[-1] == "lost":
            lines.append(next(pipe))
    kill(child)
    check(folder, acknowledged := {int(line) for line in [*lines, *pipe] if line != "lost"})
    return f"{count} restarts, {len(acknowledged)} acknowledged files"


def workstation(folder, which, visits, say):
    """Imports its own visits of the same few patients, excludes some, and adds to their notes."""
    write_result = analysis.write_result

    def reporting(clinic, chart, result):
        say(f"{chart.patient_key} {result.input_hash}")
        return write_result(clinic, chart, result)

    def until_it_holds(edit, *arguments):
        while True:
            with suppress(SightcastError):
                return edit(*arguments)

    def add_note(patient_id, word):
        patient = find_patient(clinic, patient_id)
        notes = " ".join(sorted([*patient.person.notes.split(), word]))
        editing.update_patient(clinic, patient, replace(patient.person, notes=notes))

    analysis.write_result = reporting
    with Clinic(folder) as clinic:
        for turn in range(visits):
            number = PATIENTS * (30 * turn + which) + turn % PATIENTS
            take(clinic, visit(number))
            until_it_holds(add_note, "P0", str(number))
            if turn % 3 == 2:
                chart = chart_of(clinic, f"P{number % PATIENTS}")
                date = dt.date(1950, 1, 1) + dt.timedelta(days=number)
                exclude(
                    clinic,
                    chart,
                    next(e for e in chart.eyes[0].series.entries if e.test.when.date == date),
                )
            analyse(clinic)


def four_workstations(shared, alone, visits):
    def finish(children):
        fits = [line for _, pipe in children for line in pipe]
        for child, _ in children:
            child.join()
            assert child.exitcode == 0
        return fits

    def outcome(folder):
        with Clinic(folder) as clinic:
            assert not analysis.stale_charts(clinic)
            listings = list_patients(clinic, "", 100)
            records = [
                [
                    (e.test, e.exclusion)
                    for eye in chart_of(clinic, one.patient.person.patient_id).eyes
                    for e in eye.series.entries
                ]
                for one in listings
            ]
            people = [(one.patient.person, one.headlines, one.standing) for one in listings]
            return people, records, run(export_results(clinic, FIELDS.name))

    fits = finish([in_child(workstation, shared, which, visits) for which in range(4)])
    for which in range(4):
        finish([in_child(workstation, alone, which, visits)])
    assert outcome(shared) == outcome(alone)
    assert len(fits) == len(set(fits))
    return f"{4 * visits} imports and as many edits; {len(fits)} fits, none twice"


def main(count):
    stan.preload()
    with tempfile.TemporaryDirectory() as name, running_server() as server:
        root = Path(name)
        os.environ.update(environment_of(OWNER))
        move_home(root / "home")

        def local():
            Clinic(folder := root / uuid.uuid4().hex, create=True).close()
            return folder

        def shared():
            server.share(folder := local())
            return folder

        trials = {
            "Damaged HDF5": lambda: damaged_results(local()),  # first, so that children start warm
            "Kills, SQLite": lambda: kills(local, count),
            "Kills, PostgreSQL": lambda: kills(shared, count),
            "Full disk, SQLite": lambda: on_a_small_disk(root),
            "Server restart": lambda: restarts(shared(), server, 1 + count // 20),
            "Four processes": lambda: four_workstations(shared(), local(), 6 + count // 8),
        }
        if UNDER_WINE:  # which leaves a killed process's connection open, and so its locks held
            del trials["Kills, PostgreSQL"], trials["Server restart"]
        print_table(
            {"Trial": title, "Nothing lost or stale in": trial()} for title, trial in trials.items()
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--full-disk"]:
        print(full_disk(Path(sys.argv[2])))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 200)
