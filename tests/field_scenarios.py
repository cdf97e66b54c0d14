"""Simulated eyes whose truth is known, with six-monthly tests and a noise of 1 dB."""

from typing import NamedTuple

import numpy as np

from engine.kinds.fields.analysis import analyse
from engine.measurements import Event, EventKind, Eye, When
from tests.support import field_series


class Scenario(NamedTuple):
    true_md: np.ndarray
    events: tuple = ()

    def results(self, prior, eyes, age=None):
        tests = np.random.default_rng(0).normal(self.true_md, 1, (eyes, len(self.true_md)))
        return [analyse(field_series(md, events=self.events, age=age), prior) for md in tests]


def event(kind, years, new_baseline=False):
    return Event(kind, Eye.OD, When(years=years), new_baseline=new_baseline)


def years(tests):
    return np.arange(tests) / 2


def levels(*runs):
    """From pairs of an MD and a number of tests."""
    return np.repeat(*np.array(runs, dtype=object).T.tolist()).astype(float)


def through_cataract(rate, before, after, rate_after=None):
    """The operation gains 3 dB, a quarter of a year after the last of the tests before it."""
    since = years(before + after) - (before / 2 - 0.25)
    later = 3 + since * (rate if rate_after is None else rate_after)
    return -4 + rate * (before / 2 - 0.25) + np.where(since > 0, later, rate * since)


_CATARACT = (event(EventKind.CATARACT, 2.75, new_baseline=True),)
SCENARIOS = {
    "−9 dB, then −17.9 twice": Scenario(levels((-9, 8), (-17.9, 2))),
    "That drop seen once": Scenario(levels((-9, 8), (-17.9, 1))),
    "Seen once, after a new baseline": Scenario(
        levels((-9, 8), (-17.9, 1)), (event(EventKind.SURGERY, 3.75, new_baseline=True),)
    ),
    "A 6 dB drop from −4, seen twice": Scenario(levels((-4, 8), (-10, 2))),
    "−1 dB/y, ten tests": Scenario(-4 - years(10)),
    "−2 dB/y, six tests": Scenario(-4 - 2 * years(6)),
    "−2 dB/y, ten tests": Scenario(-4 - 2 * years(10)),
    "Eight stable years, then three at −2 dB/y": Scenario(-4 - 2 * (years(23) - 8).clip(0)),
    "−1 dB/y through recorded cataract surgery, five tests on": Scenario(
        through_cataract(-1, 6, 5), _CATARACT
    ),
    "The same, not recorded": Scenario(through_cataract(-1, 6, 5)),
    "The same, not recorded, eight tests on": Scenario(through_cataract(-1, 6, 8)),
    "No change": Scenario(levels((-4, 10))),
    "A 6 dB bad day that recovered": Scenario(levels((-4, 8), (-10, 1), (-4, 1))),
    "Two such tests, then recovery": Scenario(levels((-4, 6), (-10, 2), (-4, 2))),
    "A 6 dB drop five years ago": Scenario(levels((-4, 6), (-10, 11))),
    "−0.2 dB/y for twelve years": Scenario(-4 - 0.2 * years(25)),
    "−2 dB/y that stopped five years ago": Scenario(-4 - 2 * years(19).clip(0, 4)),
    "Stable through recorded cataract surgery": Scenario(through_cataract(0, 6, 5), _CATARACT),
    "−1 dB/y that ended with that surgery": Scenario(through_cataract(-1, 6, 5, 0), _CATARACT),
}
