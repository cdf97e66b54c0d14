"""A table that puts each subject of a study in an arm."""

from pathlib import Path

from engine.kinds.contrast.readers.reader import ARM
from engine.reading import cells
from engine.reading.answers import Answers
from engine.reading.cells import BadValueError
from engine.reading.columns import Vocabulary
from engine.reading.files import naming
from engine.reading.reading import refuse
from engine.reading.rows import RowReader
from engine.reading.table import parse_table, read_bytes


def read_arms(path: Path) -> dict[str, str]:
    arms: dict[str, str] = {}
    with naming(path):
        reader = RowReader(parse_table(read_bytes(path), Vocabulary([ARM])), Answers())
        reader.require("patient", "arm")
        for row in reader.table.rows:
            with reader.checking(row):
                arm = reader.required(row, "arm", cells.text)
                if arms.setdefault(reader.patient(row), arm) != arm:
                    raise BadValueError("this patient is already in another arm")
        refuse(reader.problems)
    return arms
