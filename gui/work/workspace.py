"""What every part of the window shares."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from engine.clinic.clinic import Clinic
from engine.records.acts import Act
from engine.tasks import Task, at_once
from gui.paper.sizes import Paper
from gui.widgets.messages import ConfirmForm, ProgressDialog
from gui.widgets.theme import Theme
from gui.work.analyser import Analyser
from gui.work.engine import Engine, Request
from gui.work.file_chooser import FileChooser

T = TypeVar("T")


class Workspace(QObject):
    said = Signal(str)

    def __init__(self, clinic: Clinic, theme: Theme, settings: QSettings, window: QWidget) -> None:
        super().__init__(window)
        self.clinic, self.theme, self.settings, self.window = clinic, theme, settings, window
        self.engine = Engine()
        self.analyser = Analyser(clinic, self.engine.not_drawing)
        self.files = FileChooser(window)
        self.engine.wrote.connect(self.analyser.look_for_changes)

    @property
    def paper(self) -> Paper | None:
        return self.settings.value("paper")

    def hide_unless(self, act: Act, *controls: QWidget | QAction) -> None:
        """Hides the controls for an act that the user's role does not allow."""
        if not self.clinic.may(act):
            for control in controls:
                control.setVisible(False)
                control.setEnabled(False)

    def say(self, text: str) -> None:
        """Shows a line in the status bar for a few seconds."""
        self.said.emit(text)

    def prepare(self, title: str, task: Task[T], then: Callable[[T], object]) -> None:
        """Runs a task that changes nothing behind a progress dialog, which Cancel just closes."""
        dialog, request = self._behind_progress(title, task, then)
        dialog.cancelled.connect(lambda: request.abandon())
        dialog.cancelled.connect(dialog.accept)

    def run(
        self,
        title: str,
        task: Task[T],
        then: Callable[[T], object],
        cancelled: Callable[[], object] = lambda: None,
    ) -> None:
        """Runs a task that writes behind a progress dialog, which stays until it has ended."""
        dialog, request = self._behind_progress(title, task, then, cancelled)
        dialog.cancelled.connect(lambda: request.cancel())

    def save_as(self, title: str, name: str, suffix: str, write: Callable[[Path], object]) -> None:
        """Asks where to save a file, and has a worker call `write` with the path."""

        def start(path: Path) -> None:
            task = at_once(partial(write, path))
            self.run("Saving", task, lambda _: self.say(f"Saved {path.name}"))

        self.files.ask_where(title, name, suffix, start)

    def confirm(
        self,
        title: str,
        text: str,
        write: Callable[[], T],
        then: Callable[[T], object],
        action: str = "Remove",
    ) -> None:
        """Asks before a write that removes something."""
        form: ConfirmForm = ConfirmForm(
            self.window, title, text, lambda: self.engine.save(form, write, then), action
        )
        form.open()

    def _behind_progress(
        self,
        title: str,
        task: Task[T],
        then: Callable[[T], object],
        cancelled: Callable[[], object] = lambda: None,
    ) -> tuple[ProgressDialog, Request]:
        dialog = ProgressDialog(self.window, title)
        dialog.open()
        request = self.engine.run(
            dialog,
            task,
            dialog.closing(then),
            dialog.closing(self.engine.failed.emit),
            dialog.closing(cancelled),
            dialog.show_progress,
        )
        return dialog, request
