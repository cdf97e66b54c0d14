"""Failures whose message is written for the user."""

import re
import shlex
from dataclasses import dataclass, field
from enum import StrEnum


class SightcastError(Exception):
    """A refusal. The command line prints it and the window shows it, both as they are."""


class NoTestError(SightcastError):
    """A file is sound, but holds no test that can be used, so nobody has anything to decide."""

    def __init__(self, message: str, sort: str) -> None:
        super().__init__(message)
        self.sort = sort  # "raw-data", "screening" or "other"


class Breakdown(StrEnum):
    """The ways in which a fit can fail. Each is worded with the numbers of its `FitFailure`."""

    NOT_STARTED = (
        "The Stan program could not start (system error {:.0f}). "
        "Installing Sightcast again restores it."
    )
    STOPPED = "The Stan program stopped before it finished (exit code {:.0f})."
    INCOMPLETE = "Stan's output is incomplete; the disk may be full."
    NOT_CONVERGED = (
        "The fit did not converge (largest R-hat {:.3f}, smallest ESS {:,.0f}, "
        "{:,.0f} divergent of {:,.0f} draws)."
    )


@dataclass(frozen=True)
class FitFailure:
    """Why a series has no result, as it is stored."""

    breakdown: Breakdown
    numbers: tuple[float, ...] = ()

    def __str__(self) -> str:
        return self.breakdown.format(*self.numbers)


class FitError(SightcastError):
    """A fit crashed or did not converge, so it has no numbers."""

    def __init__(self, breakdown: Breakdown, *numbers: float) -> None:
        self.failure = FitFailure(breakdown, tuple(map(float, numbers)))
        super().__init__(str(self.failure))


class DamagedFileError(SightcastError):
    """A stored result or prior is missing, altered or unreadable."""


class DamagedRecordError(SightcastError):
    """A stored test or event fails its checksum, so nothing is computed from its chart."""

    def __init__(self, patient_id: str, what: str) -> None:
        self.patient_id = patient_id
        super().__init__(
            f"The record of patient {patient_id} is damaged ({what}), so it has no result. "
            "Restore a backup, or discard what is damaged and import it again."
        )


class UnreachableError(SightcastError):
    """A server, folder or disk cannot be reached or written. The same request may work later."""


class BusyError(UnreachableError):
    """Another writer, such as a long import, has the clinic for now."""


class LostRecordsError(SightcastError):
    """A clinic's database is missing, empty or unreadable, so it needs to be restored."""


class SignInError(SightcastError):
    """A shared clinic's server wants another user or password."""


@dataclass(frozen=True)
class Blank:
    """An answer that is typed rather than chosen."""

    option: str
    placeholder: str  # such as ID
    meaning: str


@dataclass(frozen=True)
class Question:
    """Something about a file that only the user knows."""

    text: str
    option: str = ""  # the option that `choices` are for
    choices: dict[str, str] = field(default_factory=dict)  # value to meaning
    blank: Blank | None = None
    line: int | None = None  # where the question is about one patient or test
    columns: dict[str, str] = field(default_factory=dict)  # our guess at some, as in `Answers`
    doubted: tuple[str, ...] = ()  # the headings of unused columns, which may be left unused
    sheet: str = ""  # a sheet that may be skipped instead


def flag_of(option: str) -> str:
    renamed = {"columns": "column", "eye": "tested-eye"}
    renamed |= {"ignored": "ignore-column", "skipped_sheets": "skip-sheet"}
    return "--" + renamed.get(option, option.replace("_", "-"))


def _argument(text: str) -> str:
    """Quotes a user's text, so that it stays text when the message is pasted into a shell."""
    if re.fullmatch(r"[\w.=-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


class AmbiguousError(SightcastError):
    """A file reads in more than one way. The message names the options that settle it."""

    def __init__(self, question: Question) -> None:
        flag = flag_of(question.option)
        ways = [f"{flag} {_argument(key)} ({text})" for key, text in question.choices.items()]
        guesses = [
            f"--column {_argument(f'{name}={heading}')}"
            for name, headings in question.columns.items()
            for heading in headings.split("\n")
        ]
        if guesses:
            ways.insert(0, f"{' '.join(guesses)} (if that is right)")
        if (blank := question.blank) and not question.doubted:
            place = "" if question.line is None else f"{question.line:d}="
            ways.append(f"{flag_of(blank.option)} {place}{blank.placeholder} ({blank.meaning})")
        if question.doubted:
            ignoring = (f"--ignore-column {_argument(one)}" for one in question.doubted)
            ways.append(f"{' '.join(ignoring)} ({'if not' if guesses else 'to leave it out'})")
        if question.sheet:
            ways.append(f"--skip-sheet {_argument(question.sheet)} (to leave it out)")
        super().__init__(f"{question.text} Give {' or '.join(ways)}.")
        self.question = question
