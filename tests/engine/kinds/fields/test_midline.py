import datetime as dt
import itertools
from dataclasses import replace

import numpy as np
import pytest

from engine.kinds.fields.analysis import analyse
from engine.kinds.fields.grids import GRIDS, Point, mirrored
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.midline.loss import Part, Side, midline_loss
from engine.kinds.fields.priorities import midline as midline_rules
from engine.kinds.fields.sight.eyes import EYES
from engine.kinds.fields.verdicts import Verdict
from engine.kinds.fields.view import FieldView
from engine.kinds.view import Outcome
from engine.measurements import Eye, Person, When
from tests.point_support import field, series_of, whole_result
from tests.support import needs_data

EVERY_PLACE = {place for grid in GRIDS.values() for place in grid}
ARCUATE = {(x, y): 18 for x, y in EVERY_PLACE if y > 0 and 8 < np.hypot(0.8 * x, y) < 20 and x < 12}


def lost(side=Side.LEFT, part=Part.HALF, depth=40, eye=Eye.OD):
    """By place in the right eye's frame, for loss on that side as the patient sees it."""
    return {
        (x, y): depth
        for x, y in EVERY_PLACE
        if (mirrored(x, eye) > 0) == (side is Side.RIGHT)
        if part is Part.HALF or (y > 0) == (part is Part.UPPER)
    }


def visits(*losses, **options):
    rng = np.random.default_rng(0)
    return [field(loss, years=i / 2, rng=rng, **options) for i, loss in enumerate(losses)]


def view_of(tests, **options):
    series, prior = series_of(tests, **options), FIELDS.shipped[0]
    return FieldView(series, prior, Outcome("", prior.label, analyse(series, prior)))


def reason(*views):
    (finding,) = midline_rules.midline_findings(views)
    rule = next(rule for rule in midline_rules.RULES if rule.name == finding.rule)
    return rule, f"{finding.eye}: {rule.words(finding)}"


@pytest.mark.parametrize("pattern", ["24-2", "10-2"])
@pytest.mark.parametrize("eye", [Eye.OD, Eye.OS])
@pytest.mark.parametrize("earlier", [0, 4])
def test_each_shape_is_named_as_the_patient_sees_it(pattern, eye, earlier):
    for side in Side:
        for part in Part:
            for depth in (12, 40):
                loss = lost(side, part, depth, eye)
                tests = visits(*[{}] * earlier, loss, eye=eye, pattern=pattern)
                found = midline_loss(series_of(tests))
                assert (found.side, found.part, found.is_new) == (side, part, True)
                assert found.from_the_start == (not earlier)
                assert found.depth_db == pytest.approx(min(depth, 30), abs=4)


def test_an_irregular_grid_with_points_on_the_meridians():
    rng = np.random.default_rng(0)
    places = [(0, 0), (0, 8), (8, 0), *rng.uniform(-25, 25, (56, 2)).round(1).tolist()]

    def octopus(depth):
        points = tuple(Point(x, y, round(27 - depth * (x > 0) + rng.normal())) for x, y in places)
        return series_of([replace(field(), protocol="Octopus G", points=points)])

    assert midline_loss(octopus(0)) is None
    assert midline_loss(octopus(12)).side is Side.RIGHT


@pytest.mark.parametrize(
    "loss",
    [
        {},
        ARCUATE,
        dict.fromkeys(EVERY_PLACE, 12),
        dict.fromkeys(EVERY_PLACE, 40),
        {(x, y): 40 for x, y in EVERY_PLACE if y > 0},
        {(x, y): 25 for x, y in EVERY_PLACE if x < -12},
    ],
)
def test_glaucomatous_and_general_loss_is_not_flagged(loss):
    assert midline_loss(series_of(visits(loss))) is None
    assert midline_loss(series_of(visits({}, {}, loss))) is None


def test_new_loss_on_top_of_glaucoma():
    both = ARCUATE | {p: 12 + ARCUATE.get(p, 0) for p in lost(Side.RIGHT)}
    found = midline_loss(series_of(visits(ARCUATE, ARCUATE, ARCUATE, both)))
    assert (found.side, found.is_new, found.since_years) == (Side.RIGHT, True, 1.5)


def test_loss_stays_new_for_a_time_then_stands_until_it_spreads():
    quarter = lost(part=Part.UPPER)
    tests = visits({}, {}, *[quarter] * 5, lost())
    found = [midline_loss(series_of(tests[:end])) for end in range(3, 9)]
    assert [loss.is_new for loss in found] == [True, True, True, False, False, True]
    assert [loss.since_years for loss in found] == [1, 1, 1, 1, 1, 3.5]
    assert (found[-1].part, found[-1].grown, found[-2].grown) == (Part.HALF, True, False)
    assert found[-1].level_db > found[-2].level_db + midline_rules.NEW_MIDLINE.worse_by


def test_gradual_loss_is_new_and_recovery_is_not():
    assert midline_loss(series_of(visits(*(lost(depth=2 * i) for i in range(6))))).is_new
    assert midline_loss(series_of(visits(lost(), lost(), lost(), {}))) is None


def test_excluded_tests():
    tests = visits({}, {}, lost())
    assert midline_loss(series_of(tests, excluded=[2])) is None
    tests[2] = replace(tests[2], false_positives=0.2)
    view = view_of(tests, excluded=[2])
    assert view.result.verdict is not Verdict.MIDLINE
    assert "excluded test" in view.summary.remarks[0].text
    assert reason(view)[0] is midline_rules.UNCONFIRMED_MIDLINE
    assert midline_loss(series_of([*tests, field(years=2)], excluded=[2])) is None


def test_a_test_of_the_other_eye_hides_nothing():
    stray = replace(field(eye=Eye.OS, years=2), eye=Eye.OD)
    assert midline_loss(series_of([*visits({}, {}, lost()), stray])).is_new
    stray = replace(field(lost(eye=Eye.OS), eye=Eye.OS, years=2), eye=Eye.OD)
    view = view_of([*visits({}, {}), stray])
    assert "left half stops" in view.summary.sentence


def test_the_card_and_the_export_do_not_call_it_a_bad_day():
    tests = visits({}, {}, {}, {}, lost())
    view = view_of(tests)
    assert whole_result(view.series).verdict is view.result.verdict is Verdict.MIDLINE
    assert view.result.md_verdict is Verdict.POSSIBLE_DROP
    assert "left half (nasal)" in view.summary.sentence
    assert "may not be glaucoma" in view.summary.sentence
    assert "bad day" not in view.summary.sentence
    assert view.outlook.future is None  # Its plot would offer that explanation too.
    (row,) = view.rows("p", "fields")
    assert (row["alert"], row["new_midline_loss"], row["midline_side"]) == (1, 1, "left")
    assert view_of([replace(test, md=None) for test in tests]).result.verdict is Verdict.MIDLINE


@pytest.mark.parametrize(
    ("right", "left", "words"),
    [
        (Side.LEFT, Side.LEFT, "same side"),
        (Side.RIGHT, Side.LEFT, "temporal"),
        (Side.LEFT, Side.RIGHT, "nasal"),
    ],
)
def test_both_eyes_give_one_finding(right, left, words):
    views = [
        view_of(visits({}, lost(side, eye=eye), eye=eye))
        for side, eye in ((right, Eye.OD), (left, Eye.OS))
    ]
    rule, text = reason(*views)
    assert rule is midline_rules.NEW_MIDLINE
    assert text.startswith("OU: new loss")
    assert words in text
    assert all(words in view.among(views).summary.remarks[0].text for view in views)


def test_no_reason_states_a_chance_over_new_midline_loss():
    def rules(last):
        eyes = [visits(*[dict.fromkeys(EVERY_PLACE, 13)] * 3, last(e), eye=e) for e in EYES]
        found = FIELDS.assess([view_of(tests) for tests in eyes], Person("A1")).findings
        return {finding.rule for finding in found} & {"five_year_risk", "lifetime_risk"}

    assert rules(lambda _: dict.fromkeys(EVERY_PLACE, 13))
    assert not rules(lambda eye: dict.fromkeys(EVERY_PLACE, 13) | lost(eye=eye))


def test_a_first_central_test_does_not_make_old_loss_new():
    old = view_of(visits(*[lost()] * 5))
    central = replace(field(lost(), pattern="10-2"), when=When(dt.date(2026, 1, 5)))
    assert "as it has since" in old.summary.remarks[0].text
    assert reason(view_of([central]))[0] is midline_rules.NEW_MIDLINE
    assert reason(old, view_of([central]))[0] is midline_rules.STANDING_MIDLINE


@needs_data
def test_real_glaucomatous_fields_are_seldom_flagged_and_injected_loss_is_found():
    from tests.validation.midline import eyes_in, histories, injected, with_tests

    rng = np.random.default_rng(0)
    cases = list(histories(eyes_in("retest_24-2", {0, 1}), every_test=True, lone=True))
    assert np.mean([bool(midline_loss(with_tests(*case))) for case in cases]) <= 0.03
    shapes = itertools.cycle(itertools.product(Side, Part))
    tests = (injected(test, *next(shapes), 15, rng)[0] for _, (test,) in cases)
    assert np.mean([bool(midline_loss(series_of([test]))) for test in tests]) >= 0.9


def test_the_points_are_not_forecast_to_recover_from_a_hemianopia_that_is_seen_once():
    local = whole_result(series_of(visits({}, {}, {}, {}, lost()))).local
    low, middle, high = np.transpose(local.next_db)
    left = local.layout.x < 0
    assert middle[left].max() < 10 < 20 < min(middle[~left].min(), high[left].min())
    assert (low <= middle).all()


def test_loss_is_dated_from_its_onset_unless_it_may_be_older():
    def since(*losses):
        tests = [
            replace(test, when=When(dt.date(2020 + year, 6, 1)))
            for year, test in enumerate(visits(*losses))
        ]
        return midline_rules.midline_findings([view_of(tests)])[0].since

    assert since({}, {}, lost(), lost()) == dt.date(2022, 6, 1)
    assert since(lost(), lost()) is None
