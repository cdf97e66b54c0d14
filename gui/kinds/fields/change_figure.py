"""The change from baseline: the two baselines, the latest test, and the points that are worse."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QPolygonF

from engine.kinds.fields.local import change_wording
from engine.kinds.fields.local.analysis import LocalResult
from engine.kinds.fields.local.change_map import LONGEST_RUN, ChangeMap
from engine.kinds.fields.local.history import mapped_entries
from engine.kinds.fields.maps import place_in_words
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Series
from engine.summary import roughly
from gui.figures.canvas import Spot
from gui.kinds.fields.field_map import FieldMap, Panel, paint_panels, square, whole
from gui.kinds.fields.progression import defect_places, points_of
from gui.widgets.theme import Colours, font

_KEY_HEIGHT = 18
_TESTS_SHARE = 0.38  # of the height at most, for the three grey scales
_KEY = ("Worse once", "twice", "three times running")


class ChangeFigure:
    def __init__(
        self,
        painter: QPainter,
        series: Series[FieldTest],
        local: LocalResult,
        change: ChangeMap,
        colours: Colours,
    ) -> None:
        self._painter, self._series, self._change, self._colours = painter, series, change, colours
        self._points = points_of(local, series.key.eye)
        self._defect = defect_places(local, series.key.eye)

    def paint(self, box: QRectF, *, wide: bool) -> list[Spot]:
        """The two maps of change lie side by side if `wide`, and otherwise one above the other."""
        entries = mapped_entries(self._series)
        named = zip(("Baseline", "Baseline", "Latest"), (*self._change.baselines, -1), strict=True)
        tests: list[Panel] = [
            (f"{name}, {roughly(test.when)}", partial(self._grey_scale, test, row == -1))
            for name, row in named
            for test in [entries[row].test]
        ]
        changes: list[Panel] = [
            ("Change (dB)", partial(self._map, self._numbers)),
            ("Worse than on a retest", partial(self._map, self._marks)),
        ]
        top, rest = QRectF(box), box.adjusted(0, 0, 0, -_KEY_HEIGHT)
        top.setHeight(min(_TESTS_SHARE * rest.height(), box.width() / 3 + 16))
        rest.setTop(top.bottom())
        paint_panels(self._painter, top, [tests], self._colours)
        self._key(QRectF(box.left(), rest.bottom(), box.width(), _KEY_HEIGHT))
        rows = [changes] if wide else [[panel] for panel in changes]
        return paint_panels(self._painter, rest, rows, self._colours)

    def _grey_scale(self, test: FieldTest, is_latest: bool, box: QRectF) -> list[Spot]:
        field = FieldMap(self._painter, box, test.points, test.eye, self._colours)
        field.grey_scale()
        field.axes(labelled=False)
        field.outline(self._defect if is_latest else (), true=True)
        return []

    def _map(self, draw: Callable[[FieldMap], None], box: QRectF) -> list[Spot]:
        eye = self._series.key.eye
        field = FieldMap(self._painter, box, self._points, eye, self._colours)
        field.axes()
        draw(field)
        return field.spots(
            f"{place_in_words(point.x, point.y, eye)}\n{change_wording.point_in_words(change)}"
            for point, change in zip(self._points, self._change.points, strict=True)
        )

    def _numbers(self, field: FieldMap) -> None:
        points, colours = self._change.points, self._colours
        inks = [colours.alert if point and point.run else colours.muted for point in points]
        field.numbers([whole(point.change_db) if point else "" for point in points], inks)

    def _marks(self, field: FieldMap) -> None:
        points = self._change.points
        texts = ["×" if point and point.limit_db is None else "" for point in points]
        field.numbers(texts, [self._colours.muted] * len(points))
        for position, point in zip(field.positions, points, strict=True):
            if point and point.run:
                self._triangle(square(position, 0.66 * field.pitch), point.run)
            elif point and point.limit_db is not None:
                self._painter.fillRect(square(position, 1.8), QColor(self._colours.muted))

    def _triangle(self, box: QRectF, run: int) -> None:
        """Open, half filled or filled, as on a Humphrey printout."""
        painter, ink = self._painter, QColor(self._colours.text)
        apex, foot = (QPointF(box.center().x(), y) for y in (box.top(), box.bottom()))
        shape = QPolygonF([apex, box.bottomLeft(), box.bottomRight()])
        painter.setPen(QPen(ink, 1))
        painter.setBrush(ink if run == LONGEST_RUN else QColor(self._colours.card))
        painter.drawPolygon(shape)
        if 1 < run < LONGEST_RUN:
            painter.setBrush(ink)
            painter.drawPolygon(QPolygonF([apex, box.bottomLeft(), foot]))

    def _key(self, box: QRectF) -> None:
        painter = self._painter
        painter.setFont(font(10))
        texts = (*_KEY, "× too damaged")
        widths = [QFontMetricsF(painter.font()).horizontalAdvance(text) + 22 for text in texts]
        left = box.center().x() - (sum(widths) - 22) / 2
        for run, (text, width) in enumerate(zip(texts, widths, strict=True), start=1):
            if run <= LONGEST_RUN:
                self._triangle(square(QPointF(left + 4, box.center().y()), 8), run)
                left += 12
            painter.setPen(QColor(self._colours.muted))
            where = QRectF(left, box.top(), width, box.height())
            painter.drawText(where, Qt.AlignmentFlag.AlignVCenter, text)
            left += width - 12
