"""Small painted pieces that the list, the page and the report share."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from engine.summary import Concern, chance
from gui.widgets.theme import Colours, font, tint

CHIP_HEIGHT = 24


def paint_mark(painter: QPainter, centre: QPointF, concern: Concern, colours: Colours) -> None:
    """A dot, a ring, a diamond or a triangle, in rising order of concern."""
    colour = QColor(colours.of(concern))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(centre)
    painter.setPen(QPen(colour, 1.4))
    painter.setBrush(Qt.BrushStyle.NoBrush if concern is Concern.UNKNOWN else colour)
    if concern is Concern.ALERT:
        painter.drawPolygon([QPointF(0, -4), QPointF(4.4, 3.6), QPointF(-4.4, 3.6)])
    elif concern is Concern.WATCH:
        painter.drawPolygon([QPointF(0, -4), QPointF(4, 0), QPointF(0, 4), QPointF(-4, 0)])
    else:
        painter.drawEllipse(QPointF(), 3.2, 3.2)
    painter.restore()


def chip_width(verdict: str, size: int = 13) -> float:
    return QFontMetricsF(font(size, bold=True)).horizontalAdvance(verdict) + 38


def paint_chip(
    painter: QPainter, box: QRectF, verdict: str, concern: Concern, colours: Colours, size: int = 13
) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(tint(colours.of(concern), 0.11, colours.card))
    painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
    paint_mark(painter, QPointF(box.left() + 15, box.center().y()), concern, colours)
    painter.setPen(QColor(colours.of(concern)))
    painter.setFont(font(size, bold=True))
    painter.drawText(box.adjusted(26, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, verdict)
    painter.restore()


def paint_shares(
    painter: QPainter, box: QRectF, shares: Sequence[tuple[str, float]], colours: Colours, size: int
) -> None:
    """Probabilities side by side, each written over a bar of its own length."""
    widths = [len(name) + 7 for name, _ in shares]
    left, unit = box.left(), (box.width() + 10) / sum(widths)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for (name, share), width in zip(shares, widths, strict=True):
        cell = QRectF(left, box.top(), width * unit - 10, box.height() - 6)
        left, indent = left + width * unit, 0.0
        for text, colour, bold in (
            (chance(share), colours.text, True),
            (name, colours.muted, False),
        ):
            painter.setFont(font(size, bold=bold))
            painter.setPen(QColor(colour))
            painter.drawText(cell.adjusted(indent, 0, 9, 0), Qt.AlignmentFlag.AlignVCenter, text)
            indent += QFontMetricsF(painter.font()).horizontalAdvance(f"{text} ")
        painter.setPen(Qt.PenStyle.NoPen)
        for length, colour in ((1.0, colours.grid), (share, colours.accent)):
            painter.setBrush(QColor(colour))
            painter.drawRoundedRect(
                QRectF(cell.left(), cell.bottom() + 1, cell.width() * length, 4), 2, 2
            )
    painter.restore()
