"""New defects, on the 24-2 and on other grids, and the table of points."""

from dataclasses import replace

import numpy as np
import pytest

from engine.kinds.fields import wording
from engine.kinds.fields.grids import Point, in_order
from engine.kinds.fields.local import wording as local_wording
from engine.kinds.fields.local.analysis import Finding
from engine.kinds.fields.local.defects import new_defect
from engine.kinds.fields.local.fitted import fitted
from engine.kinds.fields.local.history import history_of
from engine.kinds.fields.local.layout import STANDARD_PLACES
from engine.kinds.fields.local.rows import POINT_COLUMNS, point_rows
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.rows import rows as eye_rows
from engine.kinds.fields.verdicts import Verdict
from engine.measurements import Entry, Event, EventKind, Eye, When
from engine.summary import Concern
from tests.point_support import NASAL_PATCH, field, fields, local_result, series_of, whole_result
from tests.support import needs_data
from tests.validation.point_data import retest
from tests.validation.point_simulation import shuffled, with_scotoma

SCOTOMA = {(-3, 3), (-9, 3), (-3, 9)}
TWICE = [0, 0, 0, 0, 20, 20]


def places_of(local):
    return {local.places[index] for index in local.new_defect.points}


def octopus_fields(losses):
    """Rings of points that are closest near fixation, as in an Octopus pattern."""
    rings = [(2, 4), (6, 8), (12, 12), (19, 16), (26, 16)]
    turns = [(r, 2 * np.pi * (k + 0.5) / number) for r, number in rings for k in range(number)]
    places = [(0, 0), *((round(r * np.cos(a), 1), round(r * np.sin(a), 1)) for r, a in turns)]
    rng, tests = np.random.default_rng(0), []
    for index, loss in enumerate(losses):
        true = [30 - np.hypot(x, y) / 4 - loss * (x < -10 and -12 < y < 0) for x, y in places]
        values = zip(places, rng.normal(true, 1.5).round().clip(0).tolist(), strict=True)
        points = in_order([Point(*place, db) for place, db in values])
        tests.append(FieldTest(Eye.OD, When(years=index / 2), -1.0, "Octopus G", points=points))
    return tests


@pytest.mark.parametrize("eye", [Eye.OD, Eye.OS])
def test_a_scotoma_seen_twice_is_named_placed_and_forecast(eye):
    series = series_of(fields(TWICE, places=SCOTOMA, eye=eye))
    result = whole_result(series)
    assert result.verdict is Verdict.NEW_DEFECT
    assert wording.headline(series, result).concern is Concern.ALERT
    assert eye_rows(series, result)[0]["new_defect"] == 1
    defect = result.local.new_defect
    assert (defect.years, defect.tests, defect.depth_db) == (2, 2, pytest.approx(20, abs=5))
    assert local_wording.defect_sentence(series, result.local).startswith(
        "A new defect beside fixation in the superior nasal field shows in the last 2 tests"
    )
    rows = point_rows(series, result.local)
    marked = {(row["x"], row["y"]): row["next_db"] for row in rows if row["new_defect"]}
    assert marked.keys() == {(x if eye is Eye.OD else -x, y) for x, y in SCOTOMA}
    assert list(marked.values()) == pytest.approx([12] * 3, abs=7)
    assert (len(rows), rows[0].keys() <= set(POINT_COLUMNS)) == (52, True)


@pytest.mark.parametrize(
    "losses",
    [
        [0, 0, 0, 0, 0, 20],
        [0, 0, 0, 20, 20, 0],
        [0, 0, 0, 20, 0, 20],
        [0] * 4 + [20] * 7,
        np.arange(10) * 2.0,
        np.arange(6) * 3.0,
    ],
    ids=["seen once", "recovered", "not running", "three years old", "gradual", "steep"],
)
def test_what_is_not_a_new_defect(losses):
    assert local_result(series_of(fields(losses, places=SCOTOMA))).new_defect is None


def test_a_drop_of_the_whole_field_is_no_defect_and_is_forecast():
    tests = fields([0] * 5 + [9, 9], places=STANDARD_PLACES)
    local, last = local_result(series_of(tests)), history_of(series_of(tests)).db[-2:]
    assert local.new_defect is None
    assert np.mean(local.next_db, axis=0)[1] == pytest.approx(last.mean(), abs=2)


def test_an_old_defect_does_not_mask_a_new_one():
    rng = np.random.default_rng(0)
    old = [(x, y) for x, y in STANDARD_PLACES if y < -3 and x < 0]
    losses = [
        dict.fromkeys(old, 22 * (i >= 5)) | dict.fromkeys(SCOTOMA, 15 * (i >= 9)) for i in range(11)
    ]
    tests = [field(loss, years=index / 2, rng=rng) for index, loss in enumerate(losses)]
    assert places_of(local_result(series_of(tests))) == SCOTOMA


@pytest.mark.parametrize("years", [1.7, 2.2, 2.6])
def test_a_new_baseline_does_not_hide_a_new_defect(years):
    surgery = Event(EventKind.SURGERY, Eye.OD, When(years=years), new_baseline=True)
    result = whole_result(series_of(fields(TWICE, places=SCOTOMA), events=[surgery]))
    assert (result.verdict, places_of(result.local)) == (Verdict.NEW_DEFECT, SCOTOMA)


def test_three_tests_are_enough_and_an_excluded_one_does_not_count():
    assert places_of(local_result(series_of(fields([0, 25, 25], places=SCOTOMA)))) == SCOTOMA
    assert local_result(series_of(fields(TWICE, places=SCOTOMA), excluded=[4])).new_defect is None


@pytest.mark.parametrize(
    ("places", "words"),
    [
        (NASAL_PATCH, "in the inferior nasal field"),
        ([p for p in STANDARD_PLACES if p[0] > 0], "in the temporal field and beside fixation"),
        ([p for p in STANDARD_PLACES if p[1] > 0], "in the superior field and beside fixation"),
        ([(3, -9), (9, -9), (3, -15)], "in the inferior temporal field and near fixation"),
    ],
)
def test_a_defects_place_is_put_in_words(places, words):
    local = local_result(series_of(fields(TWICE, places=places)))
    assert local_wording.defect_place(local, Eye.OD) == words


def test_mixed_patterns_are_compared_at_their_common_points():
    tests = fields(TWICE, places=SCOTOMA)[:4] + fields(TWICE, places=SCOTOMA, pattern="30-2")[4:]
    series = replace(series_of(tests[:4]), entries=tuple(map(Entry, tests)))
    local = local_result(series)
    assert local.places == STANDARD_PLACES
    assert places_of(local) >= SCOTOMA
    said = local_wording.assumptions(series, local)
    assert said == "The 24-2 and 30-2 tests are compared at 52 common points."


def test_a_10_2_has_rates_and_defects_and_says_what_was_assumed():
    patch = {(-1, 3), (-3, 3), (-3, 1), (-5, 3)}
    falling = series_of(fields(np.arange(8) * 1.5, places=patch, pattern="10-2"))
    local = local_result(falling)
    assert local.finding is Finding.PROGRESSING
    assert local_wording.where(local) == "in the superior nasal field"
    rates = [local.points[local.places.index(place)].rate for place in patch]
    assert np.mean(rates) == pytest.approx(-3, abs=0.7)
    assert "assumed to be as in a Humphrey 24-2" in point_rows(falling, local)[0]["assumed"]
    assert places_of(local_result(series_of(fields(TWICE, places=patch, pattern="10-2")))) == patch


def test_an_irregular_grid_is_analysed_and_forecast_on_its_own_scale():
    tests = octopus_fields([0, 0, 0, 0, 15, 15])
    local = local_result(series := series_of(tests))
    assert places_of(local) == {(x, y) for x, y in local.places if x < -10 and -12 < y < 0}
    assert "4 dB lower" in local_wording.assumptions(series, local)
    last = np.array([point.db for point in tests[-1].points])
    assert np.mean(np.array(local.next_db)[:, 1] - last) == pytest.approx(0, abs=1)
    assert local_result(series_of(octopus_fields(range(10)))).finding is Finding.PROGRESSING


def test_a_grid_in_one_hemifield_with_missing_points_is_analysed():
    upper = [
        replace(test, points=tuple(point for point in test.points if point.y > 0)[index % 3 :])
        for index, test in enumerate(fields(TWICE, places=SCOTOMA))
    ]
    local = local_result(series_of(upper))
    assert places_of(local) == SCOTOMA
    assert np.isfinite(local.next_db).all()


@needs_data
def test_real_noise_seldom_makes_a_defect_and_seldom_hides_one():
    """The retest eyes took no part in fitting the search."""
    rng, constants = np.random.default_rng(0), fitted().defects
    stable = [shuffled(eye, rng, tests) for eye in retest() for tests in (4, 6, 8, 12)]
    assert np.mean([bool(new_defect(eye, constants)) for eye in stable]) <= 0.025
    injected = [with_scotoma(eye, rng) for eye in stable]
    found = [new_defect(eye, constants) for eye, _, true_db in injected if true_db.min() > 0]
    assert np.mean([bool(defect) for defect in found]) >= 0.93


def test_the_rates_show_a_late_defect_and_do_not_set_it_aside_as_noise():
    local = local_result(series_of(fields([0] * 8 + [24, 24], places=SCOTOMA)))
    for change in (local.points[index] for index in local.new_defect.points):
        assert change.rate == pytest.approx(change.ols_rate, rel=0.25)
        assert change.p_worsening > 0.99
