"""An eye's comparable tests in time order: the unit that is analysed."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Generic, NamedTuple, TypeAlias, TypeVar, cast

from engine.digest import digest_of
from engine.measurements.basics import DAYS_PER_YEAR, Eye, When
from engine.measurements.measurement import Measurement

T = TypeVar("T", bound=Measurement, covariant=True)
M = TypeVar("M", bound=Measurement)

# It matches the reason that the form for excluding a test offers, and the same in other words.
_MISFILED = re.compile(r"(wrong|other) (patient|person|eye)|misfiled", re.IGNORECASE)


@dataclass(frozen=True)
class Entry(Generic[T]):
    """A test as it stands in a record."""

    test: T
    exclusion: str | None = None  # the reason, when the test is left out of the analysis
    key: int = 0  # its row; zero for a test that is not stored
    corrected: bool = False
    baseline: bool = False  # whether someone chose it as a test to compare the later ones with
    copies: tuple[int, ...] = ()  # the rows of the same test in records merged with this one
    displaced: bool = False  # whether a later import put it out of use in favour of another

    @property
    def keys(self) -> tuple[int, ...]:
        """What a person says of a test is stored for each copy, so that it outlasts any of them."""
        return (self.key, *self.copies)

    @property
    def used(self) -> bool:
        return self.exclusion is None

    @property
    def is_misfiled(self) -> bool:
        """Whether it is excluded as not being this eye's test, so that none of its values count."""
        return self.displaced or bool(self.exclusion and _MISFILED.search(self.exclusion))


class EventKind(StrEnum):
    SURGERY = "Surgery"
    LASER = "Laser"
    CATARACT = "Cataract"
    DROPS = "Change of drops"
    OTHER = "Other event"

    @property
    def is_treatment(self) -> bool:
        """Whether it is done to lower the pressure."""
        return self in (EventKind.SURGERY, EventKind.LASER, EventKind.DROPS)


@dataclass(frozen=True)
class Event:
    kind: EventKind
    eye: Eye  # OU applies to each eye
    when: When
    note: str = ""
    new_baseline: bool = False  # the trend starts again with the first test after it
    key: int = 0


class SeriesKey(NamedTuple):
    eye: Eye
    protocol: str
    condition: str

    @classmethod
    def of(cls, test: Measurement) -> "SeriesKey":
        return cls(test.eye, test.protocol, test.series_condition)


@dataclass(frozen=True)
class Series(Generic[T]):
    key: SeriesKey
    entries: tuple[Entry[T], ...]
    events: tuple[Event, ...] = ()
    birth_date: dt.date | None = None

    @cached_property
    def used(self) -> tuple[T, ...]:
        return tuple(entry.test for entry in self.entries if entry.used)

    @property
    def start(self) -> When:
        return self.entries[0].test.when

    @cached_property
    def protocols(self) -> tuple[str, ...]:
        """Those of its tests. There are several only where they can be compared."""
        return tuple(sorted({entry.test.protocol for entry in self.entries}))

    def years_at(self, when: When) -> float:
        """Years since the first test, for a time on the series' own basis."""
        return when.position - self.start.position

    def when_at(self, years: float) -> When:
        """The time so many years after the first test."""
        return self.start.later_by(years)

    def age_at(self, when: When) -> float | None:
        return age_at(when, self.birth_date)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that an analysis may depend on. Row keys and free text stay out."""
        tests = [(e.test, e.used, e.baseline, self.age_at(e.test.when)) for e in self.entries]
        events = [(event.kind, event.when, event.new_baseline) for event in self.events]
        return digest_of((tests, events))


# The series of many patients, each with its patient's ID.
Everyone: TypeAlias = Sequence[tuple[str, Series[Measurement]]]


def series_of_type(everyone: Everyone, test_type: type[M]) -> list[tuple[str, Series[M]]]:
    """Checks that every series is of one kind, and says so to the type checker."""
    if not all(isinstance(series.entries[0].test, test_type) for _, series in everyone):
        raise TypeError(f"Not every series is of {test_type.kind} tests.")
    return cast(list[tuple[str, Series[M]]], list(everyone))


def age_at(when: When, birth_date: dt.date | None) -> float | None:
    if when.date and birth_date:
        return (when.date - birth_date).days / DAYS_PER_YEAR
    return when.age


def group_series(
    entries: Iterable[Entry[T]], events: Sequence[Event] = (), birth_date: dt.date | None = None
) -> list[Series[T]]:
    """Splits one patient's tests of one kind by eye, comparable protocols and condition."""
    groups: dict[SeriesKey, list[Entry[T]]] = defaultdict(list)
    entries = list(entries)
    # Glare and glare are one condition. The spelling that is kept does not depend on the order.
    conditions = sorted({entry.test.series_condition for entry in entries}, reverse=True)
    spellings = {condition.casefold(): condition for condition in conditions}

    def key_of(test: Measurement, protocol: str) -> SeriesKey:
        return SeriesKey(test.eye, protocol, spellings[test.series_condition.casefold()])

    for entry in entries:
        groups[key_of(entry.test, entry.test.series_protocol)].append(entry)
    for key, members in list(groups.items()):
        # A series keeps its tests' own protocol, unless it really joins several on one clock.
        tests = [entry.test for entry in members]
        if len({test.protocol for test in tests}) == 1 or len({test.basis for test in tests}) > 1:
            for entry in groups.pop(key):
                groups[key_of(entry.test, entry.test.protocol)].append(entry)
    found = []
    for key, members in sorted(groups.items()):
        ordered = tuple(sorted(members, key=lambda entry: entry.test.order))
        series = Series(key, ordered, birth_date=birth_date)
        own = (
            event
            for event in events
            if (event.eye == key.eye or Eye.OU in (event.eye, key.eye))
            and event.when.basis == series.start.basis
        )
        in_order = tuple(sorted(own, key=lambda event: event.when.position))
        found.append(replace(series, events=in_order))
    return found
