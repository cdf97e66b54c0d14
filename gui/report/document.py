"""The patient report: one page for each kind of test, and for each further protocol."""

import datetime as dt
from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPagedPaintDevice

from engine.clinic.outbound.reporting import Letterhead
from engine.clinic.patients.describing import provenance_of
from engine.clinic.results.views import ChartView
from engine.kinds.view import AnyView, EyePair
from engine.summary import display_name, identifiers
from gui.kinds.registry import ui_of
from gui.paper.page import RIGHT, Column, as_pdf, footer, pages_on
from gui.paper.sizes import Paper
from gui.widgets.theme import PRINT

_LOGO_HEIGHT = 28


def report_pdf(
    charts: Sequence[ChartView], paper: Paper | None = None, letterhead: Letterhead | None = None
) -> bytes:
    return as_pdf(paper, lambda pdf: paint_report(pdf, charts, letterhead))


def paint_report(
    device: QPagedPaintDevice,
    charts: Sequence[ChartView],
    letterhead: Letterhead | None,
) -> None:
    pages = [
        (chart, pair, body)
        for chart in charts
        for pair in chart.pairs
        for body in ui_of(chart.kind).report_pages(pair)
    ]
    with pages_on(device) as new_page:
        for number, (chart, pair, body) in enumerate(pages, start=1):
            page = new_page()
            if letterhead:
                _letterhead(page, letterhead)
            _header(page, chart, pair)
            footer(page, body.notes or _priors(chart, pair), f"Page {number} of {len(pages)}")
            body.draw(page)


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
    what.text(pair.title, 11, colour=PRINT.muted, align=RIGHT, one_line=len(pair.title) > 70)
    if chart.patient.simulated:
        what.text("SIMULATED PATIENT", 11, bold=True, colour=PRINT.watch, align=RIGHT)
    page.below(who, what)
    page.rule(10, PRINT.text, 1.2)
