"""The four parameters that the QuickCSF program writes for each of its grating tests."""

import math

from engine.kinds.contrast.measurement import Value
from engine.kinds.contrast.protocol import FDA_FREQUENCIES
from engine.kinds.contrast.readers.trial_table import TIME_COLUMNS, Response, assemble, outline_of
from engine.kinds.contrast.readers.values import FREQUENCY, require_eye
from engine.reading.cells import Quantity
from engine.reading.columns import ColumnName
from engine.reading.reading import Reading
from engine.reading.rows import RowReader
from engine.reading.table import Table

PROTOCOL = "quickcsf gratings values"
COLUMNS = (
    ColumnName("peak_sensitivity", "QuickCSF peak sensitivity", "peaksensitivity", result=True),
    ColumnName("peak_frequency", "QuickCSF peak frequency", "peakfrequency"),
    ColumnName("bandwidth", "QuickCSF bandwidth", "bandwidth"),
    ColumnName("delta", "QuickCSF delta", "delta"),
)

_LIMITS = (Quantity(1, 3000), FREQUENCY, Quantity(0.6, 50), Quantity(0, 3000))


def is_quick_csf(table: Table) -> bool:
    return all(column.name in table.columns for column in COLUMNS)


def read_quick_csf(reader: RowReader) -> Reading:
    """The file's own `aulcsf` is an area over linear frequency, so it is not read."""
    reader.require("patient", TIME_COLUMNS)
    require_eye(reader, "QuickCSF")
    responses = []
    for row in reader.table.rows:
        with reader.checking(row):
            given = [
                reader.required(row, c.name, ok) for c, ok in zip(COLUMNS, _LIMITS, strict=True)
            ]
            outline = outline_of(reader, row, PROTOCOL, 0)
            responses += [
                Response(row, *outline, Value(f, _log_cs(f, *given))) for f in FDA_FREQUENCIES
            ]
    return assemble(reader, responses)


def _log_cs(cpd: float, peak: float, peak_cpd: float, bandwidth: float, delta: float) -> float:
    """A log-parabola that stops at zero and, below its peak, at `delta` under that peak."""
    widths = math.log10(cpd / peak_cpd) / math.log10(2 * bandwidth)
    lowest = math.log10(max(peak - delta, 1)) if cpd < peak_cpd else 0.0
    return round(max(math.log10(peak) - 4 * math.log10(2) * widths**2, lowest), 3)
