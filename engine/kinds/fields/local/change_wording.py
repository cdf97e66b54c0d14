"""The change-from-baseline map in a clinician's words."""

from collections import Counter

from engine.kinds.fields.local.analysis import LocalResult
from engine.kinds.fields.local.change_map import LONGEST_RUN, ChangeMap, PointChange
from engine.kinds.fields.local.history import mapped_entries
from engine.kinds.fields.local.wording import DEFECT_KEY, is_standard
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Series
from engine.summary import Remark, count, plain, raised, signed

RUNS = ("once", "twice running", "three times running")
_LIMITS = (
    "The limits are Sightcast's own, from 24-2 retests of 30 eyes with glaucoma, and not those of "
    "Guided Progression Analysis."
)
_CAUTION = "Chance marks about 1 point in 20, and the map sets no verdict."
NO_MAP = "The change from baseline needs three reliable tests with points."


def remarks(series: Series[FieldTest], change: ChangeMap) -> list[Remark]:
    runs = Counter(point.run for point in change.points if point)
    longest_first = range(LONGEST_RUN, 0, -1)
    worse = [f"{RUNS[run - 1]}: {runs[run]}" for run in longest_first if runs[run]]
    later = len(mapped_entries(series)) - 1 - change.baselines[-1]
    general = "Too damaged to judge, so the maps show all change"
    if change.general_db is not None:
        general = f"{signed(change.general_db)} dB, which is left out of the maps"
    whose = "Chosen" if change.chosen else "The usual two"
    return [
        Remark("Points worse", raised("; ".join(worse)) or "None"),
        Remark("Whole field", general),
        Remark("Baselines", f"{whose}, with {count(later, 'test')} since"),
    ]


def key(series: Series[FieldTest], local: LocalResult) -> str:
    borrowed = "" if is_standard(series, local) else "They are assumed to hold for these tests too."
    return " ".join(
        filter(None, (_LIMITS, borrowed, _CAUTION, DEFECT_KEY if local.new_defect else ""))
    )


def point_in_words(point: PointChange | None) -> str:
    if point is None:
        return "Not tested"
    change = f"{signed(point.change_db)} dB from a baseline of {plain(point.baseline_db, 0)} dB"
    if point.limit_db is None:
        return f"{change}\nToo damaged to show further loss"
    verdict = f"Worse {RUNS[point.run - 1]}" if point.run else "Within the limit"
    return f"{change}\n{verdict}: 1 retest in 20 falls by {plain(-point.limit_db, 1)} dB"
