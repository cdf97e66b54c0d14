"""Finds the headings and rows in a CSV, TSV or XLSX file."""

import csv
import hashlib
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from engine.errors import SightcastError
from engine.measurements import fold
from engine.reading.columns import Vocabulary
from engine.reading.workbook import limit_rows, read_workbook
from engine.tasks import checkpoint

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
        """A hash that is the same for every table with these headings.

        Clinics keep remembered answers under it, so its serialisation must never change: the
        folded headings, sorted and quoted, between commas and square brackets.
        """
        listed = ", ".join(map(_quoted, sorted(map(fold, self.headings))))
        return hashlib.sha256(f"[{listed}]".encode()).hexdigest()


def _quoted(text: str) -> str:
    """In single quotes unless only double ones avoid an escape. Unprintable marks are escaped."""
    quote = '"' if "'" in text and '"' not in text else "'"
    marks = (
        mark if mark.isprintable() and mark != "\\" else mark.encode("unicode_escape").decode()
        for mark in text
    )
    return quote + "".join(marks).replace(quote, f"\\{quote}") + quote


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def decode(content: bytes) -> str:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if not text.strip():
        raise SightcastError("The file is empty.")
    if "\0" in text:
        raise SightcastError("This is not a CSV, TSV or XLSX table, nor a perimeter's export.")
    limit_rows(max(text.count("\n"), text.count("\r")))
    return text


def text_sheet(text: str, vocabulary: Vocabulary) -> Sheet:
    opening = text[:100_000].splitlines()[:_TITLE_ROWS]
    delimiter = max(
        ",;\t|", key=lambda mark: max(_likeness(line.split(mark), vocabulary) for line in opening)
    )
    return _sheet(_text_lines(text, delimiter), vocabulary)


def workbook_sheet(content: bytes, vocabulary: Vocabulary) -> Sheet:
    sheets = read_workbook(content)
    best = {
        name: max(_likeness(row, vocabulary) for row in rows[:_TITLE_ROWS])
        for name, rows in sheets.items()
        if rows
    }
    tables = [name for name, (known, _) in best.items() if known >= _FEWEST_COLUMNS] or [
        name for name, (known, words) in best.items() if known or words >= _FEWEST_COLUMNS
    ]
    if len(tables) > 1:
        raise SightcastError(
            f"Several sheets hold tables ({', '.join(tables)}). Save each as a file of its own."
        )
    return replace(
        _sheet(enumerate(sheets[tables[0]] if tables else [], 1), vocabulary), from_workbook=True
    )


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


def _likeness(cells: Sequence[str], vocabulary: Vocabulary) -> tuple[int, int]:
    """To a row of headings: by those that we know or, failing that, by its words."""
    known = len({column.name for column in vocabulary.recognise(cells)})
    words = sum(bool(re.match(r"\W*[^\W\d]", cell[:20])) for cell in cells)
    return (known if known > 1 else 0), words


def _sheet(lines: _Lines, vocabulary: Vocabulary) -> Sheet:
    remaining = ((line, [cell.strip() for cell in cells]) for line, cells in lines)
    opening = list(itertools.islice(remaining, _TITLE_ROWS))
    scores = [_likeness(cells, vocabulary) for _, cells in opening]
    if max(scores, default=(0, 0)) < (0, _FEWEST_COLUMNS):
        raise SightcastError(
            "No row of column headings was found. A table needs headings for the patient, the eye, "
            "the date and the test's values."
        )
    header = scores.index(max(scores))
    for line, cells in opening[: max(0, header - 1)]:
        if {"patient", "eye"} <= {column.name for column in vocabulary.recognise(cells)}:
            raise SightcastError(
                f"Lines {line} and {opening[header][0]} are different rows of headings. "
                "Save each table as a file of its own."
            )
    headings = opening[header][1]
    while not headings[-1]:
        headings.pop()
    body = []
    for line, cells in itertools.chain(opening[header + 1 :], remaining):
        checkpoint()
        is_comment = len(cells) < scores[header][0] and "".join(cells[:1]).startswith("# ")
        if any(cells) and not is_comment and cells[: len(headings)] != headings:
            body.append((line, cells))
    if not body:
        raise SightcastError("The file has column headings but no rows.")
    return Sheet(headings, body, " ".join(" ".join(cells) for _, cells in opening[:header]))
