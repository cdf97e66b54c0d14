"""Tables of pressures as clinics save them, and pressures in the tables of other tests."""

import io

import openpyxl
import pytest

from engine.errors import AmbiguousError, SightcastError
from tests.support import read

HEAD = "patient,eye,date,iop\n"
DAY = "2024-03-15"


def values(tests):
    return sorted((one.test.eye.value, one.test.iop or 0, one.test.target or 0) for one in tests)


@pytest.mark.parametrize(
    "table",
    [
        f"{HEAD}A,OD,{DAY},18.5\nA,OS,{DAY},20\n",
        f"{HEAD}A,R,{DAY},18.5 mmHg\nA,L,{DAY},20 mm Hg (GAT)\n",
        f"patient;eye;date;IOP (mmHg)\nA;OD;{DAY};18,5\nA;OS;{DAY};20,0\n",
        f"MRN,Visit date,IOP OD,IOP OS\nA,{DAY},18.5,20\n",
        f"MRN,Date,IOP R,IOP L,CCT R,CCT L,Drops,VA\nA,{DAY},18.5,20,540,551,2,0.3\n",
        f"MRN,Date,Right IOP (mmHg),Left IOP (mmHg),MD\nA,{DAY},18.5,20,Dr Who\n",
        f"MRN,Date,Right eye pressure,Left eye pressure\nA,{DAY},18.5,20\n",
        f"MRN,Date,IOP (R/L)\nA,{DAY},18.5/20\n",
        f"MRN,Date,IOP OD/OS\nA,{DAY},18.5 / 20\n",
        f"MRN,Date,IOP (L/R)\nA,{DAY},20/18.5\n",
        f"MRN,Date,IOP\nA,{DAY},L 20 R 18.5\n",
        f"MRN,Date,IOP\nA,{DAY},18.5 OD / 20 OS\n",
        f"patient,eye,date,md,iop\nA,OD,{DAY},,18.5\nA,OS,{DAY},,20\n",
    ],
)
def test_a_table_as_a_clinic_saves_it_gives_the_same_pressures(table):
    reading = read(table)
    assert reading.kind == "pressure"
    assert values(reading.tests) == [("OD", 18.5, 0), ("OS", 20, 0)]
    assert {str(one.test.when.date) for one in reading.tests} == {DAY}


@pytest.mark.parametrize("cell", ["", "NPL", "unable", "-"])
def test_an_eye_that_was_not_measured_gives_nothing(cell):
    assert values(read(f"patient,date,IOP OD,IOP OS\nA,{DAY},{cell},20\n").tests) == [("OS", 20, 0)]
    assert values(read(f"patient,date,IOP (R/L)\nA,{DAY},{cell or '?'}/20\n").tests) == [
        ("OS", 20, 0)
    ]


@pytest.mark.parametrize(
    "table",
    [
        f"{HEAD}A,OD,{DAY},18\nA,OD,{DAY},24\nA,OD,{DAY},21\n",
        f"{HEAD}A,OD,{DAY} 09:00,18\nA,OD,{DAY} 09:00,24\nA,OD,{DAY} 15:00,21\n",
        f"patient,eye,date,IOP 1,IOP 2,IOP 3\nA,OD,{DAY},18,24,21\n",
        f"patient,eye,date,IOP 09:00,IOP 12:00,IOP 15:00\nA,OD,{DAY},18,24,21\n",
    ],
)
def test_every_reading_of_a_day_is_kept(table):
    assert [iop for _, iop, _ in values(read(table).tests)] == [18, 21, 24]


def test_a_row_may_set_only_a_target_and_both_eyes_get_their_own():
    table = "patient,eye,date,iop,target\n"
    table += f"A,OU,{DAY},,15\nA,OU,2024-05-15,17,\nA,OS,2024-06-15,NPL,12\n"
    assert values(read(table).tests) == [
        *[("OD", 0, 15), ("OD", 17, 0)],
        *[("OS", 0, 12), ("OS", 0, 15), ("OS", 17, 0)],
    ]
    wide = f"patient,date,IOP OD,IOP OS,Target OD,Target IOP OS\nA,{DAY},18,20,15,21\n"
    assert values(read(wide).tests) == [("OD", 18, 15), ("OS", 20, 21)]


def test_two_values_in_a_cell_are_never_guessed_at():
    table = f"patient,date,iop\nA,{DAY},18/20\n"
    with pytest.raises(AmbiguousError, match=r"Line 2 has “18/20”.*which eye"):
        read(table)
    assert values(read(table, pressure_pairs="left-right").tests) == [("OD", 20, 0), ("OS", 18, 0)]
    with pytest.raises(SightcastError, match="Line 2: iop “18/20” holds two values for one eye"):
        read(f"{HEAD}A,OD,{DAY},18/20\n")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (f"{HEAD}A,OD,{DAY},180\n", "outside 1 to 90"),
        (f"{HEAD}A,OD,{DAY},OS 18\n", "for the other eye"),
        (f'{HEAD}A,OU,{DAY},"18,42"\n', "one for each eye"),
        (f"{HEAD}A,OD,{DAY},#DIV/0!\n", "is not a number"),
        (f"{HEAD}A,OD,{DAY},unable\n", "is not a number"),
        (f"patient,eye,date,IOP (kPa)\nA,OD,{DAY},2.4\n", "must be in mmHg"),
        (f"patient,date,iop\nA,{DAY},18\n", "no values for eye"),
    ],
)
def test_a_bad_pressure_refuses_its_file(table, message):
    with pytest.raises(SightcastError, match=message):
        read(table)


@pytest.mark.parametrize(
    ("heading", "mds"),
    [
        ("Defekt", (-3.21, -4.4, -5.02)),
        ("Defekt", (3.2, 4.4, 5.0)),
        ("Result", (-3, -4, -6)),
        ("Result", (7, 12, 9)),
        ("MD value final", (0.2, 0.4, 0.1)),
        ("PSD", (3.2, 4.4, 5.0)),
    ],
)
def test_fields_whose_md_is_not_recognised_are_never_taken_as_pressures(heading, mds):
    rows = "".join(f"A,OD,202{year}-03-15,18,{md}\n" for year, md in enumerate(mds))
    table = f"patient,eye,date,iop,{heading}\n{rows}"
    with pytest.raises(AmbiguousError, match=heading):
        read(table)
    reading = read(table, columns={"md": heading}, md_loss="negative")
    assert (reading.kind, [one.test.iop for one in reading.tests]) == ("fields", [18] * 3)


def test_a_table_of_fields_keeps_its_pressures_and_gives_those_of_other_visits():
    reading = read(
        "patient,date,MD OD,MD OS,IOP OD,IOP OS,Target OD,Target OS\n"
        "A,01/03/2024,-3,-4,18,19,15,\n"
        "A,25/06/2024,,,31,unable,,\n"
        "A,02/09/2024,-3.5,not done,17,22,,\n"
        "A,03/10/2024,,,170,,,\n"
    )
    assert reading.kind == "fields"
    assert sorted(one.test.iop for one in reading.tests) == [17, 18, 19]
    assert str(reading.tests[0].test.when.date) == "2024-03-01"
    assert values(reading.guest_tests) == [("OD", 0, 15), ("OD", 31, 0), ("OS", 22, 0)]
    assert any("Line 5" in note and "its pressure was left out" in note for note in reading.notes)


def test_a_log_of_visits_gives_its_events_and_its_pressures():
    reading = read(f"patient,eye,date,iop,procedure\nA,OD,{DAY},28,SLT\nA,OD,2024-05-15,19,\n")
    assert (len(reading.events), values(reading.guest_tests)) == (1, [("OD", 19, 0), ("OD", 28, 0)])


def test_a_workbook_may_have_a_sheet_of_pressures_beside_its_fields():
    book = openpyxl.Workbook()
    for row in (["patient", "eye", "date", "iop"], ["A", "OD", DAY, 18], ["B", "OS", DAY, 21]):
        book.active.append(row)
    fields = book.create_sheet("Fields")
    for row in (["patient", "eye", "date", "md"], ["A", "OD", DAY, -3.5]):
        fields.append(row)
    book.save(content := io.BytesIO())
    reading = read(content.getvalue())
    assert (reading.kind, len(reading.tests), sorted(reading.people)) == ("fields", 1, ["A", "B"])
    assert values(reading.guest_tests) == [("OD", 18, 0), ("OS", 21, 0)]


def test_a_target_follows_the_answer_about_its_fields_mistyped_year():
    rows = "".join(f"A,OD,{year}-03-15,-3,,\n" for year in range(2018, 2023))
    table = f"patient,eye,date,md,iop,target IOP\n{rows}A,OD,2003-03-15,-4,18,14\n"
    (target,) = read(table, by_line={"test_date": {7: "2023-03-15"}}).guest_tests
    assert (target.test.target, target.test.when.date.year) == (14, 2023)
    assert not read(table, far_date="skip").guest_tests


def test_a_mistyped_year_is_queried_on_a_visit_that_has_only_a_pressure():
    rows = "".join(f"A,OD,{year}-03-15,-3,16\n" for year in range(2018, 2023))
    table = f"patient,eye,date,md,iop\n{rows}A,OD,2003-03-15,,42\n"
    with pytest.raises(AmbiguousError, match="Line 7 has the date"):
        read(table)
    (alone,) = read(table, by_line={"test_date": {7: "2023-03-15"}}).guest_tests
    assert (alone.test.iop, alone.test.when.date.year) == (42, 2023)


@pytest.mark.parametrize("target", ["", "15"])
def test_a_screening_test_is_left_out_and_its_pressure_is_kept(target):
    reading = read(
        "patient,eye,date,md,strategy,iop,target IOP\nA,OD,2022-03-15,-3,SITA Fast,16,\n"
        f"A,OD,2023-03-15,-1,Screening,42,{target}\n"
    )
    assert len(reading.tests) == 1
    assert values(reading.guest_tests) == [("OD", 42, int(target or 0))]
