"""Dates that can each be read, but that together suggest that days and months have changed over."""

import datetime as dt
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import cast

from engine.errors import AmbiguousError, Question
from engine.reading import dates
from engine.reading.answers import Answers
from engine.reading.dates import DateOrder
from engine.reading.table import Row
from engine.summary import day
from engine.tasks import checkpoint

DATE_COLUMNS = ("date", "birth_date", "iop_date")

_BUNCHED_DAYS = 12  # a year's tests fall within this many days, when read the wrong way round
_FEWEST_STEPS = 4


def date_order(rows: Sequence[Row], answers: Answers) -> DateOrder:
    """A remembered order may be another site's, so it gives way to the file's own dates."""
    if stated := answers.insisted("date_order"):
        return cast(DateOrder, stated)
    written = {row[name]: row.line for row in reversed(rows) for name in DATE_COLUMNS}
    in_order = sorted((line, cell) for cell, line in written.items() if cell)
    try:
        return dates.settle_order(in_order, None)
    except AmbiguousError as error:
        if (order := answers["date_order"]) is None:
            raise
        question = error.question
    if "date_order" in answers.remembered:
        oddness = {one: _oddness(rows, cast(DateOrder, one)) for one in question.choices}
        if order not in oddness or oddness[order] > min(oddness.values()):
            text = (
                f"{question.text} They were {dates.ORDER_NAMES[order]} in an earlier table with "
                "these headings, but that makes less sense of this one."
            )
            raise AmbiguousError(Question(text, "date_order", question.choices))
    return cast(DateOrder, order)


def _oddness(rows: Sequence[Row], order: DateOrder) -> int:
    """Counts the tests that would be out of turn, in the future, or days after the one before."""
    eyes = _by_eye(rows, lambda cell: dates.readings(cell).get(order))
    gaps = (gap for own in eyes for gap in _steps(sorted(own)))
    future = sum(date > dt.date.today() for own in eyes for date in own)
    return _out_of_turn(eyes) + future + sum(gap < _BUNCHED_DAYS for gap in gaps)


def swapped_cells(rows: Sequence[Row], column: str, order: DateOrder, answers: Answers) -> set[str]:
    """The cells whose day and month a spreadsheet has changed over, as the user has confirmed.

    A spreadsheet that expects the other order converts the dates that it can, wrongly, and leaves
    those with a day over 12 as text. The two forms in one column betray that. Where all were later
    given one form, it shows in an eye's rows being out of turn until the dates are changed back.
    """
    written = {row[column]: row.line for row in reversed(rows)}
    found = {cell: date for cell in written if (date := dates.readings(cell).get(order))}
    true = {cell: date for cell, date in found.items() if dates.states_its_order(cell)}
    doubtful = {cell for cell, date in true.items() if dates.swapped(date) != date}
    if not doubtful or answers["swapped_dates"] == "keep":
        return set()
    if texts := [date for cell, date in found.items() if cell not in true]:
        if min(date.day for date in texts) <= 12 or max(date.day for date in true.values()) > 12:
            return set()
        sign = "Those with a day over 12 are text and all the others are true dates"
    elif column == "date" and _falls_into_turn(rows, found):
        sign = "The rows are out of order, but not if those with a day up to 12 are changed over"
    else:
        return set()
    if answers["swapped_dates"] == "swap":
        return doubtful
    cell = min(doubtful, key=written.__getitem__)
    date, line = found[cell], written[cell]
    text = f"A spreadsheet may have swapped the day and month of some dates. {sign}."
    choices = {
        "swap": f"swap them back, so that line {line} is {day(dates.swapped(date))}",
        "keep": f"they are right, and line {line} is {day(date)}",
    }
    raise AmbiguousError(Question(text, "swapped_dates", choices))


def _falls_into_turn(rows: Sequence[Row], found: dict[str, dt.date]) -> bool:
    eyes = _by_eye(rows, found.get)
    if not (before := _out_of_turn(eyes)) or sum(len(own) - 1 for own in eyes) < _FEWEST_STEPS:
        return False
    return _out_of_turn([[*map(dates.swapped, own)] for own in eyes]) <= before // 4


def _by_eye(rows: Sequence[Row], read: Callable[[str], dt.date | None]) -> list[list[dt.date]]:
    eyes: dict[tuple[str, str], dict[dt.date, None]] = defaultdict(dict)
    for row in rows:
        checkpoint()
        if date := read(row["date"]):
            eyes[row["patient"], row["eye"]][date] = None
    return [list(own) for own in eyes.values()]


def _out_of_turn(eyes: Sequence[Sequence[dt.date]]) -> int:
    """A table may list its tests with the oldest or with the newest first."""
    forward = [gap > 0 for own in eyes for gap in _steps(own)]
    return min(sum(forward), len(forward) - sum(forward))


def _steps(days: Sequence[dt.date]) -> Iterator[int]:
    return ((later - earlier).days for earlier, later in itertools.pairwise(days))
