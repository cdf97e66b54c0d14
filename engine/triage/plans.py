"""What a review decides: what happens next, and which findings are known from then on."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from engine.errors import SightcastError
from engine.measurements import Eye
from engine.summary import day

_LONGEST_YEARS = 5


class Ending(StrEnum):
    """Why a patient is not recalled."""

    DISCHARGED = "Discharged"
    MOVED = "Moved away"
    DIED = "Died"


@dataclass(frozen=True)
class NextTest:
    kind: str  # the name of its kind
    due: dt.date


Plan = NextTest | Ending


def check_due(due: dt.date, today: dt.date) -> None:
    """A mistyped year would otherwise hide a patient from Recall for ever."""
    if not 0 <= (due - today).days <= _LONGEST_YEARS * 366:
        raise SightcastError(
            f"The next test must be today or within {_LONGEST_YEARS} years, not {day(due)}."
        )


@dataclass(frozen=True)
class Attendance:
    """How far a patient's tests had got at some moment."""

    last_tested: dt.date | None
    tests: int  # in use or not

    def is_before(self, date: dt.date | None, tests: int) -> bool:
        """Whether a test of that date came later. With no date, only the number can tell."""
        if date is None:
            return tests > self.tests
        return self.last_tested is None or date > self.last_tested


@dataclass(frozen=True)
class Known:
    """A finding as it stood when it was first reviewed, so that slow worsening adds up."""

    rule: str
    eye: Eye | None
    part: str
    level: float
    attendance: Attendance  # a later visit brings the finding back as known


@dataclass(frozen=True)
class Decision:
    """It is stored with a review. A patient's latest decision is the one in force."""

    made_on: dt.date
    next_test: NextTest | None = None
    ending: Ending | None = None
    tested: Mapping[str, dt.date] = field(default_factory=dict)  # each kind's last test, as seen
    known: tuple[Known, ...] = ()
    undoes: bool = False  # whether it takes a review back, by repeating the decision before that
    # Tests of other kinds that were planned before, and that `next_test` only comes ahead of.
    afterwards: tuple[NextTest, ...] = ()

    @property
    def plan(self) -> Plan | None:
        return self.next_test or self.ending

    def was_followed_by(self, kind: str, tested: dt.date | None) -> bool:
        """Whether the patient has come for this kind of test since. An older test that was
        imported late is no sign of that, and nor is the rest of the visit that was reviewed."""
        return bool(tested and self.made_on <= tested > self.tested.get(kind, dt.date.min))
