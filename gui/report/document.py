"""The patient report: one page for each kind of test, and for each further protocol."""

import datetime as dt
from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from engine.clinic.outbound.reporting import Letterhead
from engine.clinic.patients.describing import provenance_of
from engine.clinic.results.views import ChartView
from engine.kinds.view import AnyView, EyePair, Viewpoint
from engine.summary import display_name, identifiers
from engine.tasks import Progress, Task
from gui.kinds.registry import ui_of
from gui.kinds.shared.working_out import worked_out_chart
from gui.paper.page import RIGHT, Column, Document, as_pdf, footer
from gui.paper.sizes import Paper
from gui.widgets.theme import PRINT
from gui.work.engine import on_window_thread

_LOGO_HEIGHT = 28


def report_pdf(
    charts: Sequence[ChartView], paper: Paper | None = None, letterhead: Letterhead | None = None
) -> bytes:
    """Call it from a worker or a command. The window's thread is asked only to draw the pages."""
    return on_window_thread(as_pdf(report_document(charts, letterhead), paper))


def report_document(charts: Sequence[ChartView], letterhead: Letterhead | None) -> Document:
    """Works out all that the pages say, so that the document that it returns has only to draw."""
    pages = [
        (chart, pair, body)
        for chart in charts
        for pair in worked_out_chart(chart, Viewpoint()).pairs
        for body in ui_of(chart.kind).report_pages(pair)
    ]

    def document(new_page: Callable[[], Column]) -> Task[None]:
        for number, (chart, pair, body) in enumerate(pages, start=1):
            page = new_page()
            if letterhead:
                _letterhead(page, letterhead)
            _header(page, chart, pair)
            footer(page, body.notes or _priors(chart, pair), f"Page {number} of {len(pages)}")
            progress = Progress("Drawing", number / len(pages))
            for _ in body.draw(page):
                yield progress
            yield progress

    return document


def _priors(chart: ChartView, pair: EyePair[AnyView]) -> list[str]:
    ids = {v.outcome.prior.id for v in pair.present if v.outcome and v.outcome.prior}
    notes = [f"{line}." for line in provenance_of(chart.kind, pair)]
    notes[-1] += f" Prior ID {', '.join(sorted(ids))}." if ids else ""
    return notes


def _letterhead(page: Column, letterhead: Letterhead) -> None:
    """It reaches into the top margin, so that the page below keeps nearly all its room."""
    if not (letterhead.name or letterhead.logo):
        return
    page.y -= _LOGO_HEIGHT - 4
    box, logo = page.take(_LOGO_HEIGHT), QImage.fromData(letterhead.logo)
    if not logo.isNull():
        width = logo.width() * _LOGO_HEIGHT / logo.height()
        page.painter.drawImage(QRectF(box.left(), box.top(), width, _LOGO_HEIGHT), logo)
        box.adjust(width + 8, 6, 0, 0)
    else:
        box.adjust(0, 8, 0, 0)
    Column(page.painter, box).text(
        letterhead.name, 12, bold=True, colour=PRINT.muted, one_line=True
    )
    page.take(3)


def _header(page: Column, chart: ChartView, pair: EyePair[AnyView]) -> None:
    person = chart.patient.person
    who, what = page.split(2, 1, gap=16)
    name = display_name(person)
    who.text(name, 20 if len(name) < 60 else 13, bold=True)
    who.take(2)
    who.text("  ·  ".join(identifiers(person, dt.date.today())), 12)
    if person.diagnosis:
        who.text(person.diagnosis, 11, colour=PRINT.muted, one_line=True)
    what.take(5)
    what.text(chart.kind.label, 15, bold=True, colour=PRINT.accent, align=RIGHT)
    what.take(2)
    # The title is never shortened, since two series may differ only in their last words.
    what.text(pair.title, 11 if len(pair.title) <= 70 else 8, colour=PRINT.muted, align=RIGHT)
    if chart.patient.simulated:
        what.text("SIMULATED PATIENT", 11, bold=True, colour=PRINT.watch, align=RIGHT)
    page.below(who, what)
    page.rule(10, PRINT.text, 1.2)
