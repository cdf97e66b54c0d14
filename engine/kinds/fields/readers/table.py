"""Visual fields, with one row for each test."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from engine.errors import NoTestError
from engine.kinds.fields.grids import Point, in_order, side_suggested
from engine.kinds.fields.measurement import (
    HIGHEST_PLAUSIBLE_MD,
    MD,
    RELIABILITY,
    FieldTest,
)
from engine.kinds.fields.readers.loss_sign import are_defects, loss_is_positive
from engine.kinds.fields.readers.point_columns import point_columns
from engine.kinds.fields.readers.point_rows import PointRows
from engine.kinds.fields.readers.protocols import (
    GRID,
    SCREENING,
    STRATEGY,
    is_listed,
    maker_of,
    pattern_words,
    protocol_of,
    stated_in,
    states_nothing_else,
)
from engine.kinds.fields.readers.values import decibels, hemifield_of, psd_of, rate_of
from engine.kinds.iop import IOP
from engine.measurements import Eye, fold
from engine.reading import cells
from engine.reading.cells import BadValueError
from engine.reading.columns import TIME_COLUMNS
from engine.reading.guests import without_tests
from engine.reading.reading import Reading, Routine
from engine.reading.rows import RowReader
from engine.reading.table import Row
from engine.reading.tidying import SHEET_NAME
from engine.summary import count, in_words
from engine.tasks import checkpoint

_SETUP = ("pattern", "protocol", "size", "device", "strategy", "test")
_ONE_SERIES = ("", "24-2", "24-2c", "30-2")
_BLANKS = ("",) * len(_SETUP)


def read_fields(reader: RowReader, points: Mapping[int, Sequence[Point]] | None = None) -> Reading:
    """A device's `points` come by line. A table's are in its numbered columns, or each in a row."""
    _leave_out_screening(reader)
    _note_unnamed_devices(reader)
    numbered = point_columns(reader)
    is_stacked = bool(reader.table.rows[0].parts)
    reader.space_visits()
    has_points = bool(numbered or is_stacked or points)
    reader.require("patient", "eye", *([] if has_points else ["md"]), TIME_COLUMNS)
    stacked = PointRows(reader) if is_stacked else None
    rates = {
        name: partial(rate_of, in_percent=_in_percent(reader, name, bool(numbered)))
        for name in RELIABILITY
    }
    vfi_scale = 1 if _in_percent(reader, "vfi", has_points=False) else 100
    all_defects = reader.has("md") and are_defects(reader, _is_octopus)

    around = _stated_around(reader)

    def vfi_of(cell: str) -> float:
        return cells.PERCENT.check(
            round(cells.PERCENT(cell) * (1 if "%" in cell else vfi_scale), 6)
        )

    def read(row: Row) -> FieldTest:
        eye, own = reader.eye(row), points.get(row.line) if points else None
        pattern = numbered.pattern if numbered else ""
        if stacked:
            pattern, own = stacked.read(row, eye)
        stated = stated_in(row["md"]) if row["md"][:1].isalpha() else ""
        setup = map(row.cells.get, _SETUP, _BLANKS)
        protocol, strategy = _setup(pattern, stated or around, *setup)
        if numbered:
            own = numbered.read(reader, row, eye, protocol)
        has_md = not own or not cells.is_missing(row["md"])
        test = FieldTest(
            eye=eye,
            when=reader.when(row),
            md=_md(reader, row, protocol, all_defects) if has_md else 0.0,
            protocol=protocol,
            psd=reader.optional(row, "psd", psd_of),
            iop=reader.optional(row, "iop", IOP),
            false_positives=reader.optional(row, "false_positives", rates["false_positives"]),
            false_negatives=reader.optional(row, "false_negatives", rates["false_negatives"]),
            fixation_losses=reader.optional(row, "fixation_losses", rates["fixation_losses"]),
            strategy=reader.optional(row, "strategy", cells.text) or strategy,
            vfi=reader.optional(row, "vfi", vfi_of),
            points=in_order(own) if own else (),
            uid=reader.optional(row, "uid", cells.text),
            ght=reader.optional(row, "ght", hemifield_of),
        )
        if not has_md:
            test = test.with_computed_md(reader.people[reader.patient(row)])
        if stacked and not stacked.has_sensitivities:
            test = replace(test, points=())
        if test.md is not None and test.md > HIGHEST_PLAUSIBLE_MD:
            reader.notes.append(f"Line {row.line}: an MD of {test.md:+.1f} dB is implausibly high.")
        side = side_suggested(test.points) if test.points and eye is not Eye.OU else None
        if side and side is not eye:
            reader.notes.append(
                f"Line {row.line}: marked {eye}, but the field looks like {side}. Check the eye."
            )
        return test

    return reader.each_test(FieldTest.kind, read)


def _stated_around(reader: RowReader) -> str:
    """What the heading of the MDs, or else the title or the sheet's name, says of every test."""
    table = reader.table
    if stated := stated_in(table.columns["md"].heading if reader.has("md") else ""):
        return stated
    title = table.title
    if SHEET_NAME in table.headings:
        name = table.rows[0].source[table.headings.index(SHEET_NAME)]
        title = f"{title} {name}".strip() if GRID.sub("", stated_in(name)).strip() else title
    stated = stated_in(title)
    if GRID.match(stated) and all(pattern_words(r["pattern"] or r["protocol"]) for r in table.rows):
        stated = GRID.sub("", stated).strip()
    if stated in _ONE_SERIES:
        return stated
    if not (states_nothing_else(title) or reader.title_applies(title, stated.upper())):
        return ""
    reader.notes.append(Routine(f"The title or the sheet's name says {stated.upper()}."))
    return stated


def _leave_out_screening(reader: RowReader) -> None:
    """A screening test's points are only seen or not seen, so no MD can be made of them."""
    names = [name for name in ("strategy", "pattern", "protocol", "test") if reader.has(name)]
    if not (names and reader.table.from_sheet):
        return
    kept: list[Row] = []
    left: list[Row] = []
    for row in reader.table.rows:
        checkpoint()
        is_out = any(_is_screening(row[name]) for name in names if name != "test" or not row["md"])
        (left if is_out else kept).append(row)
    if not kept:
        subject = f"Line {left[0].line}" if len(left) == 1 else "Every row"
        raise NoTestError(f"{subject} is a screening test, which has no thresholds.", "screening")
    if left:
        reader.table = without_tests(reader.table, kept, [row for row in left if row["iop"]])
        tests, line = count(len(left), "screening test"), left[0].line
        reader.notes.append(f"Left out {tests} with no thresholds, the first on line {line}.")


def _note_unnamed_devices(reader: RowReader) -> None:
    if not (reader.has("device") and reader.table.from_sheet):
        return
    devices = sorted({row["device"] for row in reader.table.rows})
    unnamed = [
        one for one in devices if not (cells.is_missing(one) or is_listed(one) or maker_of(one))
    ]
    if unnamed and len(devices) > 1:
        shown = in_words(f"“{cells.shortened(one)}”" for one in unnamed[:3])
        reader.notes.append(f"No perimeter is named by {shown}, so a Humphrey is assumed.")


@lru_cache(maxsize=256)
def _is_screening(cell: str) -> bool:
    return bool(SCREENING.search(fold(cell)))


@lru_cache(maxsize=1024)
def _setup(
    layout: str,
    stated: str,
    pattern: str,
    protocol: str,
    size: str,
    device: str,
    strategy: str,
    test: str,
) -> tuple[str, str | None]:
    """The protocol, and a strategy that stands where the pattern was expected.

    A pattern that is `stated` outside the row's own columns counts only where those name none.
    """
    named = next(filter(pattern_words, (pattern, protocol)), "")
    misplaced = named if STRATEGY.fullmatch(fold(named)) else None
    if misplaced or not named:
        grids = (grid[0] for text in (strategy, layout, stated) if (grid := GRID.search(text)))
        named = test if GRID.search(test) else next(grids, layout)
    return protocol_of(named, size, device, f"{strategy} {stated} {misplaced}"), misplaced


def _is_octopus(row: Row) -> bool:
    try:
        return _setup("", "", *map(row.cells.get, _SETUP, _BLANKS))[0].startswith("Octopus")
    except BadValueError:
        return False


def _md(reader: RowReader, row: Row, protocol: str, all_defects: bool) -> float:
    is_defect = all_defects or (protocol.startswith("Octopus") and loss_is_positive(reader))
    sign = -1 if is_defect else 1
    return reader.required(row, "md", lambda cell: MD.check(sign * decibels(cell))) + 0.0


def _in_percent(reader: RowReader, name: str, has_points: bool) -> bool:
    """Bare numbers are fractions when none is above 1, and some are not whole or the layout is
    that of visualFields. Perimeters give whole per cents, so that holds under any heading."""
    if not reader.has(name) or not (reader.table.from_sheet or name in RELIABILITY):
        return True
    is_stated = reader.table.columns[name].in_percent
    if is_stated and not reader.table.from_sheet:
        return True
    written = Counter(row[name] for row in reader.table.rows)
    numbers = ((cells.parsed(cells.number, cell), times) for cell, times in written.items())
    values = [(value, times) for value, times in numbers if value is not None and 0 <= value <= 100]
    highest = max((value for value, _ in values), default=0)
    if has_points and highest <= 1 and not is_stated:
        return False
    whole = sum(times for value, times in values if value.is_integer() and value > 0)
    fractional = sum(times for value, times in values if 0 < value < 1)
    return not fractional or (highest > 1 and (is_stated or whole >= fractional))
