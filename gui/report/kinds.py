"""The report pages for each kind of test."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from engine.clinic.views import ChartView, Sheet
from engine.measurements import Kind
from gui.report.eyes import draw_eyes
from gui.report.fields import field_pages
from gui.report.sheet import Body
from gui.report.wavefront import wavefront_pages

# Each takes a sheet, and all the charts of the report.
PAGES: dict[Kind, Callable[[Sheet, Mapping[Kind, ChartView]], Sequence[Body]]] = {
    Kind.FIELDS: lambda sheet, _: field_pages(sheet),
    Kind.CONTRAST: lambda sheet, _: [Body(partial(draw_eyes, sheet=sheet))],
    Kind.WAVEFRONT: wavefront_pages,
}
