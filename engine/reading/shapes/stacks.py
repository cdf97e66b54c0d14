"""Gathers a test that takes many rows, such as one for each point of a field, into one row."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from engine.errors import AmbiguousError, Question
from engine.reading import cells
from engine.reading.columns import PERSON_COLUMNS, TIME_COLUMNS
from engine.reading.table import NAMING_COLUMNS, Row, Table
from engine.tasks import checkpoint

_OCCASION = (*PERSON_COLUMNS[:5], "eye", *TIME_COLUMNS, "test", "uid")
_TOO_MANY_AT_ONCE = 20
_FEWEST_DIFFERENT = 4  # fewer are one test that was pasted many times


@dataclass(frozen=True)
class Stacking:
    """How one test of some kind can be written as many rows."""

    noun: str  # what each row is, such as "point"
    keys: Sequence[tuple[str, ...]]  # each way of saying which part a row is; the best is first
    values: tuple[str, ...]  # the columns that hold a part's values
    fewest: int  # the parts in the smallest test
    setup: tuple[str, ...] = ()  # the columns that tell one occasion's tests apart
    # A test's column that changes from row to row holds this value of the parts instead.
    varying: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> set[str]:
        return {*self.values, *(name for key in self.keys for name in key)}

    def key_in(self, names: Collection[str]) -> tuple[str, ...] | None:
        return next((key for key in self.keys if all(name in names for name in key)), None)


def gather(table: Table, stacking: Stacking) -> tuple[Table, list[str]] | None:
    """Gives the table with a row for each test, and notes. None if it has no row for each part."""
    if not (key := stacking.key_in(table.filled)):
        return None
    context = [name for name in (*_OCCASION, *stacking.setup) if name in table.filled]
    tests: dict[tuple[object, ...], list[Row]] = defaultdict(list)
    seen: Counter[tuple[object, ...]] = Counter()
    for row in table.rows:
        checkpoint()
        occasion = tuple(_meaning(name, row.cells[name]) for name in context)
        # A part that comes again belongs to a second test on the same occasion.
        seen[place := (occasion, *(row.cells[name] for name in key))] += 1
        tests[occasion, seen[place]].append(row)
    if 2 * sum(len(own) for own in tests.values() if len(own) >= stacking.fewest) < len(table.rows):
        return None
    shared = [name for name in table.columns if name not in stacking.columns]
    rows, varied = [], set()
    for parts in tests.values():
        checkpoint()
        values = {name: [*filter(None, (part.cells[name] for part in parts))] for name in shared}
        varied |= {name for name in shared if len({*values[name]}) > 1} - {"time", *context}
        first = {name: next(iter(own), "") for name, own in values.items()}
        overflows = any(part.overflows for part in parts)
        rows.append(Row(parts[0].line, first, parts[0].source, overflows, parts))
    columns, notes = dict(table.columns), []
    for name in sorted(varied):
        column = columns.pop(name)
        changes = f"“{column.heading}” changes from {stacking.noun} to {stacking.noun}"
        if (other := stacking.varying.get(name)) and other not in columns:
            columns[other] = replace(column, name=other)
            notes.append(f"{changes}, so it is read as each {stacking.noun}'s own value.")
        else:
            other = None
            notes.append(f"{changes}, and was left out.")
        for row in rows:
            checkpoint()
            del row.cells[name]
            for part in row.parts if other else ():
                part.cells[other or name] = part.cells[name]
    return replace(table, columns=columns, rows=rows), notes


@lru_cache(maxsize=2**12)
def _meaning(name: str, cell: str) -> str:
    """One test's rows may spell their eye, or space their ID, in more than one way."""
    return cells.parsed(cells.eye if name == "eye" else cells.text, cell) or cell


def crowd_in(table: Table) -> list[Row] | None:
    """The rows of an eye that has dozens of different tests at one time, if there is one."""
    if not table.basis:
        return None
    context = [name for name in (*_OCCASION, "time") if name in table.filled]
    occasions: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in table.rows:
        checkpoint()
        occasions[tuple([row.cells[name] for name in context])].append(row)
    crowds = (rows for rows in occasions.values() if len(rows) >= _TOO_MANY_AT_ONCE)
    return next(
        (rows for rows in crowds if len({(*row.source,) for row in rows}) >= _FEWEST_DIFFERENT),
        None,
    )


def ask_about_crowd(
    table: Table, rows: Sequence[Row], stacking: Stacking | None, suggested: Mapping[str, str]
) -> AmbiguousError:
    when = "on one day" if table.basis == "date" else "at one time"
    text = f"From line {rows[0].line}, one eye has {len(rows):,} tests {when}."
    if stacking:
        text += f" If each row is one {stacking.noun}, say which columns give its place and value."
    choices = {"keep": "each row is a test of its own"}
    question = Question(text, "many_tests", choices, NAMING_COLUMNS, columns=dict(suggested))
    return AmbiguousError(question)
