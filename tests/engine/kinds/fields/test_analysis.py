import datetime as dt
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from engine.clinic.patients import editing
from engine.kinds.fields import wording
from engine.kinds.fields.analysis import Verdict, analyse
from engine.kinds.fields.baselines import observations
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.least_squares import fit_line
from engine.kinds.fields.models.registry import posterior_of
from engine.kinds.fields.outlook import Horizon, outlook
from engine.measurements import Event, EventKind, Eye, When
from tests import support
from tests.support import chart_of, field_series, store

PRIOR = FIELDS.shipped[0]
STEADY = [-4.2, -3.6, -4.4, -3.9, -4.3, -3.7]


def seen(md, **options):
    series = field_series(md, **options)
    result = analyse(series, PRIOR)
    return result, wording.summarise(series, result, outlook(series, result, PRIOR, Horizon()))


def remark(summary, label):
    return next(remark.text for remark in summary.remarks if remark.label.startswith(label))


@pytest.mark.parametrize(
    ("md", "options", "verdict"),
    [
        ([-3], {}, Verdict.TOO_FEW),
        ([-3, -4], {}, Verdict.TOO_FEW),
        ([-3, -3.2, -3.1], {"years": [0, 0.02, 0.04]}, Verdict.TOO_FEW),
        ([9, 12, 7], {}, Verdict.TOO_FEW),
        (STEADY, {"excluded": range(6)}, Verdict.TOO_FEW),
        (STEADY, {}, Verdict.NO_CLEAR),
        ([-29, -30, -29.5, -30, -29, -30], {}, Verdict.AT_FLOOR),
        (-3 - np.arange(10), {}, Verdict.PROGRESSING),
        ([-6, -7.4, -7.6, -9.3], {}, Verdict.POSSIBLY_FAST),
        ([*STEADY, -10], {}, Verdict.SUDDEN),
        ([-2, -12, -12.3, -11.8, -12.1, -12], {}, Verdict.SUDDEN),
        ([*STEADY, -10, -10.4, -9.7, -10.1], {}, Verdict.SUDDEN),
        ([*STEADY, -10, -4.1], {}, Verdict.NO_CLEAR),
        ([*STEADY, -10], {"excluded": [6]}, Verdict.REPEAT),
        ([*STEADY, -10, -4.1], {"excluded": [6]}, Verdict.NO_CLEAR),
    ],
)
def test_verdicts(md, options, verdict):
    result, summary = seen(md, **options)
    assert result.verdict is verdict
    assert summary.sentence.endswith(".")


def test_with_too_few_tests_the_screen_shows_no_rate_but_the_export_does():
    result, summary = seen([-3, -4])
    assert [figure.value for figure in summary.figures[:2]] == ["–", "–"]
    assert wording.rows(field_series([-3, -4]), result)[0]["rate"] < 0


def test_fast_loss_is_read_nearly_in_full_and_flagged_early():
    eyes = np.random.default_rng(5).normal(-4 - np.arange(10), 1, (300, 10))
    rates = [analyse(field_series(md), PRIOR).trend.rate.mean for md in eyes]
    early = [analyse(field_series(md[:6]), PRIOR).verdict for md in eyes]
    assert np.mean(rates) <= -1.75
    assert np.mean([verdict is not Verdict.NO_CLEAR for verdict in early]) >= 0.9


@pytest.mark.parametrize(
    ("last", "words"), [(-4, "As expected"), (-9, "Unusually bad"), (0, "Unusually good")]
)
def test_the_latest_test_is_judged_by_the_forecast_made_before_it(last, words):
    result, summary = seen([*STEADY, last])
    assert result.latest.expected == seen(STEADY)[0].trend.next_visit
    assert remark(summary, "Latest").startswith(words)


def test_years_of_stability_do_not_hide_a_recent_fast_loss():
    _, summary = seen([-3.2, -2.8] * 8 + [-4, -5, -6, -7, -8, -9])
    assert "last 6 tests fall by 2.0 dB a year" in summary.sentence
    assert remark(summary, "By").startswith("No outlook")


def test_least_squares_matches_scipy():
    eye = observations(field_series([-1, -2.5, -2, -4, -3.8]))
    expected = stats.linregress(*eye, alternative="less")
    assert fit_line(eye) == pytest.approx((expected.slope, expected.intercept, expected.pvalue))


def test_rate_bands_sum_to_one_and_the_priors_share_falls_with_tests():
    assert sum(share for _, share in seen(STEADY)[1].shares.parts) == pytest.approx(1)
    shares = [seen(STEADY * repeats)[0].trend.prior_share for repeats in (1, 2, 4)]
    assert 1 > shares[0] > shares[1] > shares[2] > 0
    assert seen(-3 - np.arange(10))[0].trend.prior_share < 0.1


def test_the_time_to_detect_loss_gives_the_stated_power_in_simulation():
    series, rng = field_series(STEADY), np.random.default_rng(0)
    posterior = posterior_of(observations(series), PRIOR)
    waits = analyse(series, PRIOR).trend.years_to_detect
    assert waits[0] <= waits[1] <= waits[2]

    def power(years):
        walk = rng.normal(0, posterior.drift_db * 0.5**0.5, (len(years), 20_000)).cumsum(axis=0)
        null = np.polyfit(years, rng.normal(walk, posterior.noise_db), 1)[0]
        return np.mean(null - 1 < np.quantile(null, 0.05))

    years = np.arange(0, waits[1] + 0.1, 0.5)
    assert power(years[:-1]) < 0.8 <= power(years)


def test_the_outlook_gives_the_chance_of_each_stage_not_yet_passed():
    series = field_series(-5 - 0.9 * np.arange(12))
    result = analyse(series, PRIOR)
    soon, late = (outlook(series, result, PRIOR, Horizon(years)) for years in (1, 10))
    assert list(soon.p_below) == [-20]
    assert soon.p_below[-20] < 0.05 < 0.9 < late.p_below[-20]


def test_a_new_baseline_restarts_the_trend_and_keeps_the_earlier_rate():
    md = [*(-3 - np.arange(9)), -11.2, -10.9, -11.1, -11]
    surgery = Event(EventKind.SURGERY, Eye.OD, When(years=4.0), new_baseline=True)
    result, summary = seen(md, events=[surgery])
    assert (result.tests, result.verdict) == (4, Verdict.NO_CLEAR)
    assert result.earlier[0].rate.mean == pytest.approx(-2, abs=0.2)
    assert "before surgery" in remark(summary, "Earlier")
    for harmless in (
        Event(EventKind.LASER, Eye.OD, When(years=4.0)),
        Event(EventKind.SURGERY, Eye.OS, When(years=4.0), new_baseline=True),
    ):
        assert seen(md, events=[harmless])[0] == seen(md)[0]


def test_false_positives_exclude_a_test_until_someone_decides_otherwise(clinic, write):
    store(
        clinic, write("patient,eye,date,md,fp\nA1,OD,2020-01-20,-1,14%\nA1,OD,2021-01-20,0,15%\n")
    )
    first, second = chart_of(clinic).eyes[0].series.entries
    assert (first.exclusion, second.exclusion) == (None, "15% false positives")
    editing.include_test(clinic, chart_of(clinic).patient.key, second)
    baseline = Event(EventKind.CATARACT, Eye.OU, When(dt.date(2020, 6, 1)), new_baseline=True)
    editing.add_event(clinic, chart_of(clinic).patient.key, baseline)
    support.analyse(clinic)
    view = chart_of(clinic).eyes[0]
    assert (len(view.series.used), view.result.tests) == (2, 1)


@given(st.lists(st.tuples(st.floats(0, 30), st.floats(-40, 20)), min_size=1, max_size=12))
def test_any_series_gives_ordered_measurable_numbers(tests):
    years, md = zip(*tests, strict=True)
    trend = seen(md, years=years)[0].trend
    forecast = astuple(trend.next_visit)
    assert list(forecast) == sorted(forecast)
    assert min(-33, *md) <= forecast[0] <= forecast[-1] <= 5
    assert trend.rate.low < trend.rate.high
    assert trend.p_worsening >= trend.p_faster_than[0] >= trend.p_faster_than[2]
