"""The findings in one series of fields."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.kinds.fields.analysis import is_progressing
from engine.kinds.fields.baselines import observations
from engine.kinds.fields.local.history import mapped_entries
from engine.kinds.fields.local.wording import BESIDE_FIXATION_DEGREES
from engine.kinds.fields.maps import other_eye_tests
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD
from engine.kinds.fields.priorities import rules
from engine.kinds.fields.results import FieldResult, Trend
from engine.kinds.fields.sight.eyes import ADVANCED_DB, is_standard, last_when
from engine.kinds.fields.verdicts import Verdict
from engine.kinds.fields.view import FieldView
from engine.measurements import EventKind, When
from engine.triage.rules import Finding, Rule

_OPERATIONS = (EventKind.SURGERY, EventKind.CATARACT)
_BY_POINTS = {Verdict.PROGRESSING: rules.PROGRESSING, Verdict.LOCAL: rules.LOCAL}


def loss_db(view: FieldView) -> float:
    """The level that a finding must worsen from. Without MDs it is taken from the points.

    The estimated MD takes a few tests to follow a drop all the way down, which would pass for more
    loss. So after a drop, the loss is at least the mean of the tests that show it.
    """
    result = view.sure_result
    if not result.prospect:
        return -float(np.nanmean(np.array(result.local.next_db)[:, 1])) if result.local else 0.0
    md = result.trend.md if result.trend else result.prospect.md
    if result.drop:
        md = min(md, float(observations(view.series).plausible().md[-result.drop.tests :].mean()))
    return -md


@dataclass(frozen=True)
class SeriesFindings:
    """The view must have a result."""

    view: FieldView
    years_left: float | None = None  # of expected life; None where no loss may be called mild

    def current(self) -> list[Finding]:
        doubts = [*self._unreliable(), *self._wrong_eye()]
        if (midline := self._result.midline) and midline.is_new:
            # Its own rule states that loss, so only a drop that came after it is added.
            drop = self._result.possible_drop
            later = drop and drop.years > midline.since_years
            return [*(self._single_drop() if later else ()), *doubts]
        return [*self._defect(), *self._loss(), *doubts]

    def superseded(self) -> list[Finding]:
        """For a series that the eye's other tests have long outlasted."""
        return [self._finding(rules.QUIET)] if self._result.verdict.alerts else []

    @property
    def _result(self) -> FieldResult:
        return self.view.sure_result

    def _finding(
        self,
        rule: Rule,
        when: When | None = None,
        level: float | None = None,
        place: str = "",
        since_years: float | None = None,
        **numbers: float,
    ) -> Finding:
        """Each pattern of test, and each place, is known or new by itself."""
        series = self.view.series
        pattern = "" if is_standard(self.view) else series.key.protocol
        return Finding(
            rule.name,
            series.key.eye,
            (when or last_when(self.view)).date,
            round(loss_db(self.view) if level is None else level, 2),
            {name: round(float(number), 2) for name, number in numbers.items()},
            code=pattern,
            part=f"{pattern} {place}".strip(),
            since=None if since_years is None else series.when_at(since_years).date,
        )

    def _defect(self) -> Iterator[Finding]:
        if (local := self._result.local) and local.new_defect:
            layout, points = local.layout, list(local.new_defect.points)
            central = layout.eccentricity[points].min() <= BESIDE_FIXATION_DEGREES
            y = float(layout.y[points].mean())
            rule = rules.CENTRAL_DEFECT if central else rules.DEFECT
            place, since = "upper" if y > 0 else "lower", local.new_defect.years
            yield self._finding(rule, self._last_mapped, place=place, since_years=since, y=y)

    def _loss(self) -> Iterator[Finding]:
        """A drop that is seen once is given beside any loss that was already confirmed."""
        result = self._result
        if drop := result.drop:
            rule = rules.LARGE_DROP if round(-drop.size_db) >= rules.LARGE_DROP_DB else rules.DROP
            operated = self._was_operated(drop.before_years, drop.after_years)
            db, since = -drop.size_db, drop.after_years
            yield self._finding(rule, since_years=since, db=db, tests=drop.tests, operated=operated)
        elif result.trend and is_progressing(result.trend):
            yield self._progression(result.trend)
        elif result.verdict in _BY_POINTS:
            yield self._finding(_BY_POINTS[result.verdict], self._last_mapped)
        elif result.md_verdict is Verdict.POSSIBLY_FAST:
            yield self._finding(rules.MILD_FOR_LIFE if self._stays_mild else rules.POSSIBLE)
        elif result.verdict is Verdict.POSSIBLY_LOCAL:
            yield self._finding(rules.POSSIBLE, self._last_mapped, local=True)
        elif result.verdict in (Verdict.EARLIER_LOSS, Verdict.SLOW):
            yield self._finding(rules.QUIET, slow=result.verdict is Verdict.SLOW)
        yield from self._single_drop()

    def _progression(self, trend: Trend) -> Finding:
        """A quickening counts, unless it may be no more than one bad test."""
        quickened = trend.changed_pace and trend.recent.mean < trend.rate.mean
        lately = quickened and not self._result.possible_drop
        rate = -(trend.recent if lately else trend.rate).mean
        rule = rules.FAST if round(rate, 1) >= rules.FAST_DB_PER_YEAR else rules.PROGRESSING
        return self._finding(
            rules.MILD_FOR_LIFE if self._stays_mild else rule, rate=rate, lately=lately
        )

    def _single_drop(self) -> Iterator[Finding]:
        if not (drop := self._result.possible_drop):
            return
        series = self.view.series
        earlier = [test for test in series.used if series.years_at(test.when) < drop.years]
        before = series.years_at(earlier[-1].when) if earlier else drop.years
        operated = self._was_operated(before, drop.years)
        large = rules.LARGE_DROP_DB if operated else rules.LARGE_SINGLE_DROP_DB
        rule = rules.LARGE_SINGLE_DROP if round(drop.shortfall_db) >= large else rules.SINGLE_DROP
        # The estimated MD takes in only part of such a test, so the level is the test's own.
        level = -min(test.sure_md for test in series.used[len(earlier) :])
        yield self._finding(rule, level=level, db=drop.shortfall_db, tests=1, operated=operated)

    def _unreliable(self) -> Iterator[Finding]:
        series = self.view.series
        latest, tests = series.entries[-1], len(series.entries)
        if shortfall := self._result.excluded_shortfall_db:
            yield self._finding(rules.REPEAT, latest.test.when, tests, db=shortfall)
        elif not latest.used or (latest.test.md or 0) > HIGHEST_PLAUSIBLE_MD:
            yield self._finding(rules.UNRELIABLE, latest.test.when, tests)

    def _wrong_eye(self) -> Iterator[Finding]:
        if tests := other_eye_tests(self.view.series):
            yield self._finding(rules.WRONG_EYE, tests[-1].when, len(tests))

    @property
    def _last_mapped(self) -> When:
        return mapped_entries(self.view.series)[-1].test.when

    @property
    def _stays_mild(self) -> bool:
        """MD must not excuse local loss, which can take the centre while MD is still mild."""
        trend, local = self._result.trend, self._result.local
        if not (trend and self.years_left and is_standard(self.view)):
            return False
        if local and local.worsening and not local.widespread:
            return False
        rate = min(trend.rate.mean, trend.recent.mean, -rules.SUPPOSED_DB_PER_YEAR)
        return trend.md + rate * self.years_left > ADVANCED_DB

    def _was_operated(self, start_years: float, end_years: float) -> bool:
        series = self.view.series
        operations = (event for event in series.events if event.kind in _OPERATIONS)
        return any(start_years <= series.years_at(one.when) < end_years for one in operations)
