"""The thread that keeps results current, and notices changes that other processes make.

The open patient comes first, then the rest of the clinic, and a large backlog is handed to worker
processes. It speaks to the window only by signals.
"""

import queue
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

from PySide6.QtCore import QThread, Signal

from engine.clinic.clinic import Clinic
from engine.clinic.results import workers
from engine.clinic.results.analysis import analyse_chart, retry_failed, stale_charts
from engine.clinic.results.views import change_stamp
from engine.errors import UnreachableError
from engine.inference import stan
from engine.records.charts import ChartKey
from engine.tasks import POLL_SECONDS, Cancelled, Task, checkpoint, stopped_by

_LOOK_AROUND_SECONDS = 1.5  # for changes that another process has made
_REPORT_SECONDS = 0.1


@dataclass(frozen=True)
class Backlog:
    remaining: int = 0
    fraction: float = 0.0
    paused: bool = False


class Analyser(QThread):
    chart_updated = Signal(int)  # a patient's key
    records_changed = Signal()
    backlog_changed = Signal(Backlog)
    analysis_error = Signal(Exception)
    trouble_changed = Signal(str)  # why the clinic is out of reach, or nothing once it is back

    def __init__(self, clinic: Clinic, go_ahead: Event) -> None:
        """It pauses between its steps while `go_ahead` is clear."""
        super().__init__()
        self._clinic, self._go_ahead = clinic, go_ahead
        self._orders: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._running = True
        self._interrupted = Event()  # It stops a step that is under way, or waiting for a lock.
        # The rest belongs to the thread; the window reaches it only through `_orders`.
        self._looked = self._reported_at = 0.0
        self._preloaded = False
        self._open_patient: int | None = None
        self._waiting: deque[ChartKey] = deque()
        self._current: tuple[ChartKey, Task[bool | None]] | None = None
        self._processes: Task[object] | None = None
        self._handed_over: set[ChartKey] = set()  # the stale charts that the processes still hold
        self._handed_before: set[ChartKey] = set()  # What they left undone is done here instead.
        self._broken: set[ChartKey] = set()
        self._paused = self._open_paused = False
        self._done = 0
        self._fraction = 0.0
        self._stamp: object = None
        self._trouble = ""
        self._turned_away = 0  # charts in a row that another process had claimed
        self._reported = Backlog()

    def focus(self, patient_key: int | None) -> None:
        """Puts this patient first. Call it again after an edit, to restart their fit."""
        self._orders.put(lambda: self._focus(patient_key))

    def pause(self) -> None:
        self._interrupted.set()
        self._orders.put(self._pause)

    def resume(self) -> None:
        """Ends a pause, and tries failed fits again."""
        self._orders.put(self._resume)

    def look_for_changes(self) -> None:
        self._orders.put(lambda: setattr(self, "_looked", 0.0))

    def stop(self) -> None:
        """Returns at once. After `wait`, every Stan process has ended too."""
        self._running = False
        self._interrupted.set()
        self._orders.put(lambda: None)

    def run(self) -> None:
        rest = 0.0
        while self._running:
            try:
                with stopped_by(self._interrupted, self._go_ahead):
                    self._take_orders(rest)
                    rest = self._take_turn() if self._running else 0.0
            except Cancelled:
                self._drop_current()
                rest = POLL_SECONDS
            except UnreachableError as error:
                self._drop_current()
                self._stop_processes()
                self._waiting.clear()
                self._stamp = None  # All is planned and shown afresh once the clinic is back.
                self._set_trouble(str(error))
                rest = _LOOK_AROUND_SECONDS
            except Exception as error:  # The thread must outlive a damaged database.
                self.analysis_error.emit(error)
                rest = _LOOK_AROUND_SECONDS
        self._drop_current()
        self._stop_processes()

    def _take_turn(self) -> float:
        """Returns how many seconds to rest, unless an order comes."""
        if time.monotonic() - self._looked > _LOOK_AROUND_SECONDS:
            self._looked = time.monotonic()
            self._look_around()
        checkpoint()
        more_at_once = self._step_analysis()
        self._step_processes()
        idle = not (self._current or self._may_start())
        if idle or time.monotonic() - self._reported_at > _REPORT_SECONDS:
            self._reported_at = time.monotonic()
            self._report()
        if idle and not self._preloaded:
            self._preloaded = True
            stan.preload()
        if more_at_once:
            return 0.0
        if idle:
            return _REPORT_SECONDS if self._processes else _LOOK_AROUND_SECONDS
        return 20 * POLL_SECONDS if self._turned_away and not self._current else POLL_SECONDS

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
        if self._running:
            self._interrupted.clear()
        self._paused = self._open_paused = True
        self._drop_current()
        self._stop_processes()
        self._plan()

    def _resume(self) -> None:
        self._paused = self._open_paused = False
        self._broken.clear()
        retry_failed(self._clinic)
        self._plan()

    def _plan(self) -> None:
        busy_with = {self._current[0]} if self._current else set()
        stale = [c for c in stale_charts(self._clinic) if c not in self._broken | busy_with]
        own = [chart for chart in stale if chart.patient_key == self._open_patient]
        rest = [chart for chart in stale if chart.patient_key != self._open_patient]
        self._done += len(self._handed_over.difference(rest))
        self._handed_over.intersection_update(rest)
        fresh = [chart for chart in rest if chart not in self._handed_before]
        if len(fresh) >= 2 * workers.CHARTS_FOR_A_WORKER and not (self._processes or self._paused):
            self._processes = workers.on_every_core(self._clinic, fresh)
            self._handed_over = set(fresh)
            self._handed_before.update(fresh)
        self._waiting = deque([*own, *(chart for chart in rest if chart not in self._handed_over)])

    def _step_processes(self) -> None:
        if self._processes and next(self._processes, None) is None:
            self._processes = None
            self._done += len(self._handed_over)
            self._handed_over = set()
            self._plan()
            self._looked = 0.0

    def _stop_processes(self) -> None:
        if self._processes:
            self._processes.close()
        self._processes, self._handed_over, self._handed_before = None, set(), set()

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

    def _report(self) -> None:
        remaining = len(self._waiting) + len(self._handed_over) + bool(self._current)
        if not remaining:
            self._handed_before.clear()
            self._done, self._paused = 0, False
        fraction = (self._done + self._fraction) / (self._done + remaining or 1)
        backlog = Backlog(remaining, fraction, self._paused and not self._current)
        if backlog != self._reported:
            self._reported = backlog
            self.backlog_changed.emit(backlog)
