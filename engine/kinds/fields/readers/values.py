"""The values in a field test's cells, and their limits."""

import re

from engine.reading.cells import PERCENT, BadValueError, Quantity, number

PSD = Quantity(0, 30, "dB")
IOP = Quantity(1, 90, "mmHg")
SENSITIVITY = Quantity(-50, 60, "dB")
DEVIATION = Quantity(-60, 50, "dB")


def rate_of(cell: str, in_percent: bool) -> float:
    """A reliability index as a fraction, from 15%, 3/20, or a bare number in the column's unit."""
    cell = re.sub(r"(?i)\s*(xx|\*+)$", "", cell)  # a perimeter's mark of low reliability
    if catches := re.fullmatch(r"(\d{1,3})\s*/\s*(\d{1,3})", cell):
        failed, shown = int(catches[1]), int(catches[2])
        if not shown:
            raise BadValueError("has no catch trials")
        percent = 100 * failed / shown
    else:
        percent = number(cell, "%") * (1 if in_percent or cell.endswith("%") else 100)
    return round(PERCENT.check(percent) / 100, 6)
