"""What a table's unused columns look like, judged by their values."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from engine.reading import cells, dates
from engine.reading.table import Row, Table
from engine.tasks import checkpoint

_SAMPLE = 600
_MOST_DISTINCT = 2000
_SURVEYED_ROWS = 5000


@dataclass(frozen=True)
class Survey:
    """A table whose columns are known, as far as headings and the user have said."""

    table: Table
    idle: Sequence[Row] = ()  # the rows that seem to hold no test

    def has(self, name: str) -> bool:
        return name in self.table.filled

    @cached_property
    def eyes(self) -> list[list[Row]]:
        """The rows of each eye that has several. A large table gives only its first eyes."""
        found: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for number, row in enumerate(self.table.rows):
            checkpoint()
            if (eye := (row["patient"], row["eye"])) in found or number < _SURVEYED_ROWS:
                found[eye].append(row)
        return [rows[:_SAMPLE] for rows in found.values() if len(rows) > 1]

    def tied(self, name: str | None) -> bool:
        """Whether this column leaves most of an eye's rows with the same value as another."""
        ties = sum(len(rows) - len({row[name or ""] for row in rows}) for rows in self.eyes)
        return 2 * ties > sum(len(rows) - 1 for rows in self.eyes)


@dataclass(frozen=True)
class Spare:
    """A column that nothing is read from."""

    survey: Survey
    index: int
    heading: str
    hints: set[str]  # our names for the columns that words in its heading suggest

    def of(self, row: Row) -> str:
        return row.source[self.index]

    @cached_property
    def _filled(self) -> list[str]:
        checkpoint()
        return [cell for row in self.survey.table.rows if (cell := row.source[self.index])]

    @cached_property
    def sample(self) -> list[str]:
        """Values from all over the column."""
        spaced = self._filled[:: len(self._filled) // _SAMPLE + 1]
        return [cell for cell in spaced if not cells.is_missing(cell)]

    @cached_property
    def distinct(self) -> list[str]:
        """Each of its values once, so that a rare one is not missed."""
        values = itertools.islice(dict.fromkeys(self._filled), _MOST_DISTINCT)
        return [cell for cell in values if not cells.is_missing(cell)]

    def mostly(self, test: Callable[[str], object], share: float = 0.8) -> bool:
        passed = sum(bool(test(cell)) for cell in self.sample)
        return bool(passed) and passed >= share * len(self.sample)

    def numbers(self, parse: Callable[[str], float] = cells.number) -> list[float]:
        """The sample as numbers, or none if the column is not one of numbers."""
        found = [n for cell in self.sample if (n := cells.parsed(parse, cell)) is not None]
        return found if len(found) >= 0.8 * len(self.sample) else []

    def by_eye(self, parse: Callable[[str], float] = cells.number) -> Iterator[list[float]]:
        for rows in self.survey.eyes:
            values = (cells.parsed(parse, self.of(row)) for row in rows)
            if len(found := [value for value in values if value is not None]) > 1:
                yield found

    @cached_property
    def changes(self) -> int:
        """The number of eyes within which it changes."""
        return sum(len({*map(self.of, rows)}) > 1 for rows in self.survey.eyes)

    @property
    def varies(self) -> bool:
        return 2 * self.changes > len(self.survey.eyes)

    @property
    def holds_dates(self) -> bool:
        return self.mostly(dates.readings)


def most(truths: Sequence[bool]) -> bool:
    return bool(truths) and sum(truths) >= 0.8 * len(truths)
