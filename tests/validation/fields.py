"""Prints the visual field tables of docs/validation.md: python -m tests.validation.fields"""

import tempfile
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd

from engine.inference.priors import shipped
from engine.kinds.fields.analysis import Verdict, analyse
from engine.kinds.fields.forecasts import Forecast
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.least_squares import fit_line
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.registry import MODELS, posterior_of
from engine.kinds.fields.population.backtest import Forecasts, forecast_rows
from engine.kinds.fields.population.cohort import Cohort
from engine.kinds.fields.population.fitting import QUICK_SAMPLING, fit_prior
from engine.tasks import run
from tests.support import DATA, UWHVF, cohort, field_series, print_table
from tests.validation.calibration import calibration

PRIOR = FIELDS.shipped[0]
ALERTS = (Verdict.SUDDEN, Verdict.PROGRESSING, Verdict.POSSIBLY_FAST, Verdict.REPEAT)
SIMULATED_EYES = 2000
EYES_AT_EACH_VISIT = 1500


def result_of(md, years=None, prior=PRIOR):
    return analyse(field_series(md, years), prior)


def five_years_ahead(prior, left_out):
    """Each test 4.5 to 5.5 years after the third or a later one, from the tests up to that one."""
    rows, passing = [], []
    for member in left_out.members:
        years, md = member.observed
        for k in range(3, len(md)):
            before = member.observed.first(k)
            for j in np.flatnonzero(np.abs(years - years[k - 1] - 5) <= 0.5):
                posterior = posterior_of(before, prior)
                ahead = Forecast.of(posterior.next_test(years[j]), before.md.min())
                line = fit_line(before).at(years[j])
                rows.append((member.patient_id, md[j], astuple(ahead), line, before.md.mean()))
                now, then = posterior.true_md(years[k - 1]), posterior.next_test(years[j])
                passing += [
                    (s, float(then.cdf(s)), md[j] < s) for s in (-12, -20) if now.cdf(s) < 0.5
                ]
    return rows, passing


def cross_validation(everyone, scratch):
    table, passing = [], []
    for model in MODELS:
        near, far = [], []
        for training, left_out in everyone.folds(5):
            prior = run(fit_prior(training, model, model, scratch, QUICK_SAMPLING))
            prior.require_convergence()
            near += run(forecast_rows(prior, left_out))
            rows, stages = five_years_ahead(prior, left_out)
            far += rows
            passing += stages if model == "mixture" else []
        for horizon, rows in (("Next test", near), ("Five years", far)):
            scores = Forecasts(*map(np.array, zip(*rows, strict=True))).scores()
            table.append({"horizon": horizon, "model": model, **scores})
    baseline = {
        row["horizon"]: row["interval_score"] for row in table if row["model"] == "gaussian"
    }
    print_table(
        {
            "Forecast": f"{row['horizon']} ({row['forecasts']:,})",
            "Model": f"`{row['model']}`",
            "Interval score": f"{row['interval_score']:.3f}",
            "÷ `gaussian`": f"{row['interval_score'] / baseline[row['horizon']]:.3f}",
            "Error (dB)": f"{row['mean_error']:.2f}",
            "÷ least squares": f"{row['mean_error'] / row['least_squares_error']:.3f}",
            "50% covers": f"{row['covers_50']:.1%}",
            "95% covers: mild, moderate, advanced": ", ".join(
                f"{row[f'covers_95_{stage}']:.1%}" for stage in ("mild", "moderate", "advanced")
            ),
        }
        for row in sorted(table, key=lambda row: row["horizon"], reverse=True)
    )
    frame = pd.DataFrame(passing, columns=["stage", "chance", "passed"])
    groups = frame.groupby(["stage", pd.cut(frame.chance, [-1, 0.05, 0.25, 1])], observed=True)
    print_table(
        {
            "Passing, in five years": f"{stage} dB",
            "Stated chance": f"{max(band.left, 0):.0%} to {band.right:.0%}",
            "Forecasts": len(group),
            "Mean chance": f"{group.chance.mean():.1%}",
            "Test was below": f"{group.passed.mean():.1%}",
        }
        for (stage, band), group in groups
    )


def simulated_loss():
    rng, years, rows = np.random.default_rng(0), np.arange(10) / 2, []
    for rate in (-2, -1, -0.5):
        eyes = rng.normal(-4 + rate * years, 1, (SIMULATED_EYES, 10))
        row = {"True rate": rate}
        for name, prior in (("Reads as", PRIOR), ("`gaussian`", shipped("fields_gaussian"))):
            rates = [result_of(md, prior=prior).trend.rate for md in eyes]
            row[name] = f"{np.mean([one.mean for one in rates]):.2f}"
            if prior is PRIOR:
                row["95% interval covers"] = (
                    f"{np.mean([r.low <= rate <= r.high for r in rates]):.0%}"
                )
        for tests in (6, 10):
            verdicts = [result_of(md[:tests]).verdict for md in eyes]
            row[f"Any alert, test {tests}"] = f"{np.mean([v in ALERTS for v in verdicts]):.1%}"
        row["Progressing, test 10"] = f"{verdicts.count(Verdict.PROGRESSING) / len(eyes):.1%}"
        rows.append(row)
    print_table(rows)
    rows = []
    for level in (-2, -4, -10, -18):
        eyes = rng.normal(level - 6 * (np.arange(12) >= 6), 1, (SIMULATED_EYES // 2, 12))
        row = {"6 dB drop from": f"{level} dB"}
        for after in (1, 2, 3, 6):
            found = np.mean([result_of(md[: 6 + after]).verdict is Verdict.SUDDEN for md in eyes])
            row[f"Test {after} after"] = f"{found:.1%}"
        rows.append(row)
    print_table(rows)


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
    rng, retest, rows = np.random.default_rng(0), retest_eyes(), []
    for name, eyes in (
        ("UWHVF, shuffled", uwhvf),
        ("Retest, shuffled, at its weekly dates", retest),
        (
            "Retest, shuffled, as if six-monthly",
            [Observed(np.arange(12) / 2, e.md) for e in retest],
        ),
    ):
        by_visit = []
        for visit in range(3, max(len(eye.md) for eye in eyes) + 1):
            long = [eye for eye in eyes if len(eye.md) >= visit]
            verdicts = [
                result_of(rng.permutation(eye.md)[:visit], eye.years[:visit]).verdict
                for eye in long * -(-EYES_AT_EACH_VISIT // len(long))
            ]
            progressing = verdicts.count(Verdict.PROGRESSING) / len(verdicts)
            by_visit.append((progressing, np.mean([verdict in ALERTS for verdict in verdicts])))
        progressing, alerted = np.max(by_visit, axis=0)
        rows.append(
            {
                "Unchanging eyes": name,
                "Progressing, worst visit": f"{progressing:.1%}",
                "Any alert, worst visit": f"{alerted:.1%}",
            }
        )
    print_table(rows)


def lei():
    def series(name):
        tests = pd.read_csv(DATA / "fields" / f"lei_{name}.csv").sort_values("visit")
        md = tests.filter(regex=r"^td\.").mean(axis=1)
        return [eye.to_numpy() for _, eye in md.groupby(tests["id"])]

    def scores(eyes, visits):
        results = [result_of(md[:visits]) for md in eyes]
        lines = [fit_line(Observed(np.arange(visits) / 2, md[:visits])) for md in eyes]
        return {
            "p": np.array([result.trend.p_worsening for result in results]),
            "alert": np.array([result.verdict in ALERTS for result in results]),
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


def main():
    everyone = Cohort.of(cohort(UWHVF), "UWHVF")
    simulated_loss()
    false_alarms(everyone.eyes)
    lei()
    p_values = calibration(PRIOR, 5000)
    print_table({"Quantity": name, "p against uniform": f"{p:.2f}"} for name, p in p_values.items())
    with tempfile.TemporaryDirectory() as scratch:
        cross_validation(everyone, Path(scratch))


if __name__ == "__main__":
    main()
