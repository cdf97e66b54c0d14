"""Finds the headings and rows in a CSV, TSV or XLSX file."""

import csv
import hashlib
import itertools
import locale
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from engine.errors import AmbiguousError, Blank, Question, SightcastError
from engine.measurements import fold
from engine.reading import cells, dates
from engine.reading.columns import PERSON_COLUMNS, Vocabulary
from engine.reading.workbook import Lines, limit_cells, limit_rows, read_workbook
from engine.tasks import checkpoint

_TITLE_ROWS = 50
_FEWEST_COLUMNS = 3
_LINES_IN_A_SHEET = 10_000_000
_TEXT_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_NO_HEADINGS = (
    "No row of column headings was found. A table needs headings for the patient, the eye, the "
    "date and the test's values."
)


class Line(int):
    """A line in one of a workbook's several sheets. Its number is unique in the workbook, so that
    an answer can refer to it, and in a message it reads as "4 of “Follow-up”"."""

    sheet = ""

    def within(self, sheet: str) -> Self:
        self.sheet = sheet
        return self

    def __format__(self, spec: str) -> str:
        return f"{int(self):{spec}}" if spec else f"{self % _LINES_IN_A_SHEET} of “{self.sheet}”"


@dataclass(frozen=True)
class Sheet:
    headings: list[str]
    rows: Lines  # each has its line, and at least as many cells as there are headings
    title: str = ""  # whatever stands above the headings, and the name of a workbook's only sheet
    name: str = ""  # only in a workbook where several sheets hold something
    other_lines: int = 0  # titles, comments and repeated headings
    fault: str = ""  # why one of several sheets is no table; `rows` then has all its lines
    # In a text file, a value beyond the last heading shows that a row has slipped.
    can_slip: bool = False

    @property
    def layout(self) -> str:
        """A hash that is the same for every table with these headings.

        Clinics keep remembered answers under it, so its serialisation must never change: the
        folded headings, sorted and quoted, between commas and square brackets.
        """
        listed = ", ".join(map(_quoted, sorted(map(fold, self.headings))))
        return hashlib.sha256(f"[{listed}]".encode()).hexdigest()


def layout_of(sheets: Sequence[Sheet]) -> str:
    """A hash for a workbook's tables together. For one table, it is that table's own."""
    layouts = sorted({sheet.layout for sheet in sheets})
    return (
        layouts[0] if len(layouts) == 1 else hashlib.sha256(" ".join(layouts).encode()).hexdigest()
    )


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


def decoded(content: bytes, encoding: str | None) -> tuple[str, str | None]:
    """Gives the text and, if it is not Unicode, its code page: the named one or the usual one."""
    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # a question says what it would warn of
    page = encoding or (locale.getencoding() if sys.platform == "win32" else "cp1252")
    found = UnicodeDammit(content, user_encodings=["utf-8", page])
    text, used = found.unicode_markup or "", found.original_encoding or ""
    if not text.strip():
        raise SightcastError("The file is empty.")
    if "\0" in text:
        raise SightcastError("This is not a CSV, TSV or XLSX table, nor a perimeter's export.")
    is_declared = not encoding and used == found.detector.declared_encoding
    if found.contains_replacement_characters or not (
        used.startswith("utf") or used == page or is_declared
    ):
        blank = Blank("encoding", "NAME", "its code page, such as cp932 or cp1251")
        problem = f"The text is neither Unicode nor in the code page {page}."
        raise AmbiguousError(Question(problem, blank=blank))
    limit_rows(max(text.count("\n"), text.count("\r")))
    return text, None if used.startswith("utf") else used


def sheets_of(content: bytes, vocabulary: Vocabulary, encoding: str | None = None) -> list[Sheet]:
    """Every sheet that holds anything. A text file is one sheet."""
    if not is_workbook(content):
        return [text_sheet(decoded(content, encoding)[0], vocabulary)]
    filled = {name: lines for name, lines in read_workbook(content).items() if lines}
    if len(filled) < 2:
        name, lines = next(iter(filled.items()), ("", []))
        sheet = _sheet(lines, vocabulary)
        return [replace(sheet, title=f"{sheet.title} {name}".strip())]
    sheets = []
    for index, (name, lines) in enumerate(filled.items()):
        start = index * _LINES_IN_A_SHEET
        own: Lines = [(Line(start + line).within(name), values) for line, values in lines]
        try:
            sheets.append(_sheet(own, vocabulary, name))
        except SightcastError as error:
            sheets.append(Sheet([], own, name=name, fault=str(error)))
    return sheets


def text_sheet(text: str, vocabulary: Vocabulary) -> Sheet:
    opening = text[:100_000].splitlines()[:_TITLE_ROWS]
    delimiter = max(
        ",;\t|", key=lambda mark: max(_likeness(line.split(mark), vocabulary) for line in opening)
    )
    return _sheet(_text_lines(text, delimiter), vocabulary, can_slip=True)


def _text_lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    pieces = (line[1] + "\n" for line in _TEXT_LINE.finditer(text))
    reader = csv.reader(pieces, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for values in reader:
            # An unclosed quote would swallow the rows after it without a word.
            if reader.line_num > line and any(
                part.count(delimiter) >= max(2, len(values) - 1)
                for cell in values
                for part in cell.split("\n")[1:]
            ):
                raise csv.Error
            yield line, [cell.strip() for cell in values]
            line = reader.line_num + 1
    except csv.Error as error:
        raise SightcastError(f"Line {line} opens a quotation mark that does not close.") from error


def _likeness(values: Sequence[str], vocabulary: Vocabulary) -> tuple[int, int]:
    """How like a row of headings this is: by those that we know or, failing that, by its words."""
    worded = [cell for cell in values if re.match(r"\W*[^\W\d]", cell[:20])]
    known = len({column.name for column in vocabulary.recognise(worded)})
    return (known if known > 1 else 0), len(worded)


def _sheet(
    lines: Iterable[tuple[int, list[str]]],
    vocabulary: Vocabulary,
    name: str = "",
    *,
    can_slip: bool = False,
) -> Sheet:
    remaining = (one for one in lines if any(one[1]))
    opening = list(itertools.islice(remaining, _TITLE_ROWS))
    scores = [_likeness(values, vocabulary) for _, values in opening]
    if max(scores, default=(0, 0)) < (0, _FEWEST_COLUMNS):
        raise SightcastError(_NO_HEADINGS)
    best = scores.index(max(scores))
    first, last, headings = _headings([values for _, values in opening], best, vocabulary)
    for line, values in opening[: max(0, first - 1)]:
        if {"patient", "eye"} <= {column.name for column in vocabulary.recognise(values)}:
            raise two_tables(line, opening[first][0])
    width = len(headings)
    repeats = [_trimmed(values) for _, values in opening[first : last + 1]]
    body: Lines = []
    others, written = first, 0
    for line, values in itertools.chain(opening[last + 1 :], remaining):
        checkpoint()
        is_comment = len(values) < scores[best][0] and values[0].startswith("# ")
        if is_comment or any(values[: len(one)] == one for one in repeats):
            others += 1
            continue
        written += len(values)
        if len(values) < width:
            limit_cells((len(body) + 1) * width, written)
            values += [""] * (width - len(values))
        body.append((line, values))
    if not body:
        raise SightcastError("The table has column headings but no rows.")
    title = " ".join(" ".join(values) for _, values in opening[:first])
    return Sheet(headings, body, title, name, others, can_slip=can_slip)


def two_tables(line: int | None, other: int) -> SightcastError:
    start = f"Lines {line} and {other} are different rows" if line else f"Line {other} is a new row"
    return SightcastError(f"{start} of headings. Save each table as a sheet or file of its own.")


def _headings(
    opening: list[list[str]], best: int, vocabulary: Vocabulary
) -> tuple[int, int, list[str]]:
    """Gives the first and the last row of the headings, and the headings.

    They take two rows where a caption such as "Right eye" stands over several of them. The sign
    of that is that the lower row repeats a heading, or leaves a known one to the upper row.
    """

    def name_of(heading: str) -> str:
        return column.name if heading and (column := vocabulary.column_of(heading)) else ""

    for first in (best - 1, best):
        if first < 0 or first + 2 > len(opening):
            continue
        pairs = [*itertools.zip_longest(*opening[first : first + 2], fillvalue="")]
        while not any(pairs[-1]):
            pairs.pop()
        if any(_is_value(under) for _, under in pairs):
            continue
        if first == best and pairs[0][1] not in ("", pairs[0][0]):
            continue
        lower = [under for _, under in pairs if under]
        has_gaps = any(under in ("", over) and name_of(over) for over, under in pairs)
        if not has_gaps and len({*lower}) == len(lower):
            continue
        joined, caption = [], ""
        for over, under in pairs:
            caption = over or (caption if under else "")
            is_whole = caption == under or name_of(under) in (*PERSON_COLUMNS, "eye")
            joined.append(under if is_whole else f"{caption} {under}".strip())
            caption = caption if under and under != over else ""
        alone = max(len({*filter(None, row)}) for row in zip(*pairs, strict=True))
        if len({*filter(None, joined)}) > alone:
            return first, first + 1, joined
    return best, best, _trimmed(opening[best])


def _is_value(cell: str) -> bool:
    return cells.parsed(cells.number, cell) is not None or bool(dates.readings(cell))


def _trimmed(values: list[str]) -> list[str]:
    return values[: max((index + 1 for index, cell in enumerate(values) if cell), default=0)]
