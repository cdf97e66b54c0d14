"""What the window has the engine do unasked: note who looked, watch a folder, finish erasures."""

import hashlib
import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from engine.clinic import audit_trail
from engine.clinic.clinic import Clinic
from engine.clinic.intake.importing import FileReport, overview
from engine.clinic.intake.watching import Watcher
from engine.clinic.patients.erasing import finish_erasures
from engine.errors import SightcastError
from engine.records.audit import Action
from engine.tasks import Task, at_once
from gui.widgets.messages import explain
from gui.work.engine_thread import EngineThread, Job

_EVERY_MS = 3000


class BackgroundJobs(QObject):
    said = Signal(str)

    def __init__(self, clinic: Clinic, engine: EngineThread, settings: QSettings) -> None:
        super().__init__()
        self._clinic, self._engine, self._settings = clinic, engine, settings
        self._setting = f"watched/{hashlib.sha256(os.fsencode(clinic.folder)).hexdigest()[:16]}"
        self._viewed: deque[int] = deque()  # not yet in the audit trail
        self._busy: set[str] = set()
        self.watcher: Watcher | None = None
        self._timer = QTimer(self, interval=_EVERY_MS)
        self._timer.timeout.connect(self.do_all)
        self._timer.start()
        if folder := settings.value(self._setting):
            with suppress(SightcastError):
                self.watch(Path(str(folder)))

    def watch(self, folder: Path | None) -> None:
        """On this workstation, from now on."""
        self.watcher = Watcher(self._clinic, folder) if folder else None
        self._settings.setValue(self._setting, str(folder or ""))

    def note_view(self, patient_key: int) -> None:
        self._viewed.append(patient_key)
        self._start("views", at_once(self._record_views))

    def do_all(self) -> None:
        if self._viewed:
            self._start("views", at_once(self._record_views))
        if self.watcher:
            self._start("watch", self.watcher.look(), self._tell)
        if not self._engine.has_jobs:  # a backup under way would hold it up
            self._start("erasures", at_once(lambda: finish_erasures(self._clinic)))

    def finish(self) -> None:
        """Once the engine has stopped."""
        self._timer.stop()
        with suppress(SightcastError):
            self._record_views()
            finish_erasures(self._clinic)

    def _record_views(self) -> None:
        while self._viewed:
            audit_trail.note(self._clinic, Action.VIEWED, self._viewed[0])
            self._viewed.popleft()

    def _start(
        self, name: str, task: Task[Any], done: Callable[[Any], object] = lambda _: None
    ) -> None:
        if name not in self._busy:
            self._busy.add(name)
            job = Job(task, done, on_end=lambda: self._busy.discard(name))
            job.on_error = lambda error: self.said.emit(explain(error))
            self._engine.submit(job)

    def _tell(self, reports: list[FileReport]) -> None:
        if reports:
            self.said.emit(f"From the watched folder: {overview(reports)}")
