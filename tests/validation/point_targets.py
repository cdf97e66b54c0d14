"""Prints the tables of new defects, point forecasts and the change map in docs/validation.md.

python -m tests.validation.point_targets [PART...]
"""

import sys
from collections import defaultdict

import numpy as np

from engine.kinds.fields.local.analysis import Finding, judge, with_trends
from engine.kinds.fields.local.change_map import change_map
from engine.kinds.fields.local.defects import new_defect
from engine.kinds.fields.local.fitted import fitted
from engine.kinds.fields.local.forecast import forecast
from engine.measurements import Event, EventKind, Eye, When
from tests.point_support import local_result, whole_result
from tests.support import print_table
from tests.validation.fit_points import fit_retest_limits, fit_to_uwhvf
from tests.validation.point_data import retest, uwhvf
from tests.validation.point_simulation import (
    LAYOUT,
    series_from,
    shuffled,
    with_loss,
    with_scotoma,
)

FOLDS = 4
ROOM_DB = 20  # a point must see this well to lose a scotoma's depth
ALERTS = (Finding.PROGRESSING, Finding.POSSIBLE, Finding.RECENT)


def folds(eyes):
    """Each fold's histories, with the histories of all other patients."""
    patients = sorted({patient for patient, _ in eyes})
    fold_of = dict(zip(patients, np.random.default_rng(0).permutation(len(patients)), strict=True))
    for fold in range(FOLDS):
        yield tuple(
            [history for patient, history in eyes if (fold_of[patient] % FOLDS == fold) == held]
            for held in (True, False)
        )


def score_forecasts(history, defects, constants, scores):
    for test in range(1, len(history.years)):
        before, db = history.part(slice(test)), history.db[test]
        defect = new_defect(before, defects)
        # The rates take longest, and with under five tests they never show a trend to continue.
        trending = with_trends(before, judge(before, defect)) if test >= 5 else before
        ahead = forecast(trending, history.years[test], defect, constants)
        low, middle, high = ahead.round(1)
        mean = before.db.mean(0)
        row = np.abs(middle - db), np.abs(mean - db), (low <= db) & (db <= high), mean
        scores["From one or two tests" if test < 3 else "From three to five tests"].append(row)
    scores["Each eye's last test"].append(row)


def score_defects(history, defects, constants, rng, shares):
    for _ in range(2):
        shares["Shuffled series"].append(bool(new_defect(shuffled(history, rng), defects)))
    shares["Three shuffled tests"].append(bool(new_defect(shuffled(history, rng, 3), defects)))
    shares["Series in their true order"].append(bool(new_defect(history, defects)))
    damaged, points, true_db = with_scotoma(history, rng)
    defect = new_defect(damaged, defects)
    named = defect.points if defect else ()
    placed = (
        bool(defect) and min(np.isin(points, named).mean(), np.isin(named, points).mean()) >= 0.5
    )
    middle = forecast(damaged, history.years[-1] + 0.5, defect, constants)[1, points]
    has_room = history.mean_db[points].min() >= ROOM_DB
    for where in ("any eye", f"points of {ROOM_DB} dB or more")[: 1 + has_room]:
        shares[f"Scotoma in {where}: found and rightly placed"].append(placed)
        near = np.mean(np.abs(middle - true_db) <= 8)
        shares[f"Scotoma in {where}: points forecast within 8 dB"].append(near)


def held_out():
    rng, scores, shares = np.random.default_rng(0), defaultdict(list), defaultdict(list)
    for held, others in folds(uwhvf()):
        defects, constants = fit_to_uwhvf(others)
        for history in held:
            score_forecasts(history, defects, constants, scores)
            score_defects(history, defects, constants, rng, shares)
    rows = []
    for name, found in scores.items():
        error, reference, covered, level = np.transpose(found, (1, 0, 2))
        rows.append(
            {
                "Forecasts": name,
                "Tests": f"{len(error):,}",
                "Error": f"{error.mean():.2f} dB",
                "Over that of the mean": f"{error.mean() / reference.mean():.3f}",
                "90% range covers": f"{covered.mean():.1%}",
                "At 15 to 25 dB": f"{covered[np.abs(level - 20) <= 5].mean():.1%}",
            }
        )
    print_table(rows)
    print_table(
        {"New defects": name, "Series": f"{len(found):,}", "Share": f"{np.mean(found):.1%}"}
        for name, found in shares.items()
    )


def outcomes(results):
    findings = [result.finding for result in results]
    alerts = [result.finding in ALERTS or bool(result.new_defect) for result in results]
    return {
        "Series": len(results),
        "Progressing": f"{np.mean([finding is Finding.PROGRESSING for finding in findings]):.0%}",
        "New defect": f"{np.mean([bool(result.new_defect) for result in results]):.0%}",
        "Any local alert": f"{np.mean(alerts):.0%}",
    }


def clusters():
    """A cluster loses 2 dB a year in shuffled real series. No constant here was fitted to them."""
    rng, rows = np.random.default_rng(0), []
    eyes = [history for _, history in uwhvf()]
    for tests in (4, 5, 6):
        results = defaultdict(list)
        for history in [eye for eye in eyes if len(eye.years) == tests][:200]:
            history = shuffled(history, rng)
            results["None"].append(local_result(series_from(history)))
            members = LAYOUT.cluster_of == rng.integers(len(LAYOUT.clusters))
            if history.mean_db[members].mean() >= ROOM_DB:
                db = (history.db - 2 * np.outer(history.years, members)).clip(0)
                results["−2 dB/y"].append(local_result(series_from(history._replace(db=db))))
        rows += [{"Tests": tests, "Loss": loss} | outcomes(own) for loss, own in results.items()]
    print_table(rows)


def courses():
    """Five neighbouring points of each retest eye change, or else its whole field does."""

    def event(kind, years, *, new_baseline=False):
        return [Event(kind, Eye.OD, When(years=years), new_baseline=new_baseline)]

    restart = event(EventKind.SURGERY, 2.75, new_baseline=True)
    cases = {
        "Stable for ten years": (21, lambda t, patch: 0 * t * patch, ()),
        "The field at −0.2 dB/y for twelve years": (25, lambda t, patch: 0.2 * t + 0 * patch, ()),
        "A 15 dB defect five years ago": (21, lambda t, patch: 15 * (t >= 5) * patch, ()),
        "−2 dB/y that stopped five years ago": (21, lambda t, patch: 2 * t.clip(0, 5) * patch, ()),
        "−1 dB/y for eight years": (17, lambda t, patch: t * patch, ()),
        "−2 dB/y for eight years": (17, lambda t, patch: 2 * t * patch, ()),
        "−2 dB/y for five years": (11, lambda t, patch: 2 * t * patch, ()),
        "The same, through a recorded cataract gain of 3 dB": (
            11,
            lambda t, patch: 2 * t * patch + 3 * (t < 2.75),
            event(EventKind.CATARACT, 2.75),
        ),
        "That gain alone": (
            11,
            lambda t, patch: 0 * patch + 3 * (t < 2.75),
            event(EventKind.CATARACT, 2.75),
        ),
        "−2 dB/y through a new baseline, four tests on": (10, lambda t, p: 2 * t * p, restart),
        "−2 dB/y that stopped there": (10, lambda t, patch: 2 * t.clip(0, 2.75) * patch, restart),
        "A 15 dB defect at a new baseline, two tests on": (
            8,
            lambda t, p: 15 * (t > 2.75) * p,
            restart,
        ),
    }
    rng, eyes, rows = np.random.default_rng(1), retest(), []
    for name, (tests, lost_db, events) in cases.items():
        results = []
        for eye in eyes * 2:
            centre = rng.choice(np.flatnonzero(eye.mean_db > ROOM_DB))
            apart = LAYOUT.steps[centre] + 99 * ~LAYOUT.same_half[centre]
            patch = np.argsort(np.argsort(apart)) < 5
            history = with_loss(eye, lost_db(np.arange(tests)[:, None] / 2, patch), rng)
            results.append(whole_result(series_from(history, events)))
        with_md = f"{np.mean([result.verdict.alerts for result in results]):.0%}"
        by_points = outcomes([result.local for result in results])
        rows.append({"Course": name} | by_points | {"With MD's verdicts": with_md})
    print_table(rows)


def marks():
    """The limits for each retest eye are fitted to the other 29, and UWHVF's are the shipped."""
    rng, eyes, rows = np.random.default_rng(0), retest(), []
    limits = [fit_retest_limits(eyes[:index] + eyes[index + 1 :]) for index in range(len(eyes))]
    cases = {
        "Retest eyes": list(zip(eyes, limits, strict=True)) * 10,
        "UWHVF": [(eye, fitted().retest) for _, eye in uwhvf() if len(eye.years) >= 5],
    }
    for name, pairs in cases.items():
        runs = []
        for eye, own_limits in pairs:
            history = shuffled(eye, rng)
            found = change_map(series_from(history), history, own_limits)
            runs.append([-1 if point.limit_db is None else point.run for point in found.points])
        runs = np.array(runs)
        rows.append(
            {
                "Shuffled series": name,
                "Points marked": f"{np.mean(runs[runs >= 0] > 0):.1%}",
                "Three points twice running": f"{np.mean((runs >= 2).sum(1) >= 3):.1%}",
                "Three points three times": f"{np.mean((runs >= 3).sum(1) >= 3):.1%}",
            }
        )
    print_table(rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (held_out, clusters, courses, marks)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
