"""How quickly the real window answers while it analyses all of UWHVF beside a population fit:
python -m tests.benchmarks.window"""

import tempfile
import time
from pathlib import Path

import numpy as np
from gui.work.engine_thread import Job
from PySide6.QtCore import QEventLoop, QSettings, QTimer

from engine.clinic.clinic import Clinic
from engine.clinic.patients import editing
from engine.clinic.results.analysis import stale_charts
from engine.clinic.results.views import find_patient, list_patients
from engine.inference import stan
from engine.kinds.contrast.kind import CONTRAST
from engine.kinds.fields.kind import FIELDS
from gui.app.application import share_the_interpreter
from gui.app.window import MainWindow
from gui.widgets import desktop
from gui.widgets.theme import Theme
from tests.benchmarks.measure import measured, show
from tests.engine.inference.test_stan import ENDLESS
from tests.support import UWHVF, letter_table, store


def wait(condition):
    """Returns the gaps between turns of the event loop."""
    loop, timer, turns = QEventLoop(), QTimer(interval=5), [time.perf_counter()]

    def turn():
        turns.append(time.perf_counter())
        if condition():
            loop.quit()

    timer.timeout.connect(turn)
    timer.start()
    loop.exec()
    return np.diff(turns)


def pause(seconds):
    end = time.perf_counter() + seconds
    return wait(lambda: time.perf_counter() > end)


def edit(window, clinic, patient_id, kind):
    """Seconds from excluding a test to its eye's new result on screen."""
    key = find_patient(clinic, patient_id).key
    window.patients.open_patient(key)
    wait(lambda: not window.patients.page.stale)
    start = time.perf_counter()
    editing.exclude_test(
        clinic, key, window.patients.page.charts[kind].eyes[0].series.entries[0], "Benchmark"
    )
    window.patients.editor.edited.emit(key)
    wait(lambda: not window.patients.page.stale)
    return time.perf_counter() - start


def main(folder):
    application = desktop.start_qt(windows=False)
    collector = share_the_interpreter()
    with Clinic(folder / "clinic", create=True) as clinic, measured() as cost:
        store(clinic, UWHVF)
        ids = [listing.patient.person.patient_id for listing in list_patients(clinic, "", 2000)]
        window = MainWindow(clinic, Theme(application), QSettings(str(folder / "settings")))
        window.show()
        pause(0.5)
        sampling = stan.Sampling(warmup=10**8, in_background=True)
        long_fit = stan.Job(ENDLESS.program, ENDLESS.data, (), 1, sampling)
        job = window.engine.submit(Job(stan.sample(long_fit, clinic.scratch, ""), print))
        gaps = pause(3)
        show(
            "Busy: event loop's median and longest gap, ms",
            f"{1000 * np.median(gaps):.0f}, {1000 * gaps.max():.0f}",
        )
        seconds = [edit(window, clinic, patient_id, FIELDS) for patient_id in ids[-10:]]
        assert stale_charts(clinic)
        show(
            "Busy: edited field to new result, median and longest s",
            f"{np.median(seconds):.2f}, {max(seconds):.2f}",
        )
        window.engine.cancel(job)
        while stale_charts(clinic):
            pause(0.5)
        pause(3)
        seconds = []
        for patient in list_patients(clinic, "", 2000):
            start = time.perf_counter()
            window.patients.open_patient(patient.patient.key)
            pause(0)
            seconds.append(time.perf_counter() - start)
        show(
            f"Opening each of {len(seconds):,} patients: median and longest ms",
            f"{1000 * np.median(seconds):.0f}, {1000 * max(seconds):.0f}",
        )
        for tests in (1, 3, 8):
            seconds = []
            for seed in range(5):
                table = folder / "letters.csv"
                table.write_text(letter_table(f"L{tests}-{seed}", [0.1] * (tests + 1), seed=seed))
                store(clinic, table)
                seconds.append(edit(window, clinic, f"L{tests}-{seed}", CONTRAST))
            show(
                f"Edited contrast series of {tests} tests to new result, median s",
                f"{np.median(seconds):.2f}",
            )
        window.close()
    collector.stop()
    show("Peak memory, MB", f"{cost.peak_mb:.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
