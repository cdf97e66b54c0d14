"""Writes tables in the shapes that people keep them in, and reads them back."""

import csv
import datetime as dt
import io
import random
from typing import NamedTuple

import openpyxl

from engine.errors import AmbiguousError
from engine.kinds.registry import readers
from engine.reading.answers import Answers


class Visit(NamedTuple):
    patient: str
    eye: str
    date: dt.date
    md: float
    false_positives: int


def clinic_of(rng, patients=3, visits=(4, 7)):
    """Both eyes are tested at most visits, and each has one unreliable test."""
    found = []
    for number in range(patients):
        date, eyes = dt.date(2015, 1, 1) + dt.timedelta(rng.randrange(700)), {}
        for eye in ("OD", "OS"):
            eyes[eye] = (rng.uniform(-12, -2), rng.uniform(-0.7, 0))
        for visit in range(rng.randint(*visits)):
            date += dt.timedelta(rng.randrange(150, 260))
            for eye, (start, rate) in eyes.items():
                md = round(start + rate * visit + rng.gauss(0, 0.4), 2)
                rate = 30 if visit == 2 else rng.choice([0, 0, 1, 2, 3, 5, 7])
                if visit < 3 or rng.random() < 0.9:
                    found.append(Visit(f"T{100 + number}", eye, date, md, rate))
    return found


VISITS = clinic_of(random.Random(1))


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def as_workbook(sheets, merged=(), formats=None):
    """`sheets` is a list of rows, or maps names to such lists. `formats` is by column letter."""
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in (sheets if isinstance(sheets, dict) else {"Fields": sheets}).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
        for block in merged:
            sheet.merge_cells(block)
        for letter, code in (formats or {}).items():
            for cell in sheet[letter][1:]:
                cell.number_format = code
    book.save(saved)
    return saved.getvalue()


def long_rows(visits=VISITS, **more):
    """A row for each test. Further columns are functions of a test and its place in its eye."""
    rows, seen = [["patient", "eye", "date", "md", *more]], {}
    for visit in visits:
        place = seen[visit[:2]] = seen.get(visit[:2], -1) + 1
        rows.append([*visit[:4], *(value(visit, place) for value in more.values())])
    return rows


def visits_in(reading):
    return sorted((f.patient_id, f.test.eye, f.test.when.date, f.test.md) for f in reading.tests)


def without_rates(visits=VISITS):
    return sorted(visit[:4] for visit in visits)


def question_about(content, **answers):
    try:
        readers().read(content, Answers(**answers))
    except AmbiguousError as error:
        return error.question
    raise AssertionError("It was read without a question.")


def read_as_guessed(content, **answers):
    """Accepts what each question about columns suggests. Gives the reading and the questions."""
    given, asked = Answers(**answers), []
    while True:
        try:
            return readers().read(content, given), asked
        except AmbiguousError as error:
            if not error.question.columns or error.question in asked:
                raise
            asked.append(error.question)
            given = Answers(columns=error.question.columns).over(given)
