"""Random clinics in random mixes of shapes, and tables damaged at random."""

import io
import itertools
import random
import zipfile
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import AmbiguousError, SightcastError
from engine.kinds.fields.grids import GRIDS
from engine.kinds.registry import readers
from engine.reading.account import Account
from engine.reading.answers import Answers
from tests.support import ROOT, letter_table, read
from tests.tables import as_csv, as_workbook, clinic_of

HEADINGS = {
    "patient": ["patient", "Patient ID", "MRN", "Nummer"],
    "eye": ["eye", "Laterality", "Auge"],
    "date": ["date", "Test Date", "Datum"],
    "md": ["md", "MD (dB)", "Mean deviation", "Wert"],
    "false_positives": ["FP", "False positives (%)", "Falsch"],
    "pattern": ["Pattern", "Muster"],
}
EYES = [("OD", "OS"), ("R", "L"), ("Right", "Left"), ("rechts", "links")]
WITH_EYE = ["{0} {1}", "{1}_{0}", "{0} ({1})"]
WITH_VISIT = ["{0} {1}", "{0}_{1}", "V{1} {0}", "Visit {1} {0}"]
SHAPES = ["eyes", "visits", "points", "blanks", "idle", "extras", "printed", "workbook", "sheets"]


def written(visits, patterns, shapes, rng):
    """Gives the file, and the answers of someone who knows what it holds."""
    names = {name: rng.choice(own) for name, own in HEADINGS.items()}
    sides = dict(zip(("OD", "OS"), rng.choice(EYES), strict=True))
    with_eye, with_visit = rng.choice(WITH_EYE), rng.choice(WITH_VISIT)
    date_form = rng.choice(["{:%Y-%m-%d}", "{:%d/%m/%Y}", "{:%d %b %Y}"])
    days = defaultdict(dict)
    lines = defaultdict(dict)
    for visit in visits:
        number = days[visit.patient].setdefault(visit.date, len(days[visit.patient]) + 1)
        shared = {names["patient"]: visit.patient}
        if "eyes" not in shapes:
            shared[names["eye"]] = sides[visit.eye]
        own = {
            "date": date_form.format(visit.date),
            "md": f"{visit.md} dB P<5%" if "printed" in shapes else visit.md,
            "false_positives": visit.false_positives,
            "pattern": patterns[visit],
        }
        line = lines[*shared.values(), 0 if "visits" in shapes else number]
        line |= shared
        for name, value in own.items():
            heading = names[name]
            if "eyes" in shapes and name != "date":
                heading = with_eye.format(heading, sides[visit.eye])
            line[with_visit.format(heading, number) if "visits" in shapes else heading] = value
    records = [lines[key] for key in sorted(lines)]
    if "points" in shapes:
        records = [
            record | {"Point": number, "Sensitivity": rng.randint(20, 32)}
            for record in records
            for number in range(1, len(GRIDS[record[names["pattern"]]]) + 1)
        ]
    if "extras" in shapes:
        for record in records:
            record |= {"Technician": rng.choice(["AB", "CD"]), "Fovea": rng.randint(30, 38)}
    headings = list(dict.fromkeys(heading for record in records for heading in record))
    rows = [[record.get(heading, "") for heading in headings] for record in records]
    half = next((i for i, row in enumerate(rows) if row[0] != rows[0][0]), None)
    parts = [rows[:half], rows[half:]] if "sheets" in shapes and half else [rows]
    merged = []
    for part in parts:
        if "idle" in shapes:
            part.insert(0, [part[0][0], *[""] * (len(headings) - 1)])
        start = 2
        for _, block in itertools.groupby(part, lambda row: row[0]) if "blanks" in shapes else ():
            block = list(block)
            merged.append(f"A{start}:A{start + len(block) - 1}")
            start += len(block)
            for row in block[1:]:
                row[0] = ""
    if "workbook" in shapes or len(parts) > 1:
        sheets = {
            f"Part {name}": [headings, *part] for name, part in zip("XY", parts, strict=False)
        }
        content = as_workbook(sheets, merged if len(parts) == 1 and rng.random() < 0.5 else ())
    else:
        content = as_csv([headings, *parts[0]], rng.choice(",;\t"))
    if "eyes" in shapes:
        del names["eye"]
    truth = {"date_order": "dmy", "md_loss": "negative", "blank_cells": "above"}
    return content, Answers(truth, columns=names)


def check_round_trip(seed, shapes):
    rng = random.Random(seed)
    if "points" in shapes:
        shapes = shapes - {"eyes", "visits"}
    visits = clinic_of(rng, 1 if "points" in shapes else rng.randint(1, 3), (3, 5))
    patterns = {visit: rng.choice(["24-2", "24-2", "10-2"]) for visit in visits}
    content, truth = written(visits, patterns, shapes, rng)
    expected = sorted(
        (*visit[:4], visit.false_positives >= 15, patterns[visit]) for visit in visits
    )
    for answers in (Answers(), truth):
        try:
            tests = readers().read(content, answers).tests
        except AmbiguousError:
            assert answers is not truth
            continue
        assert expected == sorted(
            (f.patient_id, t.eye, t.when.date, t.md, bool(t.default_exclusion), t.protocol)
            for f in tests
            for t in [f.test]
        )


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.frozensets(st.sampled_from(SHAPES)))
def test_a_clinic_in_any_mix_of_shapes_reads_back_the_same_or_asks(seed, shapes):
    check_round_trip(seed, shapes)


JUNK = [
    *("", " ", "0", "1", "-1", "1e999", "nan", "9" * 400, "OD", "md", "MD OD", "date 2", "x", "l1"),
    *("24-2", "3/0", "<0", "2020-13-45", "29/02/01", "12:61", '"', "\n", "é", "٣", "²", "z3", "%"),
    *("6 months", "#3", "point", "event", "N/A", "=1+1", "\ufeff", "(", "Two Zone", "coefficient"),
]
SEEDS = [
    *(path.read_bytes() for path in sorted((ROOT / "tests/cases/tables").glob("*-a.?s?*"))),
    letter_table().encode(),
    b"patient,eye,date,row,score\n1,OD,2020-01-20,A,5\n1,OD,2020-01-20,B,S\n",
    b"patient,eye,pupil,z7,z8,z12\n1,OD,5,.1,.2,.3\n",
    b"patient,eye,pupil,mode,coefficient\n1,OD,5,7,.1\n1,OD,5,8,.2\n1,OD,5,12,.3\n",
    b"patient,eye,date,event\n1,OD,2020-01-20,SLT\n",
]


def damaged(content, rng):
    if content.startswith(b"PK"):
        saved, source = io.BytesIO(), zipfile.ZipFile(io.BytesIO(content))
        target = rng.choice([name for name in source.namelist() if name.startswith("xl/")])
        with zipfile.ZipFile(saved, "w") as archive:
            for name in source.namelist():
                parts = source.read(name).split(mark := rng.choice([b'"', b"v>"]))
                if name == target or "worksheets" in name:
                    parts[rng.randrange(len(parts))] = rng.choice(JUNK).encode() + b"</" * (
                        mark == b"v>"
                    )
                archive.writestr(name, mark.join(parts))
        return saved.getvalue()
    rows = [line.split(",") for line in content.decode("latin-1").splitlines()[:60]]
    for _ in range(rng.randint(1, 4)):
        column, junk, way = rng.randrange(len(rows[0])), rng.choice(JUNK), rng.randrange(6)
        for row in [rows[:1], [rng.choice(rows)], rows[1:], rows, rows, rows[1::2]][way]:
            own = row[column : column + 1]
            row[column : column + 1] = {3: own * 2, 4: own[:-1] if len(row) > 1 else own}.get(
                way, [junk]
            )
    return "\n".join(map(",".join, rows)).encode()


def check_damage(seed):
    rng = random.Random(seed)
    content, answers = damaged(rng.choice(SEEDS), rng), Answers()
    for _ in range(4):  # each question is answered somehow, to reach what lies behind it
        try:
            reading = readers().read(content, answers, account=Account())
        except AmbiguousError as error:
            question = error.question
            if question.choices:
                answers = answers.plus(question.option, rng.choice([*question.choices]))
            answers = Answers(columns=question.columns).over(answers)
            assert len(question.text) < 2000
        except SightcastError as error:
            assert str(error).endswith(".")  # noqa: PT017
            assert len(str(error)) < 3000  # noqa: PT017
            return
        else:
            assert all(found.patient_id in reading.people for found in reading.tests)
            return


@pytest.mark.parametrize("start", [0, 120])
def test_a_damaged_table_gives_a_reading_a_question_or_a_clear_refusal(start):
    for seed in range(start, start + 120):
        check_damage(seed)


def test_a_released_clinics_layouts_keep_their_hashes():
    text = "Patient ID,Eye,Test Date,MD_OD,It's,É\n1,OD,2020-01-20,-1,a,b\n"
    assert (
        read(text, columns={"md": "MD_OD"}).layout
        == "8e5de2cbaff043a253a666e113a403f3ff74ae9d9b54bc48b2f249bc5759702f"
    )
