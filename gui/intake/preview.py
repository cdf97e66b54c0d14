"""What an import would do, file by file, before anything is stored."""

from collections.abc import Sequence

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engine.clinic.intake.importing import FileReport, Status, overview
from engine.reading.reading import listed
from engine.summary import count
from gui.widgets.basics import ListTable
from gui.widgets.form import FormDialog

_MOST_ROWS = 1000


class PreviewForm(FormDialog):
    def __init__(self, parent: QWidget, reports: Sequence[FileReport]) -> None:
        statuses = {report.status for report in reports}
        summary = f"{overview(reports)}. Nothing is stored yet."
        if Status.QUESTION in statuses:
            summary += " A file that needs a decision will wait in the inbox."
        if len(reports) > _MOST_ROWS:
            summary += f" The {_MOST_ROWS:,} that most need a look are listed."
        super().__init__(parent, f"Import {count(len(reports), 'file')}?", summary, "Import", 820)
        order = list(Status)
        ranked = sorted(reports, key=lambda r: (order.index(r.status), not r.tally.notes))
        self._reports = ranked[:_MOST_ROWS]
        self.table = ListTable(["Status", "File", "Details"])
        self.table.setAccessibleName("Files")
        self.table.set_rows([[r.status, r.path.name, _brief(r)] for r in self._reports])
        self.table.setFixedHeight(36 + 28 * min(len(reports), 9))
        self.details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.details.setFixedHeight(110)
        self.details.setVisible(any(report.refusal or report.tally.notes for report in reports))
        self.table.itemSelectionChanged.connect(self._explain)
        self.table.selectRow(0)
        self.add_below(self.table)
        self.add_below(self.details)
        self.save_button.setEnabled(statuses != {Status.UNREADABLE})
        self.save_button.setFocus()

    def save(self) -> None:
        """The import runs behind a progress bar, once this form has closed."""

    def _explain(self) -> None:
        report = self._reports[self.table.selected_row() or 0]
        self.details.setPlainText(f"{_outcome(report)}\n{listed(report.tally.notes)}".strip())


def _outcome(report: FileReport) -> str:
    return report.question.text if report.question else report.refusal or str(report)


def _brief(report: FileReport) -> str:
    notes = f" {count(len(report.tally.notes), 'note')}." if report.tally.notes else ""
    return _outcome(report).partition("\n")[0] + notes
