"""Asks once about the unused columns that could change a result, and never about the others."""

import itertools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from engine.errors import AmbiguousError, Question
from engine.measurements import fold
from engine.reading import cells
from engine.reading.columns import TIME_COLUMNS, time_unit_in
from engine.reading.doubts.survey import Spare, Survey, most
from engine.reading.table import NAMING_COLUMNS

_MEANINGS = {
    "patient": "the patient's ID",
    "eye": "the eye",
    "date": "the date of each test",
    "years": "the time from baseline",
    "test": "the number of each visit",
}
_COMPARED_ROWS = 5000
_WHICH_EYE = re.compile(r"worse|worst|better|best|domin|fellow")
_PERSONS_NUMBER = re.compile(
    r"(?<![a-z])(hosp(ital)?|nhs|chi|patient|pt|medical record|mr|emr|ur|unit|folder|chart)"
    r"[\W_]*(no|nr|num|number|id|#)(?![a-z])"
)


@dataclass(frozen=True)
class Suspect:
    spare: Spare
    name: str  # our name for what it may hold
    references: Sequence[str]  # how an answer refers to it, and to its twins for other visits
    beside: Sequence[str] = ()  # the columns that hold the same thing, and would go on doing so


def shared_suspicion(spare: Spare, *, is_timed: bool, stated_eye: str | None) -> str | None:
    """What the column may hold, of the things that every kind of table has.

    With `is_timed`, each row is a test that needs a time of its own.
    """
    survey = spare.survey
    eye_of = partial(cells.parsed, cells.eye)
    if spare.mostly(eye_of):
        if not survey.has("eye") and {*map(eye_of, spare.distinct)} - {stated_eye, None}:
            return "eye"
        if (
            survey.has("eye")
            and not _WHICH_EYE.search(fold(spare.heading))
            and _parts_one_eye(spare)
        ):
            return "eye"
    is_numbered = bool(_PERSONS_NUMBER.search(fold(spare.heading)))
    if not survey.has("patient"):
        if is_numbered or "patient" in spare.hints:
            return "patient"
    elif is_numbered and survey.table.columns["patient"].vague and _regroups_people(spare):
        return "patient"
    return _time_suspicion(spare, survey, is_timed)


def _parts_one_eye(spare: Spare) -> bool:
    """Whether it gives patients two eyes where the table's own column gives each only one, as
    that of a diagnosis or of the dominant eye would."""
    eyes = spare.survey.eyes
    sides = ({cells.parsed(cells.eye, spare.of(row)) for row in rows} - {None} for rows in eyes)
    return len({rows[0]["patient"] for rows in eyes}) == len(eyes) and any(
        len(own) > 1 for own in sides
    )


def _regroups_people(spare: Spare) -> bool:
    """Whether its values and the table's IDs fail to match one to one."""
    if len(spare.distinct) == 1 and spare.survey.eyes:
        return False  # It is the hospital's own code.
    rows = spare.survey.table.rows[:_COMPARED_ROWS]
    pairs = {(row["patient"], spare.of(row)) for row in rows}
    pairs = {pair for pair in pairs if not any(map(cells.is_no_id, pair))}
    return any(len({*side}) < len(pairs) for side in zip(*pairs, strict=True))


def _time_suspicion(spare: Spare, survey: Survey, is_timed: bool) -> str | None:
    """Another measure of time matters only where the table's own cannot order an eye's tests."""
    basis = survey.table.basis if is_timed or survey.table.basis != "age" else None
    is_lacking = basis is None or (is_timed and survey.tied(basis))
    is_coarse = basis == "age" and all(row["age"].isdecimal() for row in survey.table.rows[:100])
    if not (is_lacking or is_coarse) or "birth_date" in spare.hints:
        return None
    is_needed = is_timed and basis is None and not survey.has("test")
    if not (spare.varies or is_needed):
        return None
    if spare.holds_dates:
        return "date"
    if spare.mostly(lambda cell: cells.parsed(cells.duration, cell) is not None):
        return "years"
    if min(spare.numbers(), default=-1) < 0:
        return None
    eyes = [*spare.by_eye()]
    if time_unit_in(spare.heading) or spare.hints & {"time", *TIME_COLUMNS}:
        return "years"
    if not (is_timed and most([len({*own}) == len(own) for own in eyes])):
        return None
    if most([min(own) == 0 for own in eyes]) and not most([_counts(own) for own in eyes]):
        return "years"
    if not is_lacking or (basis is None and survey.has("test")):
        return None
    if most([_counts(own) for own in eyes]):
        return "test" if basis in (None, "age") and not survey.has("test") else None
    return "years" if most([own == sorted(own) for own in eyes if len(own) > 2]) else None


def _counts(values: Sequence[float]) -> bool:
    return all(later - earlier == 1 for earlier, later in itertools.pairwise(sorted(values)))


def best_guesses(suspects: Sequence[Suspect]) -> dict[str, str]:
    """For each name, the likeliest column: one whose heading hints at it, or else the first. As
    many dates as columns of one other thing are visits side by side, so all of them are taken."""
    by_name = defaultdict(list)
    for one in sorted(suspects, key=lambda one: one.name not in one.spare.hints):
        by_name[one.name].append(one)
    sizes = [len(own) for own in by_name.values()]
    visits = len(by_name.get("date", ()))
    is_wide = visits > 1 and sizes.count(visits) > 1 and not suspects[0].spare.survey.eyes
    guesses = {}
    for name, own in by_name.items():
        taken = own if is_wide and len(own) == visits else own[:1]
        guesses[name] = "\n".join([*own[0].beside, *(one.references[0] for one in taken)])
    return guesses


def ask_about_unused(
    suspects: Sequence[Suspect],
    meanings: Mapping[str, str],
    lacking: set[str],
    remarks: Sequence[str],
) -> AmbiguousError:
    """Words the question. It does not offer to leave out a column that the table needs."""
    by_name = defaultdict(list)
    for one in suspects[:20]:
        by_name[one.name].append(one.spare)
    sentences = []
    for name, spares in by_name.items():
        named = " or ".join(
            f"“{cells.shortened(spare.heading) or f'#{spare.index + 1}'}” ({_examples(spare)})"
            for spare in spares[:3]
        )
        sentences.append(f"The column {named} may hold {({**_MEANINGS, **meanings})[name]}.")
    optional = [one for one in suspects if one.name not in lacking]
    if optional:
        them = "it" if len(suspects) == 1 else "them"
        sentences.append(f"Leaving {them} out could change the result.")
    opening = ["Some of the table's headings are unfamiliar."] if lacking and not remarks else []
    text = " ".join([*opening, *remarks, *sentences])
    doubted = tuple(reference for one in optional for reference in one.references)
    question = Question(text, blank=NAMING_COLUMNS, columns=best_guesses(suspects), doubted=doubted)
    return AmbiguousError(question)


def _examples(spare: Spare) -> str:
    return ", ".join(cells.shortened(cell, 20) for cell in spare.distinct[:3])
