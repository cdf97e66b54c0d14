"""Prints the point tables of docs/validation.md: python -m tests.validation.points [PART...]"""

import sys
from collections import Counter

import numpy as np

from engine.kinds.fields.grids import blind_spot_side
from engine.kinds.fields.local.analysis import PROGRESSING_P, judge, with_trends
from engine.kinds.fields.local.defects import new_defect
from engine.kinds.fields.local.fitted import fitted
from engine.kinds.fields.local.forecast import forecast
from engine.kinds.fields.local.history import history_of
from engine.kinds.fields.local.rates import PointRates
from engine.kinds.fields.verdicts import Verdict
from tests.point_support import series_of, whole_result
from tests.support import print_table
from tests.validation.point_data import public, retest, six_monthly
from tests.validation.point_simulation import CLUSTER_OF, LOSSES, NOISES, simulate

PROGRESSING = (Verdict.NEW_DEFECT, Verdict.SUDDEN, Verdict.PROGRESSING, Verdict.LOCAL)
FLAGGED = [verdict for verdict in Verdict if verdict.alerts]
RESAMPLES = 2000


def outcome(series):
    result = whole_result(series)
    p_values = (result.local.p_value, result.local.poplr_p) if result.local.points else (1, 1)
    return result.verdict in PROGRESSING, result.verdict in FLAGGED, *p_values


def interval(differences, form):
    low, high = np.quantile(differences, [0.025, 0.975])
    return f"{low:{form}} to {high:{form}}"


def hits_at_5_percent(moving, stable):
    return np.mean(moving < np.quantile(stable, 0.05, method="higher"))


def lei():
    """Eyes are resampled with both of their series, and thresholds matched within each resample."""
    both, rows = [public("lei_reliable"), public("lei_stable_reliable")], []
    resamples = np.random.default_rng(0).integers(len(both[0]), size=(RESAMPLES, len(both[0])))
    for visits in (6, 10):
        moving, stable = (
            np.array([outcome(series_of(series.used[:visits])) for series in eyes]).T
            for eyes in both
        )
        reference = moving[3] < 0.05
        for rule, hit, false in (
            ("PoPLR, p < 0.05", reference, stable[3] < 0.05),
            ("Called progressing", moving[0], stable[0]),
            ("Progressing or possible", moving[1], stable[1]),
        ):
            gain = interval(100 * (1.0 * hit - reference)[resamples].mean(1), "+.0f")
            rows.append((visits, rule, hit.mean(), false.mean(), gain * (hit is not reference)))
        matched = np.array(
            [
                [hits_at_5_percent(moving[k, eyes], stable[k, eyes]) for k in (3, 2)]
                for eyes in (slice(None), *resamples)
            ]
        )
        gain = interval(100 * np.diff(matched[1:]), "+.0f")
        rows.append((visits, "PoPLR, matched", matched[0, 0], 0.05, ""))
        rows.append((visits, "Local p, matched", matched[0, 1], 0.05, gain))
    print_table(
        {"Visits": n, "Rule": rule, "Hits": f"{hits:.0%}", "False alarms": f"{false:.1%}"}
        | {"Hits less PoPLR's, 95%": gain}
        for n, rule, hits, false, gain in rows
    )


def false_alarms():
    eyes, rng, rows = public("retest_24-2"), np.random.default_rng(0), []
    cases = {"At their own dates": eyes}
    for n in (6, 10, 12):
        cases[f"First {n} in order, as if six-monthly"] = [six_monthly(s, range(n)) for s in eyes]
    for n in (6, 10):
        cases[f"{n} shuffled, as if six-monthly"] = [
            six_monthly(series, rng.permutation(len(series.used))[:n]) for series in eyes * 10
        ]
    for name, every in cases.items():
        progressing, flagged, _, poplr_p = np.array([outcome(series) for series in every]).T
        rows.append(
            {
                "Retest series": name,
                "Series": len(every),
                "Called progressing": f"{progressing.mean():.1%}",
                "Progressing or possible": f"{flagged.mean():.1%}",
                "PoPLR": f"{np.mean(poplr_p < 0.05):.1%}",
            }
        )
    print_table(rows)


def forecast_errors(history, test):
    before, years, db = history.part(slice(test)), history.years[test], history.db[test]
    defect = new_defect(before, fitted().defects)
    trending = with_trends(before, judge(before, defect))
    low, middle, high = forecast(trending, years, defect, fitted().forecast)
    line = np.polyval(np.polyfit(before.years, before.db, 1), years).clip(0, 40)
    guesses = np.array([middle, line, before.db[-3:].mean(0), before.db.mean(0)])
    return *np.abs(guesses - db).mean(1), np.mean((low <= db) & (db <= high))


def forecasts():
    rows = []
    for name in ("glaucoma_24-2", "lei_reliable", "lei_stable_reliable"):
        errors = [
            forecast_errors(history, test)
            for history in map(history_of, public(name))
            for test in ((3, 6, 9) if "lei" in name else range(3, len(history.years)))
        ]
        *means, covered = np.mean(errors, axis=0)
        methods = zip(
            ("Sightcast", "Least squares", "Mean of last three", "Mean of all"), means, strict=True
        )
        rows.append(
            {"Series": name, "Forecasts": len(errors)}
            | {method: f"{error:.2f} dB" for method, error in methods}
            | {"90% range covers": f"{covered:.0%}"}
        )
    print_table(rows)


def simulations():
    eyes, rng, rows, points, clusters = retest(), np.random.default_rng(7), [], [], []
    for loss in LOSSES:
        rows.append({"Loss, 10 tests": loss.capitalize()})
        for noise in NOISES:
            p_values = []
            for eye in eyes * (6 if loss == "none" else 2):
                history, rates = simulate(eye, loss, noise, 10, rng)
                found = PointRates(history)
                p_values.append(found.chance)
                if loss == "none":
                    continue
                by_point, by_cluster = found.points, found.clusters
                points += [
                    (r, c.rate, c.low, c.high) for r, c in zip(rates, by_point, strict=True) if c
                ]
                known = np.array([change is not None for change in by_point])
                clusters += [
                    (rates[known & (k == CLUSTER_OF)].mean(), c.rate, c.low, c.high)
                    for k, c in enumerate(by_cluster)
                    if c
                ]
            ours, theirs = np.transpose(p_values)
            shares = (np.mean(ours <= PROGRESSING_P), np.mean(ours < 0.05), np.mean(theirs < 0.05))
            rows[-1][f"Noise: {noise}"] = " / ".join(f"{share:.0%}" for share in shares)
    print("Local p at most 0.025 / local p below 0.05 / PoPLR below 0.05")
    print_table(rows)
    rows = []
    for name, found, fast in (("Points", points, -1.5), ("Clusters", clusters, -0.5)):
        true, rate, low, high = np.transpose(found)
        for which, chosen in (("all", true < 1), (f"faster than {fast} dB/y", true < fast)):
            rows.append(
                {
                    "In worsening eyes": f"{name}, {which}",
                    "True rate": f"{true[chosen].mean():.2f}",
                    "Estimate": f"{rate[chosen].mean():.2f}",
                    "95% interval covers": f"{((low <= true) & (true <= high))[chosen].mean():.0%}",
                }
            )
    print_table(rows)


def sides():
    rows = []
    for name in ("healthy_24-2", "retest_24-2", "glaucoma_24-2", "uwhvf_pointwise_sample"):
        tests = [entry.test for series in public(name) for entry in series.entries]
        said = Counter((side := blind_spot_side(t.points)) and side is t.eye for t in tests)
        rows.append(
            {
                "Fields": name,
                "Own side": said[True],
                "Cannot tell": said[None],
                "Other side": said[False],
            }
        )
    print_table(rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (lei, false_alarms, forecasts, simulations, sides)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
