"""Simulated 24-2 series that start from real eyes, and do not follow the point model's own form."""

import numpy as np

from engine.kinds.fields.local.history import History, ageing_db_per_year
from engine.kinds.fields.local.layout import CLUSTER_OF, X, Y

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
    true = baseline + np.outer(years, rates + ageing_db_per_year())
    if noise == "independent":
        db = true + rng.normal(0, henson_sd(true))
    else:
        # Undoing the rounding, or the next rounding would erase every change below 0.5 dB.
        errors = rng.permutation(retests.db)[:tests] - baseline + rng.uniform(-0.5, 0.5, true.shape)
        db = true + errors * henson_sd(true) / henson_sd(baseline)
    return History(years, db.round().clip(0), ageing_db_per_year()), rates
