import datetime as dt
import re
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from engine.clinic.patients import editing
from engine.inference.priors import shipped
from engine.kinds.fields import rows, wording
from engine.kinds.fields.analysis import analyse
from engine.kinds.fields.baselines import observations
from engine.kinds.fields.figures import method_changes
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.models.least_squares import fit_line
from engine.kinds.fields.models.registry import posterior_of
from engine.kinds.fields.outlook import Horizon, outlook
from engine.kinds.fields.verdicts import Verdict
from engine.measurements import Entry, Event, EventKind, Eye, When, group_series
from tests import support
from tests.field_scenarios import event, through_cataract
from tests.support import chart_of, field_series, store

PRIOR = FIELDS.shipped[0]
STEADY = [-4.2, -3.6, -4.4, -3.9, -4.3, -3.7]


def seen(md, prior=PRIOR, **options):
    series = field_series(md, **options)
    result = analyse(series, prior)
    return result, wording.summarise(series, result, outlook(series, result, prior, Horizon()))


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
        ([*STEADY, -10], {}, Verdict.POSSIBLE_DROP),
        ([-3, -14], {}, Verdict.POSSIBLE_DROP),
        ([*STEADY, -10, 12], {}, Verdict.POSSIBLE_DROP),
        ([-2, -12, -12.3, -11.8], {}, Verdict.SUDDEN),
        ([*STEADY, *np.add(STEADY, -6)], {}, Verdict.EARLIER_LOSS),
        ([*STEADY, *np.add(STEADY * 2, -6)], {}, Verdict.NO_CLEAR),
        (-3 - 0.17 * np.arange(14), {}, Verdict.SLOW),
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
    assert rows.rows(field_series([-3, -4]), result)[0]["rate"] < 0


@pytest.mark.parametrize(
    ("md", "alert"),
    [
        (STEADY, 0),
        ([*STEADY, -10], 1),
        (-3 - np.arange(10), 1),
        (-3 - 0.17 * np.arange(14), 0),
        ([-30] * 6, 0),
    ],
)
def test_the_export_flags_only_an_eye_that_may_be_worsening_now(md, alert):
    (row,) = rows.rows(field_series(md), seen(md)[0])
    assert row["alert"] == alert
    assert set(row) <= set(rows.COLUMNS)
    assert row["recent_rate_low"] < row["recent_rate"] < row["recent_rate_high"]


@pytest.mark.parametrize(
    ("last", "words"), [(-4, "As expected"), (-9, "Unusually bad"), (0, "Unusually good")]
)
def test_the_latest_test_is_judged_by_the_forecast_made_before_it(last, words):
    result, summary = seen([*STEADY, last])
    assert result.latest.expected == seen(STEADY)[0].trend.next_visit
    assert remark(summary, "Latest").startswith(words)


def test_a_change_of_pace_is_stated_and_the_forecast_says_that_it_is_slower():
    result, summary = seen([-3.2, -2.8] * 8 + [-4, -5.5, -7, -8.5, -10])
    assert result.trend.recent.mean == pytest.approx(-3, abs=0.3)
    assert "dB a year over the last 2 years" in summary.sentence
    assert re.fullmatch("Expects loss to ease: .* at the recent rate", remark(summary, "Forecast"))
    assert remark(seen(-3 - np.arange(10))[1], "Forecast").endswith("at this rate")


def test_a_step_is_dated_and_drawn_upright():
    series = field_series([*STEADY, -12, -12.2, -11.9])
    result, summary = seen([test.md for test in series.used])
    assert "fell by about 8 dB between year 2.5 and year 3.0" in summary.sentence
    years, md = outlook(series, result, PRIOR, Horizon()).course
    assert md[years == 2.75] == pytest.approx([-4, -12], abs=0.4)


def test_an_old_drop_is_stated_without_an_alert():
    result, summary = seen([*STEADY, *np.add(STEADY * 2, -6)])
    assert not result.verdict.alerts
    assert "Earlier, MD fell by about 6 dB between year 2.5 and year 3.0" in summary.sentence
    assert "between year 2.5" in remark(seen([*STEADY, *np.add(STEADY, -6)])[1], "Step")


def test_a_drop_seen_once_is_forecast_both_ways():
    result, summary = seen([*STEADY, -13])
    p_lasts, if_lasts, if_passes = result.possible_drop.outcomes
    assert 0.15 < p_lasts < 0.7
    assert (if_lasts, if_passes) == pytest.approx((-13, -4.2), abs=0.8)
    assert "if the drop lasts" in remark(summary, "Forecast")


@pytest.mark.parametrize("prior", [PRIOR, shipped("fields_gaussian")], ids=lambda p: p.model)
def test_a_new_baseline_does_not_hide_a_fall_after_surgery(prior):
    surgery = [event(EventKind.SURGERY, 2.7, new_baseline=True)]
    result, summary = seen([*np.add(STEADY, -10), -24], prior, events=surgery)
    assert result.verdict is Verdict.POSSIBLE_DROP
    assert "followed the surgery" in summary.sentence


@pytest.mark.parametrize("later", [[5.0], [5.0, 5.5], [5.0, 5.5, 6.0]])
def test_nor_does_a_long_wait_for_the_first_test_after_it(later):
    surgery = [event(EventKind.SURGERY, 2.7, new_baseline=True)]
    md, years = [*np.add(STEADY, -10), *[-24] * len(later)], [*np.arange(6) / 2, *later]
    assert seen(md, years=years, events=surgery)[0].verdict.alerts


@pytest.mark.parametrize("baseline_years", [2.7, 3.0])
def test_a_new_baseline_does_not_hide_a_drop_that_the_latest_test_confirms(baseline_years):
    surgery = [event(EventKind.SURGERY, baseline_years, new_baseline=True)]
    assert seen([*np.add(STEADY, -10), -24, -24], events=surgery)[0].verdict is Verdict.SUDDEN


@pytest.mark.parametrize("new_baseline", [False, True])
def test_the_rate_runs_through_cataract_surgery_and_leaves_out_its_gain(new_baseline):
    cataract = [event(EventKind.CATARACT, 3.75, new_baseline)]
    result, summary = seen(through_cataract(-1.2, 8, 2), events=cataract)
    assert result.verdict is Verdict.PROGRESSING
    assert result.trend.rate.mean == pytest.approx(-1.2, abs=0.3)
    assert "leaves out the gain at the cataract surgery" in summary.sentence


def test_a_clear_gain_that_nobody_recorded_does_not_hide_loss():
    result, _ = seen(through_cataract(-1.5, 8, 5) + 2 * (np.arange(13) >= 8) - 3)
    assert result.verdict is Verdict.PROGRESSING
    assert result.trend.rate.mean < -1 < -0.6 < result.trend.ols_rate


def test_changes_of_pattern_and_strategy_are_marked():
    series = field_series(STEADY[:4])
    methods = [
        ("24-2", "SITA Standard"),
        ("24-2", "SITA Standard"),
        ("24-2C", "SITA Faster"),
        ("30-2", None),
    ]
    entries = tuple(
        Entry(replace(entry.test, protocol=pattern, strategy=strategy))
        for entry, (pattern, strategy) in zip(series.entries, methods, strict=True)
    )
    changes = method_changes(replace(series, entries=entries))
    assert [change[:2] for change in changes] == [(0.75, "24-2C SITA Faster"), (1.25, "30-2")]


def test_an_overdue_eye_is_forecast_for_today():
    tests = [FieldTest(Eye.OD, When(dt.date(2010 + i, 5, 1)), md) for i, md in enumerate(STEADY)]
    (series,) = group_series(map(Entry, tests))
    result = analyse(series, PRIOR)
    ahead = outlook(series, result, PRIOR, Horizon())
    assert wording.summarise(series, result, ahead).figures[2].label == "If tested today"
    assert ahead.until.date > ahead.future.visit.date == dt.date.today()
    assert ahead.future.at_visit.low95 < result.trend.next_visit.low95 - 2


def test_least_squares_matches_scipy():
    eye = observations(field_series([-1, -2.5, -2, -4, -3.8]))
    expected = stats.linregress(eye.years, eye.md, alternative="less")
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
    assert list(soon.future.p_below) == [-20]
    assert soon.future.p_below[-20] < 0.1 < 0.6 < late.future.p_below[-20]


def test_a_new_baseline_restarts_the_trend_and_keeps_the_earlier_rate():
    md = [*(-3 - np.arange(9)), -11.2, -10.9, -11.1, -11]
    surgery = Event(EventKind.SURGERY, Eye.OD, When(years=4.0), new_baseline=True)
    result, _ = seen(md, events=[surgery])
    assert (result.tests, result.verdict) == (4, Verdict.NO_CLEAR)
    assert result.changes[0].before.mean == pytest.approx(-2, abs=0.2)
    other_eye = Event(EventKind.SURGERY, Eye.OS, When(years=4.0), new_baseline=True)
    assert seen(md, events=[other_eye])[0] == seen(md)[0]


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
    assert trend.rate.p_worsening >= trend.rate.p_faster_than[0] >= trend.rate.p_faster_than[2]


def test_a_test_that_confirms_a_drop_is_not_another_drop():
    series = field_series([-2, -11, -11.5], years=[0, 1 / 6, 1 / 3])
    result = analyse(series, PRIOR)
    assert (result.verdict, result.possible_drop) == (Verdict.SUDDEN, None)
