"""Paints a worklist row: the patient, then each eye's verdict and trend, then what is new."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from engine.clinic.patients.reviewing import EyeLine, WorkItem
from engine.summary import Concern, count, day, display_name, id_and_birth
from gui.widgets.list_delegate import Index, write_line
from gui.widgets.marks import paint_mark
from gui.widgets.theme import Colours, Theme, tint

_HEADINGS = ("Patient", "Right eye (OD)", "Left eye (OS)", "New")
_EDGES = (0, 0.235, 0.565, 0.895, 1)
_TREND_WIDTH = 76


def _cells(box: QRectF) -> list[QRectF]:
    box = box.adjusted(14, 0, -8, 0)
    return [
        QRectF(
            box.left() + start * box.width(), box.top(), (end - start) * box.width(), box.height()
        )
        for start, end in pairwise(_EDGES)
    ]


class Headings(QWidget):
    def __init__(self, view: QListView, theme: Theme) -> None:
        super().__init__()
        self._view, self._theme = view, theme
        self.setFixedHeight(30)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            cells = _cells(QRectF(0, 0, self._view.viewport().width(), self.height()))
            for cell, text in zip(cells, _HEADINGS, strict=True):
                write_line(painter, text, cell, 20, self._theme.colours.muted)


class WorkDelegate(QStyledItemDelegate):
    def __init__(self, item_at: Callable[[int], WorkItem], theme: Theme) -> None:
        super().__init__()
        self._item_at, self._theme = item_at, theme

    def sizeHint(self, _option: QStyleOptionViewItem, _index: Index) -> QSize:
        return QSize(100, 54)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item, colours, box = self._item_at(index.row()), self._theme.colours, QRectF(option.rect)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(colours.selection))
        elif option.state & QStyle.StateFlag.State_MouseOver:
            painter.fillRect(box, QColor(colours.window))
        painter.fillRect(QRectF(box.left(), box.top(), box.width(), 1), QColor(colours.grid))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        who, right, left, news = _cells(box)
        person = item.listing.patient.person
        write_line(painter, display_name(person), who, 23, colours.text, bold=True)
        write_line(painter, id_and_birth(person), who, 41, colours.muted)
        for cell, line in zip((right, left), item.eyes, strict=True):
            _paint_eye(painter, cell, line, colours)
        write_line(painter, count(item.new_tests, "test"), news, 23, colours.text)
        write_line(
            painter, day(item.last_tested) if item.last_tested else "", news, 41, colours.muted
        )
        painter.restore()


def _paint_eye(painter: QPainter, cell: QRectF, line: EyeLine, colours: Colours) -> None:
    words = cell.adjusted(_TREND_WIDTH + 12, 0, 0, 0)
    if line.concern is None:
        write_line(painter, line.verdict, words, 23, colours.muted)
        return
    colour = colours.of(max(line.concern, Concern.UNKNOWN))
    paint_mark(painter, QPointF(words.left() + 5, cell.top() + 19), line.concern, colours)
    words.adjust(16, 0, 0, 0)
    write_line(painter, line.verdict, words, 23, colour if line.concern else colours.text)
    write_line(painter, line.detail, words, 41, colours.muted)
    if line.course:
        box = QRectF(cell.left(), cell.top() + 9, _TREND_WIDTH, cell.height() - 17)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tint(colours.muted, 0.08))
        painter.drawRoundedRect(box, 4, 4)
        _paint_course(painter, box.adjusted(6, 5, -6, -5), line.course, colours.of(line.concern))


def _paint_course(
    painter: QPainter, box: QRectF, course: Sequence[tuple[float, float]], colour: str
) -> None:
    years, values = zip(*course, strict=True)
    middle, reach = (max(values) + min(values)) / 2, max(max(values) - min(values), 1)
    points = [
        QPointF(
            box.right() - box.width() * (years[-1] - year) / (years[-1] - years[0] or 1),
            box.center().y() - box.height() * (value - middle) / reach,
        )
        for year, value in course
    ]
    painter.setPen(QPen(QColor(colour), 1.4))
    painter.drawPolyline(points)
    painter.setBrush(QColor(colour))
    painter.drawEllipse(points[-1], 1.8, 1.8)
