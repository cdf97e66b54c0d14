import datetime as dt
from dataclasses import replace

import pytest

from engine.kinds.fields.grids import GRIDS
from engine.kinds.fields.sight.binocular import Unpaired, binocular_field
from engine.kinds.fields.sight.picture import picture_of
from engine.kinds.fields.sight.risk import sight_risk
from engine.kinds.fields.sight.rows import risk_row
from engine.measurements import Eye, Person
from tests.engine.kinds.fields.test_midline import lost, view_of, visits
from tests.point_support import field, series_of

TODAY, PERSON = dt.date(2026, 12, 31), Person("p")
NASAL = {place: 40 for place in GRIDS["24-2"] if place[0] < 0}
UPPER = {place: 40 for place in GRIDS["24-2"] if place[1] > 0}


def together(*tests):
    return binocular_field([series_of([test]) for test in tests])


def test_each_place_takes_the_better_eye_in_the_patients_frame():
    right, left = field(NASAL), field(NASAL | {(9, 9): 12}, Eye.OS)
    both = together(right, left).both.db
    assert len(both) == 52  # The far nasal points were tested in one eye only.
    # Each eye covers the other's nasal half, except at its own blind spot.
    assert {place for place, db in both.items() if db == 0} == {
        (x, y) for x in (-15, 15) for y in (-3, 3)
    }
    assert both[-9, 9] == next(p.db for p in left.points if (p.x, p.y) == (-9, 9)) < both[9, 9] - 10
    assert min(together(field(), field(eye=Eye.OS)).both.db.values()) > 20


@pytest.mark.parametrize(
    ("left", "why"),
    [
        ([], Unpaired.ONE_EYE),
        ([replace(field(eye=Eye.OS), points=())], Unpaired.ONE_EYE),
        ([replace(field(), eye=Eye.OS)], Unpaired.ONE_EYE),
        ([field(eye=Eye.OS, years=2)], Unpaired.FAR_APART),
        ([field(eye=Eye.OS, pattern="10-2")], Unpaired.OTHER_PATTERNS),
    ],
)
def test_eyes_that_cannot_be_paired_are_not(left, why):
    found = together(field(), *left)
    assert (found.both, found.unpaired) == (None, why)


def test_the_latest_wide_tests_in_use_are_chosen():
    right = series_of([field(), field(UPPER, years=0.5), field(years=1)], excluded=[2])
    central = [series_of([field(eye=eye, years=1, pattern="10-2")]) for eye in (Eye.OD, Eye.OS)]
    found = binocular_field([*central, right, series_of([field(UPPER, Eye.OS)])])
    assert {place for place, db in found.both.db.items() if db == 0} == {
        place for place in found.both.db if place[1] > 0
    }


def test_the_picture_gives_the_risk_in_plain_words_and_no_age_of_death():
    views = [view_of(visits(*[UPPER] * 4, eye=eye)) for eye in (Eye.OD, Eye.OS)]
    picture, risk = picture_of(views, PERSON, TODAY), sight_risk(views, PERSON)
    assert picture.both.lost[10, 48] > 0.9 > 0.1 > picture.both.lost[-10, 48]
    assert [one.title for one in picture.eyes] == ["Left eye", "Right eye"]
    assert abs(picture.chances[1].people - 100 * risk.blind.five_years) < 1
    assert picture.chances[1].lifetime is risk.blind.band
    assert picture.course.years.tolist() == [-1.5, -1, -0.5, 0]
    assert "%" not in picture.in_words
    assert f"{risk.expected_age:.0f}" not in picture.notes + picture.course.caption


def test_an_untested_eye_is_said_to_be_unknown():
    picture = picture_of([view_of(visits({}, {}))], PERSON, TODAY)
    assert picture.both is None
    assert "Only this eye" in picture.map_caption
    assert "left eye has not been tested" in picture.notes


def test_no_forecast_is_shown_over_new_midline_loss():
    picture = picture_of([view_of(visits({}, {}, {}, lost()))], PERSON, TODAY)
    assert (picture.chances, picture.course.fan) == ((), None)
    assert "may not be glaucoma" in picture.in_words
    assert picture.eyes[0].lost[48, 10] > 0.9 > 0.1 > picture.eyes[0].lost[48, -10]


def test_without_a_forecast_the_better_eye_is_the_one_measured_better_and_no_risk_is_exported():
    views = [
        view_of(visits({}, {}, {}, lost(depth=40))),
        view_of(visits(*[dict.fromkeys(GRIDS["24-2"], 2)] * 4, eye=Eye.OS)),
    ]
    assert "your left eye's" in picture_of(views, PERSON, TODAY).course.caption
    row = risk_row(views, PERSON)
    assert "may not be glaucoma" in row["sentence"]
    assert "p_disabling_5y" not in row


@pytest.mark.parametrize(("iop", "is_noted"), [(16, False), (43, True)])
def test_the_chances_say_that_they_do_not_allow_for_a_high_pressure(iop, is_noted):
    tests = [replace(test, iop=iop) for test in visits({}, {}, {}, {})]
    assert ("raised pressure" in picture_of([view_of(tests)], PERSON, TODAY).notes) == is_noted
