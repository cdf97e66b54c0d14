"""The report pages for visual fields."""

from functools import partial

from engine.clinic.views import Sheet
from gui.report.eyes import draw_eyes
from gui.report.sheet import Body


def field_pages(sheet: Sheet) -> list[Body]:
    return [Body(partial(draw_eyes, sheet=sheet))]
