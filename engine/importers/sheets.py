"""Finds the headings and rows in a CSV, TSV or XLSX file."""

import csv
import datetime as dt
import hashlib
import io
import itertools
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from engine.errors import SightcastError
from engine.importers.columns import recognise
from engine.measurements import fold

LARGEST_UNPACKED_BYTES = 250 * 2**20
MOST_ROWS = 1_000_000
MOST_CELLS = 50_000_000
_TITLE_ROWS = 50
_FEWEST_COLUMNS = 3
_Lines = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Sheet:
    headings: list[str]
    rows: list[tuple[int, list[str]]]  # each with its line
    title: str = ""  # whatever stands above the headings
    # A workbook holds a cell that shows 25% as 0.25, and its format is not read.
    from_workbook: bool = False

    @property
    def layout(self) -> str:
        """The same for every table with these headings."""
        return hashlib.sha256(repr(sorted(map(fold, self.headings))).encode()).hexdigest()


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def decode(content: bytes) -> str:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if not text.strip():
        raise SightcastError("The file is empty.")
    if "\0" in text:
        raise SightcastError("This is not a CSV, TSV or XLSX table, nor a perimeter's export.")
    _limit_rows(max(text.count("\n"), text.count("\r")))
    return text


def text_sheet(text: str) -> Sheet:
    opening = text[:100_000].splitlines()[:_TITLE_ROWS]
    delimiter = max(",;\t|", key=lambda mark: max(_likeness(line.split(mark)) for line in opening))
    return _sheet(_text_lines(text, delimiter))


def workbook_sheet(content: bytes) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _limit_workbook(zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: [
                list(map(_cell_text, row))
                for row in book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            ]
            for name in book.sheet_names
        }
    except (zipfile.BadZipFile, zlib.error, CalamineError) as error:
        raise SightcastError("The file is damaged, or is not an XLSX workbook.") from error
    best = {name: max(map(_likeness, rows[:_TITLE_ROWS])) for name, rows in sheets.items() if rows}
    tables = [name for name, (known, _) in best.items() if known >= _FEWEST_COLUMNS] or [
        name for name, (known, words) in best.items() if known or words >= _FEWEST_COLUMNS
    ]
    if len(tables) > 1:
        raise SightcastError(
            f"Several sheets hold tables ({', '.join(tables)}). Save each as a file of its own."
        )
    return replace(_sheet(enumerate(sheets[tables[0]] if tables else [], 1)), from_workbook=True)


def _limit_workbook(archive: zipfile.ZipFile) -> None:
    if sum(item.file_size for item in archive.infolist()) > LARGEST_UNPACKED_BYTES:
        limit = LARGEST_UNPACKED_BYTES >> 20
        raise SightcastError(f"The workbook unpacks to more than the limit of {limit} MB.")
    # One far corner makes the reader hold every cell up to it.
    for name in (name for name in archive.namelist() if "worksheets/" in name):
        xml = archive.read(name)
        rows = max(map(int, re.findall(rb'r="[A-Z]*(\d{1,9})"', xml)), default=0)
        letters = {*re.findall(rb'r="([A-Z]{1,3})\d', xml)}
        widths = (sum((c - 64) * 26**i for i, c in enumerate(reversed(w))) for w in letters)
        _limit_rows(rows)
        if rows * max(widths, default=0) > MOST_CELLS:
            raise SightcastError(f"A sheet spans more than the limit of {MOST_CELLS:,} cells.")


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


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.isoformat() if isinstance(value, dt.date | dt.time) else str(value)


def _limit_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise SightcastError(f"The file is over the limit of {MOST_ROWS:,} rows. Split it.")


def _likeness(cells: Sequence[str]) -> tuple[int, int]:
    """To a row of headings: by those that we know or, failing that, by its words."""
    known = len({column.name for column in recognise(cells)})
    words = sum(bool(re.match(r"\W*[^\W\d]", cell[:20])) for cell in cells)
    return (known if known > 1 else 0), words


def _sheet(lines: _Lines) -> Sheet:
    remaining = ((line, [cell.strip() for cell in cells]) for line, cells in lines)
    opening = list(itertools.islice(remaining, _TITLE_ROWS))
    scores = [_likeness(cells) for _, cells in opening]
    if max(scores, default=(0, 0)) < (0, _FEWEST_COLUMNS):
        raise SightcastError(
            "No row of column headings was found. Visual fields need patient, eye, md and date; "
            "contrast trials need patient, eye, frequency, contrast, correct and date."
        )
    header = scores.index(max(scores))
    headings = opening[header][1]
    while not headings[-1]:
        headings.pop()
    body = []
    for line, cells in itertools.chain(opening[header + 1 :], remaining):
        is_comment = len(cells) < scores[header][0] and "".join(cells[:1]).startswith("# ")
        if any(cells) and not is_comment and cells[: len(headings)] != headings:
            body.append((line, cells))
    if not body:
        raise SightcastError("The file has column headings but no rows.")
    return Sheet(headings, body, " ".join(" ".join(cells) for _, cells in opening[:header]))
