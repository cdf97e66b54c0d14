"""One test's maps, laid out as on a perimeter's printout, and its small picture in a strip."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from engine.fields.maps import Printout, looks_like_other_eye, point_in_words
from engine.measurements import Entry, FieldTest
from engine.measurements.normals import LEVELS
from engine.summary import roughly, signed
from gui.figures.field_map import (
    CENTRE,
    GREYS,
    FieldMap,
    Panel,
    Spot,
    paint_panels,
    paint_symbol,
    square,
    whole,
)
from gui.theme import Colours, font

KEY_HEIGHT = 16
CAPTION_LINES = 2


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
            field.axes()
            return field.spots(readouts, true=draw is FieldMap.grey_scale)

        return title, paint

    def numbers(texts: list[str]) -> Callable[[FieldMap], None]:
        return partial(FieldMap.numbers, texts=texts)

    measured = (
        panel("Sensitivity (dB)", numbers(["<0" if p.db < 0 else whole(p.db) for p in points])),
        panel("Grey scale", FieldMap.grey_scale),
    )
    total = panel("Total deviation", numbers([whole(p.total) for p in points]), shown.no_total)
    pattern = panel(
        "Pattern deviation", numbers([whole(p.pattern) for p in points]), shown.no_pattern
    )
    rows = [measured] if shown.no_total and wide else [measured, (total, pattern)]
    if shown.has_probabilities:
        levels = [point.total_p for point in points], [point.pattern_p for point in points]
        total_p, pattern_p = (partial(FieldMap.symbols, levels=each) for each in levels)
        rows.append(
            (
                panel("Total deviation, p", total_p),
                panel("Pattern deviation, p", pattern_p, shown.no_pattern),
            )
        )
        if wide:
            rows = list(zip(measured, *zip(*rows[1:], strict=True), strict=True))
    _paint_key(
        painter,
        QRectF(box.left(), box.bottom() - KEY_HEIGHT, box.width(), KEY_HEIGHT),
        shown,
        colours,
    )
    return paint_panels(painter, box.adjusted(0, 0, 0, -KEY_HEIGHT), rows, colours)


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
    left = box.right() - 188
    for level in LEVELS if shown.has_probabilities else ():
        paint_symbol(painter, square(QPointF(left + 4, middle), 9), level, colours)
        left += 12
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
    painter.setFont(font(size))
    captions = (
        (roughly(test.when), colours.text),
        (doubt or signed(test.md), colours.watch if doubt else colours.muted),
    )
    for index, (text, colour) in enumerate(captions):
        painter.setPen(QColor(colour))
        where = QRectF(box.left(), picture.bottom() + 1 + index * line, box.width(), line)
        painter.drawText(where, CENTRE, text)
