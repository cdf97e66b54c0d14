"""When a patient is due, and what Sightcast suggests should happen next."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.measurements import DAYS_PER_YEAR, When
from engine.summary import count, duration
from engine.triage.plans import Decision, Ending, NextTest, Plan
from engine.triage.reasons import RECENT, Reason
from engine.triage.rules import Priority

# For this long after a test, a patient with no plan is waiting for review and is not yet late.
GRACE_WEEKS = 4
OVERDUE = "overdue"
# How far ahead a list of those who are due can look.
DUE_WITHIN = {
    "Due or overdue": dt.timedelta(),
    "Due within a month": dt.timedelta(days=31),
    "Due within 3 months": dt.timedelta(days=92),
    "Due within 6 months": dt.timedelta(days=183),
}


class Suggestion(NamedTuple):
    plan: Plan
    why: str


class Usual(NamedTuple):
    """The test that a patient is followed with, and how often."""

    kind: str
    months: int
    why: str


@dataclass(frozen=True)
class FollowUp:
    usual: Usual | None  # None for a patient who has no tests
    tested: Mapping[str, dt.date]  # the last test of each kind
    reasons: Sequence[Reason]
    decision: Decision | None

    @property
    def last_tested(self) -> dt.date | None:
        return max(self.tested.values(), default=None)

    @property
    def came_back(self) -> bool:
        """Whether they have had a test of any kind since the last decision."""
        decision = self.decision
        return bool(decision and any(decision.was_followed_by(*one) for one in self.tested.items()))

    @property
    def plan(self) -> Plan | None:
        """A plan ends once its test is done, and any test brings back a patient who had left."""
        if not self.decision:
            return None
        if isinstance(plan := self.decision.plan, NextTest):
            return plan if plan in self.outstanding else None
        return None if self.came_back and plan is not Ending.DIED else plan

    @property
    def outstanding(self) -> list[NextTest]:
        """Every planned test that has not been done."""
        if not (decision := self.decision) or not decision.next_test:
            return []
        return [
            test
            for test in (decision.next_test, *decision.afterwards)
            if not decision.was_followed_by(test.kind, self.tested.get(test.kind))
        ]

    @property
    def due(self) -> NextTest | None:
        """The planned test or, with no plan, the one that they should have had. It does not
        depend on today's date."""
        if plan := self.plan:
            return plan if isinstance(plan, NextTest) else None
        tests = (test for test, _ in self._called_for(GRACE_WEEKS))
        return min(tests, key=lambda test: test.due, default=None)

    def suggestion(self, first_kind: str, today: dt.date) -> Suggestion:
        """A plan in force stands, unless a new finding needs a test sooner."""
        plan, news = self.plan, [one for one in self.reasons if not one.reviewed]
        if plan is Ending.DIED or (
            isinstance(plan, Ending) and all(one.priority is Priority.ROUTINE for one in news)
        ):
            return Suggestion(plan, "")
        if isinstance(plan, NextTest):
            sooner = [one for one in self._retests(news, 0, today) if one[0].due < plan.due]
            if not sooner or plan.due <= today:
                return Suggestion(plan, "")
            return Suggestion(*_soonest(sooner, today))
        return Suggestion(*self.called_for_now(first_kind, today))

    def called_for_now(self, first_kind: str, today: dt.date) -> tuple[NextTest, str]:
        options = self._called_for(0, today) or [(NextTest(first_kind, today), "no test yet")]
        return _soonest(options, today)

    def _called_for(
        self, least_weeks: int, undated: dt.date | None = None
    ) -> list[tuple[NextTest, str]]:
        """Tests that have no dates count as done on `undated`, or call for nothing without it."""
        unsettled = [reason for reason in self.reasons if reason.calls_for_retest]
        found = self._retests(unsettled, least_weeks, undated)
        if not self.plan:
            found += [(test, "as planned before") for test in self.outstanding]
        if self.usual and (last := self.tested.get(self.usual.kind, undated)):
            due = months_after(last, self.usual.months)
            found.append((NextTest(self.usual.kind, due), self.usual.why))
        return found

    def _retests(
        self, reasons: Sequence[Reason], least_weeks: int, undated: dt.date | None
    ) -> list[tuple[NextTest, str]]:
        """A finding from long before the patient's last visit no longer calls for anything."""
        found = []
        for reason in sorted(reasons, key=lambda one: (one.rule.retest_weeks or 0, one.kind)):
            weeks, date = reason.rule.retest_weeks, reason.finding.date or undated
            if weeks and date and date + RECENT >= (self.last_tested or date):
                due = date + dt.timedelta(weeks=max(weeks, least_weeks))
                found.append((NextTest(reason.kind, due), reason.rule.words(reason.finding)))
        return found


def months_after(date: dt.date, months: int) -> dt.date:
    return When(date).later_by(months / 12).date or date


def lateness(due: dt.date, today: dt.date) -> str:
    if due == today:
        return "Due today"
    days = abs((due - today).days)
    time = count(round(days / 7), "week") if 14 <= days < 80 else duration(days / DAYS_PER_YEAR)
    return f"{time} overdue" if due < today else f"In {time}"


def _soonest(options: Sequence[tuple[NextTest, str]], today: dt.date) -> tuple[NextTest, str]:
    """One that is already late is due today, so that the patient stays on Recall."""
    test, why = min(options, key=lambda option: option[0].due)
    return (NextTest(test.kind, today), OVERDUE) if test.due < today else (test, why)
