"""Dates and times. The order of day and month is settled once for a whole file, never guessed."""

import calendar
import datetime as dt
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal, cast, get_args

from engine.errors import AmbiguousError, Question, SightcastError
from engine.reading.cells import BadValueError
from engine.tasks import checkpoint

DateOrder = Literal["dmy", "mdy", "ymd"]

EARLIEST_YEAR = 1880
# A test's two-digit year counts from here, since automated perimetry is no older. It does not
# depend on today's date, so that a date in the future is never taken for one a century ago.
_FIRST_SHORT_YEAR = 1970

ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_TIME = r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*([ap])?\.?m?\.?\s*(?:z|utc|[+-]\d\d:?\d\d)?"
_TRAILING_TIME = re.compile(rf"(?:t|[,\s]+){_TIME}$")


def settle_order(cells: Iterable[tuple[int, str]], answer: str | None) -> DateOrder:
    """The one order under which all of a file's dates can be read."""
    if answer:
        return cast(DateOrder, answer)
    possible = set(get_args(DateOrder))
    decided_at: tuple[int, str] | None = None
    seen = []
    for line, cell in cells:
        checkpoint()
        found = readings(cell)
        # A date that is in the future one way is likely meant the other way, but a typing error
        # looks the same, so only impossible dates count as evidence.
        if not found or possible <= found.keys():
            seen.append((line, cell, found))
            continue
        if decided_at and not possible & found.keys():
            raise SightcastError(
                f"The dates “{decided_at[1]}” (line {decided_at[0]}) and “{cell}” (line {line}) "
                "put the day and month in different orders."
            )
        possible &= found.keys()
        decided_at = (line, cell)
        seen.append((line, cell, found))
    for line, cell, found in seen:
        ways = {order: date for order, date in found.items() if order in possible}
        if len(set(ways.values())) > 1:
            text = f"The dates read in more than one order, such as “{cell}” on line {line}."
            raise AmbiguousError(Question(text, "date_order", order_choices(ways)))
    return min(possible)


def order_choices(ways: Mapping[DateOrder, dt.date]) -> dict[str, str]:
    """Describes each order by the date that it makes of one cell."""
    return {
        order: f"{ORDER_NAMES[order]}: {date.day} {calendar.month_name[date.month]} {date.year}"
        for order, date in ways.items()
    }


def states_its_order(cell: str) -> bool:
    """Whether a date has its year first or its month by name, as a workbook's true dates do."""
    return bool(re.match(r"\d{4}", cell) or any(name in cell.casefold() for name in _MONTHS))


def swapped(date: dt.date) -> dt.date:
    """With its day and month changed over, where that makes a date."""
    return date if date.day > 12 else date.replace(month=date.day, day=date.month)


def date(cell: str, order: DateOrder) -> dt.date:
    if found := readings(cell).get(order):
        return found
    if re.fullmatch(r"\d{5}([.,]\d+)?", cell):
        raise BadValueError("looks like a spreadsheet's day number; format the column as dates")
    if readings(cell):
        raise BadValueError(f"is not a date with the {ORDER_NAMES[order]}")
    raise BadValueError("is not a date (write it like 2024-03-31)")


def past_date(cell: str, order: DateOrder) -> dt.date:
    found = date(cell, order)
    if found > dt.date.today():
        raise BadValueError("is in the future")
    return found


def birth_date(cell: str, order: DateOrder) -> dt.date:
    """A two-digit year is in the latest century that does not put the birth in the future."""
    found = date(cell, order)
    if found > dt.date.today() and str(found.year) not in cell:
        return found.replace(found.year - 100)
    return past_date(cell, order)


def time(cell: str) -> dt.time | None:
    """Midnight is how spreadsheets write "no time", so it is read as that."""
    match = re.fullmatch(_TIME, cell.casefold())
    if match:
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        if match[4] and hour <= 12:
            hour = hour % 12 + (12 if match[4] == "p" else 0)
        if hour < 24 and minute < 60 and second < 60:
            return dt.time(hour, minute, second) if hour or minute or second else None
    raise BadValueError("is not a time of day")


@lru_cache(maxsize=2**14)
def time_within(date_cell: str) -> dt.time | None:
    match = _TRAILING_TIME.search(date_cell[:60].casefold())
    return time(match[0].lstrip("t, \t\xa0\u202f")) if match else None


@lru_cache(maxsize=2**14)
def readings(cell: str) -> dict[DateOrder, dt.date]:
    """The date under each order that allows it. A date that spells out its order reads alike."""
    bare = _TRAILING_TIME.sub("", cell[:60].casefold())
    bare = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b", "", bare)
    parts = re.findall(r"\d+|[^\W\d]+", bare)
    if len(parts) == 1 and len(parts[0]) == 8:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    if len(parts) != 3:
        return {}
    named = [index for index, part in enumerate(parts) if part[:3] in _MONTHS]
    fixed = "ymd" if len(parts[0]) == 4 and parts[0].isdigit() else None
    if named:
        parts[named[0]] = str(_MONTHS.index(parts[named[0]][:3]) + 1)
        fixed = fixed or ("mdy" if named[0] == 0 else "dmy")
    found = {}
    for order in get_args(DateOrder):
        fields = dict(zip(fixed or order, parts, strict=True))
        try:
            found[order] = _build(fields["y"], fields["m"], fields["d"])
        except (ValueError, OverflowError):
            continue
    return found


def _build(year: str, month: str, day: str) -> dt.date:
    if len(year) == 2:
        year = str(_FIRST_SHORT_YEAR + (int(year) - _FIRST_SHORT_YEAR) % 100)
    if int(year) < EARLIEST_YEAR:
        raise ValueError(year)
    return dt.date(int(year), int(month), int(day))
