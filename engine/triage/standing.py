"""A patient's priority, its reasons and their plan, from what is stored and today's date."""

import datetime as dt
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from engine.measurements import Eye
from engine.summary import Concern, day
from engine.triage.assessment import Assessment, Latest, Stage, latest_of
from engine.triage.follow_up import OVERDUE, FollowUp, Suggestion, Usual, lateness
from engine.triage.plans import Attendance, Decision, Ending, NextTest, Plan
from engine.triage.reasons import RECENT, Reason, is_pressing, reasons_for
from engine.triage.rules import Finding, Priority, Rule

NOTHING_FOUND = "No finding that needs action"


def _shared_rule(name: str, condition: str, words: str) -> Rule:
    """No review settles one of these."""
    return Rule(name, name, condition, lambda _: words, Priority.SOON, Priority.SOON, -math.inf)


AFTER_DEATH = _shared_rule(
    "after_death",
    "A test is dated after the patient was marked as dead",
    "tested after being marked as dead; check whose test it is",
)
UNANALYSED = _shared_rule("unanalysed", "A result is not up to date yet", "not yet analysed")
FAILED = _shared_rule(
    "failed", "An analysis failed, or a record is damaged", "a result could not be worked out"
)
_SHARED = (AFTER_DEATH, UNANALYSED, FAILED)
_TIERS = 4

# The worklist's rank of a patient whose tests have never been analysed.
UNANALYSED_RANK = Priority.SOON + 2 / _TIERS


class RuledKind(Protocol):
    """The part of a kind of test that priorities rest on. `Kind` describes each member."""

    @property
    def name(self) -> str: ...

    @property
    def label(self) -> str: ...

    @property
    def rules(self) -> Sequence[Rule]: ...

    @property
    def retest_reasons(self) -> Mapping[str, str]: ...

    def findings_in(self, latest: Latest) -> Sequence[Finding]: ...

    def last_tested(self, own: Assessment | None, latest: Latest) -> dt.date | None: ...


def table_of(kinds: Sequence[RuledKind]) -> list[tuple[str, Rule]]:
    """Every rule, after the name of its kind."""
    own = [(kind.name, rule) for kind in kinds for rule in kind.rules]
    return [*own, *(("", rule) for rule in _SHARED)]


def plan_in_words(plan: Plan, kinds: Sequence[RuledKind]) -> str:
    return plan if isinstance(plan, Ending) else f"{_label_of(plan, kinds)} by {day(plan.due)}"


def _label_of(test: NextTest, kinds: Sequence[RuledKind]) -> str:
    return next((kind.label for kind in kinds if kind.name == test.kind), test.kind)


@dataclass(frozen=True)
class Standing:
    kinds: Sequence[RuledKind] = field(compare=False)
    assessments: Mapping[str, Assessment]  # by the name of the kind
    today: dt.date
    decision: Decision | None = None
    stale: bool = False  # whether an assessment is missing or out of date

    @cached_property
    def latest(self) -> Latest:
        return latest_of(value for one in self.assessments.values() for value in one.values)

    @cached_property
    def tested(self) -> dict[str, dt.date]:
        """The date of the last test of each kind."""
        dates = {
            kind.name: kind.last_tested(self.assessments.get(kind.name), self.latest)
            for kind in self.kinds
        }
        return {name: date for name, date in dates.items() if date}

    @cached_property
    def reasons(self) -> list[Reason]:
        """The weightiest first."""
        findings = [finding for one in self.assessments.values() for finding in one.findings]
        findings += [finding for kind in self.kinds for finding in kind.findings_in(self.latest)]
        if self.decision and self.decision.ending is Ending.DIED:
            came_back = FollowUp(None, self.tested, (), self.decision).came_back
            findings = [Finding(AFTER_DEATH.name, None, None)] if came_back else []
        if self.stale:
            findings.append(Finding(UNANALYSED.name, None, None))
        known = self.decision.known if self.decision else ()
        tests = sum(one.tests for one in self.assessments.values())
        attendance = Attendance(max(self.tested.values(), default=None), tests)
        return reasons_for(findings, table_of(self.kinds), known, attendance, self.today)

    @property
    def priority(self) -> Priority:
        return self.reasons[0].priority if self.reasons else Priority.ROUTINE

    @property
    def reasons_in_words(self) -> list[str]:
        """The findings of a stale result are not given, though its priority is kept meanwhile."""
        shown = [one for one in self.reasons if not self.stale or one.rule is UNANALYSED]
        if texts := list(dict.fromkeys(reason.text for reason in shown)):
            # A finding that a second series only confirms is given once.
            return [text for text in texts if text.partition(" (")[0] not in set(texts) - {text}]
        if isinstance(self.plan, Ending):
            return [self.plan]
        return [NOTHING_FOUND if self.assessments else "No tests"]

    def concern_for(self, *, kind: str | None = None, eye: Eye | None = None) -> Concern:
        """The mark of the highest priority that one kind of test, or one eye, gives."""
        own = (
            reason.priority
            for reason in ([] if self.stale else self.reasons)
            if kind in (None, reason.kind) and (eye is None or reason.finding.eye in (eye, Eye.OU))
        )
        return max(own, default=Priority.ROUTINE).concern

    @property
    def summary(self) -> str:
        return f"{self.priority.label}. {'; '.join(self.reasons_in_words)}."

    @property
    def stage(self) -> Stage | None:
        stages = (one.stage for one in self.assessments.values())
        return max((stage for stage in stages if stage is not None), default=None)

    # The plan.

    @property
    def plan(self) -> Plan | None:
        """The plan in force."""
        return self._follow_up.plan

    @property
    def due(self) -> NextTest | None:
        return self._follow_up.due

    @property
    def last_tested(self) -> dt.date | None:
        return self._follow_up.last_tested

    @property
    def suggestion(self) -> Suggestion:
        return self._follow_up.suggestion(self.kinds[0].name, self.today)

    @property
    def usual_test(self) -> NextTest:
        """What would be suggested if there were no plan."""
        return self._follow_up.called_for_now(self.kinds[0].name, self.today)[0]

    def label_of(self, test: NextTest) -> str:
        return _label_of(test, self.kinds)

    def in_words(self, plan: Plan) -> str:
        return plan_in_words(plan, self.kinds)

    def account_of(self, plan: Plan) -> str:
        """Says whether a plan is in force, suggested, or someone's choice that is not yet saved."""
        if self.decision and plan == self.plan:
            return f"Decided on {day(self.decision.made_on)}"
        if plan != self.suggestion.plan:
            return "Not saved yet"
        if (due := self.due) and due.due < self.today and self.suggestion.why == OVERDUE:
            return f"Suggested: {lateness(due.due, self.today)}"
        return f"Suggested: {self.suggestion.why}"

    def needs_signing_for(self, plan: Plan) -> bool:
        """Whether a review with this plan would change the plan, or make a finding known."""
        return plan != self.plan or any(one.kind and not one.reviewed for one in self.reasons)

    @property
    def has_unseen_urgency(self) -> bool:
        """Whether an urgent finding has arisen since the last decision."""
        unseen = (one.priority for one in self.reasons if not one.reviewed)
        return self.decision is not None and Priority.URGENT in unseen

    def decide(self, plan: Plan) -> Decision:
        """The decision of a review, today, that sees every finding."""
        known = tuple(reason.as_known for reason in self.reasons)
        if isinstance(plan, Ending):
            return Decision(self.today, None, plan, self.tested, known)
        planned = self._follow_up.outstanding
        later = tuple(one for one in planned if one.kind != plan.kind and one.due >= plan.due)
        return Decision(self.today, plan, None, self.tested, known, afterwards=later)

    # The order of lists, in which a higher rank comes first. Its whole part is the priority.

    @property
    def recall_rank(self) -> float:
        return self.priority + (any(map(is_pressing, self.reasons)) + self._risk) / 2

    @property
    def worklist_rank(self) -> float:
        """Within a priority come the findings that can wait least, then the new, the known and
        the old ones. Within each of those, the patient who is most at risk comes first."""
        if self.priority is Priority.ROUTINE:
            tier = int(self.last_tested is None or self.today <= self.last_tested + RECENT)
        elif any(map(is_pressing, self.reasons)):
            tier = 3
        else:
            tier = (1 if self.reasons[0].known else 2) if self.reasons[0].is_recent else 0
        return self.priority + (tier + self._risk) / _TIERS

    @property
    def unchanged_between(self) -> tuple[dt.date | None, dt.date | None]:
        """The first and last days on which its ranks are today's, where there are such limits."""
        dates = [self.last_tested, *(reason.finding.date for reason in self.reasons)]
        last_days = [date + RECENT for date in dates if date]
        first_days = (end + dt.timedelta(days=1) for end in last_days if end < self.today)
        coming = (end for end in last_days if end >= self.today)
        return max(first_days, default=None), min(coming, default=None)

    @property
    def _risk(self) -> float:
        if self.plan is Ending.DIED:
            return 0.0
        return 0.999 * max((one.risk for one in self.assessments.values()), default=0.0)

    @cached_property
    def _follow_up(self) -> FollowUp:
        """A patient is followed with the first kind of test or, if they have none, their latest."""

        def weight(kind: RuledKind) -> tuple[bool, dt.date]:
            return kind is self.kinds[0], self.tested.get(kind.name, dt.date.min)

        usual, present = None, [kind for kind in self.kinds if kind.name in self.assessments]
        if kind := max(present, key=weight, default=None):
            own = self.assessments[kind.name]
            why = kind.retest_reasons.get(own.retest_code, "the usual interval")
            usual = Usual(kind.name, own.retest_months, why)
        return FollowUp(usual, self.tested, self.reasons, self.decision)
