"""Values of one kind of test that stand in another's table, such as a pressure on a visit's row.

The reader of the table is the host, and the reader of those values is the guest.
"""

from collections.abc import Callable
from dataclasses import replace

from engine.reading.columns import TIME_COLUMNS
from engine.reading.reader import Reader
from engine.reading.reading import Routine
from engine.reading.shapes.headings import Heading
from engine.reading.table import Row, Table
from engine.summary import count
from engine.tasks import checkpoint


def is_own(reader: Reader, name: str) -> bool:
    return any(column.name == name for column in reader.columns)


def _is_result(reader: Reader, name: str) -> bool:
    return is_own(reader, name) and reader.is_result(name, "1")


def as_read_by(reader: Reader, headings: list[Heading]) -> list[Heading]:
    """In a table that a guest has to itself, its columns are the results, and no others are."""
    return [
        replace(one, column=replace(one.column, result=_is_result(reader, one.name)))
        if one.column and reader.is_guest
        else one
        for one in headings
    ]


def without_tests(table: Table, kept: list[Row], given_up: list[Row]) -> Table:
    """Leaves the host only the `kept` rows, and its guest all that is in those `given_up`."""
    places = {(row.line, row["eye"]) for row in given_up}
    rows = [row for row in table.guest_rows if (row.line, row["eye"]) not in places] + given_up
    return replace(table, rows=kept, guest_rows=sorted(rows, key=lambda row: row.line))


class Guest:
    """Finds what a host's table holds for its guest. With no guest, it finds nothing."""

    def __init__(self, guest: Reader | None, host: Reader, table: Table) -> None:
        self._guest, self._host = guest, host
        self._names = [name for name in table.columns if guest and is_own(guest, name)]
        self._kept_by_host = [name for name in self._names if is_own(host, name)]

    def has_value(self, row: Row) -> bool:
        guest = self._guest
        return bool(guest and any(guest.is_result(name, row[name]) for name in self._names))

    def take_rows(
        self, table: Table, idle: list[Row], holds_test: Callable[[Row], bool]
    ) -> tuple[Table, list[Row]]:
        """Returns the table with its `guest_rows`, and the idle rows that hold nothing at all."""
        if not self._names:
            return table, idle
        rows: list[Row] = []
        unread: list[Row] = []
        blanks, hosts = dict.fromkeys(self._kept_by_host, ""), []
        has_more = self._names != self._kept_by_host  # A test's row may also give a target, say.
        for row in table.rows:
            checkpoint()
            if self._host.keeps(row):
                hosts.append(row)
                rest = replace(row, cells=row.cells | blanks) if has_more else None
            else:
                hosts.append(replace(row, cells=row.cells | blanks))
                rest = row
            if rest and self.has_value(rest):
                rows.append(rest)
        kept = {self._visit(row) for row in table.rows} if idle else set()
        for row in idle:
            checkpoint()
            # An idle row with a result is a closing row of means.
            is_new = self.has_value(row) and not holds_test(row) and self._visit(row) not in kept
            (rows if is_new else unread).append(row)
        rows.sort(key=lambda row: row.line)
        return replace(table, rows=hosts, guest_rows=rows), unread

    def notes(self, alone: int) -> list[str]:
        """`alone` counts the rows that hold only the guest's values."""
        if not (self._guest and alone):
            return []
        rows, noun = count(alone, "row"), self._guest.row_noun
        return [Routine(f"Read only the {noun} from {rows} with no {self._host.row_noun}.")]

    def _visit(self, row: Row) -> tuple[str, ...]:
        """Identifies a visit with its guest values, which every row of a long test repeats."""
        return tuple(row[name] for name in ("patient", "eye", *TIME_COLUMNS, "test", *self._names))
