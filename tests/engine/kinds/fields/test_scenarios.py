"""Small samples of the simulations in docs/validation.md."""

import numpy as np
import pytest

from engine.inference.priors import shipped
from engine.kinds.fields.verdicts import Verdict
from tests.field_scenarios import SCENARIOS

PRIOR = shipped("fields_mixture")


def results_of(name):
    return SCENARIOS[name].results(PRIOR, 40)


def alerting(results):
    return np.mean([result.verdict.alerts for result in results])


def test_a_drop_seen_twice_is_sudden_and_the_forecast_follows_it():
    results = results_of("−9 dB, then −17.9 twice")
    assert alerting(results) == 1
    assert np.mean([result.verdict is Verdict.SUDDEN for result in results]) >= 0.9
    assert np.mean([result.trend.next_visit.md for result in results]) <= -16.5


@pytest.mark.parametrize("name", ["That drop seen once", "Seen once, after a new baseline"])
def test_a_drop_seen_once_alerts_but_is_not_confirmed(name):
    results = results_of(name)
    assert {result.verdict for result in results} == {Verdict.POSSIBLE_DROP}
    ranges = np.array([(r.trend.next_visit.low95, r.trend.next_visit.high95) for r in results])
    assert np.mean((ranges[:, 0] < -17.9) & (ranges[:, 1] > -10)) >= 0.9


@pytest.mark.parametrize(
    "name",
    [
        "A 6 dB bad day that recovered",
        "Two such tests, then recovery",
        "A 6 dB drop five years ago",
        "−0.2 dB/y for twelve years",
        "−2 dB/y that stopped five years ago",
        "Stable through recorded cataract surgery",
    ],
)
def test_an_eye_that_is_not_worsening_now_seldom_alerts(name):
    assert alerting(results_of(name)) <= 0.1


@pytest.mark.parametrize(
    ("name", "reads", "alerts"),
    [
        ("−1 dB/y, ten tests", -0.8, 0.85),
        ("−2 dB/y, six tests", -1.45, 0.9),
        ("−2 dB/y, ten tests", -1.85, 1),
    ],
)
def test_steady_loss_is_read_nearly_in_full(name, reads, alerts):
    results = results_of(name)
    assert np.mean([result.trend.rate.mean for result in results]) <= reads
    assert alerting(results) >= alerts


def test_years_of_stability_do_not_hide_a_recent_fast_loss():
    results = results_of("Eight stable years, then three at −2 dB/y")
    assert np.mean([result.trend.recent.mean for result in results]) <= -1.5
    assert alerting(results) == 1


def test_loss_that_goes_on_through_cataract_surgery_is_not_hidden():
    assert alerting(results_of("−1 dB/y through recorded cataract surgery, five tests on")) > 0.31
