"""Writeups as a PDF, flowing over as many pages as they need."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtGui import QFontMetricsF

from engine.tasks import Progress, Task
from engine.writeups import Table, Writeup
from gui.figures.plot_figure import PlotFigure
from gui.paper.page import Column, as_pdf, footer
from gui.paper.sizes import Paper
from gui.widgets.theme import PRINT, font

_PLOT_HEIGHT = 190
_DRAWING = Progress("Drawing", 0.0)


def writeups_pdf(
    title: str, subject: str, writeups: Sequence[Writeup], paper: Paper | None = None
) -> Task[bytes]:
    """Each step draws one plot, or one row of a table."""

    def document(new_page: Callable[[], Column]) -> Task[None]:
        flow = _Flow(new_page, title, subject)
        for writeup in writeups:
            yield from _writeup(flow, writeup)

    return as_pdf(document, paper)


class _Flow:
    def __init__(self, new_page: Callable[[], Column], title: str, subject: str) -> None:
        self._new_page, self._title, self._subject = new_page, title, subject
        self._pages = 0
        self._turn()

    def room(self, height: float) -> Column:
        """Returns the page to write on, which is a new one if this one lacks the room."""
        if self._page.y + height > self._page.bottom:
            self._turn()
        return self._page

    def _turn(self) -> None:
        self._page = page = self._new_page()
        self._pages += 1
        page.text(self._title, 18 if self._pages == 1 else 12, bold=True)
        page.text(self._subject, 10, colour=PRINT.muted)
        page.rule(8, PRINT.text, 1.2)
        footer(page, [], f"Page {self._pages}")


def _writeup(flow: _Flow, writeup: Writeup) -> Task[None]:
    page = flow.room(330 if writeup.plots else 160)
    page.text(writeup.title, 15, bold=True, colour=PRINT.accent)
    for index, paragraph in enumerate(writeup.text):
        page.take(3)
        page.text(paragraph, 10 if index else 11, colour=PRINT.muted if index else PRINT.text)
    page.take(10)
    wide = len(writeup.plots) <= 4 or any(layer.name for layer in writeup.plots[-1].layers)
    across = writeup.plots_across or (2 if wide else 3)
    for first in range(0, len(writeup.plots), across):
        page = flow.room(_PLOT_HEIGHT + 24)
        columns = page.split(*[1] * across, gap=16)
        for column, plot in zip(columns, writeup.plots[first:], strict=False):
            column.text(plot.title, 10, bold=True, one_line=True)
            figure = PlotFigure(text_size=9)
            column.figure(figure, partial(figure.draw_plot, plot, PRINT), _PLOT_HEIGHT)
            yield _DRAWING
        page.below(*columns, gap=8)
    for table in writeup.tables:
        if table.shown and table.rows:
            yield from _table(flow, table)
    flow.room(0).take(10)


def _table(flow: _Flow, table: Table) -> Task[None]:
    headings = [heading.text for heading in table.shown.values()]
    metrics = QFontMetricsF(font(9, bold=True))
    widths = [
        min(220, max(map(metrics.horizontalAdvance, cells)) + 8)
        for cells in zip(headings, *table.cells, strict=True)
    ]

    def write(page: Column, cells: Sequence[str], *, bold: bool = False) -> None:
        columns = page.split(*widths)
        for column, text in zip(columns, cells, strict=True):
            column.text(text, 9, bold=bold, one_line=True)
        page.below(*columns)
        page.rule(2, PRINT.border if bold else PRINT.grid)

    headed = None
    for cells in table.cells:
        page = flow.room(20 if headed else min(120, 18 * len(table.rows) + 24))
        if page is not headed:
            write(headed := page, headings, bold=True)
        write(page, cells)
        yield _DRAWING
    flow.room(0).take(10)
