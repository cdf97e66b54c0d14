"""A test that lies years away from all the others, as one with a mistyped year does."""

import datetime as dt
import itertools
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from engine.errors import AmbiguousError, Blank, Question
from engine.measurements import Eye, When
from engine.reading.answers import Answers
from engine.reading.reading import Imported, Reading, skipped_as_asked
from engine.summary import duration, moment
from engine.tasks import checkpoint

_FAR_YEARS = 4.0
_FAR_INTERVALS = 6  # and also this many of the usual intervals between an eye's tests
_VERY_FAR_YEARS = 15.0
_MOST_STRAYS = 2
_FEWEST_OTHERS = 3

_Place: TypeAlias = tuple[int, Eye, When]  # The first is a line of the file.


def settle_far_dates(reading: Reading, answers: Answers) -> Reading:
    """A guest's values are judged among all the tests, but cannot vouch for a host's test."""
    groups = [reading.tests]
    if reading.guest_tests:
        groups.append(sorted(reading.every_test, key=lambda found: found.line))
    far = {
        _place(found): gap
        for group, basis in itertools.product(groups, ("date", "years"))
        for found, gap in _far(group, basis)
    }
    if not far:
        return reading
    tests, guest_tests = (
        _settled(own, far, reading, answers) for own in (reading.tests, reading.guest_tests)
    )
    return replace(reading, tests=tests, guest_tests=guest_tests)


def _place(found: Imported) -> _Place:
    return found.line, found.test.eye, found.test.when


def _settled(
    own: Sequence[Imported], far: Mapping[_Place, float], reading: Reading, answers: Answers
) -> list[Imported]:
    tests = []
    for found in own:
        checkpoint()
        if (gap := far.get(_place(found))) is None:
            tests.append(found)
        elif found.test.when.date and (date := answers.on("test_date", found.line)):
            when = replace(found.test.when, date=dt.date.fromisoformat(date))
            test = replace(found.test, when=when).for_person(reading.people[found.patient_id])
            tests.append(replace(found, test=test))
        elif (answer := answers.on("far_date", found.line)) == "keep":
            tests.append(found)
        elif answer == "skip":
            if (note := skipped_as_asked(found.line)) not in reading.notes:
                reading.notes.append(note)
        else:
            raise _ask(found, gap)
    return tests


def _ask(found: Imported, gap: float) -> AmbiguousError:
    when = found.test.when
    text = (
        f"Line {found.line} has the {'date' if when.date else 'time'} {moment(when)}, which is "
        f"{duration(gap)} from the nearest other test. A mistyped year would change results."
    )
    choices = {"keep": "it is right", "skip": "leave this test out"}
    blank = Blank("test_date", "DATE", "the right date is") if when.date else None
    return AmbiguousError(Question(text, "far_date", choices, blank, found.line))


def _far(tests: Sequence[Imported], basis: str) -> Iterator[tuple[Imported, float]]:
    """Gives each far test with its distance in years."""
    eyes: dict[tuple[str, str], dict[float, list[Imported]]] = defaultdict(dict)
    for found in tests:
        checkpoint()
        if (when := found.test.when).basis == basis:
            eyes[found.patient_id, found.test.eye].setdefault(when.position, []).append(found)
    gaps = [b - a for own in eyes.values() for a, b in itertools.pairwise(sorted(own))]
    limit = max(_FAR_YEARS, _FAR_INTERVALS * statistics.median_low(gaps or [0]))
    strays = _strays(sorted({time for own in eyes.values() for time in own}), limit)
    if basis == "years":  # real series have long gaps, and a baseline is at 0 by definition
        strays = {time: gap for time, gap in strays.items() if time and gap > _VERY_FAR_YEARS}
    is_in_order = basis == "date" and _is_in_order([[*own] for own in eyes.values()])
    for own in eyes.values():
        checkpoint()
        # An eye that was only ever tested long ago is no sign of a slip.
        least = 0 if own.keys() - strays.keys() else _VERY_FAR_YEARS
        far = {time: gap for time, gap in strays.items() if gap > least}
        far |= _misplaced([*own], limit) if is_in_order else {}
        yield from ((found, gap) for time, gap in far.items() for found in own.get(time, ()))


def _strays(times: Sequence[float], limit: float) -> dict[float, float]:
    """One or two times at either end of the whole file, beyond a long gap."""
    found: dict[float, float] = {}
    for ordered in (times, times[::-1]):
        for size in range(1, min(_MOST_STRAYS, len(times) - _FEWEST_OTHERS) + 1):
            if abs(ordered[size] - ordered[size - 1]) > limit:
                found |= {time: abs(ordered[size] - time) for time in ordered[:size]}
    return found


def _is_in_order(eyes: Sequence[Sequence[float]]) -> bool:
    forward = [a < b for own in eyes for a, b in itertools.pairwise(own)]
    return min(sum(forward), len(forward) - sum(forward)) <= max(1, len(forward) // 20)


def _misplaced(times: Sequence[float], limit: float) -> dict[float, float]:
    """In a long file, a mistyped year may be like other patients' dates. It still stands out
    from its own eye's, and from the rows on each side of it."""
    if len(times) <= _FEWEST_OTHERS:
        return {}
    inner = times[1:-1]
    return {time: gap for time, gap in _strays(sorted(times), limit).items() if time in inner}
