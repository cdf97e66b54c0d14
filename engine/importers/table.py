"""Finds the table in a CSV, TSV or XLSX file, and gives its cells under our column names."""

import csv
import datetime as dt
import io
import itertools
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.errors import SightcastError
from engine.importers.columns import Column, recognise

LARGEST_BYTES = 50 * 2**20
LARGEST_UNPACKED_BYTES = 250 * 2**20
MOST_ROWS = 1_000_000
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")

_TITLE_ROWS = 50

_Lines = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # under our names for the columns
    source: Sequence[str]  # every cell, as in the file
    overflows: bool = False  # it has values beyond the last heading

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    columns: dict[str, Column]
    rows: list[Row]
    # A workbook holds a cell that shows 25% as 0.25, and its format is not read.
    from_workbook: bool = False

    def source_of(self, rows: Iterable[Row]) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([self.headings, *(r.source for r in rows)])
        return text.getvalue()


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise SightcastError(f"The file cannot be read: {error.strerror}.") from error
    if len(content) > LARGEST_BYTES:
        raise SightcastError(f"The file is over the limit of {LARGEST_BYTES >> 20} MB. Split it.")
    return content


def parse_table(content: bytes) -> Table:
    if content.startswith(b"PK\x03\x04"):
        return replace(_tabulate(_sheet_lines(content)), from_workbook=True)
    from bs4 import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if not text.strip():
        raise SightcastError("The file is empty.")
    if "\0" in text:
        raise SightcastError("This is not a CSV, TSV or XLSX table.")
    _limit_rows(max(text.count("\n"), text.count("\r")))
    opening = text[:100_000].splitlines()[:_TITLE_ROWS]
    delimiter = max(
        ",;\t|", key=lambda mark: max(_known_headings(line.split(mark)) for line in opening)
    )
    return _tabulate(_text_lines(text, delimiter))


def _text_lines(text: str, delimiter: str) -> Iterator[tuple[int, Sequence[str]]]:
    stream = io.StringIO(text, newline=None)
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # An unclosed quote would swallow the rows after it without a word.
            if reader.line_num > line and any(
                part.count(delimiter) >= max(2, len(cells) - 1)
                for cell in cells
                for part in cell.split("\n")[1:]
            ):
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SightcastError(f"Line {line} opens a quotation mark that does not close.") from error


def _sheet_lines(content: bytes) -> _Lines:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        unpacked = sum(item.file_size for item in zipfile.ZipFile(io.BytesIO(content)).infolist())
        if unpacked > LARGEST_UNPACKED_BYTES:
            limit = LARGEST_UNPACKED_BYTES >> 20
            raise SightcastError(f"The workbook unpacks to more than the limit of {limit} MB.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        tables = {}
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name)
            _limit_rows(sheet.height)
            rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            if any(_known_headings(row) >= 3 for row in rows[:_TITLE_ROWS]):
                tables[name] = rows
    except (zipfile.BadZipFile, CalamineError) as error:
        raise SightcastError("The file is damaged, or is not an XLSX workbook.") from error
    if len(tables) > 1:
        raise SightcastError(
            f"Several sheets hold tables ({', '.join(tables)}). Save each as a file of its own."
        )
    return enumerate(next(iter(tables.values()), []), start=1)


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.isoformat() if isinstance(value, dt.date | dt.time) else str(value)


def _limit_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise SightcastError(f"The file is over the limit of {MOST_ROWS:,} rows. Split it.")


def _known_headings(cells: Sequence[str]) -> int:
    return len({column.name for column in recognise(cells)})


def _tabulate(lines: _Lines) -> Table:
    remaining = ((line, [cell.strip() for cell in cells]) for line, cells in lines)
    opening = list(itertools.islice(remaining, _TITLE_ROWS))
    scores = [_known_headings(cells) for _, cells in opening]
    if max(scores, default=0) < 2:
        raise SightcastError(
            "No row of column headings was found. Visual fields need patient, eye, md and date; "
            "contrast trials need patient, eye, frequency, contrast, correct and date."
        )
    header = scores.index(max(scores))
    headings = opening[header][1]
    while not headings[-1]:
        headings.pop()
    found, body = recognise(headings), []
    for line, cells in itertools.chain(opening[header + 1 :], remaining):
        is_comment = len(cells) < len(found) and "".join(cells[:1]).startswith("# ")
        if any(cells) and not is_comment and cells[: len(headings)] != headings:
            body.append((line, cells))
    if not body:
        raise SightcastError("The file has column headings but no rows.")
    columns = _one_of_each(_tell_name_from_id(found, [cells for _, cells in body]))
    rows = [
        Row(
            line,
            {name: cells[c.index] for name, c in columns.items() if c.index < len(cells)},
            cells,
            overflows=any(cells[len(headings) :]),
        )
        for line, cells in body
    ]
    return Table(headings, columns, rows)


def _tell_name_from_id(found: list[Column], rows: list[list[str]]) -> list[Column]:
    """Beside "Patient", a bare "ID" may be the real ID, with the other a name, or a row number."""
    candidates = sorted((c for c in found if c.name == "patient"), key=lambda c: c.vague)
    if [column.vague for column in candidates] != [1, 2]:
        return found
    patient, bare = candidates
    reach = max(patient.index, bare.index)
    pairs = {(row[patient.index], row[bare.index]) for row in rows if len(row) > reach}
    patients, ids = {one for one, _ in pairs}, {other for _, other in pairs}
    numbers_rows = len(ids) == len(rows) > len(patients)
    if any(map(str.isdigit, "".join(patients))):
        if numbers_rows or len(pairs) == len(patients):
            return found
    elif len(pairs) == len(ids) and not numbers_rows:
        return [replace(c, name="name", vague=1) if c is patient else c for c in found]
    raise SightcastError(
        f"Both “{patient.heading}” and “{bare.heading}” may identify the patient, and they "
        "disagree. Rename the right one to “Patient ID”."
    )


def _one_of_each(found: list[Column]) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for column in sorted(found, key=lambda column: column.vague):
        first = columns.setdefault(column.name, column)
        if first is not column and first.vague == column.vague:
            raise SightcastError(
                f"Columns {first.index + 1} (“{first.heading}”) and {column.index + 1} "
                f"(“{column.heading}”) both hold {column.name.replace('_', ' ')}. "
                "Rename or remove one."
            )
    return columns
