"""A sheet's cells under our names for the columns."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.errors import AmbiguousError, Blank, Question, SightcastError
from engine.measurements import fold
from engine.reading.columns import SHARED_LABELS, Column, Vocabulary
from engine.reading.sheets import Sheet, decode, is_workbook, text_sheet, workbook_sheet

LARGEST_BYTES = 50 * 2**20
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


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
    from_workbook: bool = False
    title: str = ""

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


def sheet_of(content: bytes, vocabulary: Vocabulary) -> Sheet:
    if is_workbook(content):
        return workbook_sheet(content, vocabulary)
    return text_sheet(decode(content), vocabulary)


def parse_table(content: bytes, vocabulary: Vocabulary) -> Table:
    return tabulate(sheet_of(content, vocabulary), {}, vocabulary)


def tabulate(sheet: Sheet, mapping: Mapping[str, str], vocabulary: Vocabulary) -> Table:
    """`mapping` gives the heading for some of our names, or "" where the table has none."""
    if unknown := mapping.keys() - vocabulary.labels.keys():
        allowed = ", ".join(vocabulary.labels)
        raise SightcastError(f"A column can hold {allowed}; not {min(unknown)}.")
    chosen = [
        _mapped(sheet, name, heading, vocabulary) for name, heading in mapping.items() if heading
    ]
    taken = {column.index for column in chosen}
    if len(taken) < len(chosen):
        raise ask_for_columns("One column is chosen for two things.")
    rest = [
        c
        for c in vocabulary.recognise(sheet.headings)
        if c.name not in mapping and c.index not in taken
    ]
    columns = _one_of_each(
        [*chosen, *_tell_name_from_id(rest, [row for _, row in sheet.rows])], vocabulary
    )
    rows = [
        Row(
            line,
            {name: cells[c.index] for name, c in columns.items() if c.index < len(cells)},
            cells,
            overflows=any(cells[len(sheet.headings) :]),
        )
        for line, cells in sheet.rows
    ]
    return Table(sheet.headings, columns, rows, sheet.from_workbook, sheet.title)


def table_of(
    records: Sequence[Mapping[str, str]],
    lines: Sequence[int] = (),
    labels: Mapping[str, str] = SHARED_LABELS,
) -> Table:
    """For values that come from a form or a device, under our names already."""
    names = list(records[0])
    columns = {name: Column(name, i, labels.get(name, name), 0) for i, name in enumerate(names)}
    rows = [
        Row(line, {name: text.strip() for name, text in record.items()}, list(record.values()))
        for line, record in zip(lines or range(1, len(records) + 1), records, strict=True)
    ]
    return Table(names, columns, rows)


def ask_for_columns(text: str) -> AmbiguousError:
    blank = Blank("columns", "NAME=HEADING", "such as md=Defect, once for each column")
    return AmbiguousError(Question(text, blank=blank))


def _mapped(sheet: Sheet, name: str, heading: str, vocabulary: Vocabulary) -> Column:
    """By its heading or, as #3, by its place."""
    places = [
        index
        for index, text in enumerate(sheet.headings)
        if fold(heading.strip()) in (fold(text), f"#{index + 1}")
    ]
    if len(places) != 1:
        how_many = "more than one column" if places else "no column"
        raise ask_for_columns(f"The table has {how_many} “{heading[:40]}”. Give a place as #3.")
    found = sheet.headings[places[0]]
    familiar = any(column.name == name for column in vocabulary.recognise([found]))
    return Column(name, places[0], found, 0, unfamiliar=not familiar)


def _tell_name_from_id(found: list[Column], rows: list[list[str]]) -> list[Column]:
    """A bare "ID" beside "Patient" may be the ID, with the other a name, or number rows or eyes."""
    candidates = sorted((c for c in found if c.name == "patient"), key=lambda c: c.vague)
    if [column.vague for column in candidates] != [1, 2]:
        return found
    patient, bare = candidates
    reach = max(patient.index, bare.index)
    pairs = {(row[patient.index], row[bare.index]) for row in rows if len(row) > reach}
    patients, ids = {one for one, _ in pairs}, {other for _, other in pairs}
    numbers_rows = len(ids) == len(rows) > len(patients)
    sides = [column.index for column in found if column.name == "eye"][:1]
    eyes = {(*row[patient.index :][:1], *row[side:][:1]) for row in rows for side in sides}
    if any(map(str.isdigit, "".join(patients))):
        if numbers_rows or len(pairs) == len(ids) == len(eyes) or len(pairs) == len(patients):
            return found
    elif len(pairs) == len(ids) and not numbers_rows:
        return [replace(c, name="name", vague=1) if c is patient else c for c in found]
    raise ask_for_columns(
        f"Both “{patient.heading}” and “{bare.heading}” may identify the patient, and they "
        "disagree."
    )


def _one_of_each(found: list[Column], vocabulary: Vocabulary) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for column in sorted(found, key=lambda column: column.vague):
        first = columns.setdefault(column.name, column)
        if first is not column and first.vague == column.vague:
            text = (
                f"Columns {first.index + 1} (“{first.heading}”) and {column.index + 1} "
                f"(“{column.heading}”) both hold {column.name.replace('_', ' ')}."
            )
            if column.name in vocabulary.labels:
                raise ask_for_columns(text)
            raise SightcastError(f"{text} Rename or remove one.")
    return columns
