"""Where a field is changing: each point's rate and chance of worsening, and the next field."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engine.kinds.fields.grids import BLIND_SPOT, NOT_SEEN, Place, Point, mirrored
from engine.kinds.fields.local import wording
from engine.kinds.fields.local.analysis import LocalResult
from engine.kinds.fields.local.rates import LocalChange
from engine.kinds.fields.maps import place_in_words
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Eye, Series
from engine.summary import plain, roughly
from gui.figures.canvas import Spot
from gui.kinds.fields.field_map import FieldMap, Panel, grey_of, paint_panels, whole
from gui.widgets.theme import DARK, LIGHT, Colours, font, tint

_FULL_COLOUR_DB_PER_YEAR = 2.0
_LEAST_SHOWN_DB_PER_YEAR = 0.25
_LIKELY = 0.8  # below this a rate is mostly the prior's, and gets no colour
_CHANCE_STRENGTHS = ((0.95, 0.9), (0.9, 0.3))
_COLUMN_ENDS = (0.0, 0.44, 0.65, 0.82, 1.0)


def points_of(local: LocalResult, eye: Eye) -> list[Point]:
    """The analysed points, as the patient sees them."""
    return [Point(mirrored(x, eye), y, 0) for x, y in local.places]


def defect_places(local: LocalResult, eye: Eye) -> set[Place]:
    """The places of the new defect, if there is one, as the patient sees them."""
    points = points_of(local, eye)
    return {points[index][:2] for index in (local.new_defect.points if local.new_defect else ())}


def latest_field_panel(
    painter: QPainter, test: FieldTest, local: LocalResult | None, colours: Colours
) -> Panel:
    """A small grey scale under its date, with any new defect outlined."""

    def paint(box: QRectF) -> list[Spot]:
        field = FieldMap(painter, box, test.points, test.eye, colours)
        field.grey_scale()
        field.axes(labelled=False)
        field.outline(defect_places(local, test.eye) if local else (), true=True)
        return []

    return test.time_in_words, paint


class Progression:
    def __init__(
        self, painter: QPainter, series: Series[FieldTest], local: LocalResult, colours: Colours
    ) -> None:
        self._painter, self._series, self._local, self._colours = painter, series, local, colours
        self._eye = series.key.eye
        self._points, self._defect = points_of(local, self._eye), defect_places(local, self._eye)

    def maps(self, box: QRectF, *, wide: bool) -> list[Spot]:
        when = roughly(self._series.when_at(self._local.next_years))
        rates, chances = (
            ("Loss (dB a year)", self.rates),
            ("Chance of worsening (%)", self._chances),
        )
        ahead = (f"Forecast, {when} (dB)", self._forecast)
        grey = (f"Forecast, {when}", self._forecast_grey)
        rows = [(rates, chances, ahead)] if wide else [(rates, chances), (ahead, grey)]
        if not self._local.points:
            rows = [(ahead, grey)]
        return paint_panels(self._painter, box, rows, self._colours)

    def rates(self, box: QRectF, *, numbered: bool = True) -> list[Spot]:
        def strength(change: LocalChange) -> float:
            fast = -change.rate >= _LEAST_SHOWN_DB_PER_YEAR and change.p_worsening > _LIKELY
            return fast * min(0.1 - 0.8 * change.rate / _FULL_COLOUR_DB_PER_YEAR, 0.9)

        def text(change: LocalChange) -> str:
            if abs(change.rate) < _LEAST_SHOWN_DB_PER_YEAR:
                return "·"
            return "↑" if change.rate > 0 else plain(-change.rate, int(change.rate > -9.95))

        return self._changes(box, strength, text if numbered else None)

    def _chances(self, box: QRectF) -> list[Spot]:
        def strength(change: LocalChange) -> float:
            return next((s for least, s in _CHANCE_STRENGTHS if change.p_worsening > least), 0)

        return self._changes(box, strength, lambda c: whole(min(max(100 * c.p_worsening, 1), 99)))

    def _changes(
        self,
        box: QRectF,
        strength: Callable[[LocalChange], float],
        text: Callable[[LocalChange], str] | None,
    ) -> list[Spot]:
        field, colours, changes = self._map(box), self._colours, self._local.points
        strengths = [strength(change) if change else 0 for change in changes]
        plain_tile = QColor(colours.window if text else colours.grid)
        field.tiles(tint(colours.alert, s, colours.card) if s else plain_tile for s in strengths)
        inks = [
            colours.card if s > 0.7 else colours.text if s else colours.muted for s in strengths
        ]
        if text:
            self._outline_clusters(field)
            field.outline(self._defect)
        field.numbers([(text(c) if text else "") if c else "×" for c in changes], inks)
        field.axes(lines=not text, labelled=bool(text))
        return self._spots(field, [wording.point_in_words(change) for change in changes])

    def _forecast(self, box: QRectF) -> list[Spot]:
        field, ahead = self._map(box), self._local.next_db
        greys = [int(grey_of(middle)) for _, middle, _ in ahead]
        field.tiles(QColor(grey, grey, grey) for grey in greys)
        field.axes()
        field.outline(self._defect)
        inks = [LIGHT.text if grey > 120 else DARK.text for grey in greys]
        field.numbers([whole(middle) for _, middle, _ in ahead], inks)
        return self._spots(field, [wording.forecast_in_words(db) for db in ahead])

    def _forecast_grey(self, box: QRectF) -> list[Spot]:
        pairs = zip(self._points, self._local.next_db, strict=True)
        points = [point._replace(db=db[1]) for point, db in pairs]
        x, y = BLIND_SPOT[1]
        if {(x - 6, y), (x + 6, y)} <= set(self._local.places):
            points.append(Point(mirrored(x, self._eye), y, NOT_SEEN))
        field = FieldMap(self._painter, box, points, self._eye, self._colours)
        field.grey_scale()
        field.axes()
        return []

    def table(self, box: QRectF, size: int) -> None:
        """A row for each cluster, beside a small map of where it lies."""
        painter, colours = self._painter, self._colours
        rows = [wording.CLUSTER_HEADINGS, *wording.cluster_rows(self._local)]
        height = box.height() / len(rows)
        for cluster, cells in enumerate(rows, start=-1):
            line = QRectF(box.left(), box.top() + (cluster + 1) * height, box.width(), height)
            named = cluster in self._local.worsening
            if cluster >= 0:
                painter.fillRect(
                    QRectF(line.left(), line.top(), line.width(), 0.7), QColor(colours.grid)
                )
                inks = QColor(colours.border), QColor(colours.alert if named else colours.text)
                icon = self._map(QRectF(line.left(), line.top() + 1, height, height - 1))
                icon.tiles(inks[int(own == cluster)] for own in self._local.layout.cluster_of)
            painter.setFont(font(size, bold=named))
            painter.setPen(QColor(colours.text if cluster >= 0 else colours.muted))
            align = Qt.AlignmentFlag
            painter.drawText(line.adjusted(height + 5, 0, 0, 0), align.AlignVCenter, cells[0])
            for text, end in zip(cells[1:], _COLUMN_ENDS[1:], strict=True):
                cell = line.adjusted(0, 0, (end - 1) * line.width(), 0)
                painter.drawText(cell, align.AlignVCenter | align.AlignRight, text)

    def _map(self, box: QRectF) -> FieldMap:
        return FieldMap(self._painter, box, self._points, self._eye, self._colours)

    def _spots(self, field: FieldMap, texts: Sequence[str]) -> list[Spot]:
        layout = self._local.layout
        names = [layout.clusters[cluster].lower() for cluster in layout.cluster_of]
        return field.spots(
            f"{place_in_words(point.x, point.y, self._eye)} ({name})\n{text}"
            + ("\nPart of the new defect" if point[:2] in self._defect else "")
            for point, name, text in zip(self._points, names, texts, strict=True)
        )

    def _outline_clusters(self, field: FieldMap) -> None:
        """Only on a square grid, since elsewhere the points' borders do not join up."""
        layout = self._local.layout
        if not field.is_regular:
            return
        self._painter.setPen(QPen(QColor(self._colours.muted), 0.9))
        divided = layout.adjacent & (layout.cluster_of[:, None] < layout.cluster_of)
        for first, second in zip(*divided.nonzero(), strict=True):
            one, other = field.positions[first], field.positions[second]
            middle, along = (one + other) / 2, (one - other) / 2
            across = QPointF(along.y(), along.x())
            self._painter.drawLine(middle - across, middle + across)
