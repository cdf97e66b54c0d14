"""Finds a test's trials that were pasted into a table twice, which would make it look surer."""

import math
from collections import Counter
from collections.abc import Sequence

from engine.errors import AmbiguousError, Question
from engine.reading.rows import RowReader
from engine.reading.table import Row

_RUN = 12  # so many equal rows in the same order do not come about by chance
_FEWEST_DIFFERENT = 10


def without_pasted(reader: RowReader, rows: Sequence[Row]) -> list[int]:
    """Gives the places of the rows to keep. Trials do recur, so the user has the last word."""
    trials = [tuple(row.source) for row in rows]
    is_checked = reader.table.from_sheet and len({*trials}) < len(trials)
    if not is_checked or not (copies := _repeated_runs(trials) or _multiples(trials)):
        return list(range(len(rows)))
    line = rows[min(copies)].line
    if not (answer := reader.answers.on("repeated_trials", line)):
        text = (
            f"From line {line}, {len(copies):,} trials of one test repeat others exactly, as if "
            "they were pasted twice."
        )
        choices = {"once": "count them once", "keep": "they are further trials"}
        raise AmbiguousError(Question(text, "repeated_trials", choices, line=line))
    if answer == "once":
        reader.notes.append(f"Line {line}: {len(copies):,} repeated trials are counted once.")
    return [index for index in range(len(rows)) if answer == "keep" or index not in copies]


def _repeated_runs(trials: Sequence[tuple[str, ...]]) -> set[int]:
    numbers = {trial: number for number, trial in enumerate(trials)}
    coded = [numbers[trial] for trial in trials]
    firsts: dict[tuple[int, ...], int] = {}
    copies: set[int] = set()
    for start in range(len(coded) - _RUN + 1):
        run = tuple(coded[start : start + _RUN])
        if firsts.setdefault(run, start) <= start - _RUN and len({*run}) >= _FEWEST_DIFFERENT:
            copies.update(range(start, start + _RUN))
    # Where the whole test is there twice, its duller stretches are copies too.
    return (_multiples(trials) or copies) if copies else copies


def _multiples(trials: Sequence[tuple[str, ...]]) -> set[int]:
    """After sorting, a copy shows only in that every trial is there twice, or three times."""
    counts = Counter(trials)
    if len(counts) < _FEWEST_DIFFERENT or (times := math.gcd(*counts.values())) < 2:
        return set()
    seen: Counter[tuple[str, ...]] = Counter()
    copies = set()
    for index, trial in enumerate(trials):
        seen[trial] += 1
        if seen[trial] > counts[trial] // times:
            copies.add(index)
    return copies
