"""What a kind of test brings to the reading of files, and the choice between kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from enum import IntEnum
from pathlib import Path
from typing import TypeAlias

from engine.errors import SightcastError
from engine.reading.answers import SHARED_OPTIONS, Answers, Option
from engine.reading.columns import Column, ColumnName, Vocabulary
from engine.reading.events import read_events
from engine.reading.reading import Reading
from engine.reading.rows import RowReader
from engine.reading.sheets import decode, is_workbook, text_sheet, workbook_sheet
from engine.reading.table import SUFFIXES, Table, read_bytes, tabulate

# Gives the answers that the clinic remembers for a layout of a table or a page.
Recall: TypeAlias = Callable[[str], Answers | None]


class Claim(IntEnum):
    """How strongly a table looks like one kind's. The strongest claim reads it."""

    NONE = 0
    PARTIAL = 1  # it has some of the kind's columns
    COMPLETE = 2  # it has all of those that hold a result
    SIGNED = 3  # the program that wrote it is known


class Reader(ABC):
    """Reads one kind of test from tables and, if it has any, from devices' own files."""

    columns: tuple[ColumnName, ...] = ()
    options: tuple[Option, ...] = ()
    device_suffixes: tuple[str, ...] = ()

    def column_for(self, heading: str, index: int) -> Column | None:
        """Recognises a heading that follows a pattern, such as a numbered one."""
        return None

    @abstractmethod
    def claim(self, table: Table) -> Claim: ...

    @abstractmethod
    def read_table(self, rows: RowReader) -> Reading: ...

    def binary_suffix(self, opening: bytes) -> str | None:
        """The usual suffix of a device's binary file that opens with these bytes."""
        return None

    def read_binary(self, content: bytes, answers: Answers, recall: Recall) -> Reading:
        """Reads a file for which `binary_suffix` gave a suffix."""
        raise NotImplementedError

    def read_text(self, text: str, answers: Answers, recall: Recall) -> Reading | None:
        """Reads a device's text file that is not a table with headings; None for any other."""
        return None


class Readers:
    """Several kinds' readers as one. A table that no reader claims is one of events, or else
    goes to the first reader."""

    def __init__(self, readers: Iterable[Reader]) -> None:
        self._readers = own = list(readers)
        self.vocabulary = Vocabulary(
            (column for reader in own for column in reader.columns),
            [reader.column_for for reader in own],
        )
        options = (*SHARED_OPTIONS, *(option for reader in own for option in reader.options))
        self.options = {option.name: option for option in options}
        self.suffixes = (*SUFFIXES, *(one for reader in own for one in reader.device_suffixes))

    def binary_suffix(self, opening: bytes) -> str | None:
        return next(filter(None, (one.binary_suffix(opening) for one in self._readers)), None)

    def read_file(self, path: Path, answers: Answers) -> Reading:
        return self.read(read_bytes(path), answers)

    def read(
        self,
        content: bytes,
        answers: Answers,
        recall: Recall = lambda _: None,
    ) -> Reading:
        """`recall` gives the answers that are remembered for a table's layout."""
        for reader in self._readers:
            if reader.binary_suffix(content):
                return reader.read_binary(content, answers, recall)
        if is_workbook(content):
            sheet = workbook_sheet(content, self.vocabulary)
        else:
            text = decode(content)
            for reader in self._readers:
                if reading := reader.read_text(text, answers, recall):
                    return reading
            sheet = text_sheet(text, self.vocabulary)
        remembered = recall(sheet.layout)
        answers = answers.over(remembered) if remembered else answers
        reading = self.read_table(tabulate(sheet, answers.columns, self.vocabulary), answers)
        if remembered:
            reading.notes.insert(0, "Read with the answers given for these headings before.")
        lasting = answers.lasting(self.options.values())
        return replace(reading, layout=sheet.layout, answers=answers, lasting=lasting)

    def read_table(self, table: Table, answers: Answers) -> Reading:
        claims = [reader.claim(table) for reader in self._readers]
        if "event" in table.columns and max(claims) == Claim.NONE:
            return read_events(RowReader(table, answers))
        if max(claims) == Claim.COMPLETE and claims.count(Claim.COMPLETE) > 1:
            raise SightcastError(
                "The table holds more than one kind of test. Save each on its own."
            )
        return self._readers[claims.index(max(claims))].read_table(RowReader(table, answers))
