"""Tables of contrast results without trials: CSV-1000 scores, or a device's log CS values."""

import re
from functools import partial

from engine.kinds.contrast import csv1000
from engine.kinds.contrast.measurement import QCSF_VALUES, Value
from engine.kinds.contrast.readers.trial_table import TIME_COLUMNS, Response, assemble, outline_of
from engine.kinds.contrast.readers.values import FREQUENCY
from engine.measurements import fold
from engine.reading import cells
from engine.reading.cells import BadValueError
from engine.reading.reading import Reading
from engine.reading.rows import RowReader
from engine.reading.table import Row

DEVICE_VALUES = "device values"

_LOG_CS = cells.Quantity(-1, 3.5)
_SD = cells.Quantity(0.02, 1)


def read_values(reader: RowReader) -> Reading:
    reader.require(
        "patient", "eye", ("frequency", "csv1000_row"), ("score", "log_cs"), TIME_COLUMNS
    )
    responses = []
    for row in reader.table.rows:
        with reader.checking(row):
            named = reader.optional(row, "protocol", cells.text) or row["device"]
            protocol = protocol_of(named, is_scored=bool(row["score"]) or not reader.has("log_cs"))
            value = _score(reader, row) if protocol == csv1000.PROTOCOL else _value(reader, row)
            responses.append(Response(row, *outline_of(reader, row, protocol, 0), value))
    return assemble(reader, responses)


def protocol_of(name: str, *, is_scored: bool = False) -> str:
    """Values never share a protocol with trials, so their names say that they are values."""
    squeezed = re.sub(r"[^a-z0-9]|values$", "", fold(name))
    if squeezed.startswith("csv1000") or (is_scored and not name):
        return csv1000.PROTOCOL
    if is_scored:
        raise BadValueError(f"scores are read for the CSV-1000 only, not for “{name[:40]}”")
    if squeezed in ("qcsf", "quickcsf", "qcsfast", "letters"):
        return QCSF_VALUES
    return (
        f"{cells.text(name).casefold().removesuffix(' values')} values" if name else DEVICE_VALUES
    )


def _value(reader: RowReader, row: Row) -> Value:
    reader.require("frequency", "log_cs")
    return Value(
        reader.required(row, "frequency", FREQUENCY),
        reader.required(row, "log_cs", _LOG_CS),
        reader.optional(row, "sd", _SD) or 0.0,
    )


def _score(reader: RowReader, row: Row) -> Value:
    frequency = reader.required(
        row, "frequency" if reader.has("frequency") else "csv1000_row", _row
    )
    column = "score" if row["score"] or not reader.has("log_cs") else "log_cs"
    parse = _from_score if column == "score" else _from_log_cs
    return Value(frequency, reader.required(row, column, partial(parse, csv1000.LOG_CS[frequency])))


def _row(cell: str) -> float:
    frequency = csv1000.ROWS_CPD.get(cell.upper()) or FREQUENCY(cell)
    if frequency not in csv1000.LOG_CS:
        raise BadValueError("is not a row of the CSV-1000: A to D, or 3, 6, 12 or 18 cpd")
    return frequency


def _from_score(levels: tuple[float, ...], cell: str) -> float:
    if (score := cell.upper().removesuffix(".0")) not in csv1000.SCORES:
        raise BadValueError("is not a CSV-1000 score: 1 to 8, S for the sample only, or 0")
    return levels[csv1000.SCORES.index(score)]


def _from_log_cs(levels: tuple[float, ...], cell: str) -> float:
    value = _LOG_CS(cell)
    nearest = min(levels, key=lambda level: abs(level - value))
    if abs(nearest - value) > 0.025 and value > levels[0]:
        raise BadValueError("is not a value that this row of the CSV-1000 can give")
    return nearest
