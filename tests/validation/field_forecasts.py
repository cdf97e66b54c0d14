"""Scores the forecasts of left-out patients, and the outlook in a calmer clinic."""

from dataclasses import astuple

import numpy as np
import pandas as pd

from engine.inference.priors import shipped
from engine.kinds.fields.forecasts import Forecast
from engine.kinds.fields.models.least_squares import fit_line
from engine.kinds.fields.models.mixture.model import MixtureModel
from engine.kinds.fields.models.registry import MODELS, posterior_of
from engine.kinds.fields.outlook import STAGES_DB
from engine.kinds.fields.population.backtest import STAGES, Forecasts, forecast_rows
from engine.kinds.fields.population.cohort import Cohort
from engine.kinds.fields.population.fitting import QUICK_SAMPLING, fit_prior
from engine.tasks import run
from tests.support import field_series, print_table
from tests.validation import fit_field_process as constants

FOLDS = 5


def five_years_ahead(prior, left_out):
    """Each test 4.5 to 5.5 years after the third or a later one, from the tests up to that one."""
    rows, passing = [], []
    for member in left_out.members:
        years, md = member.observed.years, member.observed.md
        for k in range(3, len(md)):
            before = member.observed.first(k)
            later = np.flatnonzero(np.abs(years - years[k - 1] - 5) <= 0.5)
            posterior = posterior_of(before, prior) if len(later) else None
            for j in later:
                now, then = posterior.true_md(), posterior.next_test(years[j])
                ahead, line = Forecast.of(then, before.md.min()), fit_line(before).at(years[j])
                rows.append((member.patient_id, md[j], astuple(ahead), line, before.md.mean()))
                passing += [
                    (s, float(then.cdf(s)), md[j] < s) for s in STAGES_DB if now.cdf(s) < 0.5
                ]
    return rows, passing


def fold_priors(everyone, model, scratch):
    """Each fold's prior and its left-out patients.

    The constants of `mixture` are fitted without them too, by a Newton step from the full fit.
    """
    original, point = MODELS[model], constants.starting_point()
    members = [member for member in everyone.members if constants.usable([member.observed])]
    if model == "mixture":
        scores = constants.scores_at(point, constants.usable(m.observed for m in members))
    for training, left_out in everyone.folds(FOLDS):
        if model == "mixture":
            kept = np.isin(
                [m.patient_id for m in members], [m.patient_id for m in training.members]
            )
            moved = point + constants.newton_step(point, scores[kept])
            MODELS[model] = MixtureModel(constants.process_at(moved))
        prior = run(fit_prior(training, model, model, scratch, QUICK_SAMPLING))
        MODELS[model] = original
        prior.require_convergence()
        yield prior, left_out


def forecasts_of(rows):
    return Forecasts(*map(np.array, zip(*rows, strict=True)))


def cover_by_stage(forecasts, low, high):
    inside = (forecasts.quantiles[:, low] <= forecasts.actual) & (
        forecasts.actual <= forecasts.quantiles[:, high]
    )
    return ", ".join(f"{inside[forecasts.stage == i].mean():.1%}" for i in range(len(STAGES)))


def cross_validation(everyone, scratch):
    found, passing = {}, []
    for model in MODELS:
        near, far = [], []
        for prior, left_out in fold_priors(everyone, model, scratch):
            near += run(forecast_rows(prior, left_out))
            rows, stages = five_years_ahead(prior, left_out)
            far += rows
            passing += stages if model == "mixture" else []
        found["Next test", model], found["Five years", model] = map(forecasts_of, (near, far))
    table = []
    for (horizon, model), forecasts in sorted(
        found.items(), key=lambda item: item[0][0], reverse=True
    ):
        scores, baseline = forecasts.scores(), found[horizon, "gaussian"].interval_score.mean()
        table.append(
            {
                "Forecast": f"{horizon} ({scores['forecasts']:,})",
                "Model": f"`{model}`",
                "Interval score": f"{scores['interval_score']:.3f}",
                "÷ `gaussian`": f"{scores['interval_score'] / baseline:.3f}",
                "Error (dB)": f"{scores['mean_error']:.2f}",
                "÷ least squares": f"{scores['mean_error'] / scores['least_squares_error']:.3f}",
                "50% covers, by stage": cover_by_stage(forecasts, 1, 3),
                "95% covers, by stage": cover_by_stage(forecasts, 0, 4),
            }
        )
    print_table(table)
    _print_passing(passing)


def _print_passing(passing):
    frame = pd.DataFrame(passing, columns=["stage", "chance", "passed"])
    print_table(
        {
            "Passing, in five years": f"{stage:.0f} dB",
            "Stated chance": "Any" if (low, high) == (0, 1) else f"{low:.0%} to {high:.0%}",
            "Forecasts": len(group),
            "Mean chance": f"{group.chance.mean():.1%}",
            "Test was below": f"{group.passed.mean():.1%}",
            "Stated ÷ observed": f"{group.chance.mean() / group.passed.mean():.2f}",
        }
        for stage in STAGES_DB
        for low, high in ((0, 1), (0, 0.05), (0.05, 0.25), (0.25, 1))
        for group in [frame[(frame.stage == stage) & frame.chance.between(low, high)]]
    )


def calm_clinic(seed, eyes=400):
    """Treated glaucoma: straight lines, mostly slow whatever the damage, tested for eight years."""
    rng, everyone = np.random.default_rng(seed), []
    for patient in range(eyes):
        years = np.r_[0, rng.uniform(0.4, 0.65, 16).cumsum()]
        level, rate = -min(rng.gamma(2, 4), 26), 0.05 - rng.gamma(0.6, 0.3)
        noise = np.interp(level, [-10, 0], [1.3, 0.6]) * rng.lognormal(0, 0.3)
        md = np.maximum(level + rate * years, -31) + noise * rng.standard_t(5, len(years))
        everyone.append((str(patient), field_series(md, years, age=rng.normal(60, 10))))
    return Cohort.of(everyone, "Simulated")


def outlook_in_a_calm_clinic(scratch):
    own = run(fit_prior(calm_clinic(0), "mixture", "Its own", scratch, QUICK_SAMPLING))
    left_out, table = calm_clinic(1), []
    for name, prior in (("Shipped", shipped("fields_mixture")), ("The clinic's own", own)):
        rows, passing = five_years_ahead(prior, left_out)
        stated, observed = np.mean([row[1:] for row in passing if row[0] == STAGES_DB[0]], axis=0)
        scores = forecasts_of(rows).scores()
        table.append(
            {
                "Prior": name,
                "Interval score, five years": f"{scores['interval_score']:.3f}",
                "95% covers": f"{scores['covers_95']:.1%}",
                "Passing -12 dB: stated": f"{stated:.1%}",
                "Observed": f"{observed:.1%}",
            }
        )
    print_table(table)
