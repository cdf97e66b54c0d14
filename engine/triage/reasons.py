"""How much each finding weighs today, given its age and whether it has been reviewed."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from engine.summary import month, raised
from engine.triage.plans import Attendance, Known
from engine.triage.rules import Finding, Priority, Rule

RECENT = dt.timedelta(days=365)


@dataclass(frozen=True)
class Reason:
    kind: str  # the name of the kind whose rule it meets; empty for a rule that all kinds share
    rule: Rule
    finding: Finding
    reviewed: Known | None  # what an earlier review saw, unless the finding has worsened since
    attendance: Attendance  # as it is today
    is_recent: bool

    @property
    def known(self) -> bool:
        """Whether the patient has come back since it was reviewed. Until then it keeps its
        priority, both in the letter and on Recall. A target, an excluded test and an older test
        that was imported late are no visit."""
        return self._was_reviewed_before(self.finding.date and self.attendance.last_tested)

    @property
    def calls_for_retest(self) -> bool:
        """A visit for some other test does not repeat the one that showed it."""
        was_repeated = self._was_reviewed_before(self.finding.date)
        return not was_repeated or self.rule.once_known is self.rule.priority

    @property
    def priority(self) -> Priority:
        priority = self.rule.once_known if self.known else self.rule.priority
        return priority if self.is_recent else min(priority, Priority.SOON)

    @property
    def text(self) -> str:
        return self._with_labels(self.finding.eye.in_words if self.finding.eye else "")

    @property
    def brief(self) -> str:
        """For a narrow list."""
        return self._with_labels(self.finding.eye or "")

    @property
    def as_known(self) -> Known:
        """What a review today would remember of it. One that has clearly improved is remembered
        as it is now, so that a relapse is news."""
        found, seen = self.finding, self.reviewed
        if seen is None:
            # The test that shows it may be an excluded one, and so later than the last visit.
            last = max(filter(None, [found.date, self.attendance.last_tested]), default=None)
            attendance = replace(self.attendance, last_tested=last)
            return Known(found.rule, found.eye, found.part, found.level, attendance)
        has_improved = found.level <= seen.level - self.rule.worse_by
        return replace(seen, rule=found.rule, level=found.level) if has_improved else seen

    def _was_reviewed_before(self, date: dt.date | None) -> bool:
        seen = self.reviewed
        return seen is not None and seen.attendance.is_before(date, self.attendance.tests)

    def _with_labels(self, eye: str) -> str:
        date = self.finding.date
        labels = [
            eye,
            "known" if self.known else "",
            month(date) if date and not self.is_recent else "",
        ]
        head = ", ".join(filter(None, labels))
        return raised(": ".join(filter(None, [head, self.rule.words(self.finding)])))


def reasons_for(
    findings: Iterable[Finding],
    table: Sequence[tuple[str, Rule]],
    known: Sequence[Known],
    attendance: Attendance,
    today: dt.date,
) -> list[Reason]:
    """The weightiest first. `table` has every rule, after the name of its kind."""
    places = {rule.name: place for place, (_, rule) in enumerate(table)}

    def covers(seen: Known, finding: Finding) -> bool:
        then, now = places.get(seen.rule, len(table)), places[finding.rule]
        rule, last_seen = table[now][1], seen.attendance.last_tested
        return (
            (seen.eye, seen.part) == (finding.eye, finding.part)
            and then <= now
            and table[then][1].subject == rule.subject
            and finding.level < seen.level + rule.worse_by
            and not (finding.since and last_seen and finding.since > last_seen)
        )

    def order(reason: Reason) -> tuple[float, ...]:
        news = (not reason.is_recent, reason.known, not is_pressing(reason))
        return -reason.priority, *news, places[reason.rule.name], -reason.finding.level

    found = [
        Reason(
            *table[places[finding.rule]],
            finding,
            next((seen for seen in known if covers(seen, finding)), None),
            attendance,
            is_recent=finding.date is None or today <= finding.date + RECENT,
        )
        for finding in findings
        if finding.rule in places  # a stale result may name a rule of an earlier release
    ]
    return sorted(found, key=order)


def is_pressing(reason: Reason) -> bool:
    """Whether it is among the urgent findings that can wait the least."""
    return reason.priority is Priority.URGENT and (reason.rule.retest_weeks or 52) <= 2
