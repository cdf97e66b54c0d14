"""Finds an erased patient's rows in the files that wait in the inbox, and takes them out."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from engine.clinic.intake.holding import Cause, State
from engine.errors import SightcastError
from engine.kinds.registry import readers
from engine.measurements import Person, fold
from engine.reading import cells
from engine.reading.answers import Answers
from engine.reading.table import Row, Table, plain_tables
from engine.records import content as json
from engine.records.database import Connection
from engine.records.intake import inbox
from engine.records.likeness import id_spelling
from engine.tasks import checkpoint

_LONG_ID = 5  # a shorter one would be found among any file's numbers


class Whose(Enum):
    OTHERS = auto()
    UNCERTAIN = auto()
    THEIRS = auto()


@dataclass(frozen=True)
class Finding:
    """What erasing does with one waiting file."""

    row: inbox.Row
    goes: bool = False  # all of it is theirs
    rest: bytes | None = None  # the table without their rows, where it has others too
    uncertain: bool = False  # what stays may be theirs, so a person must look


class Marks:
    """Recognises the people who are being erased in a file's cells or text."""

    def __init__(self, people: Sequence[Person]) -> None:
        self.ids = {person.patient_id for person in people}
        self._spellings = set(map(id_spelling, self.ids))
        names = (_words(person.name) for person in people)
        self._names = [sorted(words) for words in names if words]

    def in_text(self, text: str) -> Whose:
        """A long ID is enough, and so is a short one with the name. A name alone is not."""
        folded, words = fold(text), _words(re.sub(r"<[^<>]*>", " ", text))
        found = [
            one
            for one in self.ids
            if re.search(rf"(?<![a-z\d]){re.escape(fold(one))}(?![a-z\d])", folded)
        ]
        is_named = any(
            sorted(words[start : start + len(name)]) == name
            for name in self._names
            for start, word in enumerate(words)
            if word in name
        )
        if found and (is_named or max(map(len, found)) >= _LONG_ID):
            return Whose.THEIRS
        return Whose.UNCERTAIN if found or is_named else Whose.OTHERS

    def in_row(self, row: Row, answers: Answers) -> Whose:
        patient_id = answers.by_line.get("patient_id", {}).get(row.line) or row["patient"]
        with suppress(cells.BadValueError):
            patient_id = cells.patient_id(patient_id)
        if patient_id in self.ids:
            return Whose.THEIRS
        if patient_id and not cells.is_missing(patient_id):
            return Whose.UNCERTAIN if id_spelling(patient_id) in self._spellings else Whose.OTHERS
        whose = self.in_text(" ".join(row.source))
        if self.ids.isdisjoint(row.source):  # any ID in it is only part of a number or a date
            words = " ".join(cell for cell in row.source if re.search(r"[^\W\d]", cell))
            return Whose.OTHERS if self.in_text(words) is Whose.OTHERS else Whose.UNCERTAIN
        return whose


def findings(db: Connection, marks: Marks) -> Iterator[Finding]:
    for row in inbox.rows(db):
        checkpoint()
        state, content = json.loads(row.state, State), inbox.get(db, row.key)[1]
        if content and state.cause is not Cause.STOPPED:
            finding = _in_file(row, content, state.answers, marks)
        else:
            texts = f"{row.name} {content.decode('latin-1')}"
            finding = Finding(row, uncertain=marks.in_text(texts) is not Whose.OTHERS)
        if finding.goes or finding.rest or finding.uncertain:
            yield finding


def neutral_name(name: str, marks: Marks) -> str:
    """The name of a file that stays for other patients' sake."""
    return name if marks.in_text(name) is Whose.OTHERS else f"renamed{Path(name).suffix}"


def _in_file(row: inbox.Row, content: bytes, answers: Answers, marks: Marks) -> Finding:
    people = None
    with suppress(SightcastError):
        people = set(readers().read(content, answers).people)
        if people and people <= marks.ids:
            return Finding(row, goes=True)
    if not _is_device_file(content):
        with suppress(SightcastError):
            tables = plain_tables(content, readers().vocabulary, answers)
            if len(tables) > 1:
                return _in_sheets(row, tables, answers, marks)
            if people is None or "patient" in tables[0].columns:
                return _in_table(row, tables[0], answers, marks)
    if people is not None:
        return Finding(row, uncertain=not people.isdisjoint(marks.ids))
    texts = (row.name, content.decode("utf-8", "replace"), content.decode("latin-1"))
    found = {marks.in_text(text) for text in texts}
    # A device's file holds one patient, unless it is XML that gives several IDs.
    has_several = len(re.findall(rb"(?i)<patient_?id[ >]", content)) > 1
    if Whose.THEIRS in found and _is_device_file(content) and not has_several:
        return Finding(row, goes=True)
    return Finding(row, uncertain=found != {Whose.OTHERS})


def _is_device_file(content: bytes) -> bool:
    is_xml = content.removeprefix(codecs.BOM_UTF8).startswith(b"<")
    return is_xml or bool(readers().binary_suffix(content))


def _in_sheets(row: inbox.Row, tables: list[Table], answers: Answers, marks: Marks) -> Finding:
    """Several sheets cannot be written back as one table, so a person decides on a mixed file."""
    found = {marks.in_row(one, answers) for table in tables for one in table.rows}
    goes = found == {Whose.THEIRS}
    return Finding(row, goes=goes, uncertain=not goes and found != {Whose.OTHERS})


def _in_table(row: inbox.Row, table: Table, answers: Answers, marks: Marks) -> Finding:
    whose = {one.line: marks.in_row(one, answers) for one in table.rows}
    if "patient" in table.columns:
        table = _with_blocks_closed(table, whose, answers)
    kept = [one for one in table.rows if whose[one.line] is not Whose.THEIRS]
    heading = marks.in_text(" ".join([table.title, *table.headings])) is Whose.THEIRS
    uncertain = heading or Whose.UNCERTAIN in whose.values()
    if not kept or len(kept) == len(table.rows):
        return Finding(row, goes=not kept, uncertain=bool(kept) and uncertain)
    title = table.title.strip() if marks.in_text(table.title) is Whose.OTHERS else ""
    return Finding(row, rest=_as_csv(title, table, kept), uncertain=uncertain)


def _with_blocks_closed(table: Table, whose: dict[int, Whose], answers: Answers) -> Table:
    """Rows with a blank ID under theirs are theirs too, if the user has said so. Otherwise they
    are marked as having no ID, so that they can never pass to the patient above."""
    rows, is_under_theirs, place = [], False, table.columns["patient"].index
    for row in table.rows:
        if row["patient"]:
            is_under_theirs = whose[row.line] is Whose.THEIRS
        elif is_under_theirs and answers["blank_cells"] == "above":
            whose[row.line] = Whose.THEIRS
        elif is_under_theirs and whose[row.line] is not Whose.THEIRS:
            whose[row.line] = Whose.UNCERTAIN
            row = replace(row, source=[*row.source[:place], "N/A", *row.source[place + 1 :]])
        rows.append(row)
    return replace(table, rows=rows)


def _as_csv(title: str, table: Table, kept: list[Row]) -> bytes:
    """Blank lines stand for the rows that go, so that answers about a line still find it."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([[title], table.headings] if title else [table.headings])
    line = 3 if title else 2
    for row in kept:
        text.write("\n" * (row.line - line))
        writer.writerow(" ".join(cell.splitlines()) for cell in row.source)
        line = max(line, row.line) + 1
    return text.getvalue().encode("utf-8-sig")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))
