"""Simulated 24-2 series that start from real eyes, and do not follow the point model's own form."""

import numpy as np

from engine.kinds.fields.grids import Point
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.layout import STANDARD_PLACES, point_layout
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Eye, When
from tests.point_support import series_of

LAYOUT = point_layout(STANDARD_PLACES)
CLUSTER_OF, X, Y = LAYOUT.cluster_of, LAYOUT.x, LAYOUT.y
LOSSES = ("none", "one cluster", "a small patch", "scattered points", "defects deepen", "diffuse")
NOISES = ("real retests", "independent")


def rates_of(loss, baseline, rng):
    """In dB/y beyond ageing."""
    rates, seen = np.zeros(len(baseline)), np.flatnonzero(baseline > 10)
    if loss == "one cluster":
        members = CLUSTER_OF[rng.choice(seen)] == CLUSTER_OF
        rates[members] = -rng.uniform(0, 1.4, members.sum())
    elif loss == "a small patch":
        centre = rng.choice(seen)
        apart = np.hypot(X - X[centre], Y - Y[centre]) + 99 * (Y * Y[centre] < 0)
        rates[np.argsort(apart + rng.random(len(X)))[:3]] = -rng.uniform(1, 3, 3)
    elif loss == "scattered points":
        rates[rng.choice(seen, 8, replace=False)] = -rng.exponential(1.0, 8)
    elif loss == "defects deepen":
        worst = seen[np.argsort(baseline[seen] + rng.normal(0, 2, len(seen)))[:12]]
        rates[worst] = -rng.exponential(1.2, 12)
    elif loss == "diffuse":
        rates = -rng.exponential(0.3, len(rates))
    return rates


def henson_sd(db):
    """Henson et al. 2000, held at 6 dB."""
    return np.minimum(np.exp(3.27 - 0.081 * db), 6)


def simulate(retests: History, loss, noise, tests, rng):
    """Six-monthly tests, and the true rates.

    Real noise is the eye's own retests in a new order, stretched where sensitivity has fallen.
    """
    years, baseline = np.arange(tests) / 2, retests.db.mean(0)
    if noise == "independent":
        baseline = baseline - rng.choice([0, 1]) * rng.uniform(0, 20) * (
            Y * rng.choice([-1, 1]) > 0
        )
    rates = rates_of(loss, baseline, rng)
    true = baseline + np.outer(years, rates + LAYOUT.ageing_db_per_year)
    if noise == "independent":
        db = true + rng.normal(0, henson_sd(true))
    else:
        # Undoing the rounding, or the next rounding would erase every change below 0.5 dB.
        errors = rng.permutation(retests.db)[:tests] - baseline + rng.uniform(-0.5, 0.5, true.shape)
        db = true + errors * henson_sd(true) / henson_sd(baseline)
    return History(LAYOUT, years, db.round().clip(0), LAYOUT.ageing_db_per_year), rates


def shuffled(history, rng, tests=None):
    """The same tests in a random order, with normal ageing taken out first."""
    order = rng.permutation(len(history.years))[:tests]
    db = history.db_at(history.years.mean())[order]
    return history._replace(years=history.years[: len(order)], db=db, ageing=0 * history.ageing)


def with_scotoma(history, rng):
    """Lowers two to four points beside fixation by 15 to 25 dB, in the last two tests.

    It gives the new history, the points, and their true sensitivity afterwards.
    """
    centre = rng.choice(np.flatnonzero(LAYOUT.eccentricity < 5))
    outside = ~LAYOUT.same_half[centre] | (LAYOUT.eccentricity > 13)
    apart = LAYOUT.steps[centre] + 99 * outside + rng.random(len(LAYOUT)) / 10
    points, depth, db = (
        np.argsort(apart)[: rng.integers(2, 5)],
        rng.uniform(15, 25),
        history.db.copy(),
    )
    db[-2:, points] = (db[-2:, points] - depth).clip(0)
    return history._replace(db=db), points, (history.mean_db[points] - depth).clip(0)


def with_loss(retests, lost_db, rng):
    """Six-monthly tests of a retest eye that has lost `lost_db`, by (test, point)."""
    baseline = retests.db.mean(0)
    true = baseline - lost_db
    errors = rng.choice(retests.db, len(true)) - baseline + rng.uniform(-0.5, 0.5, true.shape)
    db = true + errors * henson_sd(true) / henson_sd(baseline)
    return History(LAYOUT, np.arange(len(true)) / 2, db.round().clip(0), 0 * baseline)


def series_from(history, events=()):
    """Its deviations imply no ageing, and its MD is their mean."""
    tests = []
    for years, row in zip(history.years.tolist(), history.db, strict=True):
        totals = row - LAYOUT.normal_db
        values = zip(STANDARD_PLACES, row.tolist(), totals.tolist(), strict=True)
        points = tuple(Point(*place, db, total) for place, db, total in values)
        tests.append(FieldTest(Eye.OD, When(years=years), float(totals.mean()), points=points))
    return series_of(tests, events=events)
