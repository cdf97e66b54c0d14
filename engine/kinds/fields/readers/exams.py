"""What a perimeter's export holds. It passes the same checks as a table's row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.errors import AmbiguousError, SightcastError
from engine.kinds.fields.grids import Point
from engine.kinds.fields.readers.columns import LABELS
from engine.kinds.fields.readers.table import read_fields
from engine.kinds.fields.readers.values import DEVIATION, SENSITIVITY
from engine.reading import cells
from engine.reading.answers import Answers
from engine.reading.cells import BadValueError
from engine.reading.reading import Reading
from engine.reading.rows import RowReader
from engine.reading.table import table_of
from engine.summary import raised

SCREENING = "a screening test, which has no thresholds"
_NEEDED = {"eye": "which eye was tested", "date": "the date of the test"}
_DEGREES = cells.Quantity(-120, 120, "degrees")


@dataclass(frozen=True)
class Exam:
    values: dict[str, str]  # under our names for a table's columns
    points: Sequence[Point] = ()
    line: int = 1
    source: str = ""  # its own line, in a file that may hold other patients


def read_exams(exams: Sequence[Exam], answers: Answers) -> Reading:
    for exam in exams:
        _check(exam)
    table = table_of([exam.values for exam in exams], [exam.line for exam in exams], LABELS)
    sources = {exam.line: exam.source for exam in exams}

    def worded(text: str) -> str:
        if any(sources.values()):
            return text
        text = text.replace("Line 1: ", "").replace("Line 1", "The file")
        return raised(text)

    try:
        points = {exam.line: exam.points for exam in exams if exam.points}
        reading = read_fields(RowReader(table, answers), points)
    except AmbiguousError as error:
        raise AmbiguousError(replace(error.question, text=worded(error.question.text))) from None
    except SightcastError as error:
        raise SightcastError(worded(str(error))) from None
    return replace(
        reading,
        tests=[replace(found, source=sources[found.line]) for found in reading.tests],
        notes=[*map(worded, reading.notes)],
    )


def catch_rate(failed: object, shown: object) -> str:
    """Unknown, rather than zero, where there were no catch trials."""
    return "" if failed in (None, "") or shown in (None, "", 0, "0") else f"{failed}/{shown}"


def percentage(value: str) -> str:
    """Humphrey writes a negative rate where it has none."""
    return "" if not value or value.startswith("-") else f"{value.removesuffix('%')}%"


def _check(exam: Exam) -> None:
    where = f"Line {exam.line}" if exam.source else "The file"
    for name, meaning in _NEEDED.items():
        if not exam.values[name]:
            raise SightcastError(f"{where} does not give {meaning}.")
    if not (exam.values["md"] or exam.points):
        raise SightcastError(f"{where} has neither an MD nor points. It may be {SCREENING}.")
    if len({(point.x, point.y) for point in exam.points}) < len(exam.points):
        raise SightcastError(f"{where} has two points at one place.")
    for x, y, db, total, pattern, *_ in exam.points:
        checks = (_DEGREES, _DEGREES, SENSITIVITY, DEVIATION, DEVIATION)
        for quantity, value in zip(checks, (x, y, db, total, pattern), strict=True):
            try:
                quantity.check(value or 0)
            except BadValueError as error:
                raise SightcastError(f"{where} has a point whose {value:g} {error}.") from None
