"""Whose tests these are. Only an ID says so, and a doubt becomes a question."""

import hashlib
import re
from collections.abc import Callable, Collection
from dataclasses import replace

from engine.errors import AmbiguousError, Blank, Question
from engine.measurements import Person, completed, fold
from engine.reading import cells
from engine.reading.answers import Answers
from engine.reading.cells import BadValueError
from engine.summary import day, in_words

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
    if cells.is_no_id(person.patient_id):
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


def disagreements(one: Person, other: Person) -> list[str]:
    """The details that suggest two people. With one birth date, names need share only a word."""
    first, second = (set(re.findall(r"\w+", fold(person.name))) for person in (one, other))
    both_born = bool(one.birth_date and other.birth_date)
    names_fit = first <= second or second <= first or (both_born and bool(first & second))
    differing = {
        "birth date": both_born and one.birth_date != other.birth_date,
        "name": not names_fit,
        "sex": bool(one.sex and other.sex) and one.sex != other.sex,
    }
    return [detail for detail, differs in differing.items() if differs]


def _join(known: Person, new: Person, line: int, answers: Answers) -> Person | None:
    if not (differing := disagreements(known, new)):
        return completed(known, new)
    if known.birth_date and new.birth_date and "birth date" in differing:
        option = "other_birth_date"
        choices = {
            "keep-first": f"one patient, born {day(known.birth_date)}",
            "use-new": f"one patient, born {day(new.birth_date)}",
        }
    else:
        option = "other_name"
        choices = {"same-patient": f"one patient; keep the first {in_words(differing)}"}
    answer = answers.on(option, line)
    if answer is None:
        text = (
            f"Line {line} has the ID {new.patient_id}{_described(new, differing)}, "
            f"but that ID is already in use{_described(known, differing)}."
        )
        raise AmbiguousError(Question(text, option, choices | _SKIP, _ANOTHER, line))
    if answer == "use-new":
        known = replace(known, birth_date=new.birth_date)
    return None if answer == "skip" else completed(known, new)


def _described(person: Person, differing: Collection[str] = ()) -> str:
    name = f"“{person.name}”" if person.name else "someone"
    if "sex" in differing:
        name += f" ({person.sex.lower()})"
    if person.birth_date:
        return f" for {name}, born {day(person.birth_date)}"
    return f" for {name}" if person.name or "sex" in differing else ""
