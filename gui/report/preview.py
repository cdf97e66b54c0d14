"""A report on screen as it will be on paper, ready to save or print."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QMarginsF
from PySide6.QtPrintSupport import QPrintDialog, QPrinter, QPrintPreviewWidget
from PySide6.QtWidgets import QWidget

from engine.clinic.clinic import Clinic
from engine.clinic.outbound import reporting
from engine.clinic.results.views import ChartView
from engine.files import scratch_folder
from engine.summary import count, display_name
from gui.paper.page import RESOLUTION
from gui.paper.sizes import Paper, page_size
from gui.report.document import paint_report, report_pdf
from gui.widgets.basics import button, label
from gui.widgets.form import Dialog


class ReportPreview(Dialog):
    def __init__(
        self,
        parent: QWidget,
        clinic: Clinic,
        views: list[ChartView],
        paper: Paper | None,
        save: Callable[[], object],
    ) -> None:
        super().__init__(parent, f"Report for {display_name(views[0].patient.person)}", width=860)
        self._clinic, self._views, self._paper = clinic, views, paper
        self._letterhead = reporting.letterhead_of(clinic)
        self._proof = self.printer(QPrinter.OutputFormat.PdfFormat)
        self.pages = QPrintPreviewWidget(self._proof)
        self.pages.paintRequested.connect(self._paint)
        self.pages.setZoomMode(QPrintPreviewWidget.ZoomMode.FitToWidth)
        self.body.addWidget(self.pages, 1)
        self._length = label(role="muted")
        self.pages.previewChanged.connect(self._count_pages)
        self.save_button = button("Save as PDF…", self.accept, "primary")
        self.buttons.insertWidget(0, self._length)
        for action in (
            button("Close", self.reject),
            button("Print…", self._choose),
            self.save_button,
        ):
            self.buttons.addWidget(action)
        self.save_button.setDefault(True)
        self.accepted.connect(save)
        self.resize(860, parent.height() - 30)

    def printer(self, output: QPrinter.OutputFormat) -> QPrinter:
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setOutputFormat(output)
        printer.setDocName("Sightcast report")  # print queues show and log it
        printer.setPageSize(page_size(self._paper))
        printer.setResolution(RESOLUTION)
        printer.setFullPage(True)
        printer.setPageMargins(QMarginsF())
        return printer

    def print_on(self, printer: QPrinter) -> None:
        pdf = report_pdf(self._views, self._paper, self._letterhead)
        reporting.issue(self._clinic, self._views, pdf, "printed")
        with scratch_folder(self._clinic.scratch) as folder, _spooling_in(folder):
            self._paint(printer)
        self.reject()

    def _choose(self) -> None:
        printer = self.printer(QPrinter.OutputFormat.NativeFormat)
        dialog = QPrintDialog(printer, self)
        dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
        if dialog.exec():
            self.print_on(printer)

    def _paint(self, printer: QPrinter) -> None:
        printer.setResolution(RESOLUTION)  # choosing a printer resets it
        paint_report(printer, self._views, self._letterhead)

    def _count_pages(self) -> None:
        pages = count(self.pages.pageCount(), "page")
        self._length.setText(f"{pages}. A saved or printed report is kept in the record.")


@contextmanager
def _spooling_in(folder: Path) -> Iterator[None]:
    """CUPS would otherwise hold the job in the system's temporary folder."""
    before = os.environ.get("TMPDIR")
    os.environ["TMPDIR"] = str(folder)
    try:
        yield
    finally:
        del os.environ["TMPDIR"]
        os.environ.update({"TMPDIR": before} if before else {})
