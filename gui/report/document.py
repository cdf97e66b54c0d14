"""The patient report: one page for each kind of test, and for each further protocol."""

import datetime as dt
from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPagedPaintDevice

from engine import DISCLAIMER, __version__
from engine.clinic.describing import provenance_of
from engine.clinic.kinds import Viewpoint
from engine.clinic.reporting import Letterhead
from engine.clinic.views import ChartView, Sheet
from engine.summary import day, display_name, identifiers
from gui.report.kinds import PAGES
from gui.report.paper import Paper
from gui.report.sheet import RIGHT, Column, as_pdf, pages_on
from gui.theme import PRINT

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
    printed = {chart.kind: _as_printed(chart) for chart in charts}
    pages = [
        (chart, sheet, body)
        for kind, chart in printed.items()
        for sheet in chart.sheets
        for body in PAGES[kind](sheet, printed)
    ]
    with pages_on(device) as new_page:
        for number, (chart, sheet, body) in enumerate(pages, start=1):
            page = new_page()
            if letterhead:
                _letterhead(page, letterhead)
            _header(page, chart, sheet)
            footer(page, body.notes or _priors(sheet), f"Page {number} of {len(pages)}")
            body.draw(page)


def _priors(sheet: Sheet) -> list[str]:
    ids = {v.outcome.prior.id for v in sheet.present if v.outcome and v.outcome.prior}
    notes = [f"{line}." for line in provenance_of(sheet)]
    notes[-1] += f" Prior ID {', '.join(sorted(ids))}." if ids else ""
    return notes


def _as_printed(chart: ChartView) -> ChartView:
    """A report is of the latest test, whichever one the screen is showing."""
    return chart.seen_from(Viewpoint(chart.eyes[0].viewpoint.horizon))


def footer(page: Column, notes: Sequence[str], place: str) -> None:
    """Writes at the foot of the page, and leaves the rest of it to be filled."""
    top = page.y
    height = sum(page.height_of(note, 9) for note in notes) + 2 * page.height_of("x", 9) + 16
    page.y = page.bottom - height
    page.rule()
    for note in notes:
        page.text(note, 9, colour=PRINT.muted)
    page.take(3)
    page.text(DISCLAIMER, 9, bold=True)
    left, right = page.split(3, 1)
    now = dt.datetime.now()
    left.text(f"Sightcast {__version__} · {day(now.date())} {now:%H:%M}", 9, colour=PRINT.muted)
    right.text(place, 9, colour=PRINT.muted, align=RIGHT)
    page.y, page.bottom = top, page.bottom - height - 4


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


def _header(page: Column, chart: ChartView, sheet: Sheet) -> None:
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
    what.text(sheet.title, 11, colour=PRINT.muted, align=RIGHT, one_line=len(sheet.title) > 70)
    if chart.patient.simulated:
        what.text("SIMULATED PATIENT", 11, bold=True, colour=PRINT.watch, align=RIGHT)
    page.below(who, what)
    page.rule(10, PRINT.text, 1.2)
