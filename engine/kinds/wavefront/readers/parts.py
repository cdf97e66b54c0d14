"""Tells the whole eye's wavefronts from the corneal and internal ones that some devices add."""

import re
from collections.abc import Sequence
from dataclasses import replace

from engine.errors import SightcastError
from engine.measurements import fold
from engine.reading.columns import ColumnName
from engine.reading.rows import RowReader
from engine.summary import count

_ONE_PART = re.compile(
    r"(?<![a-z])(?:cornea|korneal|hornhaut|intern[aeo]?l?(?![a-z])|intra-?ocular|lenticular|lens(?![a-z])"
    r"|(?:anterior|posterior)(?: surface)?$|topo)"
)
_WHOLE_EYE = re.compile(r"(?<![a-z])(?:o[ck]ula[ir]|total|whole|entire|eye$|opd)")


def is_one_part(text: str) -> bool:
    return bool(_ONE_PART.search(fold(text)))


def names_part(text: str) -> bool:
    """Whether it says which part of the eye was measured, which may be all of it."""
    return is_one_part(text) or bool(_WHOLE_EYE.search(fold(text)))


def _has_parts(values: Sequence[str]) -> bool:
    return any(map(names_part, values))


PART = ColumnName(
    "part",
    "Part of the eye",
    "wavefronttype aberrationtype wavefrontsource partoftheeye | type component surface "
    "measurementtype maptype wavefront aberration aberrations",
    fits=_has_parts,
)


def keep_whole_eyes(reader: RowReader) -> None:
    """Leaves out the other rows, which no reference describes and which give no refraction."""
    table, kept = reader.table, []
    title, in_title = fold(table.title), False
    if is_one_part(title) and not (
        reader.has("part") or re.search(r"\bocular|whole|entire", title)
    ):
        said = re.search(r"corneal|internal|^cornea$", title)
        is_plain = re.search(r"wavefront|aberr|zernike", title)
        in_title = bool(is_plain or (said and reader.title_applies(table.title, said[0])))
    for row in table.rows:
        if row["part"] and not names_part(row["part"]):
            reader.problems.append(
                f"Line {row.line}: “{row['part'][:40]}” is not ocular, corneal or internal."
            )
        elif not (is_one_part(row["part"]) if row["part"] else in_title):
            kept.append(row)
    if not (kept or reader.problems):
        raise SightcastError(
            "These wavefronts are corneal or internal. Only the whole eye's (ocular) are analysed."
        )
    if left_out := len(table.rows) - len(kept) - len(reader.problems):
        others = count(left_out, "corneal or internal wavefront")
        reader.notes.append(f"Left out {others}: only the whole eye's are analysed.")
    reader.table = replace(table, rows=kept or table.rows)
