"""Turns paths into readings: finds the files, and lets each one's columns choose its reader."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import SightcastError
from engine.importers import cells
from engine.importers.cells import BadValueError
from engine.importers.contrast_table import read_contrast
from engine.importers.field_table import read_fields
from engine.importers.reading import Answers, Reading, refuse
from engine.importers.rows import RowReader
from engine.importers.table import SUFFIXES, parse_table, read_bytes
from engine.importers.value_table import read_values
from engine.measurements import LETTER_ALTERNATIVES, Eye, When


def find_files(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and the tables within folders, less hidden files and Excel's lock files."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        found += sorted(
            file
            for file in path.rglob("*")
            if file.suffix.casefold() in SUFFIXES
            and file.is_file()
            and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        )
    return list(dict.fromkeys(found))


def read_file(path: Path, answers: Answers, alternatives: int = LETTER_ALTERNATIVES) -> Reading:
    return read_tests(read_bytes(path), answers, alternatives)


def read_tests(
    content: bytes, answers: Answers, alternatives: int = LETTER_ALTERNATIVES
) -> Reading:
    table = parse_table(content)
    trial_columns = len({"frequency", "contrast", "correct"} & table.columns.keys())
    if "md" in table.columns and trial_columns == 3:
        raise SightcastError("The table has both MD and contrast trials. Save each on its own.")
    reader = RowReader(table, answers)
    if (
        "md" not in table.columns
        and trial_columns < 3
        and {"score", "log_cs"} & table.columns.keys()
    ):
        return read_values(reader)
    if "md" not in table.columns and trial_columns:
        return read_contrast(reader, alternatives)
    return read_fields(reader)


def read_visits(path: Path, answers: Answers) -> dict[tuple[str, Eye], When]:
    """The next visit of each eye."""
    reader = RowReader(parse_table(read_bytes(path)), answers)
    reader.require("patient", "eye", ("date", "years", "age"))
    visits: dict[tuple[str, Eye], When] = {}
    for row in reader.table.rows:
        with reader.checking(row):
            when = reader.when(row, future=True)
            if visits.setdefault((reader.patient(row), reader.eye(row)), when) != when:
                raise BadValueError("this eye already has another next visit")
    refuse(reader.problems)
    return visits


def read_arms(path: Path) -> dict[str, str]:
    arms: dict[str, str] = {}
    with naming(path):
        reader = RowReader(parse_table(read_bytes(path)), Answers())
        reader.require("patient", "arm")
        for row in reader.table.rows:
            with reader.checking(row):
                arm = reader.required(row, "arm", cells.text)
                if arms.setdefault(reader.patient(row), arm) != arm:
                    raise BadValueError("this patient is already in another arm")
        refuse(reader.problems)
    return arms


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name in front of any refusal."""
    try:
        yield
    except SightcastError as error:
        raise SightcastError(f"{path.name}: {error}") from error
