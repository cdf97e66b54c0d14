"""Octopus EyeSuite's export: one exam a line, with no headings."""

import re
from dataclasses import replace

from engine.errors import SightcastError
from engine.kinds.fields.grids import NOT_SEEN, Point
from engine.kinds.fields.readers.exams import SCREENING, Exam, catch_rate, read_exams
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
_NO_PHASE = -1


def is_eyesuite(text: str) -> bool:
    cells = text.lstrip("\r\n")[:2000].partition("\n")[0].split(";")
    return len(cells) > _POINTS and bool(re.fullmatch(r"\d+\.\d+\.\d+", cells[_PLAIN["date"] - 1]))


def read_eyesuite(text: str, answers: Answers) -> Reading:
    exams, problems, notes = [], [], []
    for line, source in enumerate(re.split(r"\r\n?|\n", text), start=1):
        cells = ["", *(cell.strip().strip('"') for cell in source.split(";"))]
        if not any(cells):
            continue
        try:
            if cells[_STRATEGY] in _SCREENING_STRATEGIES:
                notes.append(f"Line {line}: skipped as {SCREENING}.")
            else:
                exams.append(Exam(_values(cells), _points(cells), line, source))
        except (IndexError, ValueError):
            problems.append(f"Line {line}: the exam is cut short, or its points are not numbers.")
    refuse(problems)
    if not exams:
        raise SightcastError(f"Every exam in the file is {SCREENING}.")
    reading = read_exams(exams, answers.plus("date_order", "dmy"))
    return replace(reading, notes=notes + reading.notes)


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
