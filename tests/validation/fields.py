"""Prints the visual field tables of docs/validation.md: python -m tests.validation.fields

Name parts to run only those: forecasts, calm, scenarios, shuffled, flagged, lei or calibration.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from engine.inference.priors import shipped
from engine.kinds.fields.analysis import analyse
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.least_squares import fit_line
from engine.kinds.fields.population.cohort import Cohort
from engine.kinds.fields.verdicts import Verdict
from tests.field_scenarios import SCENARIOS
from tests.support import DATA, UWHVF, cohort, field_series, print_table
from tests.validation.calibration import QUANTITIES, quantiles_of_truth
from tests.validation.field_forecasts import cross_validation, outlook_in_a_calm_clinic

PRIOR = shipped("fields_mixture")
SIMULATED_EYES = 500
FEWEST_AT_A_VISIT = 200


def result_of(md, years=None, age=None):
    return analyse(field_series(md, years, age=age), PRIOR)


def share(flags):
    return f"{np.mean(list(flags)):.1%}"


def scenarios():
    rows = []
    for name, scenario in SCENARIOS.items():
        results = scenario.results(PRIOR, SIMULATED_EYES)
        trends = [result.shown_trend for result in results if result.shown_trend]
        verdict, times = Counter(result.verdict for result in results).most_common(1)[0]
        rows.append(
            {
                "True course": name,
                "Alerts": share(result.verdict.alerts for result in results),
                "Commonest verdict": f"{verdict.split(':')[0]} ({times / len(results):.0%})",
                "Rate": f"{np.mean([t.rate.mean for t in trends]):.2f}" if trends else "",
                "Recent": f"{np.mean([t.recent.mean for t in trends]):.2f}" if trends else "",
                "Next test": f"{np.mean([r.trend.next_visit.md for r in results]):.1f}",
            }
        )
    print_table(rows)
    steady = SCENARIOS["−1 dB/y, ten tests"]
    print_table(
        {
            "Age at the first test": age,
            "-1 dB/y reads as": f"{np.mean([r.trend.rate.mean for r in results]):.2f}",
            "95% interval covers": share(
                r.trend.rate.low < -1 < r.trend.rate.high for r in results
            ),
            "Alerts": share(result.verdict.alerts for result in results),
        }
        for age in (45, 65, 85)
        for results in [steady.results(PRIOR, SIMULATED_EYES, age)]
    )


def retest_eyes():
    """MD as the mean of the 52 points outside the blind spot, less that of the healthy controls."""
    points = [f"l{i}" for i in range(1, 55) if i not in (26, 35)]
    normal = pd.read_csv(DATA / "fields" / "healthy_24-2.csv")[points].to_numpy().mean()
    tests = pd.read_csv(DATA / "fields" / "retest_24-2.csv", parse_dates=["date"])
    return [
        Observed(
            (eye.date - eye.date.min()).dt.days.to_numpy() / 365.25,
            eye[points].to_numpy().mean(axis=1) - normal,
        )
        for _, eye in tests.sort_values("date").groupby(["id", "eye"])
    ]


def false_alarms(uwhvf):
    rng, retest, rows = np.random.default_rng(0), retest_eyes() * 7, []
    for name, eyes in (
        ("UWHVF", uwhvf),
        ("UWHVF, ten or more tests", [eye for eye in uwhvf if len(eye.md) >= 10]),
        ("Retest, as if six-monthly", [Observed(np.arange(12) / 2, eye.md) for eye in retest]),
    ):
        visits = pd.DataFrame(
            (place, tests, verdict.alerts, verdict is Verdict.SUDDEN)
            for place, eye in enumerate(eyes)
            for md in [rng.permutation(eye.md)]
            for tests in range(3, len(md) + 1)
            for verdict in [result_of(md[:tests], eye.years[:tests], eye.age).verdict]
        ).set_axis(["eye", "tests", "alerts", "sudden"], axis=1)
        by_visit = visits.groupby("tests").alerts
        worst = by_visit.mean()[by_visit.size() >= FEWEST_AT_A_VISIT].max()
        rows.append(
            {
                "Shuffled series": f"{name} ({len(eyes):,})",
                "Alerts at a visit": share(visits.alerts),
                "At the worst visit": f"{worst:.1%}",
                "Ever “Sudden worsening”": share(visits.groupby("eye").sudden.any()),
            }
        )
    print_table(rows)


def flagged(everyone):
    """Real patients at their last visit. A fast eye is one by least squares, on its last years."""

    def is_fast(eye):
        late = eye.only(eye.years >= eye.years[-1] - 5).plausible()
        line = fit_line(late) if len(late.md) >= 5 else None
        return bool(line and line.slope < -1 and line.p_value < 0.05)

    eyes = pd.DataFrame(
        {
            "patient": member.patient_id,
            "alert": analyse(member.series, PRIOR).verdict.alerts,
            "fast": is_fast(member.observed),
            "long": len(member.tests) >= 8 and member.tests[0].psd >= 3,
        }
        for member in everyone.members
    )
    with_defect = eyes[eyes.groupby("patient").long.transform("any")]
    print_table(
        {
            "UWHVF patients": f"{name} ({own.patient.nunique():,})",
            "Flagged": share(own.groupby("patient").alert.any()),
            "Fast eyes": own.fast.sum(),
            "Of those, alerting": share(own.alert[own.fast]),
        }
        for name, own in (("All", eyes), ("With a defect and eight or more tests", with_defect))
    )


def lei():
    def series(name):
        tests = pd.read_csv(DATA / "fields" / f"lei_{name}.csv").sort_values("visit")
        md = tests.filter(regex=r"^td\.").mean(axis=1)
        return [eye.to_numpy() for _, eye in md.groupby(tests["id"])]

    def scores(eyes, visits):
        results = [result_of(md[:visits]) for md in eyes]
        lines = [fit_line(Observed(np.arange(visits) / 2, md[:visits])) for md in eyes]
        return {
            "p": np.array([result.trend.rate.p_worsening for result in results]),
            "alert": np.array([result.verdict.alerts for result in results]),
            "ols": 1 - np.array([line.p_value for line in lines]),
        }

    rows = []
    for visits in (6, 10):
        worse, stable = (scores(series(name), visits) for name in ("reliable", "stable_reliable"))
        for method, key, limit in (
            ("P(worsening) > 0.95", "p", 0.95),
            ("Any alert", "alert", 0.5),
            ("Least squares, p < 0.05", "ols", 0.95),
        ):
            matched = np.mean(worse[key] > np.quantile(stable[key].astype(float), 0.95))
            rows.append(
                {
                    "Visits": visits,
                    "Rule": method,
                    "Hits": f"{np.mean(worse[key] > limit):.0%}",
                    "False alarms": f"{np.mean(stable[key] > limit):.0%}",
                    "Hits at 5% false alarms": "" if key == "alert" else f"{matched:.0%}",
                }
            )
    print_table(rows)


def calibration():
    apart = np.abs(quantiles_of_truth(PRIOR, 4000) - 0.5)
    print_table(
        {"Quantity": name, "50% covers": share(own < 0.25), "95% covers": share(own < 0.475)}
        for name, own in zip(QUANTITIES, apart.T, strict=True)
    )


def main(parts):
    everyone = Cohort.of(cohort(UWHVF), "UWHVF")
    with tempfile.TemporaryDirectory() as scratch:
        every_part = {
            "forecasts": lambda: cross_validation(everyone, Path(scratch)),
            "calm": lambda: outlook_in_a_calm_clinic(Path(scratch)),
            "scenarios": scenarios,
            "shuffled": lambda: false_alarms(everyone.eyes),
            "flagged": lambda: flagged(everyone),
            "lei": lei,
            "calibration": calibration,
        }
        for part in parts or every_part:
            every_part[part]()


if __name__ == "__main__":
    main(sys.argv[1:])
