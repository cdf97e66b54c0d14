"""Whose tests these are. Only an ID says so, and a doubt becomes a question."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace

from engine.errors import AmbiguousError, Blank, Question
from engine.measurements import Person, completed, fold
from engine.reading import cells
from engine.reading.answers import Answers
from engine.reading.cells import BadValueError
from engine.summary import day

_SKIP = {"skip": "leave these tests out"}
_ANOTHER = Blank("patient_id", "ID", "they are another patient's, whose ID is")


class LeftOutError(Exception):
    """The user chose to skip this row."""


def identify(
    person: Person, line: int, find: Callable[[str], Person | None], answers: Answers
) -> Person | None:
    """The patient as they stand with what this line adds, or None where it is to be skipped."""
    if given := answers.on("patient_id", line):
        try:
            person = replace(person, patient_id=cells.patient_id(given))
        except BadValueError as error:
            raise BadValueError(f"the ID that was given {error}") from None
    if not person.patient_id:
        if answers.on("missing_id", line) == "skip":
            return None
        person = replace(person, patient_id=_made_up_id(person, line, answers))
    known = find(person.patient_id)
    return _join(known, person, line, answers) if known else person


def _made_up_id(person: Person, line: int, answers: Answers) -> str:
    """From the name and birth date, so that the same file imported again finds the same patient."""
    can_tell = person.name and person.birth_date
    if can_tell and answers.on("missing_id", line) == "new":
        digest = hashlib.sha256(f"{fold(person.name)} {person.birth_date}".encode())
        return f"NO-ID-{digest.hexdigest()[:10].upper()}"
    choices = {"new": "file them under a made-up ID"} if can_tell else {}
    text = f"Line {line} has no patient ID{_described(person)}."
    blank = Blank("patient_id", "ID", "the patient's ID is")
    raise AmbiguousError(Question(text, "missing_id", choices | _SKIP, blank, line))


def _join(known: Person, new: Person, line: int, answers: Answers) -> Person | None:
    words = [set(re.findall(r"\w+", fold(person.name))) for person in (known, new)]
    if known.birth_date and new.birth_date:
        if known.birth_date == new.birth_date:
            return completed(known, new)
        option, choices = (
            "other_birth_date",
            {
                "keep-first": f"one patient, born {day(known.birth_date)}",
                "use-new": f"one patient, born {day(new.birth_date)}",
            },
        )
    elif words[0] <= words[1] or words[1] <= words[0]:
        return completed(known, new)
    else:
        option, choices = "other_name", {"same-patient": "one patient; keep the first name"}
    answer = answers.on(option, line)
    if answer is None:
        text = (
            f"Line {line} has the ID {new.patient_id}{_described(new)}, "
            f"but that ID is already in use{_described(known)}."
        )
        raise AmbiguousError(Question(text, option, choices | _SKIP, _ANOTHER, line))
    if answer == "use-new":
        known = replace(known, birth_date=new.birth_date)
    return None if answer == "skip" else completed(known, new)


def _described(person: Person) -> str:
    name = f"“{person.name}”" if person.name else "someone"
    if person.birth_date:
        return f" for {name}, born {day(person.birth_date)}"
    return f" for {name}" if person.name else ""
