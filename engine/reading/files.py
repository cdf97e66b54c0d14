"""Turns paths into readings: finds the files, and lets each one's content choose its reader."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from engine.errors import SightcastError
from engine.importers import cells, dicom, eyesuite, humphrey_xml, psychopy
from engine.importers.cells import BadValueError
from engine.importers.contrast_table import read_contrast
from engine.importers.field_table import read_fields
from engine.importers.reading import Answers, Reading, refuse
from engine.importers.rows import RowReader
from engine.importers.sheets import decode, is_workbook, text_sheet, workbook_sheet
from engine.importers.table import SUFFIXES, Table, parse_table, read_bytes, tabulate
from engine.importers.value_table import read_values
from engine.importers.wavefront_table import is_wavefront, read_wavefronts
from engine.measurements import LETTER_ALTERNATIVES, Eye, When

EXPORT_SUFFIXES = (*SUFFIXES, ".xml", ".dcm", ".dicom")
# So that a table in these forms is listed as unreadable, and not passed over in silence.
_OTHER_TABLES = (".xls", ".xlsm", ".ods")


def find_files(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and the tables and exports within folders."""
    found: list[Path] = []
    for path in paths:
        found += filter(is_export, visible_files(path)) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def visible_files(folder: Path) -> Iterator[Path]:
    """Less hidden files and Excel's lock files. A folder that cannot be listed is given itself."""
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, n) for n in sorted(names) if not n.startswith((".", "~$")))
    yield from (Path(error.filename) for error in unlisted)


def is_export(file: Path) -> bool:
    if not file.is_file():
        return file.is_dir()
    if file.suffix.casefold() in (*EXPORT_SUFFIXES, *_OTHER_TABLES):
        return True
    if file.name == "DICOMDIR" or file.suffix.casefold() in (".tmp", ".part", ".partial"):
        return False
    with suppress(OSError), file.open("rb") as stream:
        return dicom.is_dicom(stream.read(200))
    return True


def read_file(path: Path, answers: Answers, alternatives: int = LETTER_ALTERNATIVES) -> Reading:
    return read_tests(read_bytes(path), answers, alternatives)


def read_tests(
    content: bytes,
    answers: Answers,
    alternatives: int = LETTER_ALTERNATIVES,
    recall: Callable[[str], Answers | None] = lambda _: None,
) -> Reading:
    """`recall` gives the answers that are remembered for a table's layout."""
    if dicom.is_dicom(content):
        return dicom.read_dicom(content, answers)
    if is_workbook(content):
        sheet = workbook_sheet(content)
    elif humphrey_xml.is_xml(text := decode(content)):
        return humphrey_xml.read_xml(text, answers)
    elif eyesuite.is_eyesuite(text):
        return eyesuite.read_eyesuite(text, answers)
    else:
        sheet = text_sheet(text)
    remembered = recall(sheet.layout)
    answers = answers.over(remembered) if remembered else answers
    reading = read_table(tabulate(sheet, answers.columns), answers, alternatives)
    if remembered:
        reading.notes.insert(0, "Read with the answers given for these headings before.")
    return replace(reading, layout=sheet.layout, answers=answers)


def read_table(table: Table, answers: Answers, alternatives: int = LETTER_ALTERNATIVES) -> Reading:
    if psychopy.is_psychopy(table):
        return psychopy.read_psychopy(table, answers)
    trial_columns = len({"frequency", "contrast", "correct"} & table.columns.keys())
    has_fields = "md" in table.columns
    if sum([has_fields, trial_columns == 3, is_wavefront(table)]) > 1:
        raise SightcastError("The table holds more than one kind of test. Save each on its own.")
    reader = RowReader(table, answers)
    if is_wavefront(table):
        return read_wavefronts(reader)
    if not has_fields and trial_columns < 3 and {"score", "log_cs"} & table.columns.keys():
        return read_values(reader)
    if not has_fields and trial_columns:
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
