"""Every visit's grey scale in a row, to choose from by mouse or arrow keys."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Entry
from gui.kinds.fields.printout import paint_thumbnail
from gui.widgets.list_delegate import Index
from gui.widgets.theme import Theme

_ITEM = QSize(56, 72)
_SCROLL_BAR_HEIGHT = 10


class VisitStrip(QListWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.entries: Sequence[Entry[FieldTest]] = ()
        self.setAccessibleName("Visits")
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setItemDelegate(_Thumbnails(self))
        self.setStyleSheet("QListWidget { background: transparent; border: none }")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setFixedHeight(_ITEM.height() + _SCROLL_BAR_HEIGHT)

    def show_entries(self, entries: Sequence[Entry[FieldTest]], chosen: int) -> None:
        self.entries = ()
        self.clear()
        self.addItems([entry.test.time_in_words for entry in entries])
        self.entries = entries
        self.setCurrentRow(chosen)

    def updateGeometries(self) -> None:
        """Keeps the chosen visit in sight, whatever size the strip turns out to have."""
        super().updateGeometries()
        self.scrollTo(self.currentIndex())


class _Thumbnails(QStyledItemDelegate):
    def __init__(self, strip: VisitStrip) -> None:
        super().__init__(strip)
        self._strip = strip

    def sizeHint(self, _option: QStyleOptionViewItem, _index: Index) -> QSize:
        return _ITEM

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, box = self._strip.theme.colours, QRectF(option.rect)
        box.setHeight(_ITEM.height())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if index.row() == self._strip.currentRow():
            focused = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QPen(QColor(colours.accent), 2 if focused else 1))
            painter.setBrush(QColor(colours.selection))
            painter.drawRoundedRect(box.adjusted(1, 1, -1, -1), 5, 5)
        paint_thumbnail(
            painter, box.adjusted(0, 2, 0, -1), self._strip.entries[index.row()], colours
        )
        painter.restore()
