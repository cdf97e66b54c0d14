"""Loss that respects the vertical midline, in words. They describe a pattern and name no cause."""

from enum import StrEnum

from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.midline.loss import MidlineLoss, Part, Side
from engine.measurements import Eye, Series
from engine.summary import Concern, Remark, raised, roughly

CAUTION = "a pattern that may not be glaucoma"


class Pairing(StrEnum):
    """How the two eyes' losses lie."""

    SAME_SIDE = "on the same side in both eyes"
    TEMPORAL = "temporal in both eyes"
    NASAL = "nasal in both eyes"

    @classmethod
    def of(cls, right_eye: Side, left_eye: Side) -> "Pairing":
        if right_eye is left_eye:
            return cls.SAME_SIDE
        return cls.TEMPORAL if right_eye is Side.RIGHT else cls.NASAL


def region(side: Side, part: Part) -> str:
    return f"{side} half" if part is Part.HALF else f"{part} {side} quarter"


def sentence(series: Series[FieldTest], loss: MidlineLoss) -> str:
    """For the verdict on new loss."""
    since = roughly(series.when_at(loss.since_years))
    if loss.from_the_start:
        when = f"It shows in the first test ({since}), so its age is not known."
    elif loss.grown:
        when = f"It was there before, and had grown by {since}."
    elif loss.since_years == loss.last_years:
        when = f"It is new in the test of {since}."
    else:
        when = f"It appeared in {since}, and is still there."
    return f"{raised(_described(series, loss))}: {CAUTION}. {when}"


def remarks(
    series: Series[FieldTest], loss: MidlineLoss | None, fellow: MidlineLoss | None
) -> list[Remark]:
    """What the sentence leaves out: loss that is old or unconfirmed, and the other eye's."""
    if loss is None:
        return []
    parts = []
    if not loss.reliable:
        parts.append(f"In an excluded test, {_described(series, loss)}: {CAUTION}. Repeat it")
    elif not loss.recent:
        since = roughly(series.when_at(loss.since_years))
        parts.append(f"{raised(_described(series, loss))}, as it has since {since}: {CAUTION}")
    if fellow and not (loss.other_eye or fellow.other_eye):
        right, left = (loss, fellow) if series.key.eye is Eye.OD else (fellow, loss)
        parts.append(f"The loss is {Pairing.of(right.side, left.side)}")
    concern = Concern.ALERT if loss.is_new else Concern.NONE if loss.reliable else Concern.WATCH
    return [Remark("Midline", ". ".join(parts), concern)] if parts else []


def _described(series: Series[FieldTest], loss: MidlineLoss) -> str:
    where = f"the field's {region(loss.side, loss.part)}"
    if series.key.eye is not Eye.OU and not loss.other_eye:
        temporal = (loss.side is Side.RIGHT) == (series.key.eye is Eye.OD)
        where += " (temporal)" if temporal else " (nasal)"
    return f"loss of about {loss.depth_db:.0f} dB in {where} stops at the vertical midline"
