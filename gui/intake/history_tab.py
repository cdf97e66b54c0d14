"""Past imports, each of which can be undone."""

from PySide6.QtWidgets import QWidget

from engine.clinic.clinic import Clinic
from engine.clinic.intake.inbox import past_imports
from engine.records.imports import Past
from engine.summary import count, stamp
from gui.intake.intake import Intake
from gui.widgets.basics import STRETCH, ListTable, button, column, label, row


class HistoryTab(QWidget):
    def __init__(self, clinic: Clinic, intake: Intake) -> None:
        super().__init__()
        self._clinic, self._intake = clinic, intake
        self._past: list[Past] = []
        self.table = ListTable(["When", "By", "Stored", "First file"])
        self.table.setAccessibleName("Past imports")
        self.undo = button("Undo…", self._undo, "small")
        self.undo.setEnabled(False)
        bar = row(label("The newest first.", role="muted"), STRETCH, self.undo)
        self.setLayout(column(bar, self.table, margins=(14, 10, 14, 14)))
        self.table.itemSelectionChanged.connect(
            lambda: self.undo.setEnabled(self.table.selected_row() is not None)
        )

    def reload(self) -> None:
        if (past := past_imports(self._clinic)) != self._past:
            self._past = past
            self.table.set_rows([*map(_cells, past)])

    def _undo(self) -> None:
        past = self._past[self.table.selected_row() or 0]
        self._intake.undo(past.key, " · ".join(filter(None, _cells(past))))


def _cells(past: Past) -> list[str]:
    return [stamp(past.at), past.actor, count(past.tests, "test"), past.first_file]
