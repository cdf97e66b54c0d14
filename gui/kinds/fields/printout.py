"""One test's maps, laid out as on a perimeter's printout, and its small picture in a strip."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from engine.kinds.fields.maps import Printout, looks_like_other_eye, point_in_words
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.normals import LEVELS
from engine.measurements import Entry
from engine.summary import roughly, signed
from gui.figures.canvas import Spot
from gui.kinds.fields.field_map import (
    CENTRE,
    GREYS,
    FieldMap,
    Panel,
    paint_panels,
    paint_symbol,
    square,
    whole,
)
from gui.widgets.theme import LIGHT, Colours, font

KEY_HEIGHT = 16
CAPTION_LINES = 2

_WIDE = [(0, 2, 3), (1, 4, 5)]
_TALL = [(0, 1), (2, 3), (4, 5)]


def paint_printout(
    painter: QPainter, box: QRectF, shown: Printout, colours: Colours, *, wide: bool
) -> list[Spot]:
    """In two rows if `wide`, and otherwise in the two columns of a Humphrey printout."""
    points, eye = shown.points, shown.test.eye
    readouts = [point_in_words(point, eye) for point in points]

    def panel(title: str, draw: Callable[[FieldMap], object], missing: str = "") -> Panel:
        def paint(where: QRectF) -> list[Spot]:
            field = FieldMap(painter, where, points, eye, colours)
            if missing:
                field.say(missing)
                return []
            draw(field)
            return field.spots(readouts, true=draw is _grey_scale)

        return title, paint

    sensitivities = ["<0" if point.db < 0 else whole(point.db) for point in points]
    totals, patterns = [whole(p.total) for p in points], [whole(p.pattern) for p in points]
    total_p, pattern_p = [p.total_p for p in points], [p.pattern_p for p in points]
    panels = [
        panel("Sensitivity (dB)", partial(_numbers, sensitivities)),
        panel("Grey scale", _grey_scale),
        panel("Total deviation", partial(_numbers, totals)),
        panel("Pattern deviation", partial(_numbers, patterns), shown.no_pattern),
        panel("Total deviation, p", partial(_symbols, total_p)),
        panel("Pattern deviation, p", partial(_symbols, pattern_p), shown.no_pattern),
    ]
    order: Sequence[Sequence[int]] = _WIDE if wide and shown.has_probabilities else _TALL
    order = order[: 1 + shown.has_deviations + shown.has_probabilities]
    rows = [[panels[index] for index in row] for row in order]
    _paint_key(
        painter,
        QRectF(box.left(), box.bottom() - KEY_HEIGHT, box.width(), KEY_HEIGHT),
        shown,
        colours,
    )
    return paint_panels(painter, box.adjusted(0, 0, 0, -KEY_HEIGHT), rows, colours)


def _grey_scale(field: FieldMap) -> None:
    field.grey_scale()
    field.axes()


def _numbers(texts: list[str], field: FieldMap) -> None:
    field.axes()
    field.numbers(texts)


def _symbols(levels: list[float | None], field: FieldMap) -> None:
    field.symbols(levels)
    field.axes()


def _paint_key(painter: QPainter, box: QRectF, shown: Printout, colours: Colours) -> None:
    painter.setFont(font(9))
    painter.setPen(QColor(colours.muted))
    left, middle = box.left(), box.center().y()

    def write(text: str) -> float:
        painter.drawText(
            QRectF(left, box.top(), 99, box.height()), Qt.AlignmentFlag.AlignVCenter, text
        )
        return QFontMetricsF(painter.font()).horizontalAdvance(text) + 4

    left += write("≤0")
    for grey in GREYS:
        painter.fillRect(QRectF(left, middle - 4, 8, 8), QColor(grey, grey, grey))
        left += 8
    left += 4
    write(">35 dB")
    left = box.right() - 196
    for level in LEVELS if shown.has_probabilities else ():
        centre = QPointF(left + 4, middle)
        painter.fillRect(square(centre, 16), QColor(LIGHT.card))
        paint_symbol(painter, square(centre, 9), level)
        left += 14
        left += write(f"<{100 * level:g}%") + 4


def paint_thumbnail(
    painter: QPainter, box: QRectF, entry: Entry[FieldTest], colours: Colours, size: int = 10
) -> None:
    """A test's grey scale over its date and MD. An excluded one is faded."""
    test, line = entry.test, size + 2
    picture = box.adjusted(2, 2, -2, -CAPTION_LINES * line - 2)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.setOpacity(1 if entry.used else 0.35)
    FieldMap(painter, picture, test.points, test.eye, colours).grey_scale()
    painter.restore()
    doubt = "Other eye?" if looks_like_other_eye(test) else "" if entry.used else "Excluded"
    md = "" if test.md is None else signed(test.md)
    painter.setFont(font(size))
    captions = (
        (roughly(test.when), colours.text),
        (doubt or md, colours.watch if doubt else colours.muted),
    )
    for index, (text, colour) in enumerate(captions):
        painter.setPen(QColor(colour))
        where = QRectF(box.left(), picture.bottom() + 1 + index * line, box.width(), line)
        painter.drawText(where, CENTRE, text)
