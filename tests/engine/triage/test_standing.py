"""Priorities, known findings and plans, on a kind whose rules are small enough to hold in mind."""

import datetime as dt
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.kinds.registry import KINDS
from engine.measurements import Eye
from engine.triage.assessment import Assessment
from engine.triage.plans import Ending, NextTest
from engine.triage.rules import Finding, Priority, Rule
from engine.triage.standing import Standing, table_of
from tests.priority_table import GUIDE, guide_with_todays_rules

URGENT, SOON, ROUTINE = Priority.URGENT, Priority.SOON, Priority.ROUTINE
TODAY = dt.date(2026, 6, 1)


def rule(name, subject, new, known, weeks=None):
    return Rule(name, subject, "", lambda _: name, new, known, 2, "dB", weeks)


def kind(name, *rules):
    return SimpleNamespace(
        name=name,
        label=name.title(),
        rules=rules,
        retest_reasons={},
        findings_in=lambda _: (),
        last_tested=lambda own, _: own and own.last_tested,
    )


TOY_KINDS = [
    kind("field", rule("drop", "loss", URGENT, SOON, 4), rule("slide", "loss", SOON, ROUTINE)),
    kind("gauge", rule("danger", "level", URGENT, URGENT, 1)),
]


def on(days):
    return TODAY + dt.timedelta(days=days)


def seen(day, *findings, risk=0.0):
    """The assessment of a visit. Each finding is a rule's name and a level, in the right eye."""
    found = tuple(Finding(name, Eye.OD, on(day), level) for name, level in findings)
    return Assessment(found, last_tested=on(day), tests=1000 + day, risk=risk, retest_months=6)


def standing(day=0, decision=None, **assessments):
    return Standing(TOY_KINDS, assessments, on(day), decision)


def accepted(one):
    return one.decide(one.suggestion.plan)


def test_the_guide_shows_the_rules_that_are_in_force():
    assert GUIDE.read_text("utf-8") == guide_with_todays_rules(), "python -m tests.priority_table"


def test_every_rule_has_its_own_name_and_a_review_never_raises_a_priority():
    rules = [one for _, one in table_of(KINDS)]
    assert len({one.name for one in rules}) == len(rules)
    assert all(one.once_known <= one.priority for one in rules)


def test_a_reviewed_finding_is_known_until_it_worsens_and_slow_worsening_adds_up():
    decision, states = None, []
    for visit, level in enumerate((10, 10.9, 11.8, 12.7, 12.8)):
        one = standing(100 * visit, decision, field=seen(100 * visit, ("slide", level)))
        states.append((one.priority, one.reasons_in_words[0]))
        decision = accepted(one)
    new, known = (SOON, "Right eye: slide"), (ROUTINE, "Right eye, known: slide")
    assert states == [new, known, known, new, known]


def test_a_review_alone_lowers_no_priority():
    visit = seen(0, ("drop", 10))
    waiting = standing(60, accepted(standing(field=visit)), field=visit)
    assert (waiting.priority, waiting.reasons_in_words) == (URGENT, ["Right eye: drop"])
    assert not waiting.needs_signing_for(waiting.plan)


def test_a_graver_finding_or_the_other_eyes_is_new_and_a_milder_one_is_known():
    def after(first, second):
        decision = accepted(standing(field=seen(0, (first, 10))))
        return standing(30, decision, field=second).reasons[0].reviewed is not None

    left = Assessment((Finding("drop", Eye.OS, on(30), 10),))
    assert after("drop", seen(30, ("slide", 10)))
    assert not after("slide", seen(30, ("drop", 10)))
    assert not after("drop", left)


@pytest.mark.parametrize(("since", "priority"), [(-100, SOON), (0, SOON), (200, URGENT)])
def test_a_finding_that_began_after_the_review_is_not_the_one_that_was_reviewed(since, priority):
    """The reviewed one may have come from a test that was then excluded."""
    decision = accepted(standing(field=seen(0, ("drop", 10))))
    later = seen(300, ("drop", 10))
    later = replace(later, findings=(replace(later.findings[0], since=on(since)),))
    assert standing(300, decision, field=later).priority is priority


def test_a_danger_keeps_its_priority_and_its_early_retest_until_it_is_gone():
    decision = accepted(standing(field=seen(0), gauge=seen(0, ("danger", 42))))
    again = standing(7, decision, field=seen(0), gauge=seen(7, ("danger", 41)))
    assert (again.priority, again.suggestion.plan) == (URGENT, NextTest("gauge", on(14)))
    gone = standing(14, accepted(again), field=seen(0), gauge=seen(14))
    assert (gone.priority, gone.suggestion.plan) == (ROUTINE, NextTest("field", on(183)))


def test_old_findings_come_after_recent_ones_on_the_worklist_but_not_on_recall():
    old = standing(field=seen(-400, ("drop", 10), risk=0.9))
    recent = standing(field=seen(-5, ("slide", 10), risk=0.1))
    assert (old.priority, old.reasons_in_words) == (SOON, ["Right eye, Apr 2025: drop"])
    assert old.worklist_rank < recent.worklist_rank
    assert old.recall_rank > recent.recall_rank


@given(st.lists(st.integers(-800, 0), min_size=2, max_size=2), st.integers(-400, 800))
def test_ranks_hold_between_the_days_that_a_standing_names_and_due_dates_always(visits, later):
    one = standing(field=seen(visits[0], ("drop", 1)), gauge=seen(visits[1], ("danger", 1)))
    other, (first, last) = replace(one, today=on(later)), one.unchanged_between
    assert other.due == one.due
    assert int(one.worklist_rank) == int(one.recall_rank) == one.priority
    if (first or dt.date.min) <= on(later) <= (last or dt.date.max):
        assert (other.worklist_rank, other.recall_rank) == (one.worklist_rank, one.recall_rank)


@pytest.mark.parametrize(
    ("later", "is_used_up"),
    [
        ({"field": seen(90)}, True),
        ({"field": seen(0)}, True),
        ({"field": seen(-3)}, False),  # an older test that was imported late
        ({"field": seen(-10), "gauge": seen(90)}, False),
    ],
)
def test_only_a_later_test_of_the_planned_kind_uses_a_plan_up(later, is_used_up):
    plan = NextTest("field", on(100))
    one = standing(95, standing(field=seen(-10)).decide(plan), **later)
    assert (one.plan is None, one.due == plan) == (is_used_up, not is_used_up)


def test_a_plan_in_force_is_suggested_again_unless_a_new_finding_needs_a_test_sooner():
    decision = standing(field=seen(0)).decide(plan := NextTest("field", on(300)))
    assert standing(30, decision, field=seen(0), gauge=seen(30)).suggestion.plan == plan
    high = standing(30, decision, field=seen(0), gauge=seen(30, ("danger", 40)))
    assert high.suggestion.plan == NextTest("gauge", on(37))


def test_without_a_plan_a_patient_is_due_when_they_should_have_come():
    assert standing(field=seen(-900)).due == NextTest("field", on(-717))
    assert standing(field=seen(-900)).suggestion.plan == NextTest("field", TODAY)
    assert standing(gauge=seen(-10, ("danger", 40))).due == NextTest("gauge", on(18))
    assert standing(field=Assessment()).due is None


@pytest.mark.parametrize("ending", Ending)
def test_a_later_test_brings_back_a_patient_who_left_and_queries_one_who_died(ending):
    decision = standing(field=seen(-10, ("slide", 5))).decide(ending)
    gone = standing(900, decision, field=seen(-10, ("slide", 5)))
    assert (gone.due, gone.suggestion.plan) == (None, ending)
    back = standing(900, decision, field=seen(899))
    if ending is Ending.DIED:
        assert (back.due, back.priority) == (None, SOON)
        assert "check whose test" in back.reasons_in_words[0]
    else:
        assert (back.plan, back.due) == (None, NextTest("field", on(1082)))


def test_only_a_later_visit_makes_a_reviewed_finding_known():
    visit = seen(0, ("drop", 10))
    decision = accepted(standing(field=visit))
    older_tests_or_a_target = replace(visit, tests=visit.tests + 5)
    assert standing(9, decision, field=older_tests_or_a_target).priority is URGENT
    undated = Assessment((Finding("drop", Eye.OD, None, 10),), tests=4)
    decision = accepted(standing(field=undated))
    later = [standing(9, decision, field=replace(undated, tests=n)).priority for n in (4, 5)]
    assert later == [URGENT, SOON]


def test_a_visit_for_another_test_does_not_cancel_a_retest():
    field = seen(0, ("drop", 10))
    decision = accepted(standing(field=field, gauge=seen(0, ("danger", 42))))
    assert decision.plan == NextTest("gauge", on(7))
    treated = standing(7, decision, field=field, gauge=seen(7))
    assert treated.due == treated.suggestion.plan == NextTest("field", on(28))


def test_a_relapse_after_an_improvement_is_news():
    decision, known = None, []
    for visit, finding in enumerate((("drop", 20), ("slide", 10), ("slide", 11), ("slide", 15))):
        one = standing(visit, decision, field=seen(visit, finding))
        known.append(one.reasons[0].known)
        decision = accepted(one)
    assert known == [False, True, True, False]


def test_a_sooner_test_of_another_kind_only_comes_ahead_of_the_plan():
    planned = NextTest("field", on(90))
    decision = standing(0, field=seen(0)).decide(planned)
    for day in (10, 15):
        high = standing(day, decision, field=seen(0), gauge=seen(day, ("danger", day)))
        assert high.suggestion.plan == NextTest("gauge", on(day + 7))
        decision = accepted(high)
    settled = standing(20, decision, field=seen(0), gauge=seen(20))
    assert (settled.due, settled.suggestion.plan) == (planned, planned)
    assert standing(30, decision, field=seen(30), gauge=seen(20)).due.due > on(200)
