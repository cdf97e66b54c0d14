"""Matches subjects' tests to visits by their time from baseline, so that a missed visit shifts no
other."""

import itertools
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

_SHARE_SEEN_TWICE = 0.25  # more subjects than this, seen at both of two times, make them two visits
_WIDEST_RATIO = 2.5  # between two times that are one visit
_SLACK_DAYS = 14  # added to each time in that ratio, as a few days' delay matters little


@dataclass
class _Window:
    days: list[float]
    subjects: set[str]

    @property
    def middle(self) -> float:
        return statistics.fmean(self.days) + _SLACK_DAYS


def visit_numbers(tests: Sequence[tuple[str, float]]) -> list[int]:
    """Takes each test's subject and its days from baseline, with a subject's own tests in order.

    A repeat within a visit is a visit of its own where at least half of its subjects had one.
    """
    window_of = {day: i for i, window in enumerate(_windows(tests)) for day in window.days}
    seen: Counter[tuple[str, int]] = Counter()
    slots = []
    for subject, day in tests:
        slots.append((window_of[day], seen[subject, window_of[day]]))
        seen[subject, window_of[day]] += 1
    sizes = Counter(slots)
    visits = sorted(slot for slot in sizes if 2 * sizes[slot] >= sizes[slot[0], 0])
    return [sum(visit <= slot for visit in visits) for slot in slots]


def _windows(tests: Sequence[tuple[str, float]]) -> list[_Window]:
    """Joins the closest neighbouring times again and again, unless they must be two visits."""
    by_day = defaultdict(set)
    for subject, day in tests:
        by_day[day].add(subject)
    windows = [_Window([day] * len(own), own) for day, own in sorted(by_day.items())]
    # Where nobody came more than twice, a second test is a retest however late it is.
    has_schedule = max(Counter(subject for subject, _ in set(tests)).values()) > 2

    def may_join(early: _Window, late: _Window) -> bool:
        fewer = min(len(early.subjects), len(late.subjects))
        too_far = has_schedule and late.middle > _WIDEST_RATIO * early.middle
        return len(early.subjects & late.subjects) <= _SHARE_SEEN_TWICE * fewer and not too_far

    while True:
        gaps = [
            (late.middle**0.5 - early.middle**0.5, place)
            for place, (early, late) in enumerate(itertools.pairwise(windows))
            if may_join(early, late)
        ]
        if not gaps:
            return windows
        place = min(gaps)[1]
        late = windows.pop(place + 1)
        windows[place].days += late.days
        windows[place].subjects |= late.subjects
