"""Pressures and targets, from a table of their own, from beside other tests, or from a form."""

import re
from collections.abc import Sequence
from functools import partial

from engine.errors import AmbiguousError, Question, SightcastError
from engine.kinds.iop import HIGH_MMHG, IOP, IOP_COLUMN, VERY_HIGH_MMHG, sides_of
from engine.kinds.pressure import values
from engine.kinds.pressure.measurement import PressureTest
from engine.measurements import Eye, Measurement, When, fold
from engine.reading import cells, dates
from engine.reading.answers import Answers, Memory, Option
from engine.reading.cells import BadValueError, Quantity
from engine.reading.columns import TIME_COLUMNS, ColumnName, Vocabulary
from engine.reading.doubts.survey import Spare
from engine.reading.reader import Claim, Reader
from engine.reading.reading import Imported, Reading
from engine.reading.rows import RowReader
from engine.reading.table import NAMING_COLUMNS, Row, Table
from engine.reading.typed import Form, one_test, time_column
from engine.tasks import checkpoint

_QUANTITIES = {"iop": IOP, "target": values.TARGET}
_ORDERS = {"right-left": (Eye.OD, Eye.OS), "left-right": (Eye.OS, Eye.OD)}
_NOT_OF_THE_VISIT = re.compile(
    r"max|peak|high|base|initial|first|untreated|pre(?!ssure)|diagnos|mean|average|target|goal"
    r"|change|reduc|fluct|range|%"
)


def _are_targets(written: Sequence[str]) -> bool:
    """Under "Target" there may instead be a perimeter's stimulus or its fixation mark."""
    return any(
        values.has_number(cell) and cell not in ("1", "2", "3", "4", "5") for cell in written
    )


COLUMNS = (
    IOP_COLUMN,
    ColumnName(
        "target",
        "Target IOP (mmHg)",
        "targetiop ioptarget targetpressure targetiopmmhg targetmmhg goaliop iopgoal | target",
        fits=_are_targets,
    ),
    ColumnName("iop_date", "Date of the IOP", "iopdate dateofiop dateiop pressuredate"),
)
LABELS = Vocabulary(COLUMNS).labels


class PressureReader(Reader):
    columns = COLUMNS
    options = (
        Option(
            "pressure_pairs",
            "Which eye comes first in pressures that are written like 18/20.",
            tuple(_ORDERS),
            memory=Memory.ALWAYS,
        ),
    )
    row_noun = "pressure"
    has_timed_rows = True
    is_guest = True
    meanings = {"iop": "high pressures"}

    def claim(self, table: Table) -> Claim:
        return Claim.WEAK if table.columns.keys() & _QUANTITIES else Claim.NONE

    def is_result(self, name: str, cell: str) -> bool:
        return name in _QUANTITIES and values.has_number(cell)

    def suspicion(self, spare: Spare) -> str | None:
        """Only a high pressure that the table's own column lacks could change a priority."""
        heading = fold(spare.heading)
        is_named = "iop" in spare.hints or heading.startswith("iop")
        if not is_named or _NOT_OF_THE_VISIT.search(heading):
            return None
        # A value that each of an eye's rows repeats is from one occasion, such as the referral.
        repeated = (rows for rows in spare.survey.eyes if len({*map(spare.of, rows)}) == 1)
        lines = {row.line for rows in repeated for row in rows if row["iop"]}
        for row in (*spare.survey.table.rows, *spare.survey.idle):
            checkpoint()
            other, own = (cells.parsed(IOP, cell) or 0 for cell in (spare.of(row), row["iop"]))
            if row.line not in lines and any(
                own < limit <= other for limit in (HIGH_MMHG, VERY_HIGH_MMHG)
            ):
                return "iop"
        return None

    def read_label(self, label: str) -> dict[str, str] | None:
        """A day's readings may stand side by side, under their times or their numbers."""
        if ":" in label and cells.parsed(dates.time, label) is not None:
            return {"time": label}
        return {"test": label} if re.fullmatch(r"\d+|(\d\d? ?)?[ap]m", fold(label)) else None

    def describe(self, tests: Sequence[Measurement]) -> str:
        iops = [test.iop for test in tests if isinstance(test, PressureTest) and test.iop]
        ends = dict.fromkeys(f"{end(iops):g}" for end in (min, max) if iops)
        return f"{' to '.join(ends)} mmHg" if iops else ""

    def read_table(self, rows: RowReader) -> Reading:
        _check_units(rows.table)
        rows.space_visits()
        names_eyes = any(cells.parsed(_is_for_both, row["iop"]) for row in rows.table.rows)
        time = "iop_date" if rows.has("iop_date") else TIME_COLUMNS
        rows.require("patient", *([] if names_eyes else ["eye"]), ("iop", "target"), time)
        return rows.each_test(PressureTest.kind, partial(_tests_in, rows))

    def read_as_guest(self, rows: RowReader) -> list[Imported]:
        _check_units(rows.table)
        return rows.each_guest_test(self.row_noun, partial(_tests_in, rows))


def typed_pressure(form: Form, side: str = "") -> Measurement:
    """`side` names the eye in a message, for a form that has inputs for both."""
    if not (form["iop"].strip() or form["target"].strip()):
        raise SightcastError("Give a pressure or a target.")
    if any(cells.parsed(_is_for_both, form[name]) for name in _QUANTITIES):
        raise SightcastError("Give one number in each box.")
    labels = LABELS | ({"iop": f"{side} IOP", "target": f"{side} target"} if side else {})
    needed = ["eye", time_column(form)]
    return one_test(PressureReader().read_table, [form], needed, labels, Answers())


def _is_for_both(cell: str) -> bool:
    return bool(values.named_sides(cell) or values.unnamed_pair(cell))


def _check_units(table: Table) -> None:
    for name in table.columns.keys() & _QUANTITIES:
        if "kpa" in (column := table.columns[name]).heading.casefold() or column.in_percent:
            text = f"The column “{cells.shortened(column.heading)}” must be in mmHg."
            raise AmbiguousError(Question(text, blank=NAMING_COLUMNS, doubted=(column.heading,)))


def _tests_in(rows: RowReader, row: Row) -> list[PressureTest]:
    """A row for both eyes gives each a test of its own. A bad target beside a good pressure is
    left out, and so are words beside a good target."""
    eye = rows.eye(row) if rows.has("eye") or rows.answers["eye"] else None
    main = next((name for name in _QUANTITIES if values.has_number(row[name])), "iop")
    found: dict[str, dict[Eye, float]] = {}
    for name, quantity in _QUANTITIES.items():
        # With no column for the eye, a lone target is for both, as the row's pressures are.
        stated = eye or (Eye.OU if name != main else None)
        parse = partial(_by_eye, rows, row, name, quantity, stated)
        is_required = name == main and name in rows.table.columns
        found[name] = (rows.required if is_required else rows.optional)(row, name, parse) or {}
    if not (sides := sorted(found["iop"].keys() | found["target"].keys())):
        raise BadValueError("there is no pressure or target")
    if not cells.is_missing(row["iop_date"]) or (rows.has("iop_date") and not rows.table.basis):
        when = When(rows.other_date(row, "iop_date"))
    else:
        when = rows.when(row)
    return [
        PressureTest(side, when, found["iop"].get(side), found["target"].get(side))
        for side in sides
    ]


def _by_eye(
    rows: RowReader, row: Row, name: str, quantity: Quantity, eye: Eye | None, cell: str
) -> dict[Eye, float]:
    parts = values.named_sides(cell)
    if not parts and (pair := values.unnamed_pair(cell)):
        named = zip(_order_of_pair(rows, row, name, eye), pair, strict=True)
        parts = {side: part for side, part in named if values.has_number(part)}
    elif not parts:
        if eye is None:
            raise BadValueError("does not say which eye it is for")
        if eye is Eye.OU and re.fullmatch(r"\d+,[1-9]\d", cell):
            raise BadValueError("may be one value or one for each eye; write it with . or with /")
        parts = {eye: cell}
    own = {
        side: values.one_pressure(part, quantity)
        for named_eye, part in parts.items()
        for side in sides_of(named_eye)
        if side in sides_of(eye or Eye.OU) or len(parts) > 1
    }
    if not own:
        raise BadValueError("is for the other eye")
    return own


def _order_of_pair(rows: RowReader, row: Row, name: str, eye: Eye | None) -> tuple[Eye, ...]:
    heading = rows.table.columns[name].heading
    if order := values.sides_in(heading):
        return order
    if eye in (Eye.OD, Eye.OS):
        raise BadValueError(
            "holds two values for one eye; give each reading a row, or write OU as the eye if "
            "they are the right and the left"
        )
    if answer := rows.answers["pressure_pairs"]:
        return _ORDERS[answer]
    text = (
        f"Line {row.line} has “{cells.shortened(row[name])}” under “{cells.shortened(heading)}”, "
        "and nothing says which value is which eye's."
    )
    choices = {"right-left": "the right eye's is first", "left-right": "the left eye's is first"}
    raise AmbiguousError(Question(text, "pressure_pairs", choices))
