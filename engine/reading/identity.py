"""When two tests are one and the same."""

import datetime as dt
from enum import Enum, auto

from engine.errors import AmbiguousError, Question
from engine.measurements import Measurement
from engine.reading.cells import BadValueError


class Match(Enum):
    SAME = auto()  # nothing in the two disagrees
    CONFLICT = auto()  # certainly one test, with different values
    SAME_DAY = auto()  # different values and no clock time: a second test, or a changed one
    OTHER_CLOCK = auto()  # the same values at another time of day: a second test, or a wrong clock
    OTHER_EYE = auto()  # the same telling values on the same day, under the other eye
    OTHER_PROTOCOL = auto()  # the same values on the same day, under another protocol
    DIFFERENT = auto()


TIMED_BY = {
    "date": "a date",
    "years": "years from baseline",
    "age": "an age",
    "test": "only a test number",
}
# How far apart two systems' times for one test may be, such as its start and its filing.
_CLOCK_SLACK = dt.timedelta(minutes=30)


def occasion(test: Measurement) -> tuple[object, ...]:
    """Tests with no device UID can be one and the same only where this is equal."""
    position = None if test.basis == "test" else round(test.when.position, 6)
    return (test.setup, test.basis, position, test.label if position is None else None)


def ask_about_change(text: str, option: str, line: int) -> AmbiguousError:
    choices = {
        "keep": "they are two tests; keep both",
        "replace": "this one corrects the other",
        "skip": "the other is right; leave this one out",
    }
    return AmbiguousError(Question(text, option, choices, line=line))


def time_clash(test: Measurement, other: Measurement) -> str | None:
    if test.basis == other.basis:
        return None
    return (
        f"this test has {TIMED_BY[str(test.basis)]}, but the eye's other tests have "
        f"{TIMED_BY[str(other.basis)]}, so they cannot be put in order"
    )


def check_comparable(test: Measurement, other: Measurement) -> None:
    """Two tests of one series must count time the same way, and be the same task."""
    if clash := time_clash(test, other):
        raise BadValueError(f"{clash}; use one or the other")
    if clash := test.clash_with(other):
        raise BadValueError(clash)


def match(first: Measurement, second: Measurement, *, one_file: bool = False) -> Match:
    """Compares two tests of one patient. Those of different files may be rounded differently."""
    same_uid = bool(first.uid) and first.uid == second.uid
    labelled, apart = bool(first.label and second.label), _apart(first, second)
    if occasion(first) != occasion(second) or (labelled and first.label != second.label):
        if same_uid:
            return Match.CONFLICT
        return _filed_apart(first, second)
    if apart is not None and not first.is_timed_like(second, apart):
        if same_uid:
            return Match.CONFLICT
        both_named = first.uid and second.uid  # the device itself says that they are two
        if both_named or not first.values_agree(second, exactly=one_file, same_moment=False):
            return Match.DIFFERENT
        is_one = apart <= _CLOCK_SLACK and _same_signature(first, second)
        return Match.SAME if is_one else Match.OTHER_CLOCK
    marked = labelled or apart is not None
    agree = first.values_agree(second, exactly=one_file, same_moment=marked)
    if agree is None:
        return Match.DIFFERENT
    if agree:
        return Match.SAME
    return Match.CONFLICT if marked or same_uid else Match.SAME_DAY


def is_copy(first: Measurement, second: Measurement) -> bool:
    """Compares tests of two merged records, whose systems' clocks may be hours apart."""
    outcome = match(first, second)
    return outcome is Match.SAME or (
        outcome is Match.OTHER_CLOCK and _same_signature(first, second)
    )


def _apart(first: Measurement, second: Measurement) -> dt.timedelta | None:
    """The gap between two times of day, where both tests have one."""
    if not (first.when.time and second.when.time):
        return None
    one, other = (dt.datetime.combine(dt.date.min, t) for t in (first.when.time, second.when.time))
    return abs(one - other)


def _same_signature(first: Measurement, second: Measurement) -> bool:
    return first.signature is not None and first.signature == second.signature


def _filed_apart(first: Measurement, second: Measurement) -> Match:
    """Whether they may be one day's test under two eyes or protocols. Where both would join one
    series, and so count twice, the main value alone is enough for a doubt."""
    if not first.when.date or first.when.date != second.when.date or (first.uid and second.uid):
        return Match.DIFFERENT
    is_telling = _same_signature(first, second)
    if first.eye != second.eye:
        return Match.OTHER_EYE if is_telling else Match.DIFFERENT
    counts_twice = (first.series_protocol, first.value_in_words) == (
        second.series_protocol,
        second.value_in_words,
    )
    is_doubt = first.protocol != second.protocol and (is_telling or counts_twice)
    return Match.OTHER_PROTOCOL if is_doubt else Match.DIFFERENT
