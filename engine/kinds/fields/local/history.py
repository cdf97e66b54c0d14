"""An eye's tests as one table of sensitivities."""

from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.baselines import periods
from engine.kinds.fields.local.layout import PLACES
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.normals import norms_for, place_of
from engine.measurements import Series

# The noise and ageing were measured with white size III stimuli. The last two contain the 24-2.
PROTOCOLS = ("24-2", "24-2C", "30-2")

_FEWEST_POINTS = 39
_FASTEST_AGEING = -0.12


class History(NamedTuple):
    years: Array  # since the series began
    db: Array  # (test, point), with NaN for a point that a test lacks
    ageing: Array  # each point's normal change, in dB/y

    def part(self, tests: slice) -> "History":
        return History(self.years[tests], self.db[tests], self.ageing)

    @property
    def span(self) -> float:
        return float(np.ptp(self.years))

    @property
    def mean_db(self) -> Array:
        """Of each point, with zero for one never seen or never tested."""
        return np.nansum(self.db.clip(0), axis=0) / np.isfinite(self.db).sum(0).clip(1)

    @property
    def changes_db(self) -> Array:
        """From each point's mean, less ageing. Zero where a point was not tested or never seen."""
        db = self.db.clip(0) - np.outer(self.years - self.years.mean(), self.ageing)
        tested = np.isfinite(db) & (self.mean_db > 0)
        return np.where(tested, db - np.nansum(db, axis=0) / tested.sum(0).clip(1), 0)


def ageing_db_per_year() -> Array:
    return np.array([norms_for("24-2")[place].db_per_year for place in PLACES])


def mapped_tests(series: Series[FieldTest]) -> list[FieldTest]:
    """The tests in use since the last new baseline that have most of the 24-2's points."""
    if series.key.protocol not in PROTOCOLS:
        return []
    tests = [entry.test for entry in periods(series)[-1].entries if entry.used]
    return [test for test in tests if np.isfinite(_table(test)[0]).sum() >= _FEWEST_POINTS]


def history_of(series: Series[FieldTest]) -> History:
    """Needs tests at two or more times."""
    tests = mapped_tests(series)
    years = np.array([series.years_at(test.when) for test in tests])
    db, totals = np.stack([_table(test) for test in tests], axis=1)
    normals = np.where(db > 0, db - totals, np.nan)
    if not (known := np.isfinite(normals).all(0)).any():
        return History(years, db, ageing_db_per_year())
    # A file's own deviations imply its own ageing, which its MDs already allow for.
    ageing = np.polyfit(years, normals[:, known].mean(1), 1)[0].clip(_FASTEST_AGEING, 0)
    return History(years, db, np.full(len(PLACES), ageing.round(4)))


def _table(test: FieldTest) -> Array:
    """Sensitivities and the file's total deviations, in the order of `PLACES`."""
    found = {place_of(point, test.eye): (point.db, point.total) for point in test.points}
    return np.array([found.get(place, (None, None)) for place in PLACES], float).T
