"""Octopus EyeSuite's export: one exam a line, with no headings."""

import csv
import re
from dataclasses import replace

from engine.kinds.fields.grids import NOT_SEEN, Point
from engine.kinds.fields.readers.exams import (
    SCREENING,
    Exam,
    catch_rate,
    read_exams,
    screening_error,
)
from engine.reading.answers import Answers
from engine.reading.reading import Reading, refuse

# Columns count from 1, as EyeSuite's do.
_PLAIN = {"patient": 1, "last_name": 2, "first_name": 3, "birth_date": 4, "sex": 5}
_PLAIN |= {"pattern": 19, "date": 27, "time": 28}
_EYE, _SIZE, _STRATEGY, _METHOD, _POINT_COUNT, _CATCH_TRIALS, _POINTS = 18, 20, 23, 24, 30, 33, 44
_EYES = {"0": "OD", "1": "OS", "3": "OU"}
_STRATEGIES = {"0": "Normal", "1": "Dynamic", "3": "Low vision", "6": "TOP", "11": "GATE"}
_SCREENING_STRATEGIES = ("2", "4")  # two-level and one-level
_METHODS = {"0": "", "": "", "1": "SWAP"}
_DURATION = 26
_WHOLE = re.compile(r"^(-?\d+)[.,]0+$")
_NO_PHASE = -1
_OPENING, _OPENING_LINES = 20_000, 5


def is_eyesuite(text: str) -> bool:
    return bool(_delimiter(text))


def read_eyesuite(text: str, answers: Answers) -> Reading:
    exams: list[Exam] = []
    problems: list[str] = []
    notes = []
    delimiter = _delimiter(text)
    for line, source in enumerate(re.split(r"\r\n?|\n", text), start=1):
        cells = _cells(source, delimiter)
        if not any(cells):
            continue
        # A title or headings, which have no run of numbers, may stand above the first exam.
        if not (exams or problems) and not re.search(r"\d\W+\d+\W+\d+\W+\d+\W+\d", source):
            notes.append(f"Line {line}: skipped, since it holds no exam.")
            continue
        try:
            if cells[_STRATEGY] in _SCREENING_STRATEGIES:
                notes.append(f"Line {line}: skipped as {SCREENING}.")
            else:
                exams.append(Exam(_values(cells), _points(cells), line, source))
        except (IndexError, ValueError, OverflowError):
            problems.append(f"Line {line}: the exam is cut short, or its points are not numbers.")
    refuse(problems)
    if not exams:
        raise screening_error("Every exam in the file")
    # EyeSuite's own dates have dots and put the day first. Others are settled as in any table.
    if all(re.fullmatch(r"\d\d?\.\d\d?\.\d+", exam.values["date"]) for exam in exams):
        answers = answers.over(Answers(date_order="dmy"))
    reading = read_exams(exams, answers)
    return replace(reading, notes=notes + reading.notes)


def _delimiter(text: str) -> str:
    """The mark that cuts an opening line into an exam's cells, or none if no mark does."""
    for line in text[:_OPENING].splitlines()[:_OPENING_LINES]:
        for mark in ";,\t":
            if line.count(mark) >= _POINTS and _is_exam(_cells(line, mark)):
                return mark
    return ""


def _is_exam(cells: list[str]) -> bool:
    """An exam has a duration or a time of day in its place, and a count of its points."""
    return (
        len(cells) > _POINTS
        and any(re.match(r"\d\d?:\d\d", cells[column]) for column in (_DURATION, _PLAIN["time"]))
        and cells[_POINT_COUNT].isdecimal()
    )


def _cells(line: str, delimiter: str) -> list[str]:
    """An empty cell goes in front, so that they count from 1."""
    try:
        cells = ["", *(cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), []))]
    except csv.Error:
        return ["", line]
    # A spreadsheet may have written the codes and the points with decimals or a true minus sign.
    return cells[:_EYE] + [_WHOLE.sub(r"\1", cell.replace("−", "-")) for cell in cells[_EYE:]]


def _values(cells: list[str]) -> dict[str, str]:
    positive, false_positive, negative, false_negative = cells[_CATCH_TRIALS : _CATCH_TRIALS + 4]
    return {name: cells[column] for name, column in _PLAIN.items()} | {
        "eye": _EYES.get(cells[_EYE], cells[_EYE]),
        "pattern": cells[_PLAIN["pattern"]] or "unnamed",
        "device": "Octopus",
        "size": f"{cells[_SIZE]} {_METHODS.get(cells[_METHOD], 'nonstandard')}",
        "strategy": _STRATEGIES.get(cells[_STRATEGY], ""),
        "md": "",
        "false_positives": catch_rate(false_positive, positive),
        "false_negatives": catch_rate(false_negative, negative),
    }


def _points(cells: list[str]) -> list[Point]:
    """Five values each, in tenths. Where a point was tested in both phases, their mean counts."""
    points = []
    for start in range(_POINTS, _POINTS + 5 * int(cells[_POINT_COUNT]), 5):
        x, y, *phases, normal = (int(cells[start + offset]) for offset in range(5))
        if measured := [max(phase, 0) for phase in phases if phase != _NO_PHASE]:
            db = sum(measured) / len(measured) / 10
            total = round(db - normal / 10, 2) if normal >= 0 else None
            points.append(Point(x / 10, y / 10, db or NOT_SEEN, total))
    return points
