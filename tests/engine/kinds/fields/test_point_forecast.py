"""The forecast of each point, and the change from baseline."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from engine.kinds.fields.local.course import follow
from engine.kinds.fields.local.fitted import fitted
from engine.kinds.fields.local.forecast import forecast
from engine.kinds.fields.local.history import history_of
from engine.kinds.fields.local.layout import STANDARD_PLACES, point_layout
from engine.measurements import Event, EventKind, Eye, When
from tests.point_support import PATCH_POINTS, field, fields, local_result, series_of
from tests.support import needs_data
from tests.validation.point_data import retest

CONSTANTS = fitted().forecast


def test_the_course_matches_a_sum_of_full_gaussian_models():
    """A wide prior on each level stands in for the contrasts."""
    layout, course = point_layout(STANDARD_PLACES[:10]), CONSTANTS.course
    times = np.array([0, 0.5, 1.7, 2, 3.5])
    even = np.random.default_rng(0).normal(14, 1.5, (4, 10)) - np.c_[[0, 0, 3, 3]]
    roughness, vectors = layout.modes

    def variances(logs):
        return np.exp(np.r_[logs[0], logs[1] + logs[2] * np.log(roughness[1:] + 0.1)])

    drift = np.minimum.outer(times, times) + np.exp(course.slope_share) * np.outer(times, times)
    surprises = [(1, np.zeros(5), True)]
    surprises += [(np.exp(course.odd_test_odds), np.eye(5)[k], True) for k in range(4)]
    gaps = np.exp(course.step_odds) * (np.diff(times) + 0.25)
    surprises += [(gaps[k], 1.0 * (np.arange(5) > k), False) for k in range(3)]
    logs, means = [], []
    for noisy, drifting, (odds, shape, is_odd) in itertools.product(range(5), range(3), surprises):
        scales = np.exp([course.noise_spread * (noisy - 2), course.drift_spread * (drifting - 1)])
        size = (
            scales[0] * variances(course.odd_test) if is_odd else scales[1] * variances(course.step)
        )
        log = np.log(odds * stats.binom.pmf(noisy, 4, 0.5) * stats.binom.pmf(drifting, 2, 0.5))
        mean = []
        for mode, values in enumerate((even @ vectors).T):
            full = 1e7 + scales[0] * variances(course.noise)[mode] * np.eye(5)
            full += scales[1] * variances(course.drift)[mode] * drift
            full += size[mode] * np.outer(shape, shape)
            solved = np.linalg.solve(full[:4, :4], values)
            log -= (np.linalg.slogdet(full[:4, :4])[1] + values @ solved) / 2
            mean.append(full[4, :4] @ solved)
        logs.append(log)
        means.append(vectors @ mean)
    expected = np.average(means, axis=0, weights=np.exp(logs - np.max(logs)))
    ours = follow(layout, times[None, :4], even[None], times[4:], course)
    assert ours.mean[0] == pytest.approx(expected, abs=1e-3)


def test_the_range_widens_with_time_and_allows_for_a_drop_seen_once():
    history = history_of(series_of(fields([0] * 5 + [20])))
    soon, late = (forecast(history, years, None, CONSTANTS) for years in (3, 12))
    assert np.mean(late[2] - late[0]) > np.mean(soon[2] - soon[0])
    assert (soon[0, PATCH_POINTS] <= history.db[-1, PATCH_POINTS] + 1e-6).all()
    assert (soon[2, PATCH_POINTS] > 28).all()


@needs_data
def test_real_retests_that_the_fit_never_saw_are_covered():
    covered = []
    for eye in retest():
        low, _, high = forecast(eye.part(slice(11)), eye.years[11], None, CONSTANTS)
        covered.append((low <= eye.db[11]) & (eye.db[11] <= high))
    assert 0.87 < np.mean(covered) < 0.95


def clean(losses, whole_field=0):
    """Without noise. Each test's losses are at the first three points of the patch."""
    return [
        field(
            dict.fromkeys(STANDARD_PLACES, whole_field * (index > 1))
            | {STANDARD_PLACES[point]: loss for point, loss in zip(PATCH_POINTS, own, strict=True)},
            years=index / 2,
        )
        for index, own in enumerate(losses)
    ]


def runs_of(series):
    points = local_result(series).change_map.points
    return {index: point.run for index, point in enumerate(points) if point.run}


def with_baselines(series, *rows):
    entries = (replace(entry, baseline=row in rows) for row, entry in enumerate(series.entries))
    return replace(series, entries=tuple(entries))


STAGGERED = [(0, 0, 0), (0, 0, 0), (9, 0, 9), (9, 0, 9), (9, 9, 0), (9, 9, 9)]


def test_points_are_marked_by_their_run_of_worse_tests():
    assert runs_of(series_of(clean(STAGGERED))) == dict(zip(PATCH_POINTS, (3, 2, 1), strict=True))
    assert local_result(series_of(clean(STAGGERED[:2]))).change_map is None


def test_loss_of_the_whole_field_is_stated_and_not_marked():
    series = series_of(clean([(0, 0, 0)] * 2 + [(6, 6, 16)], whole_field=6))
    assert runs_of(series) == {PATCH_POINTS[2]: 1}
    assert local_result(series).change_map.general_db == pytest.approx(-6, abs=0.2)


def test_a_damaged_point_has_wider_limits_or_none():
    points = local_result(series_of(clean([(40, 14, 0)] * 2 + [(40, 22, 8)]))).change_map.points
    blind, damaged, healthy = (points[index] for index in PATCH_POINTS)
    assert (blind.limit_db, damaged.run, healthy.run) == (None, 0, 1)


def test_chosen_baselines_apply_while_both_are_in_use():
    series = with_baselines(series_of(clean(STAGGERED)), 2, 3)
    assert runs_of(series) == {PATCH_POINTS[1]: 2}
    assert series.fingerprint != series_of(clean(STAGGERED)).fingerprint
    change = local_result(
        with_baselines(series_of(clean(STAGGERED), excluded=[3]), 2, 3)
    ).change_map
    assert (change.baselines, change.chosen) == ((0, 1), False)


@pytest.mark.parametrize(("years", "baselines"), [(1.2, (3, 4)), (1.7, (0, 1))])
def test_a_new_baseline_moves_the_usual_two_once_a_third_test_follows(years, baselines):
    surgery = Event(EventKind.SURGERY, Eye.OD, When(years=years), new_baseline=True)
    series = series_of(clean(STAGGERED), events=[surgery])
    assert local_result(series).change_map.baselines == baselines
