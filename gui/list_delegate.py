"""Paints the three-line rows of the sidebar's lists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from engine.summary import Concern
from gui.figures.marks import paint_mark
from gui.theme import Theme, font

Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class ListRow:
    title: str
    detail: str
    status: str
    concern: Concern | None


class ListDelegate(QStyledItemDelegate):
    def __init__(self, row_at: Callable[[int], ListRow | None], theme: Theme) -> None:
        super().__init__()
        self._row_at, self._theme = row_at, theme

    def sizeHint(self, _option: QStyleOptionViewItem, _index: Index) -> QSize:
        return QSize(100, 66)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if not (row := self._row_at(index.row())):
            return
        colours, box = self._theme.colours, option.rect.adjusted(0, 1, -2, -1)
        selected = option.state & QStyle.StateFlag.State_Selected
        painter.save()
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.selection if selected else colours.window))
            painter.drawRoundedRect(box, 6, 6)

        def write(text: str, left: int, baseline: int, colour: str, bold: bool = False) -> None:
            painter.setFont(font(13 if bold else 12, bold=bold))
            painter.setPen(QColor(colour))
            room = box.width() - left - 4
            fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room)
            painter.drawText(box.left() + left, box.top() + baseline, fitted)

        write(row.title, 10, 19, colours.text, bold=True)
        write(row.detail, 10, 37, colours.muted)
        if row.concern is None:
            write(row.status, 10, 55, colours.muted)
        else:
            paint_mark(painter, QPointF(box.left() + 15, box.top() + 51), row.concern, colours)
            write(row.status, 25, 55, colours.of(max(row.concern, Concern.UNKNOWN)))
        painter.restore()


class SideList(QListWidget):
    """A short list of such rows."""

    def __init__(self, name: str, theme: Theme) -> None:
        super().__init__()
        self._rows: Sequence[ListRow] = ()
        self._delegate = ListDelegate(lambda index: self._rows[index], theme)
        self.setItemDelegate(self._delegate)
        self.setMouseTracking(True)
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_rows(self, rows: Sequence[ListRow], current: int) -> None:
        with QSignalBlocker(self):
            self.clear()
            self._rows = rows
            self.addItems([row.title for row in rows])
            self.setCurrentRow(current)
