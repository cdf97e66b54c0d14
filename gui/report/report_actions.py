"""The window's ways to a report: preview, print, save, a batch, and a copy of an issued one.

What draws a report is imported late, so that the window starts without it.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage

from engine.clinic.outbound import reporting
from engine.clinic.results.views import ChartView, report_views
from engine.files import write_atomically
from engine.kinds.interface import Kind
from engine.kinds.view import Viewpoint
from engine.summary import count, display_name
from engine.tasks import Task, at_once
from gui.work.engine import on_window_thread
from gui.work.workspace import Workspace

if TYPE_CHECKING:
    from PySide6.QtPrintSupport import QPrinter


class ReportActions:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._clinic = workspace, workspace.clinic

    def preview(self, patient_key: int, viewpoints: Mapping[Kind, Viewpoint]) -> None:
        from gui.paper.page import as_images
        from gui.report.document import report_document
        from gui.report.issuing import save_report
        from gui.report.preview import ReportPreview

        workspace, clinic, paper = self._workspace, self._clinic, self._workspace.paper
        sharpness = workspace.window.devicePixelRatioF()

        def draw() -> Task[tuple[list[ChartView], list[QImage]]]:
            views = yield from self._views(patient_key, viewpoints)
            document = report_document(views, reporting.letterhead_of(clinic))
            return views, on_window_thread(as_images(document, paper, sharpness))

        def show(views: list[ChartView], pages: list[QImage]) -> None:
            name = display_name(views[0].patient.person)
            save = partial(save_report, clinic, views, paper=paper)
            preview = ReportPreview(workspace.window, name, pages, paper)
            preview.accepted.connect(
                lambda: workspace.save_as("Save report", "report", "pdf", save)
            )
            preview.printer_chosen.connect(lambda printer: self._print(views, printer))
            preview.open()

        workspace.prepare("Preparing the report", draw(), lambda drawn: show(*drawn))

    def save(self, patient_key: int, viewpoints: Mapping[Kind, Viewpoint]) -> None:
        from gui.report.issuing import save_report

        workspace, paper = self._workspace, self._workspace.paper

        def write(path: Path) -> Task[str]:
            views = yield from self._views(patient_key, viewpoints)
            save_report(self._clinic, views, path, paper)
            return f"Saved {path.name}"

        def start(path: Path) -> None:
            workspace.run("Saving the report", write(path), workspace.say)

        workspace.files.ask_where("Save report", "report", "pdf", start)

    def save_copy(self, patient_key: int, number: int) -> None:
        def write(path: Path) -> None:
            write_atomically(path, reporting.issued_copy(self._clinic, patient_key, number))

        self._workspace.save_as("Save report", "report", "pdf", write)

    def export(self, patient_keys: list[int]) -> None:
        from gui.report.issuing import ReportBatch

        workspace, title = self._workspace, f"Export {count(len(patient_keys), 'report')}"

        def start(folder: Path) -> None:
            batch = ReportBatch(self._clinic, folder, workspace.paper)

            def tell(_: object = None) -> None:
                workspace.say(f"Saved {count(len(batch.rows), 'report')} in {folder.name}")

            workspace.run(title, batch.save(patient_keys), tell, tell)

        workspace.files.ask_for_folder(title, "reports", start)

    def _print(self, views: list[ChartView], printer: "QPrinter") -> None:
        from gui.report.printing import print_report

        workspace = self._workspace
        task = at_once(partial(print_report, self._clinic, views, workspace.paper, printer))
        workspace.run("Printing", task, partial(self._printed, printer))

    def _printed(self, _printer: "QPrinter", _result: None) -> None:
        """It is given the printer only so that the window's thread is the last to hold it."""
        self._workspace.say("Sent to the printer")

    def _views(
        self, patient_key: int, viewpoints: Mapping[Kind, Viewpoint]
    ) -> Task[list[ChartView]]:
        views = yield from report_views(self._clinic, patient_key)
        return [view.seen_from(viewpoints[view.kind]) for view in views]
