"""Small building blocks. Qt reads markup in labels and tooltips, so all text comes this way."""

import html
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QComboBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from gui.widgets.theme import font

B = TypeVar("B", bound=QBoxLayout)

STRETCH = None

_Item = QWidget | QLayout | int | None


def label(
    text: str = "", size: int = 13, *, bold: bool = False, role: str = "", wrap: bool = False
) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setFont(font(size, bold=bold))
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


class OneLine(QLabel):
    """A label that shortens with an ellipsis rather than widen the window."""

    def __init__(self, size: int = 13, *, bold: bool = False, role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setFont(font(size, bold=bold))
        self.setProperty("role", role)

    def show_text(self, text: str) -> None:
        self.setText(" ".join(text.split()))
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(30, super().minimumSizeHint().height())

    def paintEvent(self, _event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width() + 1
        )
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(self.foregroundRole()))
            painter.drawText(self.rect(), self.alignment(), text)


def tooltip(text: str, *, wrap: bool = True) -> str:
    style = "pre-wrap" if wrap else "pre"
    return f"<p style='white-space:{style}'>{html.escape(text)}</p>" if text else ""


def caption(text: str) -> str:
    """Escapes text for buttons, tabs and menus, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def button(text: str, on_click: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    widget = QPushButton(caption(text))
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    if on_click:
        widget.clicked.connect(lambda: on_click())
    return widget


def combo(name: str) -> QComboBox:
    """A compact drop-down for toolbars. `name` is for screen readers."""
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.setProperty("role", "small")
    box.setAccessibleName(name)
    box.setMaximumWidth(280)
    return box


def frame(name: str, layout: QLayout | None = None) -> QFrame:
    """A panel styled under `name` in theme.qss."""
    widget = QFrame()
    widget.setObjectName(name)
    if layout:
        widget.setLayout(layout)
    return widget


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def row(*items: _Item, spacing: int = 8, margins: Sequence[int] = (0, 0, 0, 0)) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items, spacing, margins)


def column(*items: _Item, spacing: int = 8, margins: Sequence[int] = (0, 0, 0, 0)) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, spacing, margins)


def grid_layout(across: int, down: int) -> QGridLayout:
    layout = QGridLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setHorizontalSpacing(across)
    layout.setVerticalSpacing(down)
    return layout


def _fill(layout: B, items: Sequence[_Item], spacing: int, margins: Sequence[int]) -> B:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


class Slot(QWidget):
    """A place in a layout whose content is replaced whole."""

    def __init__(self) -> None:
        super().__init__()
        self._layout = column()
        self._content: QWidget | None = None
        self.setLayout(self._layout)

    def put(self, layout: QLayout) -> None:
        if self._content:
            self._content.hide()
            self._content.setParent(None)
            self._content.deleteLater()
        self._content = holder(layout)
        self._layout.addWidget(self._content)
        self._content.show()


class ListTable(QTableWidget):
    """Read-only rows of text, selected one at a time."""

    def __init__(self, headings: Sequence[str]) -> None:
        super().__init__(0, len(headings))
        self.setHorizontalHeaderLabels(headings)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(28)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setMaximumSectionSize(360)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)

    def set_rows(self, rows: Sequence[Sequence[str]]) -> None:
        self.setRowCount(0)
        self.setRowCount(len(rows))
        for index, cells in enumerate(rows):
            for place, text in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setToolTip(tooltip(text) if len(text) > 30 else "")
                self.setItem(index, place, item)
        for place in range(self.columnCount() - 1):
            self.resizeColumnToContents(place)

    def selected_row(self) -> int | None:
        rows = self.selectionModel().selectedRows()
        return rows[0].row() if rows else None
