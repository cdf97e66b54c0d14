"""Tables that do not have one row for each test, and workbooks."""

import datetime as dt
import itertools
import random

import pytest

from engine.clinic.results.estimating import read_event_file
from engine.errors import SightcastError
from engine.kinds.fields.grids import GRIDS
from engine.kinds.fields.readers.visits import read_visits
from engine.reading.answers import Answers
from tests.devices import point_table
from tests.support import chart_of, read, store
from tests.tables import (
    VISITS,
    as_csv,
    as_workbook,
    long_rows,
    question_about,
    read_as_guessed,
    visits_in,
    without_rates,
)

BOTH_EYES = [("1", "OD", -5.5, 0.2), ("1", "OS", -1.5, 0.02)]
TWO_VISITS = [(dt.date(2020, 1, 20), -1.5), (dt.date(2021, 1, 20), -2.5)]


@pytest.mark.parametrize(
    "headings",
    [
        "MD (OD),MD (OS),FP (OD),FP (OS)",
        "RE MD,LE MD,RE FP%,LE FP%",
        "Right eye MD (dB),Left eye MD (dB),Right eye false positives,Left eye false positives",
        "md_r,md_l,fp_r,fp_l",
        "mdRight,mdLeft,fpRight,fpLeft",
        "MDOD,MDOS,FPOD,FPOS",
        "MD rechts,MD links,FP rechts,FP links",
        "OD.MD,OI.MD,OD.FP,OI.FP",
        "右眼MD,左眼MD,右眼FP,左眼FP",
        "VF MD R (dB),VF MD L (dB),False pos. R,False pos. L",
        "Mean deviation - right eye (OD),Mean deviation - left eye (OS),FP OD,FP OS",
        "MD,,FP,\n,,OD,OS,OD,OS",
    ],
)
def test_eyes_side_by_side(headings):
    reading = read(f"patient,date,{headings}\n1,2020-01-20,-5.5,-1.5,20,2\n")
    found = [(f.patient_id, f.test.eye, f.test.md, f.test.false_positives) for f in reading.tests]
    assert found == BOTH_EYES


def test_captions_over_the_headings_name_the_eyes():
    rows = [["patient", "date", "Right eye", "", "Left eye", ""], ["", "", "MD", "FP", "MD", "FP"]]
    rows.append(["1", "2020-01-20", -5.5, 20, -1.5, 2])
    merged = as_workbook([["Clinic"], *rows], ["A2:A3", "B2:B3", "C2:D2", "E2:F2"])
    lower = as_csv([["", "", *rows[0][2:]], ["patient", "date", *rows[1][2:]], rows[2]])
    for content in (as_csv(rows), merged, lower):
        tests = read(content).tests
        assert [(f.patient_id, f.test.eye, f.test.md, f.test.false_positives) for f in tests] == (
            BOTH_EYES
        )


def test_unknown_words_for_the_eyes_in_headings_are_asked_about():
    text = b"patient,date,MD D,MD I\n1,2020-01-20,-5.5,-1.5\n"
    assert question_about(text).option == "eye_codes"
    assert [(f.test.eye, f.test.md) for f in read(text, eye_codes="I-left").tests] == [
        ("OD", -5.5),
        ("OS", -1.5),
    ]
    assert "MD lewe" in question_about(text.replace(b"MD D,MD I", b"MD OD,MD lewe")).text


@pytest.mark.parametrize("other", ["IOP", "Score", "Foveal sensitivity", "Threshold"])
def test_one_md_is_never_given_to_both_eyes(other):
    text = f"patient,eye,date,md,{other} OD,{other} OS\n1,OS,2020-01-20,-5,21,15\n"
    (found,) = read(text).tests
    assert (found.test.eye, found.test.iop) == ("OS", 15 if other == "IOP" else None)
    assert question_about(text.replace("eye", "Oko").encode()).columns == {"eye": "Oko"}


@pytest.mark.parametrize(
    ("headings", "columns"),
    [
        ("Date 1,MD 1,Date 2,MD 2", {}),
        ("Date,MD,Date,MD", {}),
        ("date,md,date.1,md.1", {}),
        ("Date...3,MD...4,Date...5,MD...6", {}),
        ("V1_date,V1_MD,V2_date,V2_MD", {}),
        ("Visit 1 Date,Visit 1 MD (dB),Visit 2 Date,Visit 2 MD (dB)", {}),
        ("Date (visit 1),MD (visit 1),Date (visit 2),MD (visit 2)", {}),
        ("Baseline date,Baseline MD,Latest date,Latest MD", {}),
        ("testdate1,md1,testdate2,md2", {}),
        ("Visit 1,,Visit 2,\n,,Date,MD,Date,MD", {}),
        ("Fecha 1,DM 1,Fecha 2,DM 2", {"date": "Fecha", "md": "DM 1"}),
        ("Antes,DM inicial,Luego,DM final", {"date": "Antes\nLuego", "md": "DM inicial\nDM final"}),
    ],
)
def test_visits_side_by_side(headings, columns):
    text = f"patient,eye,{headings}\n1,OD,2020-01-20,-1.5,2021-01-20,-2.5\n"
    found = read(text, columns=columns, md_loss="negative").tests
    assert [(f.test.when.date, f.test.md) for f in found] == TWO_VISITS


@pytest.mark.parametrize(
    "headings",
    ["Fecha 1,MD 1,Fecha 2,MD 2", "Visit 1,MD 1,Visit 2,MD 2", "T1,DM1,T2,DM2", "Antes,A,Luego,Z"],
)
def test_visits_side_by_side_under_unknown_headings_are_guessed(headings):
    text = f"patient,eye,{headings}\n1,OD,2020-01-20,-1.53,2021-01-20,-2.53\n"
    reading, _ = read_as_guessed(text.encode(), md_loss="negative")
    assert [f.test.when.date for f in reading.tests] == [date for date, _ in TWO_VISITS]


@pytest.mark.parametrize(
    ("headings", "answers"),
    [
        ("MD baseline,MD 6 months,MD 1 year", {}),
        ("md_0m,md_6m,md_12m", {}),
        ("MD,MD M6,MD M12", {}),
        ("MD1,MD2,MD3", {"visit_months": 6}),
        ("Baseline,Month 6,Month 12", {"columns": {"md": "Month 6"}}),
    ],
)
def test_times_in_the_headings(headings, answers):
    found = read(f"patient,eye,age,{headings}\n1,OD,60,-3,-4,-5\n", **answers).tests
    assert [(f.test.when.years, f.test.md) for f in found] == [(0, -3), (0.5, -4), (1, -5)]


def test_one_of_several_numbered_columns_can_still_be_chosen_alone():
    text = "patient,eye,years,md,IOP 1,IOP 2\n1,OD,0,-3,15,19\n"
    assert read(text, columns={"iop": "IOP 2"}).tests[0].test.iop == 19


def test_patterns_side_by_side_and_columns_of_one_visit():
    found = read("patient,eye,date,MD 24-2,MD 10-2\n1,OD,2020-01-20,-3,-9\n").tests
    assert [(f.test.protocol, f.test.md) for f in found] == [("24-2", -3), ("10-2", -9)]
    text = "patient,eye,date,md,fp,pattern,date 2,md 2\n1,OD,2020-01-20,-3,30,10-2,2021-01-20,-4\n"
    found = [(f.test.protocol, f.test.false_positives) for f in read(text).tests]
    assert found == [("10-2", 0.3), ("10-2", None)]


def test_other_kinds_and_side_tables_take_the_same_shapes(write):
    values = "patient,date,frequency,logCS OD,logCS OS\n1,2020-01-20,3,1.5,1.1\n"
    assert [f.test.values[0].log_cs for f in read(values).tests] == [1.5, 1.1]
    modes = "patient,pupil,z7 OD,z8 OD,z12 OD,z7 OS,z8 OS,z12 OS\n1,5,.1,.2,.3,.4,.5,.6\n"
    stacked = "patient,eye,pupil,n,m,coefficient\n" + "".join(
        f"1,{eye},5,{mode},{value / 10}\n"
        for value, (eye, mode) in enumerate(
            itertools.product(["OD", "OS"], ["3,-1", "3,1", "4,0"]), 1
        )
    )
    assert [f.test for f in read(modes).tests] == [f.test for f in read(stacked).tests]
    assert dict(read(modes).tests[1].test.coefficients) == {7: 0.4, 8: 0.5, 12: 0.6}
    events = write("Pt,date,Event OD,Event OS\n1,2020-01-20,SLT,\n,2021-01-20,,Phaco\n")
    answers = Answers(columns={"patient": "Pt", "md": "Defect"}, blank_cells="above")
    found = read_event_file(events, answers).events
    assert [(e.patient_id, e.event.eye, e.event.kind) for e in found] == [
        ("1", "OD", "Laser"),
        ("1", "OS", "Cataract"),
    ]
    visits = write("patient,date (right),date (left)\n1,15/01/61,15/02/61\n")
    found = read_visits(visits, Answers(date_order="dmy"), ["1"])
    assert [when.date for when in found.values()] == [dt.date(2061, 1, 15), dt.date(2061, 2, 15)]


def point_rows(headings, place, grid="24-2"):
    """The two fields of `point_table`, with a row for each point."""
    rows = [["patient", "eye", "date", "age", *headings]]
    values = point_table("1,OD,2020-01-20,60").splitlines()[1].split(",")[4:]
    for eye in ("OD", "OS"):
        for number, ((x, y), db) in enumerate(zip(GRIDS[grid], itertools.cycle(values)), 1):
            rows.append(["1", eye, "2020-01-20", 60, *place(number, x, y, eye), db])
    return rows


@pytest.mark.parametrize(
    ("headings", "place", "questions"),
    [
        (["x", "y", "dB"], lambda n, x, y, eye: (x if eye == "OD" else -x, y), 0),
        (["X (deg)", "Y (deg)", "Threshold"], lambda n, x, y, eye: (x, y), 0),
        (["Location", "Sensitivity"], lambda n, x, y, eye: [f"l{n}"], 0),
        (["point", "sens"], lambda n, x, y, eye: [n - 1], 0),
        (["Point", "Schwelle"], lambda n, x, y, eye: [n], 1),
        (["Punkt", "Schwelle"], lambda n, x, y, eye: [n], 1),
        (["Horiz", "Vert", "Seuil"], lambda n, x, y, eye: (int(x), int(y)), 1),
    ],
)
def test_a_row_for_each_point(headings, place, questions):
    reading, asked = read_as_guessed(as_csv(point_rows(headings, place)))
    clean = read(point_table("1,OD,2020-01-20,60", "1,OS,2020-01-20,60"))
    assert ([f.test for f in reading.tests], len(asked)) == (
        [f.test for f in clean.tests],
        questions,
    )
    assert len(reading.tests[0].source.splitlines()) == 55


def test_a_left_10_2_is_not_turned_on_a_guess():
    content = as_csv(point_rows(["x", "y", "dB"], lambda n, x, y, eye: (x, y), "10-2"))
    assert question_about(content).option == "left_eyes"
    right, left = (f.test for f in read(content, left_eyes="mirrored").tests)
    assert {(-p.x, p.y, p.db) for p in left.points} == {(p.x, p.y, p.db) for p in right.points}


def test_dozens_of_tests_in_a_day_raise_a_question():
    text = "patient,eye,date,md\n" + "".join(f"1,OD,2020-01-20,-{n % 9 + 2}\n" for n in range(52))
    assert "52 tests on one day" in question_about(text.encode()).text
    assert len(read(text, many_tests="keep").tests) == 9
    placed = "patient,eye,date,point,md\n"
    placed += "".join(f"1,OD,2020-01-20,{n + 1},-{n % 2 + 2}\n" for n in range(52))
    (found,) = read(placed).tests
    assert (found.test.md, found.test.points) == (pytest.approx(-2.5, abs=0.1), ())


def blanked(rows, columns):
    """Leaves out a cell where it and those before it repeat the row above."""
    return rows[:2] + [
        ["" if i < columns and row[: i + 1] == above[: i + 1] else c for i, c in enumerate(row)]
        for above, row in itertools.pairwise(rows[1:])
    ]


@pytest.mark.parametrize("columns", [1, 2])
def test_blanks_under_a_filled_cell_raise_one_question(columns):
    content = as_csv(blanked(long_rows(sorted(VISITS)), columns))
    assert question_about(content).option == "blank_cells"
    assert visits_in(read(content, blank_cells="above")) == without_rates()
    assert question_about(content, blank_cells="missing").line == 3


def test_a_forgotten_date_or_another_name_is_not_filled_in():
    rows = blanked(long_rows(sorted(VISITS)), 2)
    rows[3][2] = ""
    with pytest.raises(SightcastError, match="Line 4: date is empty"):
        read(as_csv(rows), blank_cells="above")
    text = b"patient,name,eye,years,md\n1,Sim A,OD,0,-1\n,,OD,1,-2\n,Sim B,OD,0,-9\n"
    assert question_about(text, blank_cells="above").line == 4


def test_rows_with_no_test_are_counted_and_still_describe_their_patient():
    rows = long_rows(dob=lambda *_: "")
    rows[1:1] = [["T100", "", "", "", "1950-01-20"], ["T100", "OD", "2019-01-20", "not done"]]
    reading = read(as_csv([*rows, ["Mean", "", "", -6.2]]))
    assert visits_in(reading) == without_rates()
    assert reading.people["T100"].birth_date.year == 1950
    assert "Left out 3 rows" in reading.notes[0]
    assert "“not done”" in reading.notes[0]
    assert len(read("patient,date,MD OD,MD OS\n1,2020-01-20,-3,-4\nMean,,-3,-4\n").tests) == 2
    with pytest.raises(SightcastError, match="new row of headings"):
        read(as_csv([*long_rows(psd=lambda *_: 2), ["id", "eye", "date", "psd", "md"], rows[4]]))


@pytest.mark.parametrize(
    "cell",
    [
        *("-2.71 dB P<5%", "-2.71 (p < 0.5%)", "−2,71dB, P<2 %", "-2.71*", "MD: -2.71 dB"),
        *(
            "-2.71 <1%",
            "-2.71 dB [p<0.05]",
            "MD24-2: -2.71 dB P < 10%",
            "-2.71 dB\nP<5%",
            "-2.71 NS",
            "-2.71 (5%)",
        ),
    ],
)
def test_an_md_as_a_printout_gives_it(cell):
    content = as_csv([["patient", "eye", "years", "md", "psd"], [1, "OD", 0, cell, "3.1 dB P<2%"]])
    test = read(content).tests[0].test
    assert (test.md, test.psd) == (-2.71, 3.1)


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ('"H"000000', "H001234"),
        ("000\\-000", "001-234"),
        ("\\P\\T\\-0", "PT-1234"),
        ('"S"General', "S1234"),
        ('00"/"00', "12/34"),
        ("H00000", "H01234"),
        ('"H"@', "H1234"),
        ("#,##0", "1234"),
    ],
)
def test_a_workbooks_formats_give_meaning_but_round_nothing(code, shown):
    rows = [
        ["patient", "eye", "years", "md", "vfi", "fp", "fn"],
        [1234, "OD", 0, -3.456, 0.876, 1, 4],
    ]
    formats = {"A": code, "C": '0" y"', "D": '0" dB"', "E": "0%", "F": "0.0%", "G": '0"%"'}
    (found,) = read(as_workbook(rows, formats=formats)).tests
    test = found.test
    assert (found.patient_id, test.md, test.vfi) == (shown, -3.456, 87.6)
    assert (test.false_positives, test.false_negatives) == (1, 0.04)


@pytest.mark.parametrize(("answer", "patient"), [("stored", "123"), ("shown", "H0123")])
def test_a_formatted_id_that_the_clinic_has_bare_raises_a_question(clinic, write, answer, patient):
    store(clinic, write("patient,eye,years,md\n123,OD,0,-1\n"))
    rows = [["patient", "eye", "years", "md"], [123, "OD", 1, -2]]
    path = write(as_workbook(rows, formats={"A": '"H"0000'}), "a.xlsx")
    assert store(clinic, path).question.option == "formatted_ids"
    store(clinic, path, formatted_ids=answer)
    assert chart_of(clinic, patient).eyes[0].series.used[-1].md == -2


def test_every_sheet_is_read_or_named():
    header, *rows = long_rows()
    sheets = {
        "Read me": [["Exported for the audit"], ["Ask the clinic before use"]],
        "People": [
            ["patient", "dob"],
            ["T100", dt.date(1950, 1, 20)],
            ["T999", dt.date(1960, 1, 20)],
        ],
        **{
            name: [[header[0], *header[2:]], *([r[0], *r[2:]] for r in rows if r[1] == eye)]
            for name, eye in (("Right", "OD"), ("Left eye", "OS"))
        },
        "Surgery": [["patient", "eye", "date", "event"], ["T100", "OD", "2017-01-20", "Tube"]],
    }
    reading = read(as_workbook(sheets))
    assert (visits_in(reading), len(reading.events)) == (without_rates(), 1)
    assert (reading.people["T100"].birth_date.year, "T999" in reading.people) == (1950, False)
    assert reading.notes == ["Sheet “Read me” (2 rows) was not read. It holds no tests."]
    assert f"{reading.tests[0].line}" == "2 of “Right”"


@pytest.mark.parametrize(
    "other",
    [
        [["T100", "OD", dt.date(2022, 1, 20), -9.5]],
        [["Nr", "Auge", "Datum", "Wert"], ["T100", "R", dt.date(2022, 1, 20), -9.5]],
        [["patient", "eye", "slope"], ["T100", "OD", -0.5]],
        [["patient", "eye", "date", "frequency", "log CS"], ["T100", "OD", "2020-01-20", 3, 1.5]],
    ],
)
def test_a_sheet_that_may_hold_tests_is_skipped_only_when_asked(clinic, write, other):
    content = as_workbook({"First": long_rows(), "More": other})
    assert question_about(content).sheet == "More"
    store(clinic, write(content, "a.xlsx"), skipped_sheets={"more": True})
    later = as_workbook({"First": long_rows(VISITS[:5]), "More": other})
    assert "skipped, as asked" in store(clinic, write(later, "b.xlsx")).tally.notes[0]


def test_a_sheets_name_may_be_its_pattern_and_each_sheet_keeps_its_own_columns():
    rng, (header, *rows) = random.Random(0), long_rows()
    rng.shuffle(rows)
    sheets = {"24-2": [header, *rows[:15]], "10-2": [header, *rows[15:]]}
    reading, _ = read_as_guessed(as_workbook(sheets))
    assert [f.test.protocol for f in reading.tests].count("24-2") == 15
    sheets = {"A": [["patient", "eye", "Seen", "md"], *rows[:15]]}
    sheets["B"] = [["patient", "eye", "Done", "md"], *rows[15:]]
    assert visits_in(read_as_guessed(as_workbook(sheets))[0]) == without_rates()
