"""An eye's intraocular pressures and targets, whichever kind of test brought them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from itertools import groupby
from statistics import fmean

from engine.measurements import Eye, When
from engine.reading.cells import Quantity
from engine.reading.columns import ColumnName
from engine.summary import Concern, Remark, moment, roughly
from engine.triage.assessment import Measure, Value

IOP = Quantity(1, 90, "mmHg")
IOP_COLUMN = ColumnName(
    "iop",
    "IOP (mmHg)",
    "iop intraocularpressure iopmmhg eyepressure | pressure pressuremmhg gat iopgat iopodos ioprl "
    "ioprele || goldmanniop iopgoldmann gatiop applanation tonometry ioptoday",
)

VERY_HIGH_MMHG, HIGH_MMHG, VERY_LOW_MMHG = 32, 25, 5
# A reading is history once the patient has been measured in any way this long after it.
HISTORY_YEARS = 1.0


class Level(Enum):
    VERY_HIGH = auto()
    HIGH = auto()
    ABOVE_TARGET = auto()
    VERY_LOW = auto()
    ACCEPTABLE = auto()

    @classmethod
    def of(cls, mmhg: float, target: float | None) -> "Level":
        """A target can allow a high pressure, but never a very high one."""
        if mmhg >= VERY_HIGH_MMHG:
            return cls.VERY_HIGH
        if mmhg <= VERY_LOW_MMHG:
            return cls.VERY_LOW
        if target is not None and mmhg <= target:
            return cls.ACCEPTABLE
        if mmhg >= HIGH_MMHG:
            return cls.HIGH
        return cls.ACCEPTABLE if target is None else cls.ABOVE_TARGET

    @property
    def concern(self) -> Concern:
        if self is Level.ACCEPTABLE:
            return Concern.NONE
        return Concern.ALERT if self is Level.VERY_HIGH else Concern.WATCH


@dataclass(frozen=True)
class Iop:
    """One reading, or one target."""

    when: When
    mmhg: float
    key: int = field(default=0, compare=False)  # of the stored test that holds it
    with_field: bool = False

    @property
    def day(self) -> tuple[bool, str | None, float]:
        """A sort key that is equal within a day. Dates come after any other count of time."""
        return self.when.date is not None, self.when.basis, self.when.position


@dataclass(frozen=True)
class IopHistory:
    """Readings and targets, each oldest first. Build one with `of`."""

    readings: tuple[Iop, ...] = ()
    targets: tuple[Iop, ...] = ()  # each holds until the next
    last_seen: When | None = None  # the patient's latest test, where it is known

    @classmethod
    def of(cls, readings: Iterable[Iop], targets: Iterable[Iop] = ()) -> "IopHistory":
        """A field's reading counts only if nothing else gives that pressure on that day. Of two
        targets that were set at one time, the one that was stored later holds."""
        kept, known = [], set()
        for one in sorted(readings, key=lambda one: one.with_field):
            if not (one.with_field and (one.day, one.mmhg) in known):
                kept.append(one)
                known.add((one.day, one.mmhg))
        return cls(
            tuple(sorted(kept, key=lambda one: (one.day, str(one.when.time or ""), one.mmhg))),
            tuple(sorted(targets, key=lambda one: (one.day, str(one.when.time or ""), one.key))),
        )

    def timed_by(self, basis: str | None) -> "IopHistory":
        """The part that can share a time axis with tests that count time in this way."""
        readings, targets = (
            tuple(one for one in own if one.when.basis == basis)
            for own in (self.readings, self.targets)
        )
        return replace(self, readings=readings, targets=targets)

    @cached_property
    def latest(self) -> Iop | None:
        """The highest reading of the last day, so that a peak is never hidden by a second try."""
        return max(self.readings, key=lambda one: (one.day, one.mmhg), default=None)

    @property
    def target(self) -> float | None:
        return self.targets[-1].mmhg if self.targets else None

    @property
    def is_out_of_date(self) -> bool:
        return bool(self.latest and self.last_seen and is_history(self.latest.when, self.last_seen))

    @property
    def level(self) -> Level | None:
        """None where there is no reading, or the latest is out of date."""
        if self.latest is None or self.is_out_of_date:
            return None
        return Level.of(self.latest.mmhg, self.target)

    def target_at(self, reading: Iop) -> float | None:
        return next((one.mmhg for one in self.targets[::-1] if one.day <= reading.day), None)

    def between(self, start: float, end: float) -> Sequence[Iop]:
        """The readings after one position on the time axis, up to and including another."""
        return [one for one in self.readings if start < one.when.position <= end]

    def mean_between(self, start: float, end: float) -> float | None:
        """Each day counts once, so that a day of many readings does not outweigh the rest."""
        days = groupby(self.between(start, end), key=lambda one: one.day)
        means = [fmean(one.mmhg for one in own) for _, own in days]
        return fmean(means) if means else None

    def values(self, eye: Eye) -> list[Value]:
        """For lists and priorities. They have no time of day, so that a day's highest counts."""
        last = {Measure.PRESSURE: self.latest, Measure.TARGET: next(reversed(self.targets), None)}
        return [
            Value(measure, side, one.mmhg, replace(one.when, time=None))
            for side in sides_of(eye)
            for measure, one in last.items()
            if one
        ]

    def remark(self, beside: When | None = None) -> Remark | None:
        """The latest pressure against its target. It is dated unless it is of the day `beside`."""
        if (latest := self.latest) is None:
            if self.target is None:
                return None
            return Remark("Pressure", f"Not measured; target {in_mmhg(self.target)}")
        text = against_target(latest.mmhg, self.target)
        if beside is None or beside.position != latest.when.position:
            day = moment(replace(latest.when, time=None))
            text += f" ({roughly(latest.when) if self.is_out_of_date else day})"
        return Remark("Pressure", text, self.level.concern if self.level else Concern.NONE)


def sides_of(eye: Eye) -> tuple[Eye, ...]:
    """A pressure or a target that is given for both eyes is each eye's own."""
    return (Eye.OD, Eye.OS) if eye is Eye.OU else (eye,)


def is_history(reading: When, last_seen: When) -> bool:
    return (
        reading.basis == last_seen.basis and last_seen.position - reading.position > HISTORY_YEARS
    )


def in_mmhg(mmhg: float) -> str:
    return f"{round(mmhg, 1):g} mmHg"


def against_target(mmhg: float, target: float | None) -> str:
    if target is None:
        return in_mmhg(mmhg)
    if mmhg > target:
        return f"{in_mmhg(mmhg)}, {round(mmhg - target, 2):g} above target"
    return f"{in_mmhg(mmhg)}, target {target:g}"
