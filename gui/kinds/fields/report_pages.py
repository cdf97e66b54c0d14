"""The report pages for visual fields: the MD trend, the fields, and the points' changes."""

import datetime as dt
import math
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from engine.clinic.patients.describing import status_of
from engine.clinic.results.views import ChartView
from engine.kinds.fields import maps
from engine.kinds.fields.local import change_wording, wording
from engine.kinds.fields.local.analysis import LocalResult
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.sight import risk_wording
from engine.kinds.fields.sight.eyes import is_unexplained
from engine.kinds.fields.sight.risk import sight_risk
from engine.kinds.fields.view import FieldView
from engine.kinds.view import AnyView, EyePair, narrowed
from engine.measurements import Series
from engine.summary import Remark
from gui.kinds.fields.change_figure import ChangeFigure
from gui.kinds.fields.field_map import paint_panels
from gui.kinds.fields.md_figure import FieldFigure
from gui.kinds.fields.printout import CAPTION_LINES, paint_printout, paint_thumbnail
from gui.kinds.fields.progression import Progression, latest_field_panel
from gui.kinds.interface import LetterPart
from gui.kinds.shared.eyes_page import draw_heading, draw_remarks, draw_warning, eyes_body
from gui.paper.page import Body, Column
from gui.widgets.theme import PRINT

_PRINTOUT_HEIGHT, _MAPS_HEIGHT, _ROW_HEIGHT = 545, 370, 21
_CHANGE_HEIGHT, _CHANGE_WORDS_HEIGHT = 600, 130
_LEAST_STRIP_HEIGHT = 150
_NARROWEST_THUMBNAIL = 28


def report_pages(pair: EyePair[FieldView]) -> list[Body]:
    pages = [eyes_body(pair, FieldFigure)]
    if any(maps.latest_with_points(view.series) for view in pair.present):
        pages.append(Body(partial(_draw_fields, pair=pair), [maps.KEY]))
    found = [local for view in pair.present if view.result and (local := view.result.local)]
    if any(local.change_map for local in found):
        pages.append(Body(partial(_draw_each_eye, _draw_change, pair), [maps.SIDES]))
    if any(local.points or local.new_defect or local.worsening for local in found):
        pages.append(Body(partial(_draw_each_eye, _draw_rates, pair), [wording.MEANING]))
    return [_with_warnings(pair, page) for page in pages]


def letter_part(chart: ChartView) -> LetterPart:
    views, notes = [narrowed(view, FieldView) for view in chart.eyes], []
    if is_unexplained(views):
        notes.append(Remark(risk_wording.TITLE, risk_wording.UNEXPLAINED))
    elif risk := sight_risk(views, chart.patient.person, dt.date.today()):
        text = " ".join([risk_wording.sentence(risk), *risk_wording.caveats(risk)])
        if risk.disabling.band and not risk.blind.already:
            text += " A lifetime's chance is an extrapolation."
        notes.append(Remark(risk_wording.TITLE, text))
    has_points = any(
        maps.latest_with_points(view.series) for view in chart.pairs[0].of_type(FieldView).present
    )
    return LetterPart(notes, _paint_latest_field if has_points else None)


def _paint_latest_field(view: AnyView, painter: QPainter, box: QRectF) -> None:
    eye = narrowed(view, FieldView)
    if (entry := maps.latest_with_points(eye.series)) and entry.used:
        local = eye.result.local if eye.result else None
        panel = latest_field_panel(painter, entry.test, local, PRINT)
        paint_panels(painter, box, [[panel]], PRINT)


def _with_warnings(pair: EyePair[FieldView], body: Body) -> Body:
    def warned(draw: Callable[[Column], Iterator[None]], page: Column) -> Iterator[None]:
        for warning in filter(None, (view.warning() for view in pair.present)):
            draw_warning(page, warning)
        return draw(page)

    sequel = body.after_letter and partial(warned, body.after_letter)
    return Body(partial(warned, body.draw), body.notes, sequel)


def _draw_fields(page: Column, pair: EyePair[FieldView]) -> Iterator[None]:
    columns = page.split(*[1] * len(pair.eyes), gap=26)
    mapped = []
    for column, (eye, view) in zip(columns, pair.eyes.items(), strict=True):
        column.text(eye.label, 14, bold=True)
        if view and (entry := maps.latest_with_points(view.series)):
            shown = view.printout_of(entry.test)
            column.text(
                f"{entry.test.time_in_words} · {maps.indices_in_words(entry.test)}", 10, bold=True
            )
            column.text(maps.reliability_in_words(entry.test), 9, colour=PRINT.muted)
            if not entry.used:
                column.text(status_of(entry), 9, bold=True, colour=PRINT.alert, one_line=True)
            mapped.append((column, view, shown))
        else:
            column.text("No test of this eye has points.", 11, colour=PRINT.muted)
    page.below(*columns, gap=4)
    height = min(_PRINTOUT_HEIGHT, page.bottom - page.y - _LEAST_STRIP_HEIGHT)
    for column, view, shown in mapped:
        column.y = page.y
        box = column.take(height if shown.has_probabilities else 0.7 * height)
        paint_printout(column.painter, box, shown, PRINT, wide=False)
        column.text(shown.source, 9, colour=PRINT.muted)
        yield
        _draw_visits(column, view)
        yield


def _draw_visits(column: Column, view: FieldView) -> None:
    """As large as lets them all fit. Only past about fifty are the earliest left out."""
    entries = [entry for entry in view.series.entries if entry.test.points]
    if len(entries) == 1:
        return
    column.rule()
    room = column.bottom - column.y - column.height_of("x", 11)
    for across in range(5, int(column.width / _NARROWEST_THUMBNAIL) + 1):
        width = column.width / across
        size = min(9, int(width / 4.9))
        height = width + CAPTION_LINES * (size + 2) + 2
        if (fitting := across * math.floor(room / height)) >= len(entries):
            break
    shown = entries[max(len(entries) - fitting, 0) :]
    title = f"{len(entries)} fields, with MD (dB)"
    title += f": the last {len(shown)}" if len(shown) < len(entries) else ""
    column.text(title, 11, bold=True)
    for index, entry in enumerate(shown):
        down, along = divmod(index, across)
        box = QRectF(column.left + along * width, column.y + down * height, width, height - 2)
        paint_thumbnail(column.painter, box, entry, PRINT, size)


def _draw_each_eye(
    draw: Callable[[Column, Series[FieldTest], LocalResult], None],
    pair: EyePair[FieldView],
    page: Column,
) -> Iterator[None]:
    """Draws each eye's verdict, and under it a view of its points."""
    columns = page.split(*[1] * len(pair.eyes), gap=26)
    for column, (eye, view) in zip(columns, pair.eyes.items(), strict=True):
        draw_heading(column, eye, view)
    page.below(*columns, gap=8)
    for column, view in zip(columns, pair.eyes.values(), strict=True):
        column.y = page.y
        if view and view.result and (local := view.result.local):
            draw(column, view.series, local)
        elif view:
            column.text(wording.why_none(pending=False), 11, colour=PRINT.muted)
        yield


def _draw_change(column: Column, series: Series[FieldTest], local: LocalResult) -> None:
    column.text("Change from baseline", 11, bold=True)
    if (change := local.change_map) is None:
        column.text(change_wording.NO_MAP, 11, colour=PRINT.muted)
        return
    box = column.take(min(_CHANGE_HEIGHT, column.bottom - column.y - _CHANGE_WORDS_HEIGHT))
    ChangeFigure(column.painter, series, local, change, PRINT).paint(box, wide=False)
    draw_remarks(column, change_wording.remarks(series, change))
    column.take(4)
    column.text(change_wording.key(series, local), 9, colour=PRINT.muted)


def _draw_rates(column: Column, series: Series[FieldTest], local: LocalResult) -> None:
    figure = Progression(column.painter, series, local, PRINT)
    figure.maps(column.take(_MAPS_HEIGHT if local.points else _MAPS_HEIGHT / 2), wide=False)
    column.text(wording.key(series, local), 9, colour=PRINT.muted)
    if local.points:
        column.take(6)
        figure.table(column.take(_ROW_HEIGHT * (len(local.clusters) + 1)), 9)
    draw_remarks(column, wording.evidence(series, local))
