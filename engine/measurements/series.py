"""An eye's comparable tests in time order: the unit that is analysed."""

import datetime as dt
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from engine.measurements.basics import DAYS_PER_YEAR, Eye, When
from engine.measurements.tests import Test

T = TypeVar("T", bound=Test, covariant=True)


@dataclass(frozen=True)
class Entry(Generic[T]):
    """A test as it stands in a record."""

    test: T
    exclusion: str | None = None  # the reason, when the test is left out of the analysis
    key: int = 0  # its row; zero for a test that is not stored
    corrected: bool = False

    @property
    def used(self) -> bool:
        return self.exclusion is None


class EventKind(StrEnum):
    SURGERY = "Surgery"
    LASER = "Laser"
    CATARACT = "Cataract"
    DROPS = "Change of drops"
    OTHER = "Other event"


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
    def of(cls, test: Test) -> "SeriesKey":
        return cls(test.eye, test.protocol, test.condition)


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

    def years_at(self, when: When) -> float:
        """Years since the first test, for a time on the series' own basis."""
        return when.position - self.start.position

    def age_at(self, when: When) -> float | None:
        return age_at(when, self.birth_date)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that an analysis may depend on. Row keys and free text stay out."""
        tests = [(entry.test, entry.used, self.age_at(entry.test.when)) for entry in self.entries]
        baselines = [event.when for event in self.events if event.new_baseline]
        return hashlib.sha256(repr((tests, baselines)).encode()).hexdigest()


def age_at(when: When, birth_date: dt.date | None) -> float | None:
    if when.date and birth_date:
        return (when.date - birth_date).days / DAYS_PER_YEAR
    return when.age


def group_series(
    entries: Iterable[Entry[T]], events: Sequence[Event] = (), birth_date: dt.date | None = None
) -> list[Series[T]]:
    """Splits one patient's tests of one kind by eye, protocol and condition."""
    groups: dict[SeriesKey, list[Entry[T]]] = defaultdict(list)
    for entry in entries:
        groups[SeriesKey.of(entry.test)].append(entry)
    found = []
    for key, members in sorted(groups.items()):
        ordered = tuple(sorted(members, key=lambda entry: entry.test.order))
        series = Series(key, ordered, birth_date=birth_date)
        own = (
            event
            for event in events
            if event.eye in (key.eye, Eye.OU) and event.when.basis == series.start.basis
        )
        in_order = tuple(sorted(own, key=lambda event: event.when.position))
        found.append(replace(series, events=in_order))
    return found
