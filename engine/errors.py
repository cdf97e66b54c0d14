"""Failures whose message is written for the user."""

from dataclasses import dataclass


class SightcastError(Exception):
    """A refusal. The command line prints it and the window shows it, both as they are."""


class FitError(SightcastError):
    """A fit crashed or did not converge, so it has no numbers."""


class DamagedFileError(SightcastError):
    """A stored result or prior is missing, altered or unreadable."""


@dataclass(frozen=True)
class Question:
    """Something about a file that only the user knows."""

    text: str
    option: str  # the field of `Answers` that settles it
    choices: dict[str, str]  # value to meaning


class AmbiguousError(SightcastError):
    """A file reads in more than one way. The message names the option that settles it."""

    def __init__(self, question: Question) -> None:
        flag = "--" + question.option.replace("_", "-")
        ways = " or ".join(f"{flag} {key} ({text})" for key, text in question.choices.items())
        super().__init__(f"{question.text} Give {ways}.")
        self.question = question
