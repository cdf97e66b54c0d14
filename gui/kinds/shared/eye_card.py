"""One eye's result: its verdict, plot and figures."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QLayout, QSizePolicy, QWidget

from engine.kinds.view import AnyView, EyePair
from engine.measurements import Eye
from engine.summary import Concern, Figure, Remark, Shares, Summary
from gui.figures.view import FigureView
from gui.kinds.shared.eye_figure import EyeFigure
from gui.widgets.basics import (
    STRETCH,
    OneLine,
    Slot,
    column,
    frame,
    grid_layout,
    holder,
    label,
    row,
    tooltip,
)
from gui.widgets.marks import CHIP_HEIGHT, chip_width, paint_chip, paint_shares
from gui.widgets.theme import Colours, Theme

_NARROWEST_TEXT = 340  # a card that is narrower has not been laid out yet


class VerdictChip(QLabel):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme, self._concern = theme, Concern.NONE

    def show_verdict(self, verdict: str, concern: Concern) -> None:
        self._concern = concern
        self.setText(verdict)
        self.setFixedSize(round(chip_width(verdict)), CHIP_HEIGHT)
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            box = QRectF(self.rect())
            paint_chip(painter, box, self.text(), self._concern, self._theme.colours)


class SharesBar(QWidget):
    def __init__(self, shares: Shares, theme: Theme) -> None:
        super().__init__()
        self._shares, self._theme = shares, theme
        self.setFixedHeight(22)
        self.setToolTip(tooltip(shares.meaning))
        self.setAccessibleName(shares.meaning)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_shares(painter, QRectF(self.rect()), self._shares.parts, self._theme.colours, 11)


class EyeCard(QFrame):
    resized = Signal()

    def __init__(self, figure: EyeFigure, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._theme = theme
        self.shows_plots = True  # with their details; a subclass may show something else instead
        self.title = label(size=15, bold=True)
        self.chip = VerdictChip(theme)
        self.sentence = label(wrap=True)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.figure = figure
        self.plot = FigureView(self.figure)
        self.details = Slot()
        self._absent = label(role="muted", wrap=True)
        self._absent.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.plot_row = row(self.plot, spacing=4)
        self.plot_row.setStretch(0, 1)
        self._plots = holder(self.plot_row)
        self.body = column(
            row(self.title, STRETCH, self.chip),
            self.sentence,
            self._plots,
            self._absent,
            self.details,
            spacing=4,
            margins=(14, 10, 14, 9),
        )
        self.body.setStretchFactor(self._plots, 1)
        self.body.setStretchFactor(self._absent, 1)
        self.setLayout(self.body)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.resized.emit()

    def sentence_height(self) -> int:
        """It is two lines or more, so that the plots seldom move from one patient to the next."""
        metrics = self.sentence.fontMetrics()
        width = self.contentsRect().marginsRemoved(self.body.contentsMargins()).width()
        room = QRect(0, 0, max(width, _NARROWEST_TEXT), 0)
        needed = metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, self.sentence.text())
        return max(needed.height(), 2 * metrics.lineSpacing()) + 2

    def say(self, why_empty: str) -> None:
        self._absent.setText(why_empty)
        self._absent.setVisible(bool(why_empty))

    def show_eye(self, pair: EyePair[AnyView], eye: Eye) -> None:
        view = pair.eyes[eye]
        self.title.setText(eye.label)
        self.say("" if view else "No tests of this eye")
        for widget in (self.chip, self.sentence):
            widget.setVisible(view is not None)
        self._plots.setVisible(self.shows_plots and view is not None)
        self.details.setVisible(self.shows_plots)
        summary = view.summary if view else Summary("", "", Concern.NONE)
        self.chip.show_verdict(summary.verdict, summary.concern)
        self.sentence.setText(summary.sentence)
        if self.shows_plots:
            self.details.put(self._details(summary))
        if view and self.shows_plots:
            self.figure.draw(view, pair, self._theme.colours)

    def _details(self, summary: Summary) -> QLayout:
        parts: list[QWidget | QLayout] = []
        if summary.figures:
            parts += [frame("rule"), figure_row(summary.figures)]
        if summary.shares:
            parts.append(SharesBar(summary.shares, self._theme))
        if summary.table:
            parts += [frame("rule"), _table(summary.table)]
        if summary.remarks:
            parts += [remark_grid(summary.remarks, self._theme.colours)]
        return column(*parts, STRETCH, spacing=5)


def remark_grid(remarks: Sequence[Remark], colours: Colours) -> QLayout:
    grid = grid_layout(10, 1)
    grid.setColumnStretch(1, 1)
    for index, remark in enumerate(remarks):
        text = OneLine(12, bold=remark.concern >= Concern.WATCH)
        text.show_text(remark.text)
        if remark.concern >= Concern.WATCH:
            text.setStyleSheet(f"OneLine {{ color: {colours.of(remark.concern)} }}")
        grid.addWidget(label(remark.label, 12, role="muted"), index, 0)
        grid.addWidget(text, index, 1)
    return grid


def figure_row(figures: Sequence[Figure]) -> QLayout:
    layout = row(spacing=8)
    for figure in figures:
        lines = []
        for text, line in (
            (figure.label, OneLine(12, role="muted")),
            (figure.value, OneLine(19, bold=True)),
            *((detail, OneLine(12, role="muted")) for detail in figure.details),
        ):
            line.setText(text)
            lines.append(line)
        tile = holder(column(*lines, STRETCH, spacing=1))
        tile.setToolTip(tooltip(figure.meaning))
        layout.addWidget(tile, 1)
    return layout


def _table(rows: Sequence[Sequence[str]]) -> QLayout:
    grid = grid_layout(4, 2)
    for index, cells in enumerate(rows):
        for place, text in enumerate(cells):
            main = index == 1 and place > 0
            cell = label(
                text, 12 if len(cells) < 10 else 10, bold=main, role="" if main else "muted"
            )
            if place:
                cell.setAlignment(Qt.AlignmentFlag.AlignRight)
                grid.setColumnStretch(place, 1)
            grid.addWidget(cell, index, place)
    return grid
