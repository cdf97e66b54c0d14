from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from engine.inference.priors import shipped
from engine.kinds.fields.demo.cohort import simulated_cohort
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.models.registry import model_of
from engine.kinds.fields.population import checks, slopes
from engine.kinds.fields.population.backtest import Contender, Forecasts, backtest
from engine.kinds.fields.population.cohort import Cohort
from engine.kinds.fields.population.fitting import QUICK_SAMPLING, fit_prior
from engine.reading.reading import series_of
from engine.tasks import run
from tests.support import read

TRUE, WRONG = FIELDS.shipped[0], shipped("fields_gaussian")
COHORT = Cohort.of(simulated_cohort(200), "Simulated")


def test_folds_leave_each_patient_out_once_with_both_eyes():
    pairs = [(str(index // 2), series) for index, (_, series) in enumerate(simulated_cohort(40))]
    left = []
    for training, left_out in Cohort.of(pairs, "").folds(3):
        ids = [{member.patient_id for member in part.members} for part in (training, left_out)]
        assert not ids[0] & ids[1]
        left += ids[1]
    assert sorted(left) == sorted({patient for patient, _ in pairs})


def test_the_interval_score_is_twice_the_mean_pinball_loss():
    one = Forecasts(*map(np.array, (["a"], [0.0], [[-4, -1, 1, 2, 4]], [0], [0])))
    assert one.interval_score[0] == pytest.approx(2 * (0.1 + 0.25 + 0.5 + 0.5 + 0.1) / 5)


def test_a_backtest_tells_the_better_prior_from_the_worse(scratch):
    true, wrong = Contender(TRUE, False), Contender(WRONG, False)
    assert run(backtest(wrong, true, COHORT, scratch)).clearly_worse
    assert "better than" in run(backtest(true, wrong, COHORT, scratch)).writeup.text[0]


def test_predictive_checks_pass_the_true_model_and_fail_a_wrong_one():
    def agreeing(prior):
        """Of twelve checks. They tend to fail together, so one cohort alone says little."""
        cohorts = [Cohort.of(simulated_cohort(eyes), "Simulated") for eyes in (150, 200, 250)]
        tables = [run(checks.predictive_checks(prior, one)).tables[0] for one in cohorts]
        return np.mean([sum(row["agrees"] == "Yes" for row in table.rows) for table in tables])

    assert agreeing(TRUE) >= 10
    assert agreeing(WRONG) <= 8


def test_loo_ranks_the_models_and_matches_really_leaving_eyes_out(scratch):
    def fit(cohort, model):
        return run(fit_prior(cohort, model, model, scratch, replace(QUICK_SAMPLING, draws=500)))

    priors = [fit(COHORT, "gaussian"), fit(COHORT, "mixture"), TRUE]
    best, other = run(checks.compare_by_loo(priors, COHORT)).tables[0].rows
    assert (best["model"], best["left_out"]) == ("mixture", "eye")
    assert other["difference"] < -2 * other["difference_se"]
    held_out = 0
    for training, left_out in COHORT.folds(5):
        prior = fit(training, "gaussian")
        densities = model_of(prior).log_likelihood(left_out.eyes, prior, 1000)
        held_out += (logsumexp(densities, axis=0) - np.log(len(densities))).sum()
    assert other["elpd_loo"] == pytest.approx(held_out, abs=0.5 * other["se"])


def test_risk_factors_find_an_iop_effect_and_no_age_effect():
    rng, rows = np.random.default_rng(0), ["patient,eye,years,age,md,iop"]
    for patient in range(150):
        iop, age = rng.uniform(12, 28), rng.uniform(50, 80)
        rate = -1.5 * (rng.random() < (iop - 12) / 20)
        rows += [f"{patient},OD,{t},{age + t},{rng.normal(rate * t - 3)},{iop}" for t in range(8)]
    cohort = Cohort.of(series_of(read("\n".join(rows))), "")
    found = {row["factor"]: row for row in run(slopes.risk_factors(TRUE, cohort)).tables[0].rows}
    assert found["Baseline IOP"]["low"] > 1
    assert found["Baseline age"]["low"] < 1 < found["Baseline age"]["high"]


def test_logistic_regression_matches_the_closed_form_of_a_two_by_two_table():
    x, y = np.repeat([0.0, 0, 1, 1], [40, 10, 20, 30]), np.repeat([0, 1, 0, 1], [40, 10, 20, 30])
    expected = np.log(6), np.sqrt(1 / 40 + 1 / 10 + 1 / 20 + 1 / 30)
    assert slopes._logistic_slope(x, y, np.arange(100)) == pytest.approx(expected)
