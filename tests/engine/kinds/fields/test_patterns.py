import datetime as dt

import pytest

from engine.kinds.fields.grids import GRIDS, Point
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.patterns import changes, comparable_mds
from engine.kinds.view import in_pairs
from engine.measurements import Entry, Eye, When, group_series


def field(year, protocol, md=-3.0, eye=Eye.OD, **more):
    return FieldTest(eye, When(dt.date(year, 1, 1), age=year - 1950), md, protocol, **more)


def grouped(*tests):
    return group_series(map(Entry, tests))


def points(pattern, inner, outer=0.0, *, deviations):
    """The common points lie `inner` dB below 30, and the others `outer`."""
    losses = {place: inner if place in GRIDS["24-2"] else outer for place in GRIDS[pattern]}
    return tuple(
        Point(x, y, 30 - loss, -loss if deviations else None) for (x, y), loss in losses.items()
    )


def test_the_three_central_patterns_join_and_all_others_stay_apart():
    names = ("30-2", "24-2", "24-2C", "10-2", "24-2 size V", "30-2 size V", "Octopus 30-2")
    found = grouped(*(field(2010 + i, name) for i, name in enumerate(names)))
    assert {one.key.protocol: len(one.entries) for one in found} == {
        "24-2": 3,
        "10-2": 1,
        "24-2 size V": 2,
        "Octopus 30-2": 1,
    }


def test_patterns_on_different_clocks_stay_apart_and_are_both_shown():
    found = grouped(field(2010, "24-2"), FieldTest(Eye.OD, When(years=1), -3, "30-2"))
    pairs = in_pairs([FIELDS.view_type(one) for one in found], FIELDS.title_of)
    assert [pair.title for pair in pairs] == ["24-2", "30-2"]


def test_an_eye_that_changed_pattern_stays_beside_its_fellow():
    found = grouped(field(2010, "30-2"), field(2011, "24-2"), field(2010, "30-2", eye=Eye.OS))
    (pair,) = in_pairs([FIELDS.view_type(one) for one in found], FIELDS.title_of)
    assert (pair.title, len(pair.present)) == ("24-2 and 30-2", 2)


def test_each_change_of_pattern_or_strategy_is_listed():
    strategies = ("SITA Standard", "SITA-Standard", None, "SITA Faster")
    protocols = ("30-2", "24-2", "24-2", "24-2C")
    pairs = enumerate(zip(protocols, strategies, strict=True))
    (series,) = grouped(*(field(2010 + i, p, strategy=s) for i, (p, s) in pairs))
    assert [one.after for one in changes(series)] == ["24-2", "SITA Faster", "24-2C"]


@pytest.mark.parametrize("deviations", [True, False])
def test_loss_in_a_30_2s_outer_ring_makes_no_step(deviations):
    wide = field(2010, "30-2", -7.5, points=points("30-2", 2, 20, deviations=deviations))
    narrow = field(2011, "24-2", -2.4, points=points("24-2", 2, deviations=deviations))
    (series,) = grouped(wide, narrow)
    assert comparable_mds(series) == pytest.approx((-2.4, -2.4), abs=0.15)


def test_an_md_stays_the_perimeters_where_nothing_better_is_known():
    wide = field(2010, "30-2", -7.5, points=points("30-2", 2, 20, deviations=False))
    assert comparable_mds(*grouped(wide, field(2011, "24-2", -2.4))) == (-7.5, -2.4)
    assert comparable_mds(*grouped(wide)) == (-7.5,)
