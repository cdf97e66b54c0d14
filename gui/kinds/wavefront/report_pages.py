"""The report pages for wavefronts: the comparison, then image quality and change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from engine.clinic.optics import with_contrast
from engine.clinic.views import ChartView, EyeView, Sheet
from engine.measurements import Kind
from engine.wavefront.selection import View
from gui.figures.wavefront_figure import WavefrontFigure
from gui.report.eyes import draw_details, draw_tests, draw_verdict
from gui.report.sheet import Body, Column
from gui.theme import PRINT

_HEIGHTS: dict[View, int] = {"overview": 240, "numbers": 205, "quality": 175, "change": 205}


def wavefront_pages(sheet: Sheet, charts: Mapping[Kind, ChartView]) -> list[Body]:
    sheet = next(s for s in with_contrast(charts)[Kind.WAVEFRONT].sheets if s.title == sheet.title)
    chosen = [view.elaboration for view in sheet.present if view.result and view.elaboration]
    if not any(one.quality for one in chosen):
        return [Body(partial(_page, sheet, ["overview"], first=True, last=True))]
    later: list[View] = ["quality", "change"] if any(one.change for one in chosen) else ["quality"]
    return [
        Body(partial(_page, sheet, ["overview", "numbers"], first=True, last=False)),
        Body(partial(_page, sheet, later, first=False, last=True)),
    ]


def _page(sheet: Sheet, views: Sequence[View], page: Column, *, first: bool, last: bool) -> None:
    """Section by section, so that the two eyes stay level."""
    columns = dict(zip(sheet.eyes, page.split(*[1] * len(sheet.eyes), gap=26), strict=True))

    def section(seen: Sheet, draw: Callable[[Column, EyeView], object]) -> None:
        page.below(*columns.values(), gap=6)
        for eye, column in columns.items():
            column.y = page.y
            if view := seen.eyes[eye]:
                draw(column, view)

    for eye, column in columns.items():
        if first:
            draw_verdict(column, eye, sheet.eyes[eye])
        else:
            column.text(eye.label, 14, bold=True)
    for name in views:
        seen = replace(sheet, eyes={eye: v and _showing(v, name) for eye, v in sheet.eyes.items()})
        section(seen, partial(_figure, seen, name))
        section(seen, lambda column, view: draw_details(view.viewpoint, column, view))
    if last:
        section(sheet, draw_tests)


def _showing(view: EyeView, name: View) -> EyeView:
    look = replace(view.viewpoint.look, view=name)
    return replace(view, viewpoint=replace(view.viewpoint, look=look))


def _figure(sheet: Sheet, name: View, column: Column, view: EyeView) -> None:
    if not (view.result and view.elaboration) or (name == "change" and not view.elaboration.change):
        return
    if title := {"quality": "Image quality", "change": "Change"}.get(name):
        column.text(title, 11, bold=True)
    figure = WavefrontFigure(text_size=8 if name in ("numbers", "quality") else 9)
    column.figure(figure, partial(figure.draw, view, sheet, PRINT), _HEIGHTS[name])
