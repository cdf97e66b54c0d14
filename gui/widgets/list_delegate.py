"""Paints the three-line rows of the sidebar's lists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import (
    QAbstractItemModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QListView,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from engine.summary import Concern
from gui.widgets.marks import paint_mark
from gui.widgets.theme import Theme, font

Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class ListRow:
    title: str
    detail: str
    status: str
    concern: Concern | None


def write_line(
    painter: QPainter, text: str, cell: QRectF, baseline: int, colour: str, *, bold: bool = False
) -> None:
    painter.setFont(font(13 if bold else 12, bold=bold))
    painter.setPen(QColor(colour))
    room = round(cell.width()) - 8
    fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room)
    painter.drawText(QPointF(cell.left(), cell.top() + baseline), fitted)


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

        cell = QRectF(box).adjusted(10, 0, 4, 0)
        write_line(painter, row.title, cell, 19, colours.text, bold=True)
        write_line(painter, row.detail, cell, 37, colours.muted)
        colour = colours.of(max(row.concern or Concern.NONE, Concern.UNKNOWN))
        if row.concern is not None:
            paint_mark(painter, QPointF(box.left() + 15, box.top() + 51), row.concern, colours)
            cell.adjust(15, 0, 0, 0)
        write_line(painter, row.status, cell, 55, colour)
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


def list_view(name: str, model: QAbstractItemModel, delegate: QStyledItemDelegate) -> QListView:
    """A list of equally tall rows, which `delegate` paints to the list's width."""
    view = QListView(uniformItemSizes=True)
    view.setMouseTracking(True)
    view.setAccessibleName(name)
    view.setModel(model)
    view.setItemDelegate(delegate)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return view
