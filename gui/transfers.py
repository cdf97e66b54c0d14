"""Files in and out of the window: imports, reports and exports, run on the engine thread."""

import datetime as dt
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, QStandardPaths, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.clinic.exporting import as_csv, export_results
from engine.clinic.folder import Clinic
from engine.clinic.importing import FileReport, import_paths
from engine.clinic.kinds import Viewpoint
from engine.clinic.views import ChartView, report_views
from engine.errors import SightcastError
from engine.exhibits import Exhibit
from engine.files import write_atomically
from engine.importers.reading import Answers, listed
from engine.importers.table import SUFFIXES
from engine.measurements import Kind
from engine.summary import count
from engine.tasks import Task
from gui.dialogs.messages import ProgressDialog, show_text
from gui.dialogs.question_form import QuestionForm
from gui.engine_thread import EngineThread, Job
from gui.report.document import write_report
from gui.report.exhibits import write_exhibits

TABLES = f"Tables (*{' *'.join(SUFFIXES)});;All files (*)"


class Transfers(QObject):
    imported = Signal(object)  # the key of the one patient concerned, or None
    finished = Signal(str)

    def __init__(
        self, clinic: Clinic, engine: EngineThread, settings: QSettings, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._clinic, self._engine, self._settings, self._parent = clinic, engine, settings, parent
        self._folder: str | None = None

    def choose_files(self) -> None:
        dialog = self._file_dialog("Import tests", TABLES)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(lambda names: self.import_files([*map(Path, names)]))
        dialog.open()

    def import_files(self, paths: Sequence[Path]) -> None:
        done: list[FileReport] = []
        task = import_paths(self._clinic, paths, Answers(), done)
        self.run("Importing", task, self._settle, lambda: self._conclude(done, cancelled=True))

    def save_report(self, patient_key: int, viewpoint: Viewpoint) -> None:
        def write(path: Path, views: list[ChartView]) -> None:
            write_report(
                [view.seen_from(viewpoint) for view in views], path, self._settings.value("paper")
            )
            self.finished.emit(f"Saved {path.name}")

        def start(path: Path) -> None:
            task = report_views(self._clinic, patient_key, list(Kind))
            self.run("Preparing the report", task, partial(write, path))

        self.ask_where("Save report", "report", "pdf", start)

    def save_export(self, kind: Kind) -> None:
        def start(path: Path) -> None:
            self.run("Exporting", export_results(self._clinic, kind), partial(self.write_csv, path))

        self.ask_where("Export results", kind, "csv", start)

    def save_table(self, exhibit: Exhibit | None) -> None:
        if not exhibit or not exhibit.tables:
            raise SightcastError("There is no table here to export.")
        table = exhibit.tables[0]
        text = as_csv(table.columns, table.rows)
        self.ask_where("Export table", table.name, "csv", lambda path: self.write_csv(path, text))

    def save_exhibits(
        self, name: str, title: str, subject: str, exhibits: Sequence[Exhibit]
    ) -> None:
        def write(path: Path) -> None:
            write_exhibits(title, subject, exhibits, path, self._settings.value("paper"))
            self.finished.emit(f"Saved {path.name}")

        self.ask_where("Save report", name, "pdf", write)

    def write_csv(self, path: Path, text: str) -> None:
        write_atomically(path, text.encode("utf-8-sig"))  # the mark tells Excel the encoding
        self.finished.emit(f"Saved {path.name}")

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
        dialog = self._file_dialog(title, "")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda chosen: then(Path(chosen) / _fresh_name(name)))
        dialog.open()

    def ask_which(self, title: str, filters: str, then: Callable[[Path], object]) -> None:
        dialog = self._file_dialog(title, filters)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(lambda chosen: then(Path(chosen)))
        dialog.open()

    def _file_dialog(self, title: str, filters: str) -> QFileDialog:
        start = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        dialog = QFileDialog(self._parent, title, str(self._folder or start), filters)
        dialog.accepted.connect(lambda: setattr(self, "_folder", dialog.directory().path()))
        dialog.finished.connect(dialog.deleteLater)
        return dialog

    def _settle(self, reports: list[FileReport]) -> None:
        """Asks about each ambiguous file in turn. An answer applies to its own file only."""
        asking = next((report for report in reports if report.question), None)
        if asking is None:
            self._conclude(reports)
            return
        others = [report for report in reports if report is not asking]

        def retry(answers: Answers) -> None:
            task = import_paths(self._clinic, [asking.path], answers)
            self.run(
                "Importing",
                task,
                lambda again: self._settle(others + again),
                lambda: self._settle(others),
            )

        form = QuestionForm(self._parent, asking)
        skipped = FileReport(asking.path, refusal="Its question was not answered.")
        form.accepted.connect(lambda: retry(form.answers))
        form.rejected.connect(lambda: self._settle([*others, skipped]))
        form.open()

    def _conclude(self, reports: Sequence[FileReport], *, cancelled: bool = False) -> None:
        keys = {key for report in reports for key in report.patient_keys}
        self.imported.emit(keys.pop() if len(keys) == 1 else None)
        new = count(sum(report.new_tests for report in reports), "new test")
        refused = sum(bool(report.refusal) for report in reports)
        title = f"Imported {new}" if refused < len(reports) else "Nothing was imported"
        subject = f"{count(refused, 'file')} could not be imported." if refused else ""
        subject = (
            f"Cancelled after {count(len(reports), 'file')}. {subject}" if cancelled else subject
        )
        worst_first = sorted(reports, key=lambda report: not report.refusal)
        blocks = [f"{r.path.name}\n{r}\n{listed(r.notes)}".strip() for r in worst_first]
        show_text(self._parent, title, subject, "\n\n".join(blocks))


def _fresh_name(name: str) -> str:
    return f"sightcast-{name}-{dt.datetime.now():%Y%m%d-%H%M%S}"
