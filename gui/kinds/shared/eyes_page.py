"""A report page with the two eyes side by side: verdict, plot, figures and tests."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF

from engine.clinic.describing import event_in_words, time_of, value_of
from engine.clinic.kinds import Viewpoint
from engine.clinic.views import EyeView, Sheet
from engine.measurements import Eye, Kind
from engine.summary import Concern, Remark
from gui.figures.kinds import FIGURES
from gui.figures.marks import chip_width, paint_chip, paint_shares
from gui.report.sheet import RIGHT, Column
from gui.theme import PRINT, font

_PLOT_HEIGHT, _SHORT_PLOT_HEIGHT = 270, 170
_MOST_LISTED = 12


def draw_eyes(page: Column, sheet: Sheet) -> None:
    """Section by section, so that the two eyes stay level."""
    viewpoints = [view.viewpoint for view in sheet.present[:1]]
    if sheet.kind is Kind.CONTRAST and any(len(view.series.used) > 1 for view in sheet.present):
        viewpoints += [viewpoints[0].showing(view) for view in ("change", "trend")]
    height = _PLOT_HEIGHT if len(viewpoints) == 1 else _SHORT_PLOT_HEIGHT
    columns = page.split(*[1] * len(sheet.eyes), gap=26)
    present = []
    for column, (eye, view) in zip(columns, sheet.eyes.items(), strict=True):
        draw_verdict(column, eye, view)
        if view:
            present.append((column, view))

    def plot(column: Column, view: EyeView) -> None:
        figure = FIGURES[sheet.kind](text_size=10)
        column.figure(figure, partial(figure.draw, view, sheet, PRINT), height)

    details = [partial(draw_details, viewpoint) for viewpoint in viewpoints]
    sections: list[Callable[[Column, EyeView], None]] = [plot, *details, draw_tests]
    for section in sections:
        page.below(*columns, gap=6)
        for column, view in present:
            column.y = page.y
            section(column, view)


def draw_verdict(column: Column, eye: Eye, view: EyeView | None) -> None:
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


def draw_details(viewpoint: Viewpoint, column: Column, view: EyeView) -> None:
    summary = replace(view, viewpoint=viewpoint).summary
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
        column.text("Chance of each rate (dB/y)", 9, colour=PRINT.muted)
        paint_shares(column.painter, column.take(20), summary.shares, PRINT, 8)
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


def draw_tests(column: Column, view: EyeView) -> None:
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
    reasons = [f"{time_of(e.test)}, {value_of(e.test)}: {e.exclusion}" for e in excluded]
    section("Tests excluded", reasons, reserved=4)
    used = view.series.used
    column.text(f"Tests used: {len(used) or 'none'}", 11, bold=True)
    fits = len(used) <= 2 * lines_left(0)
    if earliest := () if fits else used[: len(used) - 2 * lines_left(1)]:
        first, last = time_of(earliest[0]), time_of(earliest[-1])
        column.text(f"{len(earliest)} from {first} to {last}", 10, one_line=True)
    listed = used[len(earliest) :]
    rows = math.ceil(len(listed) / 2)
    for index, half in enumerate(column.split(1, 1, gap=10)):
        for test in listed[index * rows : (index + 1) * rows]:
            wide = QFontMetricsF(font(10)).horizontalAdvance(value_of(test)) + 2
            when, value = half.split(half.width - wide, wide)
            when.text(time_of(test), 10, colour=PRINT.muted, one_line=True)
            value.text(value_of(test), 10, align=RIGHT, one_line=True)
            half.below(when)
