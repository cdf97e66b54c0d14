"""The rules that give a patient a priority, and the findings that meet them."""

import datetime as dt
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from engine.measurements import Eye
from engine.summary import Concern


class Priority(IntEnum):
    ROUTINE = 0
    SOON = 1
    URGENT = 2

    @property
    def label(self) -> str:
        return self.name.title()

    @property
    def concern(self) -> Concern:
        """It gives the priority's colour and mark."""
        return (Concern.NONE, Concern.WATCH, Concern.ALERT)[self]


@dataclass(frozen=True)
class Finding:
    """One rule that a patient's tests meet. It is stored, so it holds numbers and codes."""

    rule: str  # the rule's name
    eye: Eye | None  # None where it is about the patient, and OU for both eyes
    date: dt.date | None  # of the latest test that shows it
    level: float = 0.0  # how bad it is, in the unit of the rule's `worse_by`; higher is worse
    numbers: Mapping[str, float] = field(default_factory=dict)  # for its words
    code: str = ""  # likewise
    part: str = ""  # tells apart the findings of one rule and eye, such as those of two protocols
    since: dt.date | None = None  # of the first test that shows it, if it began at one time


@dataclass(frozen=True)
class Rule:
    """One row of the table of priorities.

    Rules of one `subject` describe the same trouble, and are listed from the gravest down. A
    reviewed finding is known until it meets a graver rule of its subject, or until its level has
    risen by `worse_by`. One that began after the review is another finding, and is new.
    """

    name: str  # stored with reviews, so a released name is never changed
    subject: str
    condition: str  # for the table, with every threshold, so that a clinician can check it
    words: Callable[[Finding], str]  # a short reason, in lower case, that does not name the eye
    priority: Priority
    once_known: Priority
    worse_by: float
    unit: str = ""  # of `worse_by`, for the table
    retest_weeks: int | None = None  # how soon the kind's test is repeated, if sooner than usual
