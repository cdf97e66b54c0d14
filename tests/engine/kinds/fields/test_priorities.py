import datetime as dt
import re
from dataclasses import replace

import numpy as np
import pytest

from engine.kinds.demo import Simulation
from engine.kinds.fields.demo import courses, points, sight, trends
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.measurement import FieldTest, MdSource
from engine.measurements import Entry, Event, EventKind, Eye, When
from engine.triage.assessment import Measure, Stage
from engine.triage.rules import Priority
from tests.field_patients import TODAY, fields, patient, reviewed, standing

RIGHT, LEFT = Eye.OD, Eye.OS
URGENT, SOON, ROUTINE = Priority.URGENT, Priority.SOON, Priority.ROUTINE
FALLING = np.linspace(-6, -11, 10).tolist()
HEALTHY = [-1.0] * 10
SURGERY = Event(EventKind.SURGERY, RIGHT, When(TODAY).later_by(-0.2), new_baseline=True)


def both(right, left=HEALTHY, decision=None, **person):
    return standing(*patient(fields(RIGHT, right), fields(LEFT, left), **person), decision)


@pytest.mark.parametrize(
    ("right", "left", "person", "priority", "reason"),
    [
        ([-3.0] * 10, HEALTHY, {}, ROUTINE, "No finding"),
        ([-9.0] * 8 + [-18.0] * 2, HEALTHY, {}, URGENT, "Right eye: MD fell 9 dB, seen twice"),
        ([-1.0] * 8 + [-5.0] * 2, HEALTHY, {}, SOON, "MD fell 4 dB, seen twice"),
        ([-4.0] * 9 + [-14.0], HEALTHY, {}, URGENT, "MD fell 10 dB, seen once"),
        ([-4.0] * 9 + [-9.6], HEALTHY, {}, SOON, "seen once"),
        ([-4.0] * 9 + [-9.6], HEALTHY, {"events": [SURGERY]}, URGENT, "after surgery, seen once"),
        (FALLING, HEALTHY, {}, SOON, r"losing 1\.\d dB a year"),
        (np.linspace(-3, -15, 10), HEALTHY, {}, URGENT, r"losing 2\.\d dB a year"),
        (FALLING, [-28.0] * 10, {}, URGENT, "Right eye: only eye, and worsening"),
        ([-3.0] * 10, [-28.0] * 10, {}, ROUTINE, "Right eye: only eye$"),
        (np.add(FALLING, -2), [-16.0] * 10, {}, URGENT, "little sight in reserve"),
        (np.linspace(1, -3.5, 10), HEALTHY, {"age": 89}, ROUTINE, "mild for age"),
        (np.linspace(1, -3.5, 10), HEALTHY, {"age": None}, SOON, "losing"),
        ([-19.0], [-2.0], {}, SOON, "advanced loss at first visit, MD −19 dB"),
        ([-19.0], [-13.0], {}, URGENT, "advanced loss at first visit"),
        ([-19.0] * 10, HEALTHY, {}, ROUTINE, "No finding"),
        ([-13.5] * 6, [-18.0] * 6, {}, SOON, "% chance of disabling loss in 5 years"),
        ([-16.0] * 10, [-18.0] * 10, {}, SOON, "Both eyes below −14 dB"),
        (*[np.linspace(-3, -6, 16)] * 2, {"age": 40}, SOON, "lifetime risk"),
        ([-3.0] * 10, [], {}, ROUTINE, "Left eye: no field test"),
    ],
)
def test_the_priority_and_its_first_reason(right, left, person, priority, reason):
    found = both(right, left, **person)
    assert found.priority is priority
    assert re.search(reason, found.reasons_in_words[0]), found.reasons_in_words


def test_an_excluded_test_is_repeated_soon_if_it_was_low_or_is_the_only_one():
    for mds, priority in (([-3.0] * 6, ROUTINE), ([-3.0] * 5 + [-12.0], SOON), ([-3.0], SOON)):
        right = fields(RIGHT, mds, excluded=[len(mds) - 1])
        found = standing(*patient(right, fields(LEFT, HEALTHY)))
        assert (found.priority, found.reasons[0].finding.eye) == (priority, RIGHT)


def test_another_patterns_finding_names_it_and_counts_only_while_it_is_followed():
    def with_central(years_ago):
        central = fields(RIGHT, FALLING, years_ago, protocol="10-2")
        return standing(*patient(central, fields(RIGHT, HEALTHY), fields(LEFT, HEALTHY)))

    assert with_central(0).priority is SOON
    assert with_central(0).reasons_in_words[0].endswith("(10-2)")
    assert with_central(0).latest[Measure.MD, RIGHT].number == -1
    assert with_central(3).priority is ROUTINE
    assert "earlier tests" in with_central(3).reasons_in_words[0]


def test_each_eyes_values_and_the_worse_eyes_stage():
    found = both(HEALTHY, [*FALLING[:-1], -12.2])
    assert [found.latest[Measure.MD, eye].number for eye in (RIGHT, LEFT)] == [-1, -12.2]
    assert found.latest[Measure.RATE, LEFT].number == pytest.approx(-1.2, abs=0.2)
    assert found.stage is Stage.ADVANCED
    assert (Measure.RATE, RIGHT) not in both([-3.0], [-3.0]).latest


def test_fields_without_an_md_still_give_their_pressure():
    found = standing(*patient(fields(RIGHT, [None], md_source=MdSource.NONE, iop=30.0)))
    assert list(found.latest) == [(Measure.PRESSURE, RIGHT)]


def test_the_worse_eye_orders_patients_whose_better_eye_is_safe():
    ranks = [both([md] * 10).worklist_rank for md in (-1.0, -6.0, -11.0, -18.0)]
    assert ranks == sorted(set(ranks))


def test_the_interval_follows_the_noise_and_the_risk():
    def months(*eyes, **person):
        found = both(*eyes, **person).assessments[FIELDS.name]
        assert found.retest_code in FIELDS.retest_reasons
        return found.retest_months

    assert months([-3.0] * 10) == 12
    assert months([-8.0, -12.0] * 5) == months([-3.0] * 10, [-28.0] * 10) == 6
    assert (months([-0.5], [-0.5]), months([-5.0], [-0.5])) == (6, 4)
    assert (months(FALLING), months(FALLING, [-28.0] * 10)) == (4, 3)


def test_a_drop_is_news_when_it_is_seen_and_confirmed_and_then_only_if_it_deepens():
    mds, decision, news, verdicts = [-9.0] * 8, None, [], []
    for md in (-18.0, -17.5, -18.4, -17.6, -18.6, -18.9, -19.3, -24.0, -24.5):
        mds.append(md)
        views, person = patient(fields(RIGHT, mds), fields(LEFT, [-1.0] * len(mds)))
        now = standing(views, person, decision)
        decision = reviewed(now)
        news.append(any(not reason.known for reason in now.reasons))
        verdicts.append(views[0].result.verdict)
    assert news == [True, True, False, False, False, False, False, True, True]
    assert {"Sudden worsening", "Progressing"} <= set(verdicts[2:7])


def test_the_estimate_catching_up_with_a_drop_is_not_more_loss():
    mds = [-8.3, -7.2, -8.9, -7.5, -8.8, -7.4, -8.1, -9.3, -17.0, -16.0, -16.0]
    later = both(mds, decision=reviewed(both(mds[:-1])))
    assert (later.priority, all(reason.known for reason in later.reasons)) == (SOON, True)


def test_a_danger_that_is_still_there_keeps_its_priority():
    for left, priority in (([-28.0] * 11, URGENT), ([-1.0] * 11, SOON)):
        later = both([*FALLING, -11.4], left, reviewed(both(FALLING, left)))
        assert later.priority is priority
        assert all(reason.known for reason in later.reasons)


def test_every_alert_in_the_demo_has_a_reason_and_each_new_case_shows_its_lesson():
    first_reasons = {}
    for case in (*trends.CASES, *courses.CASES, *sight.CASES, *points.CASES[:1]):
        made = case.simulate(Simulation(np.random.default_rng(case.number), case.age))
        tests = [Entry(one, one.default_exclusion) for one in made if isinstance(one, FieldTest)]
        views, person = patient(
            tests, age=case.age, events=[e for e in made if isinstance(e, Event)]
        )
        found = replace(standing(views, person), today=dt.date.today())
        alerting = {view.series.key.eye for view in views if view.result.verdict.alerts}
        eyes = {reason.finding.eye for reason in found.reasons}
        assert alerting <= eyes or Eye.OU in eyes, case.lesson
        first_reasons[case.number] = found.reasons_in_words[0]
    lessons = {36: "only eye", 37: "lifetime", 38: "first visit", 39: "losing"}
    assert all(words in first_reasons[n] for n, words in lessons.items()), first_reasons
