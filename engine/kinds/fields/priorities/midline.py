"""The rules of priority for loss that respects the vertical midline, and a patient's finding."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from engine.kinds.fields.local.history import has_points
from engine.kinds.fields.midline.loss import NEW_FOR_MONTHS, MidlineLoss, Part, Side
from engine.kinds.fields.midline.step import LEAST_DEPTH_DB
from engine.kinds.fields.midline.wording import CAUTION, Pairing, region
from engine.kinds.fields.sight.eyes import LAPSED_YEARS, years_between
from engine.kinds.fields.view import FieldView
from engine.measurements import Eye
from engine.triage.rules import Finding, Priority, Rule

_WORSE_BY_DB = 4.0


def _words(opening: str, finding: Finding) -> str:
    """The code is a side and a part, which a pairing follows where both eyes have the loss."""
    side, part, *pairing = finding.code.split()
    where = f"the {region(Side(side), Part(part))}"
    if pairing:
        both = Pairing[pairing[0]]
        where = f"{where}, the same side in each" if both is Pairing.SAME_SIDE else both.name
    return f"{opening} at the vertical midline ({where.lower()}), {CAUTION}"


def _rule(name: str, opening: str, condition: str, first: Priority, weeks: int | None) -> Rule:
    words, once_known = partial(_words, opening), Priority(first - 1)
    return Rule(name, "midline", condition, words, first, once_known, _WORSE_BY_DB, "dB", weeks)


NEW_MIDLINE = _rule(
    "midline_new",
    "new loss",
    f"Loss of {LEAST_DEPTH_DB:g} dB or more over a half or a quarter of the field stops at the "
    f"vertical midline, and was first seen or deepened within {NEW_FOR_MONTHS} months of the "
    "latest test",
    Priority.URGENT,
    weeks=2,
)
UNCONFIRMED_MIDLINE = _rule(
    "midline_unconfirmed",
    "an unreliable test shows loss",
    "New loss at the vertical midline shows only in a test excluded for its false positives",
    Priority.SOON,
    weeks=2,
)
STANDING_MIDLINE = _rule(
    "midline_standing",
    "long-standing loss",
    f"Loss at the vertical midline has stood unchanged for over {NEW_FOR_MONTHS} months",
    Priority.SOON,
    weeks=None,
)
RULES = (NEW_MIDLINE, UNCONFIRMED_MIDLINE, STANDING_MIDLINE)


class _Found(NamedTuple):
    view: FieldView
    loss: MidlineLoss
    rule: Rule


def midline_findings(views: Sequence[FieldView]) -> list[Finding]:
    """One finding at most, under the gravest rule that either eye meets."""
    each = (_in_eye([view for view in views if view.series.key.eye is eye]) for eye in Eye)
    by_eye = {found.view.series.key.eye: found for found in each if found}
    if not by_eye:
        return []
    view, loss, rule = min(by_eye.values(), key=_gravity)
    eye, part, pairing = view.series.key.eye, loss.part, ""
    right, left = by_eye.get(Eye.OD), by_eye.get(Eye.OS)
    if right and left and not (right.loss.other_eye or left.loss.other_eye):
        eye, pairing = Eye.OU, Pairing.of(right.loss.side, left.loss.side).name
        part = part if right.loss.part is left.loss.part else Part.HALF
    date, since = (view.series.when_at(at).date for at in (loss.last_years, loss.since_years))
    if loss.grown or loss.from_the_start:  # It may be the loss that was reviewed.
        since = None
    # The eyes' levels add up, so that more loss in either makes a known finding worse.
    level = round(sum(found.loss.level_db for found in by_eye.values()), 2)
    code, sides = f"{loss.side} {part} {pairing}", (found.loss.side for found in by_eye.values())
    return [Finding(rule.name, eye, date, level, {}, code.strip(), " ".join(sides), since)]


def _in_eye(views: Sequence[FieldView]) -> _Found | None:
    """The first test of another pattern does not make old loss new, and a series says nothing once
    other tests with points have long outlasted it."""
    losses = [(view, loss) for view in views if view.result and (loss := view.result.midline)]
    old_sides = {loss.side for _, loss in losses if not loss.recent}

    def rule_for(loss: MidlineLoss) -> Rule:
        if not loss.recent or (loss.from_the_start and loss.side in old_sides):
            return STANDING_MIDLINE
        return NEW_MIDLINE if loss.reliable else UNCONFIRMED_MIDLINE

    mapped = [view for view in views if has_points(view.series)]
    found = (
        _Found(view, loss, rule_for(loss))
        for view, loss in losses
        if all(years_between(view, other) <= LAPSED_YEARS for other in mapped)
    )
    return min(found, key=_gravity, default=None)


def _gravity(found: _Found) -> tuple[int, float]:
    """The gravest comes first, and then the one seen last."""
    return RULES.index(found.rule), -found.view.series.start.position - found.loss.last_years
