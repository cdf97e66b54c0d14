"""Chooses the series that speaks for each eye, and puts the two eyes on one clock."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.analysis import SHORTFALL_DB, SURE, is_progressing
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD
from engine.kinds.fields.models.prospect import Prospect
from engine.kinds.fields.verdicts import Verdict
from engine.kinds.fields.view import FieldView
from engine.measurements import Eye, When

EYES = (Eye.OD, Eye.OS)
LAPSED_YEARS = 2.0  # a series that ended so long before another is no longer being followed
FAR_BELOW_DB = 6
ADVANCED_DB = -12

_CURRENT_YEARS = 1.0
# The limits of sight are MDs of the central 24 or 30 degrees, with the usual white size III spot.
_STANDARD = re.compile(r"(Octopus )?(24-2C?|30-2|32|G[12P]?)")


class Coverage(Enum):
    """How much is known of one eye."""

    TESTED = auto()
    LAPSED = auto()  # it has had no test for years, though its fellow has
    UNUSABLE = auto()  # it has tests, but none in use with an MD
    UNTESTED = auto()


@dataclass(frozen=True, eq=False)
class EyeEvidence:
    eye: Eye
    coverage: Coverage
    view: FieldView | None = None  # the series that speaks for it
    years_ago: float = 0.0  # from that series' last test in use to the later eye's
    far_worse: tuple[FieldView, ...] = ()  # its new series that show loss which `view` does not

    @property
    def md(self) -> float | None:
        """As estimated at its last test."""
        return prospect_of(self.view).md if self.view else None

    @property
    def may_be_lost(self) -> bool:
        """An eye is often left untested because it is blind."""
        return self.coverage in (Coverage.LAPSED, Coverage.UNTESTED)

    def quantiles(self, years: Array) -> Array:
        """Of its MD, so many years after the later eye's last test: (time, score)."""
        assert self.view
        prospect, ahead = prospect_of(self.view), years + self.years_ago
        result = self.view.sure_result
        trend = result.shown_trend
        # One bad test steepens the rate, as does a stroke. Neither is to be carried on for life.
        if not trend or result.midline or (result.possible_drop and not is_progressing(trend)):
            return prospect.after(ahead)
        trust = float(np.interp(trend.rate.p_worsening, (0.5, SURE), (0, 1)))
        return prospect.after(ahead, trend.rate.mean, trust)


def evidence_of(views: Sequence[FieldView]) -> tuple[EyeEvidence, EyeEvidence]:
    """The right eye's and the left eye's. Tests of both eyes together say nothing of either."""
    own = {eye: [view for view in views if view.series.key.eye is eye] for eye in EYES}
    chosen = {eye: _speaking_for(own[eye]) for eye in EYES}

    def of(eye: Eye, fellow: Eye) -> EyeEvidence:
        if not (view := chosen[eye]):
            return EyeEvidence(eye, Coverage.UNUSABLE if own[eye] else Coverage.UNTESTED)
        worse = tuple(one for one in own[eye] if _is_far_worse(one, view))
        if not (other := chosen[fellow]):
            return EyeEvidence(eye, Coverage.TESTED, view, 0.0, worse)
        untested_for = min(years_between(one, other, used=False) for one in own[eye])
        coverage = Coverage.LAPSED if untested_for > LAPSED_YEARS else Coverage.TESTED
        return EyeEvidence(eye, coverage, view, max(years_between(view, other), 0), worse)

    return of(Eye.OD, Eye.OS), of(Eye.OS, Eye.OD)


def prospect_of(view: FieldView) -> Prospect:
    prospect = view.sure_result.prospect
    assert prospect
    return prospect


def is_standard(view: FieldView) -> bool:
    return all(_STANDARD.fullmatch(protocol) for protocol in view.series.protocols)


def is_unexplained(views: Sequence[FieldView]) -> bool:
    """Whether there is fresh loss along the midline. No chances are given then, because the
    forecast was fitted to glaucoma and would take such loss for a bad day."""
    return any(
        view.result and view.result.verdict is Verdict.MIDLINE
        for view in views
        if all(years_between(view, other) <= LAPSED_YEARS for other in views)
    )


def last_when(view: FieldView, *, used: bool = True) -> When:
    series = view.series
    return (series.used[-1] if used and series.used else series.entries[-1].test).when


def years_between(first: FieldView, second: FieldView, *, used: bool = True) -> float:
    """From one series' last test to another's, or zero where they share no clock.

    Years that count from each eye's own baseline are no common clock, but ages are.
    """
    start, end = last_when(first, used=used), last_when(second, used=used)
    if start.date and end.date:
        return end.position - start.position
    ages = first.series.age_at(start), second.series.age_at(end)
    return 0.0 if ages[0] is None or ages[1] is None else ages[1] - ages[0]


def _is_far_worse(view: FieldView, usual: FieldView) -> bool:
    """A series that began after a loss cannot show that loss as a change."""
    series, result = view.series, view.result
    if not (result and result.prospect) or years_between(view, usual) > _CURRENT_YEARS:
        return False
    first, latest = series.used[0], series.used[-1]
    is_new = not result.shown_trend or latest.when.position - first.when.position <= LAPSED_YEARS
    limit = min(ADVANCED_DB, usual.series.used[-1].sure_md - FAR_BELOW_DB)
    return is_new and latest.sure_md < limit


def _speaking_for(views: Sequence[FieldView]) -> FieldView | None:
    """The longest of the current standard series, unless a later test shows the eye much worse.

    A 10-2 or a size V test speaks for an eye that has no standard one, or whose standard series has
    lapsed and is better.
    """
    usable = [
        view
        for view in views
        if view.result and view.result.prospect
        if min(test.sure_md for test in view.series.used) <= HIGHEST_PLAUSIBLE_MD
    ]
    standard = [view for view in usable if is_standard(view)] or usable
    current = [v for v in standard if all(years_between(v, w) <= _CURRENT_YEARS for w in standard)]
    if not (best := max(current or standard, key=lambda v: len(v.series.used), default=None)):
        return None
    worse = [
        view
        for view in usable
        if years_between(best, view) > (0 if view in standard else LAPSED_YEARS)
        and prospect_of(view).md < prospect_of(best).md - SHORTFALL_DB
    ]
    return min(worse, key=lambda view: prospect_of(view).md, default=best)
