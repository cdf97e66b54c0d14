"""One wavefront beside the eye's own before an event, and beside the other eye's.

No retests are at hand, so these differences have no interval. They are clear by the cautious rule
for change.
"""

from dataclasses import dataclass

from engine.kinds.wavefront.analysis import WavefrontResult
from engine.kinds.wavefront.change import WavefrontChange
from engine.kinds.wavefront.measurement import WavefrontTest
from engine.kinds.wavefront.modes import Wavefront
from engine.kinds.wavefront.verdict import change_limit
from engine.kinds.wavefront.visits import periods_of, sound_tests
from engine.measurements import Eye, Series
from engine.summary import Concern, Remark, signed


@dataclass(frozen=True)
class Finding:
    topic: str  # as the export's columns name it
    in_rms: float
    remark: Remark


def findings(
    series: Series[WavefrontTest],
    result: WavefrontResult,
    index: int,
    fellow: Series[WavefrontTest] | None,
) -> list[Finding]:
    test, others = sound_tests(series)[index], []
    if across := periods_of(series).event_before(index):
        event, before = across
        others.append(("event", str(event.kind), "before", result.widest[before]))
    alike = [one for one in (sound_tests(fellow) if fellow else ()) if _same_visit(one, test)]
    if alike:
        side = "right" if alike[-1].eye is Eye.OD else "left"
        others.append(("eye", "Other eye", f"the {side}", Wavefront.of(alike[-1])))
    found = []
    for topic, title, name, other in others:
        change = WavefrontChange.between(other, result.widest[index])
        if not change or not (change.before.rms() and change.after.rms()):
            continue
        is_clear = abs(change.in_rms) > change_limit(result, change, index)
        opening = (
            f"Clearly {'worse' if change.in_rms > 0 else 'better'} than"
            if is_clear
            else "Much like"
        )
        size = f"RMS {signed(change.in_rms, 2)} µm at {change.after.pupil_mm:g} mm"
        concern = Concern.WATCH if is_clear and change.in_rms > 0 else Concern.NONE
        found.append(
            Finding(topic, change.in_rms, Remark(title, f"{opening} {name}: {size}.", concern))
        )
    return found


def _same_visit(one: WavefrontTest, other: WavefrontTest) -> bool:
    if one.basis == other.basis == "test":
        return (one.label, one.when.age) == (other.label, other.when.age)
    return (one.basis, one.when.position) == (other.basis, other.when.position)
