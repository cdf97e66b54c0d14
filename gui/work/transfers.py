"""Choosing files, saving exports, and running such work on the engine thread."""

import datetime as dt
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, QStandardPaths, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from engine.clinic import audit_trail
from engine.clinic.clinic import Clinic
from engine.clinic.outbound.exporting import as_csv, export_results
from engine.clinic.outbound.research import export_for_research
from engine.clinic.storage.backups import back_up
from engine.errors import SightcastError
from engine.files import write_atomically
from engine.reading.table import SUFFIXES
from engine.records.audit import Action
from engine.tasks import Task
from engine.writeups import Writeup
from gui.paper.sizes import Paper
from gui.widgets.messages import ProgressDialog
from gui.work.engine_thread import EngineThread, Job

TABLES = f"Tables (*{' *'.join(SUFFIXES)});;All files (*)"


class Transfers(QObject):
    finished = Signal(str)

    def __init__(
        self, clinic: Clinic, engine: EngineThread, settings: QSettings, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._clinic, self._engine, self._settings, self._parent = clinic, engine, settings, parent
        self._folder: str | None = None

    @property
    def paper(self) -> Paper | None:
        return self._settings.value("paper")

    def back_up(self) -> None:
        def start(path: Path) -> None:
            done = f"Saved {path.name}, and read it back whole"
            self.run("Backing up", back_up(self._clinic, path), lambda _: self.finished.emit(done))

        self.ask_where("Back up the clinic", "backup", "zip", start)

    def export_for_research(self) -> None:
        def start(folder: Path) -> None:
            task = export_for_research(self._clinic, folder)
            self.run("Exporting", task, lambda _: self.finished.emit(f"Saved {folder.name}"))

        self.ask_for_folder("Export for research", "research", start)

    def save_export(self, table: str) -> None:
        def start(path: Path) -> None:
            self.run(
                "Exporting",
                export_results(self._clinic, table),
                partial(self.write_csv, path, f"all {table} results"),
            )

        self.ask_where("Export results", table, "csv", start)

    def save_table(self, writeup: Writeup | None) -> None:
        if not writeup or not writeup.tables:
            raise SightcastError("There is no table here to export.")
        table = writeup.tables[0]
        text = as_csv(table.columns, table.rows)
        self.ask_where(
            "Export table",
            table.name,
            "csv",
            lambda path: self.write_csv(path, f"the table {table.name}", text),
        )

    def save_writeups(
        self, name: str, title: str, subject: str, writeups: Sequence[Writeup]
    ) -> None:
        from gui.paper.writeups import write_as_pdf

        def write(path: Path) -> None:
            self.note_export(f"a {name} report")
            write_as_pdf(title, subject, writeups, path, self.paper)
            self.finished.emit(f"Saved {path.name}")

        self.ask_where("Save report", name, "pdf", write)

    def write_csv(self, path: Path, what: str, text: str) -> None:
        self.note_export(what)
        self.write(path, text.encode("utf-8-sig"))  # the mark tells Excel the encoding

    def write(self, path: Path, content: bytes) -> None:
        write_atomically(path, content)
        self.finished.emit(f"Saved {path.name}")

    def note_export(self, what: str, patient_key: int | None = None) -> None:
        audit_trail.note(self._clinic, Action.EXPORTED, patient_key, what)

    def run(
        self,
        title: str,
        task: Task[Any],
        on_result: Callable[[Any], object],
        on_cancel: Callable[[], object] = lambda: None,
    ) -> None:
        """Runs a job behind a progress dialog that can cancel it."""
        dialog = ProgressDialog(self._parent, title)
        job = Job(task, on_result, dialog.show_progress, dialog.accept, on_cancel=on_cancel)
        dialog.cancelled.connect(lambda: self._engine.cancel(job))
        dialog.open()
        self._engine.submit(job)

    def ask_where(self, title: str, name: str, suffix: str, then: Callable[[Path], object]) -> None:
        """Suggests a name that says nothing of the patient and overwrites nothing."""
        dialog = self._file_dialog(title, f"{suffix.upper()} (*.{suffix})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(f"{_fresh_name(name)}.{suffix}")
        dialog.fileSelected.connect(lambda chosen: then(Path(chosen)))
        dialog.open()

    def ask_for_folder(self, title: str, name: str, then: Callable[[Path], object]) -> None:
        """Passes on a new folder inside the chosen one, so that nothing is overwritten."""
        self.ask_for_existing_folder(title, lambda chosen: then(chosen / _fresh_name(name)))

    def ask_for_existing_folder(self, title: str, then: Callable[[Path], object]) -> None:
        dialog = self._file_dialog(title, "")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda chosen: then(Path(chosen)))
        dialog.open()

    def ask_for_files(self, title: str, filters: str, then: Callable[[list[Path]], object]) -> None:
        dialog = self._file_dialog(title, filters)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(lambda names: then([*map(Path, names)]))
        dialog.open()

    def ask_which(self, title: str, filters: str, then: Callable[[Path], object]) -> None:
        dialog = self._file_dialog(title, filters)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(lambda chosen: then(Path(chosen)))
        dialog.open()

    def _file_dialog(self, title: str, filters: str) -> QFileDialog:
        start = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        dialog = QFileDialog(
            QApplication.activeModalWidget() or self._parent,
            title,
            str(self._folder or start),
            filters,
        )
        dialog.accepted.connect(lambda: setattr(self, "_folder", dialog.directory().path()))
        dialog.finished.connect(dialog.deleteLater)
        return dialog


def _fresh_name(name: str) -> str:
    return f"sightcast-{name}-{dt.datetime.now():%Y%m%d-%H%M%S}"
