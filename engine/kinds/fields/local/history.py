"""An eye's tests as one table of sensitivities, on the points that they have in common."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.grids import BLIND_SPOT, Place, mirrored
from engine.kinds.fields.local.layout import PointLayout, point_layout
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Entry, EventKind, Series

FEWEST_POINTS, MOST_POINTS = 10, 200
# An Octopus's brightest stimulus is 4,000 asb and a Humphrey's 10,000, which is 4 dB brighter.
OCTOPUS_OFFSET_DB = 4.0
WELL_SEEN_DB = 12  # Below this a point is too noisy to tell a change of the whole field.

_LEAST_SHARE = 0.75  # of the common points, for a test to count
_FASTEST_AGEING = -0.12


class History(NamedTuple):
    layout: PointLayout
    years: Array  # since the series began
    db: Array  # by (test, point), on a Humphrey's scale; 0 is not seen and NaN is not tested
    ageing: Array  # each point's normal change, in dB/y
    stepped: tuple[int, ...] = ()  # the points of a new defect

    def part(self, tests: slice) -> "History":
        return self._replace(years=self.years[tests], db=self.db[tests])

    def latest(self, tests: int, years: float) -> "History":
        """The last `tests`, or as many more as span `years`; `self` if that is all of them."""
        since = np.searchsorted(self.years, self.years[-1] - years, side="right") - 1
        first = min(len(self.years) - tests, int(since))
        return self.part(slice(first, None)) if first > 0 else self

    def tests_until(self, years: float) -> int:
        """The number of tests before an event then. A test on its day counts as before it."""
        return int(np.searchsorted(self.years, years + 1e-9))

    @property
    def span(self) -> float:
        return float(np.ptp(self.years))

    @property
    def mean_db(self) -> Array:
        """Of each point, with zero for one never seen or never tested."""
        return np.nansum(self.db, axis=0) / np.isfinite(self.db).sum(0).clip(1)

    @property
    def well_seen(self) -> Array:
        """Flags the points that every test has, and that are well above the floor."""
        return np.isfinite(self.db).all(0) & (self.mean_db > WELL_SEEN_DB)

    @property
    def changes_db(self) -> Array:
        """From each point's mean, less ageing. Zero where a point was not tested or never seen."""
        db = self.db - np.outer(self.years - self.years.mean(), self.ageing)
        tested = np.isfinite(db) & (self.mean_db > 0)
        return np.where(tested, db - np.nansum(db, axis=0) / tested.sum(0).clip(1), 0)

    @property
    def slopes(self) -> Array:
        """Each point's least-squares rate, in dB/y beyond normal ageing."""
        return np.asarray(np.polyfit(self.years, self.changes_db, 1)[0])

    def db_at(self, years: float) -> Array:
        """Each test as it would be at that time, after normal ageing."""
        aged = self.db + np.outer(years - self.years, self.ageing)
        return np.where(self.db > 0, aged.clip(0), self.db)


def has_points(series: Series[FieldTest]) -> bool:
    return bool(mapped_entries(series))


def mapped_entries(series: Series[FieldTest]) -> list[Entry[FieldTest]]:
    """The tests in use that have most of the series' common points."""
    return _common_ground(series)[1]


def scale_offset_db(series: Series[FieldTest]) -> float:
    """What puts the series' sensitivities on the scale on which the noise was measured.

    A size V stimulus raises sensitivity by about as much, so it needs nothing added.
    """
    protocol = series.key.protocol
    return OCTOPUS_OFFSET_DB if "Octopus" in protocol and "size V" not in protocol else 0.0


def history_of(series: Series[FieldTest]) -> History:
    """Of all of `mapped_entries`, whatever events lie between them. There must be one."""
    places, entries = _common_ground(series)
    layout, tests = point_layout(places), [entry.test for entry in entries]
    years = np.array([series.years_at(test.when) for test in tests])
    db, totals = np.stack([_table(test, places) for test in tests], axis=1)
    normals, ageing = np.where(db > 0, db - totals, np.nan), layout.ageing_db_per_year
    if (known := np.isfinite(normals).all(0)).any() and np.ptp(years) > 0:
        # A file's own deviations imply its own ageing, which its MDs already allow for.
        slope = np.polyfit(years, normals[:, known].mean(1), 1)[0]
        ageing = np.full(len(places), slope.clip(_FASTEST_AGEING, 0).round(4))
    return History(layout, years, np.where(db <= 0, 0, db + scale_offset_db(series)), ageing)


def without_cataract(history: History, series: Series[FieldTest]) -> History:
    """Where cataract surgery lifted the whole field, raises each earlier test to that height.

    Otherwise the gain would cancel local loss that went on through the surgery.
    """
    for event in series.events:
        before = history.tests_until(years := series.years_at(event.when))
        if event.kind is not EventKind.CATARACT or not 0 < before < len(history.years):
            continue
        db, after = history.db_at(years), history.part(slice(before, before + 2))
        if not (seen := history.well_seen).any():
            continue
        gains = np.median((after.db_at(years).mean(0) - db[:before])[:, seen], axis=1)
        if gains[-2:].mean() > 0:
            lifts = np.r_[gains.clip(0), np.zeros(len(db) - before)]
            history = history._replace(db=history.db + lifts[:, None] * (history.db > 0))
    return history


def _common_ground(series: Series[FieldTest]) -> tuple[tuple[Place, ...], list[Entry[FieldTest]]]:
    """The places that every pattern in the series tests, and the tests that have most of them.

    A pattern's places are those in at least half of its tests, so one partial test removes none.
    """
    mapped = (e for e in series.entries if e.used and len(e.test.points) >= FEWEST_POINTS)
    tested = [(entry, _places(entry.test)) for entry in mapped]
    patterns: dict[str, list[list[Place]]] = defaultdict(list)
    for entry, places in tested:
        patterns[entry.test.protocol].append(places)
    usual = []
    for tests in patterns.values():
        counts = Counter(place for places in tests for place in places)
        usual.append({place for place, number in counts.items() if 2 * number >= len(tests)})
    common = set.intersection(*usual).difference(BLIND_SPOT) if usual else set()
    if not FEWEST_POINTS <= len(common) <= MOST_POINTS:
        return (), []
    fewest = _LEAST_SHARE * len(common)
    return (
        tuple(sorted(common, key=lambda place: (-place[1], place[0]))),
        [entry for entry, places in tested if len(common.intersection(places)) >= fewest],
    )


def _places(test: FieldTest) -> list[Place]:
    side = mirrored(1, test.eye)
    return [(side * point.x + 0.0, point.y) for point in test.points]


def _table(test: FieldTest, places: tuple[Place, ...]) -> Array:
    """The sensitivities and the file's total deviations at the places."""
    values = ((point.db, point.total) for point in test.points)
    found = dict(zip(_places(test), values, strict=True))
    return np.array([found.get(place, (None, None)) for place in places], float).T
