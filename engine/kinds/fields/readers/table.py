"""Visual fields, with one row for each test."""

import re
import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from engine.errors import AmbiguousError, Question, SightcastError
from engine.kinds.fields.grids import Point, in_order, side_suggested
from engine.kinds.fields.measurement import (
    HIGHEST_PLAUSIBLE_MD,
    MD,
    RELIABILITY,
    STANDARD_PATTERN,
    FieldTest,
)
from engine.kinds.fields.readers.point_columns import point_columns
from engine.kinds.fields.readers.values import IOP, PSD, rate_of
from engine.measurements import Eye, fold
from engine.reading import cells
from engine.reading.cells import BadValueError
from engine.reading.reading import Reading
from engine.reading.rows import RowReader
from engine.reading.table import Row

_TIMES = ("date", "years", "age")
_SIZES = {"1": "I", "2": "II", "3": "III", "4": "IV", "5": "V"}
_GRID = re.compile(r"(?<![\d-])(10|24|30|60)\s*[-–−_.]\s*([124]c?)(?![\d-])")
_MAKERS = {
    **dict.fromkeys(["octopus", "eyesuite", "haag"], "Octopus"),
    **{
        name: name.capitalize()
        for name in ("matrix", "medmont", "compass", "henson", "kowa", "oculus")
    },
}
_VARIANTS = {
    "swap": "SWAP",
    "blue": "SWAP",
    "fdt": "FDT",
    "red": "red",
    "nonstandard": "non-standard",
}
_STRATEGY = re.compile(r"sita[- ]?[a-z]*|full threshold|fastpac")
_USUAL_MEDIAN_MD = 2.0  # no clinic's fields are typically better than this
_OCTOPUS_PATTERN = re.compile(r"g[12p]?|32|m[12]?|lvc")


def read_fields(reader: RowReader, points: Mapping[int, Sequence[Point]] | None = None) -> Reading:
    """A device's `points` come by line. A table's are in its numbered columns."""
    numbered = point_columns(reader)
    reader.space_visits()
    reader.require("patient", "eye", *([] if numbered or points else ["md"]), _TIMES)
    in_percent = {name: _in_percent(reader, name, bool(numbered)) for name in RELIABILITY}

    all_defects = reader.has("md") and _are_defects(reader)

    def read(row: Row) -> FieldTest:
        def rate(name: str) -> float | None:
            return reader.optional(row, name, partial(rate_of, in_percent=in_percent[name]))

        protocol, strategy = _setup(row, numbered.pattern if numbered else "")
        eye = reader.eye(row)
        own = (
            numbered.read(reader, row, eye, protocol) if numbered else (points or {}).get(row.line)
        )
        has_md = not own or not cells.is_missing(row["md"])
        test = FieldTest(
            eye=eye,
            when=reader.when(row),
            md=_md(reader, row, protocol, all_defects) if has_md else 0.0,
            protocol=protocol,
            psd=reader.optional(row, "psd", PSD),
            iop=reader.optional(row, "iop", IOP),
            false_positives=rate("false_positives"),
            false_negatives=rate("false_negatives"),
            fixation_losses=rate("fixation_losses"),
            strategy=reader.optional(row, "strategy", cells.text) or strategy,
            vfi=reader.optional(row, "vfi", cells.PERCENT),
            points=in_order(own or ()),
            uid=reader.optional(row, "uid", cells.text),
        )
        if not has_md:
            test = test.with_computed_md(reader.people[reader.patient(row)])
        if test.md is not None and test.md > HIGHEST_PLAUSIBLE_MD:
            reader.notes.append(f"Line {row.line}: an MD of {test.md:+.1f} dB is implausibly high.")
        if eye is not Eye.OU and (side := side_suggested(test.points)) and side is not eye:
            reader.notes.append(
                f"Line {row.line}: marked {eye}, but the field looks like {side}. Check the eye."
            )
        return test

    return reader.each_test(FieldTest.kind, read)


def _setup(row: Row, layout_pattern: str) -> tuple[str, str | None]:
    """The protocol, and a strategy that stands where the pattern was expected."""
    named = row["pattern"] or row["protocol"]
    strategy = named if _STRATEGY.fullmatch(fold(named)) else None
    if strategy or not named:
        grids = (grid[0] for name in ("test", "strategy") if (grid := _GRID.search(row[name])))
        named = row["test"] if _GRID.search(row["test"]) else next(grids, layout_pattern)
    return protocol_of(named, row["size"], row["device"], f"{row['strategy']} {strategy}"), strategy


def protocol_of(pattern: str, size: str = "", device: str = "", strategy: str = "") -> str:
    """Names a series. Tests share a trend only where pattern, stimulus and maker agree."""
    name = "" if cells.is_missing(pattern) else cells.text(pattern)
    words = re.findall(r"[a-z]+", fold(f"{name} {size} {device} {strategy}"))
    maker = next((_MAKERS[word] for word in words if word in _MAKERS), "")
    variant = next((_VARIANTS[word] for word in words if word in _VARIANTS), "")
    if stated := re.search(r"\bsize\s*(\w+)|\b(i{1,3}|iv|v)\b", fold(name)):
        size, name = stated[1] or stated[2], name[: stated.start()] + name[stated.end() :]
    if grid := _GRID.search(fold(name)):
        name = f"{grid[1]}-{grid[2].upper()}"
    elif re.fullmatch(r"\d+[-/ .]\w+([-/ .]\d+)?.*|[a-z]{3}-\d+", fold(name)):
        raise BadValueError(f"the pattern “{name}” looks like 24-2 or 10-2 turned into a date")
    else:
        name = " ".join(w for w in name.split() if fold(w) not in _MAKERS | _VARIANTS)
        if _OCTOPUS_PATTERN.fullmatch(fold(name)):
            name, maker = name.upper(), "Octopus"
    sizes = [_SIZES.get(w, w) for w in re.findall(r"\b(?:I{1,3}|IV|V|[1-5])\b", size.upper())]
    size = f"size {sizes[0]}" if sizes and sizes[0] != "III" else ""
    return " ".join(filter(None, [maker, name or STANDARD_PATTERN, variant, size]))


def _md(reader: RowReader, row: Row, protocol: str, all_defects: bool) -> float:
    is_defect = all_defects or (protocol.startswith("Octopus") and _loss_is_positive(reader))
    sign = -1 if is_defect else 1
    return reader.required(row, "md", lambda c: MD.check(sign * cells.number(c, "dB"))) + 0.0


def _are_defects(reader: RowReader) -> bool:
    """Whether the whole MD column has loss positive. Rows that name an Octopus go one by one."""
    column, rows = reader.table.columns["md"], reader.table.rows
    if "defect" in fold(column.heading) or column.unfamiliar:
        return _loss_is_positive(reader)
    values = []
    for row in rows:
        with suppress(BadValueError):
            if _setup(row, "")[0].startswith("Octopus"):
                return False
            values.append(cells.number(row["md"], "dB"))
    typical = statistics.median(values or [0])
    if reader.answers["md_loss"] == "positive" and -typical > _USUAL_MEDIAN_MD:
        raise SightcastError("Loss was said to be positive, but this table's MDs are negative.")
    in_doubt = len(values) > 2 and _USUAL_MEDIAN_MD < typical <= -MD.low
    return _loss_is_positive(reader) if in_doubt else reader.answers["md_loss"] == "positive"


def _loss_is_positive(reader: RowReader) -> bool:
    if not reader.answers["md_loss"]:
        text = (
            f"“{reader.table.columns['md'].heading}” may be a mean defect, as an Octopus prints "
            "it. That has loss positive, the opposite of Humphrey's MD."
        )
        choices = {"positive": "loss is positive here", "negative": "loss is negative here"}
        raise AmbiguousError(Question(text, "md_loss", choices))
    return reader.answers["md_loss"] == "positive"


def _in_percent(reader: RowReader, name: str, has_points: bool) -> bool:
    """Bare numbers are fractions when none is above 1, and some are not whole or the layout is
    that of visualFields."""
    if not reader.has(name) or (
        reader.table.columns[name].in_percent and not reader.table.from_workbook
    ):
        return True
    values = []
    for row in reader.table.rows:
        with suppress(BadValueError):
            values.append(cells.number(row[name]))
    values = [value for value in values if 0 <= value <= 100]
    if has_points and max(values, default=0) <= 1:
        return False
    whole = [value for value in values if value.is_integer() and value > 0]
    fractional = [value for value in values if 0 < value < 1]
    return not fractional or (max(values) > 1 and len(whole) >= len(fractional))
