"""Past imports, each of which can be undone."""

from functools import partial

from PySide6.QtWidgets import QWidget

from engine.clinic.intake.undoing import past_imports
from engine.records.acts import Act
from engine.records.intake.imports import Past
from engine.summary import count, stamp
from gui.intake.intake import Intake
from gui.widgets.basics import STRETCH, ListTable, button, column, label, row
from gui.work.workspace import Workspace


class HistoryTab(QWidget):
    def __init__(self, workspace: Workspace, intake: Intake) -> None:
        super().__init__()
        self._clinic, self._engine, self._intake = workspace.clinic, workspace.engine, intake
        self._past: list[Past] = []
        self.table = ListTable(["When", "By", "Stored", "First file"])
        self.table.setAccessibleName("Past imports")
        self.undo = button("Undo…", self._undo, "small")
        self.undo.setEnabled(False)
        workspace.hide_unless(Act.UNDO_IMPORT, self.undo)
        bar = row(label("The newest first.", role="muted"), STRETCH, self.undo)
        self.setLayout(column(bar, self.table, margins=(14, 10, 14, 14)))
        self.table.itemSelectionChanged.connect(
            lambda: self.undo.setEnabled(self.table.selected_row() is not None)
        )

    def reload(self) -> None:
        past = partial(past_imports, self._clinic)
        self._engine.read(self, past, self._show, self._engine.fail_unless_unreachable)

    def _show(self, past: list[Past]) -> None:
        if past != self._past:
            self._past = past
            self.table.set_rows([*map(_cells, past)])

    def _undo(self) -> None:
        past = self._past[self.table.selected_row() or 0]
        self._intake.undo(past.key, " · ".join(filter(None, _cells(past))))


def _cells(past: Past) -> list[str]:
    stored = [count(past.tests, "test")] if past.tests or not past.events else []
    stored += [count(past.events, "event")] if past.events else []
    return [stamp(past.at), past.actor, ", ".join(stored), past.first_file]
