from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from engine.errors import SightcastError
from engine.kinds.contrast.norms import Norms
from engine.kinds.contrast.simulator import TYPICAL_LOG_CS
from engine.kinds.contrast.study import groups, precision
from engine.kinds.contrast.study.comparisons import Effect, comparisons_in, effects
from engine.kinds.contrast.study.design import Design, Group, Plan
from engine.kinds.contrast.study.fitting import fit_study
from engine.kinds.contrast.study.repeatability import repeatability
from engine.kinds.contrast.study.simulation import simulate_study
from engine.kinds.contrast.study.subjects import discrimination, subjects
from engine.tasks import run

SHIFTS = {
    Group(arm, condition, visit): -0.3 * (condition == "dim") + 0.25 * ((arm, visit) == ("B", "2"))
    for arm in "AB"
    for condition, visit in (("bright", "1"), ("bright", "2"), ("dim", "1"))
}


@pytest.fixture(scope="module")
def simulated():
    return run(simulate_study(30, SHIFTS, seed=1))


@pytest.fixture(scope="module")
def study(simulated, tmp_path_factory):
    return run(fit_study(Design.of(simulated.everyone, Plan()), tmp_path_factory.mktemp("scratch")))


def test_estimates_are_calibrated_and_far_closer_than_the_independent_ones(study, simulated):
    truth = np.array([simulated.truth[sitting.test] for sitting in study.design.sittings])
    ours, theirs = (np.sqrt(np.mean((means - truth) ** 2)) for means in study.means.values())
    low, high = np.quantile(study.fit.log_cs, [0.025, 0.975], axis=1)
    assert ours < 0.4 * theirs
    assert 0.9 < np.mean((low <= truth) & (truth <= high)) < 0.99
    ours, theirs = study.fit.criteria.values()
    assert ours.elpd_loo > theirs.elpd_loo + 2 * study.fit.elpd_difference_se
    assert ours.bpic == pytest.approx(-2 * ours.elpd_loo, rel=0.1)


def test_group_differences_find_what_was_simulated_and_nothing_else(study):
    rows = {row["comparison"]: row for row in groups.differences(study, [3, 6]).tables[0].rows}
    for name, truth in {
        "Change to visit 2 (bright): B less A": 0.25,
        "Visit 1 (bright): B less A": 0,
        "dim less bright": -0.3 - 0.25 / 4,
    }.items():
        assert rows[name]["low"] < truth < rows[name]["high"]
        assert (rows[name]["p"] < 0.05) == (truth != 0)
    with pytest.raises(SightcastError, match="no estimates at 4 cpd"):
        groups.differences(study, [4])


def test_the_independent_comparison_is_students_t_test_at_one_frequency(study):
    design, means = study.design, study.means["independent"]
    comparison = next(c for c in comparisons_in(design) if c.name == "Visit 1 (dim): B less A")
    arms = [
        [m[2] for m, s in zip(means, design.sittings, strict=True) if s.group == (arm, "dim", "1")]
        for arm in "AB"
    ]
    found = effects(study, comparison)["independent"].p_value([2])
    assert found == pytest.approx(stats.ttest_ind(*arms).pvalue)


def test_subjects_needed_matches_the_textbook_formula():
    effect = Effect(np.array([0.5]), np.array([[1 / 10_000]]), 10_000, None)
    assert effect.subjects_needed([0]) == pytest.approx((1.96 + 0.8416) ** 2 / 0.25, rel=0.005)


def test_sensitivity_and_accuracy_match_the_gaussian_closed_form():
    draws = np.random.default_rng(0).normal([-2, 0], 1, (200_000, 2))
    expected = stats.norm.cdf([[2 - 1.645, -1.645], [1, 0]])
    np.testing.assert_allclose(discrimination(draws), expected, atol=0.005)


def test_the_writeups_show_the_simulated_structure(study):
    levels = {}
    for row in precision.correlations(study).tables[0].rows:
        levels.setdefault(row["level"], []).append(row["correlation"])
    assert np.mean(levels["population"]) > 0.55 > np.mean(levels["individual"])
    rows = repeatability(study).tables[0].rows
    assert [row["measure"] for row in rows][-2:] == ["18 cpd", "AULCSF"]
    assert all(row["hierarchical_repeatability"] < row["independent_repeatability"] for row in rows)
    (pair,) = subjects(study).tables[0].rows
    assert pair["hierarchical_sensitivity"] > pair["independent_sensitivity"]
    ours, theirs, *_ = groups.sample_sizes(study).tables[0].rows
    assert ours["1"] < (theirs["1"] or np.inf)


def test_the_prior_for_new_patients_is_the_untreated_baseline(study):
    prior = study.as_prior()
    for condition, shift in (("bright", 0), ("dim", -0.3)):
        np.testing.assert_allclose(
            Norms.of(prior, condition).mean, TYPICAL_LOG_CS + shift, atol=0.11
        )
    assert set(prior.draws) == {"mu", "individual_cov", "test_cov"}


def test_a_plan_chooses_subjects_conditions_visits_and_arms(simulated):
    ids = ("SIMULATED-1", "SIMULATED-2")
    plan = Plan(subjects=ids, conditions=("bright",), visits=("2",), arms={ids[0]: "C"})
    assert Design.of(simulated.everyone, plan).groups == [
        ("B", "bright", "2"),
        ("C", "bright", "2"),
    ]
    for wrong, reason in (
        ({"visits": ("9",)}, "visit “9”"),
        ({"arms": {ids[0]: ""}}, "has no arm"),
    ):
        with pytest.raises(SightcastError, match=reason):
            Design.of(simulated.everyone, replace(plan, **wrong))


def test_a_fellow_eye_is_not_a_second_subject(simulated):
    subject, series = simulated.everyone[0]
    fellow = replace(series, key=series.key._replace(eye="OD"))
    assert len(Design.of([*simulated.everyone, (subject, fellow)], Plan()).sittings) == 90
