"""Zernike coefficients, with one row for each measurement and one column for each mode."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from engine.errors import AmbiguousError, Blank, Question, SightcastError
from engine.kinds.wavefront.measurement import Coefficient, WavefrontTest
from engine.kinds.wavefront.readers import irx3, parts
from engine.kinds.wavefront.zernike import (
    FIRST_HIGHER_ORDER,
    MODES,
    orders_of,
    osa_from_noll,
    osa_index,
)
from engine.measurements import fold
from engine.reading import cells
from engine.reading.answers import Answers, Memory, Option
from engine.reading.cells import BadValueError
from engine.reading.columns import Column, ColumnName
from engine.reading.doubts.survey import Spare
from engine.reading.reader import Claim, Reader, Recall
from engine.reading.reading import Reading
from engine.reading.rows import RowReader
from engine.reading.shapes.stacks import Stacking
from engine.reading.table import Row, Table
from engine.tasks import checkpoint

PUPIL = cells.Quantity(1, 10, "mm")

_REFRACTION = cells.Quantity(-35, 30, "D")
_ZERNIKE = re.compile(r"(?:noll|osa|ansi)?[ _]?(?:z|c|zernike|noll|osa)[ _(\[]*\d.{0,20}")
_ZONE = re.compile(
    r"^(?!.*(optic|treat|ablat)).*(zone|(scan|analy\w+|zernike|fit).?(dia|size|rad))"
)
_FEWEST_MODES = 3
_INDEX = re.compile(r"(\d+)(?:[\s,;_^(]*([-+m]|neg)[\s_]*(\d+)|[\s,;_^(]+(\d+))?")
_UNIT = re.compile(r"(?<![a-z])(nm|mm|waves?|λ|d|diopt\w+)(?![a-z\d])")
# Where a Noll list ends: with a whole order, or with the spherical mode after it.
_NOLL_ENDS = {10, 11, 15, 21, 22, 28, 36, 37, 45, 55, 66}
_STACKING = Stacking(
    "mode",
    keys=[("radial_order", "angular_order"), ("mode",)],
    values=("coefficient",),
    fewest=_FEWEST_MODES,
    setup=("pupil", "time", "part"),
)


class WavefrontReader(Reader):
    columns = (
        ColumnName(
            "pupil",
            "Pupil (mm)",
            "pupil pupilmm pupilsize pupildiameter pupilsizemm pupildiametermm analysisdiameter "
            "analysiszone analysispupil zernikediameter zonediameter | pupilradius pupilradiusmm",
        ),
        ColumnName(
            "refraction",
            "Refraction (D)",
            "refraction sphericalequivalent refractiond refractiveerror | se seq",
        ),
        ColumnName("ordering", "", "zernikeorder ordering indexing convention"),
        parts.PART,
        # These are for a table with a row for each mode.
        ColumnName("mode", "Zernike index", "zernikeindex zernikemode zernike | mode term j"),
        ColumnName("radial_order", "Zernike order n", "radialorder | n"),
        ColumnName("angular_order", "Zernike frequency m", "angularfrequency azimuthalorder | m"),
        ColumnName("coefficient", "Coefficient (µm)", "coefficient coef coeff", result=True),
    )
    shared_columns = Reader.shared_columns - {"protocol", "device", "uid"}
    stacking = _STACKING
    meanings = {
        "part": "whether each wavefront is the whole eye's, corneal or internal",
        "pupil": "the zone that the coefficients describe",
    }
    options = (
        Option(
            "measured_pupil",
            "The pupil's diameter in mm, for a table without one.",
            parse=PUPIL,
            placeholder="MM",
        ),
        Option(
            "zernike_order",
            "How single indices count.",
            ("osa", "noll"),
            memory=Memory.WITH_COLUMNS,
        ),
        Option(
            "zernike_names", "The last digit in Z310.", ("0-sine", "0-cosine"), memory=Memory.ALWAYS
        ),
    )

    def column_for(self, heading: str, index: int) -> Column | None:
        if not _ZERNIKE.fullmatch(fold(heading)) or parts.names_part(heading):
            return None
        return Column(f"zernike {index}", index, heading, 0, label="Zernike modes", result=True)

    def read_label(self, label: str) -> dict[str, str] | None:
        return {"part": label} if parts.names_part(label) else None

    def suspicion(self, spare: Spare) -> str | None:
        """A diagnosis or a clinic may mention the cornea too, but seldom so briefly or so often."""
        if _is_zone(spare):
            return "pupil"
        short = [value for value in spare.distinct if len(value.split()) < 4]
        is_telling = any(map(parts.is_one_part, short)) and spare.mostly(parts.names_part, 0.3)
        return "part" if is_telling and not spare.survey.has("part") else None

    def read_text(self, text: str, answers: Answers, recall: Recall) -> Reading | None:
        return read_wavefronts(irx3.rows_of_irx3(text, answers)) if irx3.is_irx3(text) else None

    def claim(self, table: Table) -> Claim:
        needed = 1 if "pupil" in table.columns else _FEWEST_MODES
        names = table.columns.keys()
        has_rows = "coefficient" in names and any(names >= {*key} for key in _STACKING.keys)
        return Claim.COMPLETE if has_rows or len(_mode_columns(table)) >= needed else Claim.NONE

    def read_table(self, rows: RowReader) -> Reading:
        return read_wavefronts(rows)


def read_wavefronts(reader: RowReader) -> Reading:
    reader.require("patient", "eye")
    parts.keep_whole_eyes(reader)
    if reader.table.rows[0].parts:
        reader.table = _with_mode_columns(reader.table)
    if not (columns := _mode_columns(reader.table)):
        raise SightcastError(f"A wavefront needs at least {_FEWEST_MODES} Zernike modes.")
    modes = dict(zip(_modes(reader, columns), columns, strict=True))
    if len(modes) < len(columns) or max(modes) >= MODES:
        raise SightcastError("Each Zernike mode needs one column, and none may be above order 10.")
    parsers = {mode: partial(_microns, mode, _scale(column)) for mode, column in modes.items()}
    if not reader.has("pupil") and reader.answers["measured_pupil"] is None:
        text = "Zernike values mean nothing without their pupil size, and the table has none."
        raise AmbiguousError(
            Question(text, blank=Blank("measured_pupil", "MM", "the diameter in mm"))
        )

    def read(row: Row) -> WavefrontTest:
        coefficients = (
            Coefficient(mode, reader.required(row, column.name, parsers[mode]))
            for mode, column in sorted(modes.items())
            if not cells.is_missing(row[column.name])
        )
        test = WavefrontTest(
            eye=reader.eye(row),
            when=reader.when(row, timed=False),
            pupil_mm=_pupil(reader, row),
            coefficients=tuple(coefficients),
            refraction=reader.optional(row, "refraction", _REFRACTION),
            label=(reader.optional(row, "test", cells.text) or "").removesuffix(".0"),
        )
        if test.eye == "OU":
            raise BadValueError("a wavefront is of one eye, not of both")
        if test.default_exclusion:
            reader.notes.append(f"Line {row.line}: not analysed: {test.default_exclusion}.")
        return test

    return reader.each_test(WavefrontTest.kind, read)


def _is_zone(spare: Spare) -> bool:
    """A device may give the natural pupil, beside the smaller zone that it analysed."""
    table, sizes = spare.survey.table, spare.numbers()
    if not (_ZONE.search(fold(spare.heading)) and sizes and 1 <= min(sizes) <= max(sizes) <= 10):
        return False
    if "pupil" in table.columns and _ZONE.search(fold(table.columns["pupil"].heading)):
        return False
    across = 2 if "radius" in fold(spare.heading) else 1
    pairs = ((spare.of(row), row["pupil"]) for row in table.rows[:2000])
    return any(
        (size := cells.parsed(cells.number, zone)) and across * size != cells.parsed(PUPIL, pupil)
        for zone, pupil in pairs
    )


def _with_mode_columns(table: Table) -> Table:
    """Gives each mode that has rows of its own the column that it would otherwise have."""
    unit = table.columns["coefficient"].unit
    columns, rows = dict(table.columns), []
    for row in table.rows:
        checkpoint()
        own = dict(row.cells)
        for part in row.parts:
            mode = part["mode"] if part["mode"][:1].isalpha() else f"Z{part['mode']}"
            if "angular_order" in table.filled:
                mode = f"Z({part['radial_order']},{part['angular_order']})"
            if not _ZERNIKE.fullmatch(fold(mode)):
                shown = cells.shortened(mode)
                raise SightcastError(f"Line {part.line}: “{shown}” is not a Zernike mode.")
            name, heading = f"zernike {mode}", f"{mode} ({unit})" if unit else mode
            columns.setdefault(name, Column(name, 0, heading, 0))
            own[name] = part["coefficient"]
        rows.append(replace(row, cells=own))
    return replace(table, columns=columns, rows=rows)


def _mode_columns(table: Table) -> list[Column]:
    return [column for column in table.columns.values() if column.name.startswith("zernike ")]


def _modes(reader: RowReader, columns: Sequence[Column]) -> list[int]:
    """Each column's OSA index."""
    indices = [
        hit.groups() for c in columns if (hit := _INDEX.search(fold(c.heading).replace("−", "-")))
    ]
    numbers = [index[0] for index in indices]
    if any(index[2] or index[3] for index in indices):
        # Beside Z3-1, the heading Z31 is a double index too.
        pairs = [
            (int(n), int(signed or plain) * (-1 if sign not in (None, "+") else 1))
            if signed or plain
            else (int(n[:-1] or -1), int(n[-1]))
            for n, sign, signed, plain in indices
        ]
    elif all(re.fullmatch(r"[1-9]\d[01]", number) for number in numbers):
        sine = "0" if _naming(reader) == "0-sine" else "1"
        pairs = [(int(n), -int(m) if f == sine else int(m)) for n, m, f in map(tuple, numbers)]
    else:
        single = [*map(int, numbers)]
        if max(single) > MODES:
            raise SightcastError(f"Z{max(single)} is above order 10, or is not a Zernike index.")
        if not _is_noll(reader, single):
            return single
        if min(single) < 1:
            raise SightcastError("Noll's order starts at 1, and the table has a Z0.")
        pairs = [orders_of(osa_from_noll(index)) for index in single]
    for column, (n, m) in zip(columns, pairs, strict=True):
        if abs(m) > n or (n - m) % 2:
            raise SightcastError(f"The heading “{column.heading}” is not a Zernike mode.")
    return [osa_index(n, m) for n, m in pairs]


def _naming(reader: RowReader) -> str:
    if naming := reader.answers["zernike_names"]:
        return naming
    text = "Names such as Z310 do not say which way each mode is turned."
    choices = {
        "0-sine": "Z310 is OSA's Z(3, −1), vertical coma",
        "0-cosine": "Z310 is OSA's Z(3, +1), horizontal coma",
    }
    raise AmbiguousError(Question(text, "zernike_names", choices))


def _is_noll(reader: RowReader, indices: list[int]) -> bool:
    table = reader.table
    said = fold(" ".join([table.title, *table.headings, *{row["ordering"] for row in table.rows}]))
    words = set(re.findall(r"[^\W\d_]+", said))
    declared = {"osa" if word == "ansi" else word for word in words & {"noll", "osa", "ansi"}}
    named = fold("\0".join(column.heading for column in _mode_columns(table)))
    spherical = {int(n) for n in re.findall(r"(\d+)[ _(:-]*(?:primary )?spherical", named)}
    if "fringe" in words or spherical & {8, 9}:
        raise SightcastError("Fringe coefficients are not read. Export them in OSA order.")
    declared |= {"noll"} if 11 in spherical else set()
    answer = reader.answers.unasked("zernike_order")
    if answer and declared and answer not in declared:
        raise SightcastError(f"The table says that it is in {min(declared)} order, not {answer}.")
    if answer or len(declared) == 1:
        return (answer or min(declared)) == "noll"
    if max(indices) > 30 and all(j > 9 and j % 10 in range(j // 10, -1, -2) for j in indices):
        if reader.answers["zernike_order"] == "osa":
            return False
        text = f"Z{max(indices)} may be a double index. If so, write it with its sign, as Z(3,-1)."
        raise AmbiguousError(Question(text, "zernike_order", {"osa": "they are single indices"}))
    unbroken = max(indices) - min(indices) + 1 == len(indices)
    if declared or (unbroken and min(indices) and max(indices) in _NOLL_ENDS):
        if shared := reader.answers["zernike_order"]:
            return shared == "noll"
        text = f"Z{min(indices)} to Z{max(indices)} may be in Noll's order rather than OSA's."
        choices = {"osa": "Z12 is spherical aberration", "noll": "Z11 is spherical aberration"}
        raise AmbiguousError(Question(text, "zernike_order", choices))
    return False


def _scale(column: Column) -> float:
    unit = _UNIT.search(fold(column.heading))
    if unit and unit[1] != "nm":
        raise SightcastError(f"The column “{column.heading}” must be in µm or nm.")
    return 0.001 if unit else 1.0


def _microns(mode: int, scale: float, cell: str) -> float:
    limit = 10 if mode >= FIRST_HIGHER_ORDER else 100
    value = round(cells.number(cell, "µm") * scale, 10)
    return cells.Quantity(-limit, limit, "µm").check(value)


def _pupil(reader: RowReader, row: Row) -> float:
    if not row["pupil"] and (stated := reader.answered("measured_pupil", PUPIL)):
        return stated
    across = 2 if "radius" in fold(reader.table.columns["pupil"].heading) else 1
    return reader.required(row, "pupil", lambda c: PUPIL.check(across * cells.number(c, "mm")))
