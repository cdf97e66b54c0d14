"""The window's ways to a report: preview, save, a batch, and a copy of one that was issued.

What draws a report is imported late, so that the window starts without it.
"""

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.clinic.clinic import Clinic
from engine.clinic.outbound import reporting
from engine.clinic.results.views import ChartView, report_views
from engine.kinds.interface import Kind
from engine.kinds.view import Viewpoint
from engine.summary import count
from engine.tasks import Progress
from gui.widgets.messages import ProgressDialog
from gui.work.engine_thread import EngineThread, Job
from gui.work.transfers import Transfers


class ReportActions:
    def __init__(
        self, clinic: Clinic, engine: EngineThread, transfers: Transfers, parent: QWidget
    ) -> None:
        self._clinic, self._engine, self._transfers, self._parent = (
            clinic,
            engine,
            transfers,
            parent,
        )

    def preview(self, patient_key: int, viewpoints: Mapping[Kind, Viewpoint]) -> None:
        from gui.report.preview import ReportPreview

        def show(views: list[ChartView]) -> None:
            save = partial(self._ask_where, lambda path: self._write(path, views))
            ReportPreview(self._parent, self._clinic, views, self._transfers.paper, save).open()

        self._prepare(patient_key, viewpoints, show)

    def save(self, patient_key: int, viewpoints: Mapping[Kind, Viewpoint]) -> None:
        self._ask_where(
            lambda path: self._prepare(patient_key, viewpoints, partial(self._write, path))
        )

    def save_copy(self, patient_key: int, number: int) -> None:
        def write(path: Path) -> None:
            self._transfers.write(path, reporting.issued_copy(self._clinic, patient_key, number))

        self._ask_where(write)

    def export(self, patient_keys: list[int]) -> None:
        title = f"Export {count(len(patient_keys), 'report')}"
        self._transfers.ask_for_folder(title, "reports", partial(self._export, title, patient_keys))

    def _export(self, title: str, patient_keys: list[int], folder: Path) -> None:
        """The engine prepares each patient, and this thread draws them in between."""
        from gui.report.issuing import ReportBatch

        batch, left = ReportBatch(self._clinic, folder, self._transfers.paper), deque(patient_keys)
        dialog = ProgressDialog(self._parent, title)
        dialog.cancelled.connect(left.clear)

        def end() -> None:
            dialog.accept()
            batch.finish()
            self._transfers.finished.emit(
                f"Saved {count(len(batch.rows), 'report')} in {folder.name}"
            )

        def fail(error: Exception) -> None:
            self._engine.job_error.emit(error)
            end()

        def advance(views: list[ChartView]) -> None:
            try:
                if views:
                    batch.add(views)
            except Exception as error:
                return fail(error)
            dialog.show_progress(Progress(title, len(batch.rows) / len(patient_keys)))
            if not left:
                return end()
            task = report_views(self._clinic, left.popleft())
            self._engine.submit(Job(task, advance, on_error=fail))
            return None

        dialog.open()
        advance([])

    def _prepare(
        self,
        patient_key: int,
        viewpoints: Mapping[Kind, Viewpoint],
        then: Callable[[list[ChartView]], object],
    ) -> None:
        task = report_views(self._clinic, patient_key)
        self._transfers.run(
            "Preparing the report",
            task,
            lambda views: then([v.seen_from(viewpoints[v.kind]) for v in views]),
        )

    def _ask_where(self, then: Callable[[Path], object]) -> None:
        self._transfers.ask_where("Save report", "report", "pdf", then)

    def _write(self, path: Path, views: list[ChartView]) -> None:
        from gui.report.issuing import save_report

        save_report(self._clinic, views, path, self._transfers.paper)
        self._transfers.finished.emit(f"Saved {path.name}")
