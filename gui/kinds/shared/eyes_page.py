"""A report page with the two eyes side by side: verdict, plot, figures and tests."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF

from engine.clinic.patients.describing import event_in_words
from engine.kinds.view import AnyView, EyePair
from engine.measurements import Eye
from engine.summary import Concern, Remark
from gui.kinds.shared.eye_figure import EyeFigure
from gui.paper.page import RIGHT, Column
from gui.widgets.marks import chip_width, paint_chip, paint_shares
from gui.widgets.theme import PRINT, font

_PLOT_HEIGHT, _SHORT_PLOT_HEIGHT = 270, 170
_MOST_LISTED = 12


def draw_eyes(
    page: Column,
    pair: EyePair[AnyView],
    figure_type: type[EyeFigure],
    more_details: Sequence[EyePair[AnyView]] = (),
) -> Iterator[None]:
    """Draws section by section, so that the two eyes stay level. The figures under the plot are
    given again for each of `more_details`, which are the same pair from other viewpoints."""
    height = _SHORT_PLOT_HEIGHT if more_details else _PLOT_HEIGHT
    columns = page.split(*[1] * len(pair.eyes), gap=26)
    present = []
    for column, (eye, view) in zip(columns, pair.eyes.items(), strict=True):
        draw_verdict(column, eye, view)
        if view:
            present.append((column, view))

    def plot(column: Column, view: AnyView) -> None:
        figure = figure_type(text_size=10)
        column.figure(figure, partial(figure.draw, view, pair, PRINT), height)

    def details_in(seen: EyePair[AnyView], column: Column, view: AnyView) -> None:
        draw_details(column, seen.eyes[view.series.key.eye] or view)

    details = [partial(details_in, seen) for seen in (pair, *more_details)]
    sections: list[Callable[[Column, AnyView], None]] = [plot, *details, draw_tests]
    for section in sections:
        page.below(*columns, gap=6)
        for column, view in present:
            column.y = page.y
            section(column, view)
            yield


def draw_verdict(column: Column, eye: Eye, view: AnyView | None) -> None:
    column.text(eye.label, 14, bold=True)
    column.take(5)
    if view is None:
        column.text("No tests of this eye.", 11, colour=PRINT.muted)
        return
    summary = view.summary
    box = QRectF(column.take(22))
    box.setWidth(chip_width(summary.verdict, 12))
    paint_chip(column.painter, box, summary.verdict, summary.concern, PRINT, 12)
    column.take(5)
    column.text(summary.sentence, 12)


def draw_details(column: Column, view: AnyView) -> None:
    summary = view.summary
    if summary.figures:
        column.rule()
        tiles = column.split(*[1] * len(summary.figures), gap=4)
        for tile, figure in zip(tiles, summary.figures, strict=True):
            tile.text(figure.label, 9, colour=PRINT.muted, one_line=True)
            tile.text(figure.value, 16, bold=True, one_line=True)
            for detail in figure.details:
                tile.text(detail, 9, colour=PRINT.muted)
        column.below(*tiles)
    if summary.shares:
        column.take(6)
        column.text(summary.shares.title, 9, colour=PRINT.muted)
        paint_shares(column.painter, column.take(20), summary.shares.parts, PRINT, 8)
    if summary.table:
        column.take(4)
    for index, row in enumerate(summary.table):
        heading, *cells = column.split(2.2, *[1] * (len(row) - 1))
        size = 9 if len(row) < 10 else 7
        heading.text(row[0], size, colour=PRINT.muted)
        for cell, text in zip(cells, row[1:], strict=True):
            cell.text(text, size, bold=index == 1, align=RIGHT)
        column.below(heading, gap=1)
    draw_remarks(column, summary.remarks)


def draw_remarks(column: Column, remarks: Sequence[Remark]) -> None:
    if remarks:
        column.rule()
    for remark in remarks:
        heading, words = column.split(1, 3.6, gap=4)
        heading.text(remark.label, 9, colour=PRINT.muted)
        words.text(remark.text, 9, bold=remark.concern >= Concern.WATCH)
        column.below(heading, words, gap=2)


def draw_tests(column: Column, view: AnyView) -> None:
    """Where the page cannot hold everything, the earliest are counted instead of listed."""
    line = column.height_of("x", 10)

    def lines_left(reserved: int) -> int:
        return max(0, int((column.bottom - column.y) / line) - reserved)

    def section(title: str, texts: Sequence[str], reserved: int) -> None:
        shown = texts[len(texts) - min(len(texts), lines_left(reserved), _MOST_LISTED) :]
        rest = f" (the last {len(shown)} follow)" if 0 < len(shown) < len(texts) else ""
        column.text(f"{title}: {len(texts) or 'none'}{rest}", 11, bold=True)
        for text in shown:
            column.text(text, 10, one_line=True)
        column.take(4)

    column.rule(4)
    if view.series.events:
        section("Events", [event_in_words(event) for event in view.series.events], reserved=10)
    excluded = [entry for entry in view.series.entries if not entry.used]
    reasons = [f"{e.test.time_in_words}, {e.test.value_in_words}: {e.exclusion}" for e in excluded]
    section("Tests excluded", reasons, reserved=4)
    used = view.series.used
    column.text(f"Tests used: {len(used) or 'none'}", 11, bold=True)
    fits = len(used) <= 2 * lines_left(0)
    if earliest := () if fits else used[: len(used) - 2 * lines_left(1)]:
        first, last = earliest[0].time_in_words, earliest[-1].time_in_words
        column.text(f"{len(earliest)} from {first} to {last}", 10, one_line=True)
    listed = used[len(earliest) :]
    rows = math.ceil(len(listed) / 2)
    for index, half in enumerate(column.split(1, 1, gap=10)):
        for test in listed[index * rows : (index + 1) * rows]:
            wide = QFontMetricsF(font(10)).horizontalAdvance(test.value_in_words) + 2
            when, value = half.split(half.width - wide, wide)
            when.text(test.time_in_words, 10, colour=PRINT.muted, one_line=True)
            value.text(test.value_in_words, 10, align=RIGHT, one_line=True)
            half.below(when)
