"""PsychoPy's trial files: contrast trials among rows and columns about the experiment itself."""

import re
from dataclasses import replace
from functools import cache

from engine.errors import AmbiguousError, Question, SightcastError
from engine.kinds.contrast.readers.guessing import CHOICES_BLANK
from engine.kinds.contrast.readers.trial_table import read_contrast
from engine.kinds.contrast.readers.values import require_eye
from engine.reading import cells
from engine.reading.columns import Column, ColumnName, Vocabulary
from engine.reading.reading import Reading
from engine.reading.rows import RowReader
from engine.reading.table import Row, Table

_OWN_HEADINGS = re.compile(r"(?i)psychopyVersion|expName|.*\.this(Rep|Trial)?N|.*\.corr")
# As 2024-03-31_14h05.09.123, or 2020_Mar_31_1405.
_STAMP = re.compile(r"(\d{4})[-_](\w{2,4})[-_](\d\d)_(\d\d)h?(\d\d)(?:\.(\d\d))?.*")
# PsychoPy's own words for what it records, with our names for them and how vague each is.
_RECORDED = {"corr": ("correct", 1), "response": ("correct", 2), "intensity": ("contrast", 1)}
_CONDITIONS = ("frequency", "contrast", "alternatives", "condition", "eye")


def column_for(heading: str, index: int, known: tuple[ColumnName, ...]) -> Column | None:
    """PsychoPy puts the name of a component or a loop in front of a heading, as in trials.sf."""
    writer, _, own = heading.rpartition(".")
    if not writer:
        return None
    if recorded := _RECORDED.get(own.casefold()):
        return Column(recorded[0], index, heading, recorded[1])
    for column in _vocabulary(known).recognise([own]):
        if column.name in _CONDITIONS:
            return Column(column.name, index, heading, column.vague + 1)
    return None


@cache
def _vocabulary(known: tuple[ColumnName, ...]) -> Vocabulary:
    return Vocabulary(known)


def is_psychopy(table: Table) -> bool:
    return any(map(_OWN_HEADINGS.fullmatch, table.headings))


def read_psychopy(whole: RowReader) -> Reading:
    table, answers = whole.table, whole.answers
    whole.require("patient", "frequency", "contrast", "correct")
    # Instructions and breaks have rows too, with no response.
    trials = [_dated(row) for row in table.rows if not cells.is_missing(row["correct"])]
    if not trials:
        raise SightcastError("The PsychoPy file has no responses.")
    reader = RowReader(replace(table, rows=trials), answers)
    require_eye(reader, "PsychoPy")
    if not reader.has("alternatives") and answers["alternatives"] is None:
        text = "The PsychoPy file does not say how many choices each trial had."
        raise AmbiguousError(Question(text, blank=CHOICES_BLANK))
    return read_contrast(reader)


def _dated(row: Row) -> Row:
    if not (stamp := _STAMP.fullmatch(row["date"])):
        return row
    year, month, day, hour, minute, second = stamp.groups("00")
    return replace(
        row, cells=row.cells | {"date": f"{year}-{month}-{day} {hour}:{minute}:{second}"}
    )
