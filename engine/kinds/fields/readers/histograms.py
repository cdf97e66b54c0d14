"""Histograms of rates: one row for each bin, with `from`, `to`, `count` and maybe `cohort`."""

import re
from collections import defaultdict
from dataclasses import dataclass

from engine.errors import SightcastError
from engine.reading import cells
from engine.reading.answers import Answers
from engine.reading.cells import BadValueError
from engine.reading.columns import ColumnName
from engine.reading.reading import refuse
from engine.reading.rows import RowReader
from engine.reading.table import Row, Table

FEWEST_BINS = 4
COLUMNS = (
    ColumnName("from", "From", "from ratefrom | lower | low"),
    ColumnName("to", "To", "to rateto | upper | high"),
    ColumnName("count", "Eyes", "count | frequency freq | eyes | n"),
    ColumnName("cohort", "Cohort", "cohort"),
)

RATE_LIMIT_DB_PER_YEAR = 10.0


@dataclass(frozen=True)
class Histogram:
    name: str
    edges: tuple[float, ...]  # dB/y, rising; an open-ended bin stops at the limit
    counts: tuple[int, ...]  # eyes in each bin


_RATE = cells.Quantity(-RATE_LIMIT_DB_PER_YEAR, RATE_LIMIT_DB_PER_YEAR, "dB/y")
_OPEN_END = re.compile(r"[-−+]?(inf|infinity|∞)|[<>]", re.IGNORECASE)


def is_histogram(table: Table) -> bool:
    return {"from", "to"} <= table.columns.keys() and "md" not in table.columns


def read_histograms(table: Table, name: str) -> list[Histogram]:
    """An empty `from` or `to` makes an open-ended bin. A gap between bins holds no eyes."""
    reader = RowReader(table, Answers())
    reader.require("from", "to", "count")
    cohorts: dict[str, list[tuple[float, float, int, int]]] = defaultdict(list)
    for row in table.rows:
        with reader.checking(row):
            low, high = (_edge(reader, row, *end) for end in (("from", -1), ("to", 1)))
            if low >= high:
                raise BadValueError("the bin ends where it starts, or before")
            eyes = reader.required(row, "count", _count)
            cohort = reader.optional(row, "cohort", cells.text) or name
            cohorts[cohort].append((low, high, eyes, row.line))
    refuse(reader.problems)
    return [_histogram(cohort, sorted(bins)) for cohort, bins in cohorts.items()]


def _edge(reader: RowReader, row: Row, column: str, side: int) -> float:
    if cells.is_missing(row[column]) or _OPEN_END.fullmatch(row[column]):
        return side * RATE_LIMIT_DB_PER_YEAR
    return round(reader.required(row, column, _RATE), 6)


def _count(cell: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,2}([,\s']\d{3})+", cell):
        return int(re.sub(r"\D", "", cell))
    if not re.fullmatch(r"\d{1,9}([.,]0{1,2})?", cell, re.ASCII):
        raise BadValueError("is not a whole number of eyes")
    return int(cells.number(cell))


def _histogram(name: str, bins: list[tuple[float, float, int, int]]) -> Histogram:
    edges, counts = [bins[0][0]], []
    for low, high, eyes, line in bins:
        if low < edges[-1]:
            raise SightcastError(f"Line {line}: the bin overlaps another.")
        if low > edges[-1]:
            edges.append(low)
            counts.append(0)
        edges.append(high)
        counts.append(eyes)
    if sum(map(bool, counts)) < FEWEST_BINS:
        raise SightcastError(f"“{name}” needs eyes in at least {FEWEST_BINS} bins.")
    return Histogram(name, tuple(edges), tuple(counts))
