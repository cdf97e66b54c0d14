"""What a kind of test brings to the reading of files."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import TypeAlias

from engine.measurements import Measurement
from engine.reading import cells
from engine.reading.answers import Answers, Option
from engine.reading.columns import EVENT_COLUMNS, SHARED_COLUMNS, Column, ColumnName
from engine.reading.doubts.survey import Spare
from engine.reading.reading import Imported, Reading
from engine.reading.rows import RowReader
from engine.reading.shapes.stacks import Stacking
from engine.reading.table import Row, Table

# Gives the answers that the clinic remembers for a layout of a table or a page.
Recall: TypeAlias = Callable[[str], Answers | None]


class Claim(IntEnum):
    """How strongly a table looks like one kind's. The strongest claim reads it."""

    NONE = 0
    WEAK = 1  # it holds something other than tests, if no kind of test claims it
    PARTIAL = 2  # it has some of the kind's columns
    COMPLETE = 3  # it has all of those that hold a result
    SIGNED = 4  # the program that wrote it is known


class Reader(ABC):
    """Reads one kind of test from tables and, if it has any, from devices' own files."""

    columns: tuple[ColumnName, ...] = ()
    options: tuple[Option, ...] = ()
    device_suffixes: tuple[str, ...] = ()
    # The columns that any table may have, as far as this kind reads them.
    shared_columns = frozenset(column.name for column in SHARED_COLUMNS) - {*EVENT_COLUMNS}
    row_noun = "test"  # what a row holds
    row_is_test = True  # a row is a whole test, unless `stacking` gathers several into one
    has_timed_rows = False  # each row needs a time of its own, which may be an age
    # A guest's values may stand in a host's table, where it reads those that the host does not
    # keep. It has a table to itself only if no other reader claims that table as strongly.
    is_guest = False
    is_host = False
    stacking: Stacking | None = None
    meanings: Mapping[str, str] = {}  # for a question, in words, what `suspicion` can give

    def column_for(self, heading: str, index: int) -> Column | None:
        """Recognises a heading that follows a pattern, such as a numbered one."""
        return None

    def uses(self, column: Column) -> bool:
        """Whether a column that some kind of test knows is one of this kind's."""
        if column.name in self.shared_columns or any(column.name == c.name for c in self.columns):
            return True
        return not column.name.isidentifier() and bool(self.column_for(column.heading, 0))

    @property
    def part_columns(self) -> set[str]:
        return self.stacking.columns if self.stacking else set()

    def is_result(self, name: str, cell: str) -> bool:
        """Whether a cell in one of the columns for results shows that its row holds a test."""
        return not cells.is_missing(cell)

    def keeps(self, row: Row) -> bool:
        """Whether a host's test takes the row's values in the columns that it shares with its
        guest. If not, they are left to the guest."""
        return True

    def read_label(self, label: str) -> dict[str, str] | None:
        """What the rest of a heading says, such as the "10-2" of "MD 10-2", under our names for
        columns. Columns with such labels stand side by side, and each becomes a row."""
        return None

    def suspicion(self, spare: Spare) -> str | None:
        """Our name for what an unused column may hold, if leaving it out could change a result."""
        return None

    def part_suspicion(self, spare: Spare, rows: Sequence[Row]) -> str | None:
        """The same, where these rows seem to be the parts of one test."""
        return None

    def unnamed_result(self, spare: Spare) -> str | None:
        """Our name for a result that an unused column may hold, in a table that a guest would
        otherwise have to itself."""
        return None

    def describe(self, tests: Sequence[Measurement]) -> str:
        """The range of the tests' values, for the preview."""
        return ""

    @abstractmethod
    def claim(self, table: Table) -> Claim: ...

    @abstractmethod
    def read_table(self, rows: RowReader) -> Reading: ...

    def read_as_guest(self, rows: RowReader) -> list[Imported]:
        """Reads the table's `guest_rows`."""
        raise NotImplementedError

    def binary_suffix(self, opening: bytes) -> str | None:
        """The usual suffix of a device's binary file that opens with these bytes."""
        return None

    def read_binary(self, content: bytes, answers: Answers, recall: Recall) -> Reading:
        """Reads a file for which `binary_suffix` gave a suffix."""
        raise NotImplementedError

    def read_text(self, text: str, answers: Answers, recall: Recall) -> Reading | None:
        """Reads a device's text file that is not a table with headings; None for any other."""
        return None
