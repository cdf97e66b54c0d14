"""A table to type in."""

import re
from collections.abc import Sequence

from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem


class Grid(QTableWidget):
    """Always ends in an empty row, and takes rows pasted from a spreadsheet."""

    def __init__(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        super().__init__(1, len(headings))
        self.setHorizontalHeaderLabels(headings)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setDefaultSectionSize(24)
        self.setMinimumHeight(170)
        self.cellChanged.connect(self._grow)
        self.put(rows, 0)

    def put(self, rows: Sequence[Sequence[str]], first: int) -> None:
        self.setRowCount(max(self.rowCount(), first + len(rows) + 1))
        for index, cells in enumerate(rows, start=first):
            for place, text in enumerate(cells[: self.columnCount()]):
                self.setItem(index, place, QTableWidgetItem(text))

    def rows(self) -> list[list[str]]:
        def text(index: int, place: int) -> str:
            return item.text().strip() if (item := self.item(index, place)) else ""

        rows = [[text(i, p) for p in range(self.columnCount())] for i in range(self.rowCount())]
        return [cells for cells in rows if any(cells)]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            lines = QGuiApplication.clipboard().text().splitlines()
            rows = [re.split(r"[\t;]" if re.search(r"[\t;]", s) else r"[, ]+", s) for s in lines]
            self.put(rows, max(0, self.currentRow()))
        elif event.matches(QKeySequence.StandardKey.Delete):
            for item in self.selectedItems():
                item.setText("")
        else:
            super().keyPressEvent(event)

    def _grow(self, index: int) -> None:
        if index == self.rowCount() - 1:
            self.insertRow(self.rowCount())
