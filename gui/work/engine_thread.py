"""The one background thread. It takes turns between tasks, and so supervises several Stan runs.

The open patient comes first, then the rest of the clinic. Jobs that the user starts, such as an
import or a population fit, run beside both. Signals are the only way back to the window.
"""

import queue
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QThread, Signal

from engine.clinic.clinic import Clinic
from engine.clinic.results.analysis import analyse_chart, retry_failed, stale_charts
from engine.clinic.results.views import change_stamp
from engine.errors import UnreachableError
from engine.inference import stan
from engine.records.charts import ChartKey
from engine.tasks import POLL_SECONDS, Progress, Task

_LOOK_AROUND_SECONDS = 1.5  # for changes that another process has made
_REPORT_SECONDS = 0.1


@dataclass(eq=False)
class Job:
    """Its callbacks run on the window's thread. `on_end` always does, and first."""

    task: Task[Any]
    on_result: Callable[[Any], object]
    on_progress: Callable[[Progress], object] = lambda _: None
    on_end: Callable[[], object] = lambda: None
    on_error: Callable[[Exception], object] | None = None  # by default, `job_error` is emitted
    on_cancel: Callable[[], object] = lambda: None


@dataclass(frozen=True)
class Backlog:
    remaining: int = 0
    fraction: float = 0.0
    paused: bool = False


class EngineThread(QThread):
    chart_updated = Signal(int)  # a patient's key
    records_changed = Signal()
    backlog_changed = Signal(Backlog)
    analysis_error = Signal(Exception)
    job_error = Signal(Exception)
    trouble_changed = Signal(str)  # why the clinic is out of reach, or nothing once it is back
    _call_back = Signal(object)

    def __init__(self, clinic: Clinic) -> None:
        super().__init__()
        self._clinic = clinic
        self._orders: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._call_back.connect(self._run_callback)
        # The rest belongs to the thread; the window reaches it only through `_orders`.
        self._running = True
        self._jobs: list[Job] = []
        self._open_patient: int | None = None
        self._waiting: deque[ChartKey] = deque()
        self._current: tuple[ChartKey, Task[bool | None]] | None = None
        self._broken: set[ChartKey] = set()
        self._paused = self._open_paused = False
        self._done = 0
        self._fraction = 0.0
        self._stamp: object = None
        self._trouble = ""
        self._turned_away = 0  # charts in a row that another process had claimed
        self._reported = Backlog()

    @property
    def has_jobs(self) -> bool:
        return bool(self._jobs)

    def focus(self, patient_key: int | None) -> None:
        """Puts this patient first. Call it again after an edit, to restart their fit."""
        self._orders.put(lambda: self._focus(patient_key))

    def pause(self) -> None:
        self._orders.put(self._pause)

    def resume(self) -> None:
        """Also tries failed fits again."""
        self._orders.put(self._resume)

    def submit(self, job: Job) -> Job:
        self._orders.put(lambda: self._jobs.append(job))
        return job

    def cancel(self, job: Job) -> None:
        self._orders.put(lambda: self._cancel(job))

    def stop(self) -> None:
        """Returns once every Stan process has ended."""
        self._orders.put(lambda: setattr(self, "_running", False))
        self.wait()

    def run(self) -> None:
        looked = reported = 0.0
        rest, warm = 0.0, False
        while self._running:
            try:
                self._take_orders(rest)
                if time.monotonic() - looked > _LOOK_AROUND_SECONDS:
                    looked = time.monotonic()
                    self._look_around()
                report = time.monotonic() - reported > _REPORT_SECONDS
                busy = [self._step_job(job, report) for job in list(self._jobs)]
                busy.append(self._step_analysis())
                idle = not (self._jobs or self._current or self._may_start())
                if report or idle:
                    reported = time.monotonic()
                    self._report()
                if idle and not warm:
                    warm = True
                    stan.preload()
                patience = POLL_SECONDS * (20 if self._turned_away and not self._current else 1)
                rest = 0.0 if any(busy) else _LOOK_AROUND_SECONDS if idle else patience
            except UnreachableError as error:
                self._drop_current()
                self._waiting.clear()
                self._stamp = None  # so that all is planned and shown afresh once it is back
                self._set_trouble(str(error))
                rest = _LOOK_AROUND_SECONDS
            except Exception as error:  # the thread must outlive a damaged database
                self.analysis_error.emit(error)
                rest = _LOOK_AROUND_SECONDS
        for job in self._jobs:
            job.task.close()
        self._drop_current()

    def _take_orders(self, wait_seconds: float) -> None:
        try:
            self._orders.get(timeout=wait_seconds)()
            while self._running:
                self._orders.get_nowait()()
        except queue.Empty:
            pass

    def _look_around(self) -> None:
        self._clinic.require_folder()
        stamp = change_stamp(self._clinic)
        if stamp != self._stamp:
            self._stamp = stamp
            self._plan()
            self.records_changed.emit()
        if not (self._current or self._may_start()):
            self._set_trouble("")

    def _set_trouble(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            self.trouble_changed.emit(trouble)

    def _focus(self, patient_key: int | None) -> None:
        self._open_patient = patient_key
        self._open_paused = False
        self._broken = {chart for chart in self._broken if chart.patient_key != patient_key}
        if patient_key and stale_charts(self._clinic, patient_key):
            self._drop_current()
            self._plan()

    def _pause(self) -> None:
        self._paused = self._open_paused = True
        self._drop_current()
        self._plan()

    def _resume(self) -> None:
        self._paused = self._open_paused = False
        self._broken.clear()
        retry_failed(self._clinic)
        self._plan()

    def _plan(self) -> None:
        busy_with = {self._current[0]} if self._current else set()
        stale = [c for c in stale_charts(self._clinic) if c not in self._broken | busy_with]
        self._waiting = deque(sorted(stale, key=lambda c: c.patient_key != self._open_patient))

    def _may_start(self) -> bool:
        """A pause holds back the clinic, but not a patient who is opened or edited afterwards."""
        if not self._waiting:
            return False
        is_open = self._waiting[0].patient_key == self._open_patient
        return not (self._open_paused if is_open else self._paused)

    def _step_analysis(self) -> bool:
        """Returns whether there is more to do at once."""
        if self._current is None:
            if not self._may_start():
                return False
            chart = self._waiting.popleft()
            self._current = (chart, analyse_chart(self._clinic, chart))
        chart, task = self._current
        try:
            progress = next(task)
            self._fraction = progress.fraction
            if progress.milestone:
                self.chart_updated.emit(chart.patient_key)
            return not progress.waiting
        except StopIteration as finished:
            if finished.value is None:
                self._drop_current()
                self._waiting.append(chart)
                self._turned_away += 1
                return self._turned_away < len(self._waiting)
            self._turned_away = 0
            self._set_trouble("")
            self.chart_updated.emit(chart.patient_key)
        except UnreachableError:
            raise
        except Exception as error:
            self._broken.add(chart)
            self.analysis_error.emit(error)
        self._drop_current()
        self._done += 1
        if not self._waiting:
            self._plan()
        return True

    def _drop_current(self) -> None:
        if self._current:
            self._current[1].close()
        self._current, self._fraction = None, 0.0

    def _step_job(self, job: Job, report: bool) -> bool:
        try:
            progress = next(job.task)
        except StopIteration as finished:
            self._end(job)
            self._call_back.emit(partial(job.on_result, finished.value))
        except Exception as error:
            self._end(job)
            self._call_back.emit(partial(job.on_error or self.job_error.emit, error))
        else:
            if report:
                self._call_back.emit(partial(job.on_progress, progress))
            return not progress.waiting
        return True

    def _cancel(self, job: Job) -> None:
        if job in self._jobs:
            self._end(job)
            self._call_back.emit(job.on_cancel)

    def _end(self, job: Job) -> None:
        self._jobs.remove(job)
        job.task.close()
        self._call_back.emit(job.on_end)
        self._orders.put(self._look_around)

    def _report(self) -> None:
        remaining = len(self._waiting) + bool(self._current)
        if not remaining:
            self._done, self._paused = 0, False
        fraction = (self._done + self._fraction) / (self._done + remaining or 1)
        backlog = Backlog(remaining, fraction, self._paused and not self._current)
        if backlog != self._reported:
            self._reported = backlog
            self.backlog_changed.emit(backlog)

    def _run_callback(self, callback: Callable[[], object]) -> None:
        callback()
