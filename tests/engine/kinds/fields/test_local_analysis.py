"""What the points add to an eye's verdict, words and export."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from engine.inference import store
from engine.kinds.fields import rows, wording
from engine.kinds.fields.analysis import analyse, refinement
from engine.kinds.fields.grids import Point
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.local import wording as local_wording
from engine.kinds.fields.local.analysis import Finding
from engine.kinds.fields.local.history import history_of
from engine.kinds.fields.local.layout import SECTORS, STANDARD_PLACES, point_layout
from engine.kinds.fields.local.posterior import posterior_of
from engine.kinds.fields.local.rows import point_rows
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.outlook import Horizon, outlook
from engine.kinds.fields.results import FieldResult
from engine.kinds.fields.verdicts import Verdict
from engine.measurements import Event, EventKind, Eye, When
from engine.summary import Concern
from tests.point_support import (
    NASAL_PATCH,
    PATCH_POINTS,
    field,
    fields,
    local_result,
    series_of,
    whole_result,
)
from tests.support import field_series

PLACES, CLUSTER_OF = STANDARD_PLACES, point_layout(STANDARD_PLACES).cluster_of
PRIOR = FIELDS.shipped[0]
FALLING = [replace(test, md=-1 + 0.4 * (-1) ** i) for i, test in enumerate(fields(range(10)))]


def summary_of(series, result):
    return wording.summarise(series, result, outlook(series, result, PRIOR, Horizon()))


@pytest.fixture(scope="module")
def falling():
    return whole_result(series_of(FALLING))


def test_local_loss_under_a_flat_md_reaches_the_verdict_and_the_export(falling):
    series = series_of(FALLING)
    summary, row = summary_of(series, falling), rows.rows(series, falling)[0]
    assert falling.trend.rate.p_worsening < 0.95
    assert (summary.verdict, summary.concern) == ("Progressing locally", Concern.ALERT)
    assert wording.headline(series, falling).concern is Concern.ALERT
    assert "inferior arcuate" in summary.sentence
    assert (row["verdict"], row["local_clusters"]) == (Verdict.LOCAL, "Inferior arcuate")
    assert row["p_worsening_inferior_arcuate"] > 0.95 > row["p_worsening_superior_arcuate"]
    assert row.keys() <= set(rows.COLUMNS)


def test_real_loss_is_not_shrunk_away_or_spread_to_other_points(falling):
    rates = np.array([point.rate for point in falling.local.points])
    assert rates[PATCH_POINTS].mean() == pytest.approx(-2, abs=0.4)
    assert np.abs(np.delete(rates, PATCH_POINTS)).mean() < 0.1
    low, middle, high = falling.local.next_db[PATCH_POINTS[1]]
    assert low < 31.3 - 10 < high
    assert middle == pytest.approx(31.3 - 10, abs=2)


def test_nothing_reassures_until_the_points_are_analysed():
    series = series_of(fields([0] * 8))
    first = analyse(series, PRIOR)
    assert summary_of(series, first).concern is Concern.UNKNOWN
    assert first.verdict is Verdict.PENDING
    final = whole_result(series)
    assert (final.verdict, final.trend) == (Verdict.NO_CLEAR, first.trend)
    assert refinement(series, final) is None


def test_there_is_no_local_analysis_without_points():
    series = field_series([-2, -2.5, -2, -2.4])
    assert refinement(series, analyse(series, PRIOR)) is None


@pytest.mark.parametrize("tests", [1, 2])
def test_too_few_tests_give_a_forecast_and_no_rates(tests):
    result = whole_result(series_of(FALLING[:tests]))
    assert (result.verdict, result.local.finding) == (Verdict.TOO_FEW, Finding.TOO_FEW)
    assert result.local.points == ()
    assert all(15 < low < middle < high < 40 for low, middle, high in result.local.next_db[20:24])


def test_loss_that_stopped_is_stated_and_is_no_alert():
    series = series_of(fields(np.arange(21).clip(max=9) * 1.2))
    local = local_result(series)
    assert (local.finding, local.new_defect) == (Finding.EARLIER, None)
    (remark,) = local_wording.remarks(series, local)
    assert remark.text == "Earlier loss in the inferior arcuate field"
    assert remark.concern is Concern.NONE
    assert local_result(series_of(fields(np.arange(21) * 1.2))).finding is Finding.PROGRESSING


def test_slow_loss_over_many_years_is_stated_and_is_no_alert():
    local = local_result(series_of(fields(0.2 * np.arange(25))))
    assert local.finding is Finding.SLOW
    assert "inferior arcuate field are declining slowly" in local_wording.sentence(local, "")


def test_a_new_baseline_restarts_the_rates_and_hides_no_loss():
    surgery = [Event(EventKind.SURGERY, Eye.OD, When(years=2.7), new_baseline=True)]
    going_on = local_result(series_of(fields((np.arange(9) - 3).clip(0) * 3.0), events=surgery))
    assert (going_on.tests, going_on.finding) == (3, Finding.RECENT)
    assert SECTORS[going_on.worsening[0]] == "Inferior arcuate"
    slower = local_result(series_of(fields(np.arange(10) * 1.2), events=surgery))
    assert slower.finding in (Finding.RECENT, Finding.POSSIBLE)
    stopped = local_result(series_of(fields(np.arange(10).clip(max=4) * 2.0), events=surgery))
    assert (stopped.tests, stopped.finding) == (4, Finding.NONE)


def test_a_cataract_gain_does_not_cancel_local_loss():
    rng = np.random.default_rng(0)
    tests = [
        field({p: 5 * (i < 5) + 0.9 * i * (p in NASAL_PATCH) for p in PLACES}, years=i / 2, rng=rng)
        for i in range(10)
    ]
    surgery = [Event(EventKind.CATARACT, Eye.OD, When(years=2.2))]
    recorded, unrecorded = (local_result(series_of(tests, events=own)) for own in (surgery, ()))
    assert (recorded.finding, unrecorded.finding) == (Finding.PROGRESSING, Finding.NONE)
    assert np.mean([recorded.points[i].rate for i in PATCH_POINTS]) == pytest.approx(-1.8, abs=0.5)


def test_a_result_repeats_and_survives_storage(falling, tmp_path):
    store.save(tmp_path / "result.h5", "result", whole_result(series_of(FALLING)))
    assert store.load(tmp_path / "result.h5", "result", FieldResult).content == falling


def test_a_left_eye_and_a_30_2_are_read_at_the_same_places(falling):
    left = whole_result(series_of(fields(range(10), eye=Eye.OS))).local
    assert (left.p_value, left.worsening) == (falling.local.p_value, falling.local.worsening)
    wider = whole_result(series_of(fields(np.arange(8) * 2.0, pattern="30-2"))).local
    assert SECTORS[wider.worsening[0]] == "Inferior arcuate"


def test_excluded_tests_and_tests_without_points_are_left_out():
    tests = fields([0] * 6 + [20, 20, 0])
    tests[-1] = replace(tests[-1], points=())
    tests[2] = replace(tests[2], points=tests[2].points[3:])
    series = series_of(tests, excluded=(6, 7))
    result = whole_result(series)
    assert result.local.tests == 6
    assert result.local.p_value == whole_result(series_of(tests[:6])).local.p_value
    assert summary_of(series, result).remarks[0].label == "Points to year 2.5"


@pytest.mark.parametrize("losses", [[0] * 7 + [22], [0] * 18 + [2, 4, 6, 8]])
def test_new_loss_after_a_stable_run_is_flagged(losses):
    places = [(-21, -3), (-15, -3), (-15, -9), (-9, -9), (-9, -3)]
    result = whole_result(series_of(fields(losses, places=places)))
    assert result.local.finding is not Finding.NONE
    assert SECTORS[result.local.worsening[0]] == "Inferior arcuate"


def test_a_slow_overall_rate_does_not_hide_a_faster_recent_one():
    places = [place for place, k in zip(PLACES, CLUSTER_OF, strict=True) if k == 1]
    series = series_of(fields([0] * 16 + [1.5, 3, 4.5, 6, 7.5], places=places))
    result = whole_result(series)
    assert result.local.lately.rate < -1.5 < -1 < result.local.clusters[1].rate
    assert "last 6 tests: superior arcuate" in summary_of(series, result).remarks[1].text


def test_points_that_fall_through_the_floor_keep_their_rate():
    local = whole_result(series_of(fields(6 + 5.0 * np.arange(10)))).local
    points = [local.points[index] for index in PATCH_POINTS]
    assert np.mean([point.ols_rate for point in points]) > -7
    assert np.mean([point.rate for point in points]) == pytest.approx(-10, abs=2)
    assert max(local.next_db[index][1] for index in PATCH_POINTS) < 3


def test_loss_at_every_point_is_not_called_local():
    series = series_of(replace(test, md=-1) for test in fields(0.4 * np.arange(8), places=PLACES))
    summary = summary_of(series, whole_result(series))
    assert summary.verdict is Verdict.PROGRESSING
    assert summary.sentence.startswith("Points across the field are worsening")


def test_decades_of_stable_tests_give_no_evidence_of_loss():
    assert posterior_of(history_of(series_of(fields([0] * 60)))).bayes_factor < 1


def test_a_blind_eye_and_identical_tests_show_no_progression():
    blind = whole_result(series_of(fields([60] * 5, places=PLACES)))
    assert (blind.verdict, set(blind.local.clusters)) == (Verdict.AT_FLOOR, {None})
    copies = [replace(FALLING[0], when=test.when) for test in FALLING[:5]]
    assert whole_result(series_of(copies)).verdict is Verdict.NO_CLEAR


def test_ageing_follows_the_files_own_deviations():
    def with_totals(test):
        normal = 31 - 0.1 * test.when.years
        return replace(test, points=tuple(p._replace(total=p.db - normal) for p in test.points))

    assert history_of(series_of(map(with_totals, FALLING))).ageing == pytest.approx(-0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_any_grid_and_timing_gives_figures_and_words(seed):
    """With tests on one day, missing and blind points, events and long gaps."""
    rng = np.random.default_rng(seed)
    reach = rng.choice([6, 28, 70])
    places = {tuple(xy) for xy in rng.integers(-reach, reach, (rng.integers(14, 90), 2)).tolist()}
    times = np.cumsum(rng.choice([0, 0.02, 0.5, 6], rng.integers(1, 11), p=[0.2, 0.1, 0.6, 0.1]))
    level, tests = rng.choice([-20, 5, 28, 42]) + rng.normal(0, 5, len(places)), []
    for years in times.tolist():
        level -= 20 * (rng.random(len(places)) < rng.choice([0, 0.2]))
        db = rng.normal(level, rng.choice([0, 3])).round().clip(-1, 50).tolist()
        points = [
            Point(*xy, one) for xy, one in zip(places, db, strict=True) if rng.random() > 0.04
        ]
        tests.append(FieldTest(Eye.OS, When(years=years), -5.0, "Custom", points=tuple(points)))
    events = [
        Event(kind, Eye.OS, When(years=rng.uniform(0, times[-1] + 1)), "", rng.random() < 0.5)
        for kind in (EventKind.CATARACT, EventKind.SURGERY)[: rng.integers(3)]
    ]
    local = local_result(series := series_of(tests, events=events))
    low, middle, high = np.transpose(local.next_db)
    assert ((low >= 0) & (low <= middle) & (middle <= high) & (high <= 45)).all()
    assert np.isfinite([astuple(change) for change in local.points if change]).all()
    assert all(remark.text for remark in local_wording.evidence(series, local))
    assert len(point_rows(series, local)) == len(local.places)
