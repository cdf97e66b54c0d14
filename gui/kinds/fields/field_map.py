"""One map of a field, as the patient sees it: grey scale, numbers or probability symbols."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from engine.inference.arrays import Array
from engine.kinds.fields.grids import Place, Point
from engine.kinds.fields.normals import LEVELS
from engine.measurements import Eye
from gui.figures.canvas import Spot
from gui.widgets.theme import LIGHT, Colours, font, tint

# Humphrey's steps: 0 dB or less, then 1 to 5, 6 to 10 and so on. Loss is dark in every theme.
GREYS = (0, 38, 66, 96, 130, 168, 208, 236, 252)
PAPER = 220
CENTRE = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip

_SIDES = {Eye.OD: ("N", "T"), Eye.OS: ("T", "N"), Eye.OU: ("L", "R")}
_CELLS = 60
_TITLE_HEIGHT = 16
_SYMBOL_FILLS = (
    "00000 01010 00000 01010 00000",
    "10101 01010 10101 01010 10101",
    "11111 10101 11111 10101 11111",
)


@dataclass(frozen=True)
class Layout:
    """Positions run from −1 to 1 across a square that just holds the field, with y upwards."""

    origin: Array
    degree: float
    true: Array
    labels: Array  # moved apart where an Octopus pattern crowds them
    pitch: float  # between labels
    reach_degrees: int


@lru_cache(maxsize=32)
def layout_of(places: tuple[Place, ...]) -> Layout:
    xy = np.array(places, float)
    apart = np.linalg.norm(xy[:, None] - xy, axis=2)
    nearest = np.where(apart > 0, apart, np.inf).min(1).clip(max=30)
    low, high = np.minimum(xy.min(0), 0), np.maximum(xy.max(0), 0)
    regular = np.ptp(nearest) < 1e-6
    step = nearest[0] if regular else (high - low).max() / 10
    degree = 2 / ((high - low).max() + step)
    origin = -degree * (low + high) / 2
    true = origin + degree * xy
    pitch = step * degree if regular else 1.55 / len(xy) ** 0.5
    labels = true if regular else _spread(true, origin, pitch)
    return Layout(origin, degree, true, labels, pitch, round(np.abs(xy).max() + regular * step / 2))


def _spread(true: Array, origin: Array, pitch: float) -> Array:
    """Pushes overlapping labels apart, but never across a meridian."""
    at, side, size = true.copy(), np.sign(true - origin), pitch * np.array([1.05, 0.78])
    for _ in range(150):
        gaps = (at[:, None] - at) / size
        distance = np.linalg.norm(gaps, ord=4, axis=2)[..., None]
        at += 0.3 * size * np.sum(gaps / distance.clip(1e-9) * (1 - distance).clip(0), axis=1)
        at = origin + side * np.maximum(side * (at - origin), size / 2)
        at = at.clip(size / 2 - 1, 1 - size / 2)
    return at


@lru_cache(maxsize=32)
def _blending(places: tuple[Place, ...]) -> tuple[Array, Array]:
    """Each cell's weights on the points of its own hemifield, and whether it was tested."""
    layout = layout_of(places)
    steps = (np.arange(_CELLS) + 0.5) * 2 / _CELLS - 1
    cells = np.stack(np.meshgrid(steps, -steps), axis=-1).reshape(-1, 2)
    heights = np.outer(cells[:, 1] - layout.origin[1], layout.true[:, 1] - layout.origin[1])
    squares = np.sum((cells[:, None] - layout.true) ** 2, axis=2)
    weights = (squares + (layout.pitch / 3) ** 2) ** -3 * np.where(heights < 0, 1e-6, 1)
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    ways = np.array([np.cos(angles), np.sin(angles)])
    inside = (cells @ ways <= (layout.true @ ways).max(0) + layout.pitch / 2).all(1)
    return weights / weights.sum(1, keepdims=True), inside


def grey_of(db: Array | float) -> Array:
    return np.take(GREYS, np.ceil((np.asarray(db) - 0.5) / 5).astype(int), mode="clip")


class FieldMap:
    def __init__(
        self, painter: QPainter, box: QRectF, points: Sequence[Point], eye: Eye, colours: Colours
    ) -> None:
        self.painter, self.points, self.eye, self.colours = painter, points, eye, colours
        self._places = tuple((point.x, point.y) for point in points)
        self._layout = layout_of(self._places)
        self._half = min(box.width(), box.height()) / 2
        self._centre, self._tiled = box.center(), False
        self.pitch = self._layout.pitch * self._half
        self.positions = [self._at(*xy) for xy in self._layout.labels.tolist()]
        self.box = square(self._centre, 2 * self._half)

    @property
    def is_regular(self) -> bool:
        return self._layout.labels is self._layout.true

    def _at(self, x: float, y: float) -> QPointF:
        return self._centre + QPointF(x, -y) * self._half

    def spots(self, texts: Iterable[str], *, true: bool = False) -> list[Spot]:
        positions = [self._at(*xy) for xy in self._layout.true.tolist()] if true else self.positions
        return [Spot(*pair) for pair in zip(positions, texts, strict=True)]

    def grey_scale(self) -> None:
        self._shade(grey_of(_blending(self._places)[0] @ [point.db for point in self.points]))

    def _shade(self, grey: Array) -> None:
        inside = _blending(self._places)[1]
        pixels = np.column_stack([grey, grey, grey, 255 * inside]).astype(np.uint8)
        # Enlarged here, since PDF viewers blur a small image.
        pixels = pixels.reshape(_CELLS, _CELLS, 4).repeat(4, 0).repeat(4, 1)
        image = QImage(pixels.data, 4 * _CELLS, 4 * _CELLS, QImage.Format.Format_RGBA8888)
        self.painter.drawImage(self.box, image.copy())

    def axes(self, *, lines: bool = True, labelled: bool = True) -> None:
        """With a tick every 10°, and the temporal and nasal sides named in the corners."""
        painter, layout, box = self.painter, self._layout, self.box
        origin = self._at(*layout.origin)
        painter.setPen(QPen(tint(self.colours.muted, 0.75, self.colours.card), 0.8))
        if lines:
            painter.drawLine(QPointF(box.left(), origin.y()), QPointF(box.right(), origin.y()))
            painter.drawLine(QPointF(origin.x(), box.top()), QPointF(origin.x(), box.bottom()))
        else:
            painter.fillRect(square(origin, 3), QColor(self.colours.text))
        if not labelled:
            return
        for degrees in range(-80, 90, 10) if lines and self.is_regular else ():
            for way in (QPointF(1, 0), QPointF(0, 1)):
                if box.contains(at := origin + way * (degrees * layout.degree * self._half)):
                    across = QPointF(way.y(), way.x()) * 1.5
                    painter.drawLine(at - across, at + across)
        left, right = _SIDES[self.eye]
        painter.setFont(font(9))
        painter.setPen(QColor(self.colours.muted))
        align = Qt.AlignmentFlag
        painter.drawText(box, align.AlignBottom | align.AlignLeft, left)
        painter.drawText(box, align.AlignBottom | align.AlignRight, right)
        painter.drawText(box, align.AlignTop | align.AlignRight, f"{layout.reach_degrees}°")

    def numbers(self, texts: Iterable[str], inks: Sequence[str] = ()) -> None:
        self.painter.setFont(font(int(np.clip(self.pitch * 0.54, 6, 14))))
        for index, (position, text) in enumerate(zip(self.positions, texts, strict=True)):
            # A meridian would strike through a number that has no tile behind it.
            if text and 0 in self._places[index] and not self._tiled:
                shape = square(position, self.pitch).adjusted(0, self.pitch / 5, 0, -self.pitch / 5)
                self.painter.fillRect(shape, QColor(self.colours.card))
            self.painter.setPen(QColor(inks[index] if inks else self.colours.text))
            self.painter.drawText(square(position, self.pitch), CENTRE, text)

    def symbols(self, levels: Iterable[float | None]) -> None:
        """Dark on light in every theme, as in the grey scale beside them."""
        if QColor(self.colours.card).lightness() < PAPER:
            self._shade(np.full(_CELLS**2, PAPER))
        for position, level in zip(self.positions, levels, strict=True):
            if level is not None:
                paint_symbol(self.painter, square(position, 0.62 * self.pitch), level)

    def tiles(self, fills: Iterable[QColor]) -> None:
        self._tiled = True
        for position, fill in zip(self.positions, fills, strict=True):
            self.painter.fillRect(self._tile(position, 0.94), fill)

    def outline(self, places: Collection[Place], *, true: bool = False) -> None:
        """Outlines the points at those places, with a rim that shows on any grey or red."""
        at = [self._at(*xy) for xy in self._layout.true.tolist()] if true else self.positions
        pairs = zip(at, self._places, strict=True)
        boxes = [self._tile(position, 1) for position, place in pairs if place in places]
        width = float(np.clip(self.pitch / 11, 1, 2))
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        for colour, pen in ((LIGHT.card, width + 1), (LIGHT.accent, width)):
            self.painter.setPen(QPen(QColor(colour), pen))
            self.painter.drawRects(boxes)

    def _tile(self, position: QPointF, share: float) -> QRectF:
        """Tiles are flatter where the points are crowded, so that they do not overlap."""
        trim = 0 if self.is_regular else 0.11 * self.pitch
        return square(position, share * self.pitch).adjusted(0, trim, 0, -trim)

    def say(self, text: str) -> None:
        self.painter.setFont(font(11))
        self.painter.setPen(QColor(self.colours.muted))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        self.painter.drawText(self.box.adjusted(12, 0, -12, 0), flags, text)


def square(centre: QPointF, side: float) -> QRectF:
    return QRectF(centre.x() - side / 2, centre.y() - side / 2, side, side)


def paint_symbol(painter: QPainter, box: QRectF, level: float) -> None:
    """Humphrey's symbols: a dot within normal limits, then squares that darken as p falls."""
    if box.width() >= 8:  # on whole pixels, or the patterns would blur to one grey
        box = QRectF(square(box.center(), 5 * round(box.width() / 5)).toRect())
    ink, rarity = QColor(LIGHT.text), sum(level <= limit for limit in LEVELS)
    if rarity in (0, len(LEVELS)):
        painter.fillRect(box if rarity else square(box.center(), 1.6), ink)
        return
    cell, shape = box.width() / 5, QPainterPath()
    for index, filled in enumerate(_SYMBOL_FILLS[rarity - 1].replace(" ", "")):
        if filled == "1":
            shape.addRect(box.left() + index % 5 * cell, box.top() + index // 5 * cell, cell, cell)
    painter.fillPath(shape, ink)


Panel = tuple[str, Callable[[QRectF], list[Spot]]]


def paint_panels(
    painter: QPainter, box: QRectF, rows: Sequence[Sequence[Panel]], colours: Colours
) -> list[Spot]:
    """Titled maps in a grid, as large as the box allows."""
    width, height = box.width() / len(rows[0]), box.height() / len(rows)
    side, spots = min(width - 8, height - _TITLE_HEIGHT - 4), []
    for down, panels in enumerate(rows):
        for across, (title, paint) in enumerate(panels):
            top = box.top() + down * height + (height - side - _TITLE_HEIGHT) / 2
            heading = QRectF(box.left() + across * width, top, width, _TITLE_HEIGHT - 2)
            painter.setFont(font(11))
            painter.setPen(QColor(colours.muted))
            painter.drawText(heading, CENTRE, title)
            spots += paint(
                square(QPointF(heading.center().x(), top + _TITLE_HEIGHT + side / 2), side)
            )
    return spots


def whole(value: float | None) -> str:
    """With a hyphen, as on a printout: a minus sign would run into the next number."""
    return "" if value is None else str(round(value))
