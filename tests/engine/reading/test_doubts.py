"""Unused columns and implausible readings: a question where it matters, and none where not."""

import datetime as dt
import random

import pytest

from engine.clinic.intake.importing import Status
from engine.errors import SightcastError
from engine.reading import dates
from tests.support import chart_of, read, store
from tests.tables import (
    VISITS,
    as_csv,
    as_workbook,
    clinic_of,
    long_rows,
    question_about,
    read_as_guessed,
    visits_in,
    without_rates,
)


def any_of(*values):
    return lambda visit, place: random.Random(f"{visit}{values}").choice(values)


def in_turn(*values):
    return lambda _, place: values[place % len(values)]


HARMLESS = {
    "Operator": any_of("AB", "CD", "G", "M"),
    "Duration (s)": any_of(290, 315, 402, 377),
    "Minutes": any_of(4, 5, 6, 8, 16),
    "Duration": any_of("05:13", "07:38"),
    "Fovea": any_of(30, 32, 35, 38),
    "Hemifield": any_of("Outside normal limits", "Borderline"),
    "Stage": lambda visit, _: "II" if visit.md < -6 else "I",
    "Snellen": any_of("6/6", "6/9", "20/40"),
    "Acuity": any_of(0, 0, 0.1, 0.18, 0.3),
    "BCVA": any_of(0.02, 0.04, 0.06, 0.1, 0.16, 0),
    "Decimal VA": any_of(1.0, 0.8, 0.5),
    "Sphere": any_of(-2.25, -2.5, -1.75),
    "Tension": any_of(12, 14, 18, 24),
    "Wait (min)": any_of(0, 2, 5, 25),
    "logMAR": any_of(0, 0.05, 0.07, 0.21),
    "Remark": any_of("", "", "", "", "HFA froze", "sleepy"),
    "Pupil": any_of(3.1, 4.5, 5.2),
    "C/D": any_of(0.5, 0.6, 0.75),
    "RNFL": any_of(71, 78, 83),
    "Drops": any_of(0, 1, 2, 3),
    "Progressed": lambda _, place: int(place > 3),
    "Visit no": lambda _, place: place + 1,
    "Months since surgery": lambda _, place: 6 * place,
    "Next appointment": lambda visit, _: visit.date + dt.timedelta(180),
    "Date of diagnosis": lambda *_: "2010-01-20",
    "Location": any_of("North", "South"),
    "Room": any_of("Room 1", "Room 2"),
    "Perimeter used": any_of("HFA II", "Humphrey HFA3"),
    "Field": any_of("24-2", "Central 24-2"),
    "Algorithm": any_of("SITA Standard", "SITA Fast"),
    "Test type": any_of("SITA Standard", "SITA Fast"),
    "fnPerc": any_of(0, 2, 5, 22),
    "FP check": any_of(0, 2, 5, 9),
    "MD slope": lambda visit, _: -0.37 if visit.eye == "OD" else -1.12,
    "MD p-value": any_of("<5%", "<1%", "<0.5%"),
    "Score": any_of(1, 2),
    "Comment": any_of("", "", "tired", "lid taped", "used the new lens"),
    "Notes": any_of("", "late"),
    "Dominant eye": lambda visit, _: "R" if len(visit.patient) % 2 else "L",
    "Hospital No": lambda visit, _: f"H{visit.patient}",
    "Max IOP": lambda *_: 34,
    "IOP on waking": any_of(12, 14, 18, 24),
    "Next VF date": lambda visit, _: visit.date + dt.timedelta(180),
    "VF date": lambda visit, _: visit.date,
    "Status": any_of("Complete", "Pending"),
}


@pytest.mark.parametrize("seed", range(3))
def test_harmless_columns_raise_no_question(seed):
    visits = clinic_of(random.Random(seed))
    assert visits_in(read(as_csv(long_rows(visits, **HARMLESS)))) == without_rates(visits)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("pattern", in_turn("24-2", "24-2", "10-2")),
        ("pattern", in_turn("Central 30-2 Threshold Test", "Central 10-2 Threshold Test")),
        ("pattern", in_turn("C24_2", "C-10-2")),
        ("pattern", in_turn("", "", "10-2")),
        ("pattern", in_turn("10-2")),
        ("pattern", in_turn(24, 24, 10)),
        ("pattern", in_turn("24-Feb", "10-Feb")),
        ("device", in_turn("HFA3", "Octopus 900")),
        ("device", in_turn("Zeiss", "Zeiss", "Olleyes VisuALL")),
        ("device", in_turn("Medmont M700")),
        ("size", in_turn("III", "III", "V")),
        ("strategy", in_turn("SITA Standard", "SITA SWAP")),
        ("false_positives", lambda visit, _: visit.false_positives),
        ("false_positives", lambda visit, _: visit.false_positives / 100),
        ("false_positives", lambda visit, _: f"{visit.false_positives} %"),
        ("false_positives", lambda visit, _: f"{visit.false_positives // 5}/20"),
    ],
)
def test_a_column_that_could_change_a_result_is_known_by_its_values(name, values):
    content = as_csv(long_rows(Spalte=values))
    assert question_about(content).columns == {name: "Spalte"}
    assert visits_in(read(content, ignored={"spalte": True})) == without_rates()


@pytest.mark.parametrize("heading", ["Size", "Condition", "Score", "Time", "Group"])
def test_a_pattern_is_found_under_a_heading_that_means_something_else(heading):
    content = as_csv(long_rows(**{heading: in_turn("24-2", "10-2")}))
    assert question_about(content).columns == {"pattern": heading}


def test_any_column_that_the_mds_jump_with_is_asked_about():
    rows = long_rows(Gerät=in_turn("alt", "alt", "neu", "alt", "neu", "neu", "neu"))
    assert visits_in(read(as_csv(rows))) == without_rates()
    rows[1:] = [[*row[:3], round(row[3] - 4 * (row[4] == "neu"), 2), row[4]] for row in rows[1:]]
    assert question_about(as_csv(rows)).columns == {"device": "Gerät"}


@pytest.mark.parametrize(
    ("device", "protocol"),
    [
        *(
            (name, "24-2")
            for name in ("HFA II-i 750", "Carl Zeiss Meditec", "860", "Room B", "n/a")
        ),
        ("Humphrey Matrix", "Matrix 24-2"),
        ("OPTOPOL Technology PTS 2000", "Optopol 24-2"),
        ("imo", "IMO 24-2"),
        ("Perimeter B", "B 24-2"),
        ("Периком", "Периком 24-2"),
    ],
)
def test_a_perimeter_that_is_not_listed_is_a_series_of_its_own(device, protocol):
    assert (
        read(f"patient,eye,years,md,device\n1,OD,0,-1,{device}\n").tests[0].test.protocol
        == protocol
    )


@pytest.mark.parametrize("fixed", [("age", 63), ("date", "2015-01-20")])
@pytest.mark.parametrize(
    ("heading", "name", "values"),
    [
        ("Tage", "years", lambda _, place: 190 * place),
        ("Time", "years", lambda _, place: round(0.55 * place, 2)),
        ("t", "years", lambda _, place: 3 + 7 * place),
        ("Visit", "years", lambda _, place: f"Month {6 * place}"),
        ("Untersucht", "date", lambda visit, _: visit.date),
    ],
)
def test_the_time_is_looked_for_when_the_tables_own_stands_still(fixed, heading, name, values):
    header, *rows = long_rows(**{heading: values})
    header[2] = fixed[0]
    content = as_csv([header, *([*row[:2], fixed[1], *row[3:]] for row in rows)])
    reading, (question,) = read_as_guessed(content, time_unit="days")
    assert question.columns == {name: heading}
    assert len({f.test.when.position for f in reading.tests if f.test.eye == "OD"}) > 3


def test_tests_all_at_one_age_raise_a_question():
    text = "patient,eye,age,visit,md\n" + "".join(f"1,OD,63,{n},-{n + 2}\n" for n in range(1, 6))
    assert question_about(text.encode()).blank.option == "visit_months"
    assert question_about(text.encode(), ignored={"visit": True}).option == "many_tests"


@pytest.mark.parametrize(
    "flag", [in_turn(0, 0, 1), in_turn("No", "Yes"), in_turn(1, 2, 3), in_turn(-4.25)]
)
def test_a_column_that_is_only_called_md_gives_way_to_the_real_one(flag):
    header, *rows = long_rows(MD=flag)
    content = as_csv([[*header[:3], "Desviación", "MD"], *rows])
    reading, (question,) = read_as_guessed(content)
    assert (question.columns, visits_in(reading)) == ({"md": "Desviación"}, without_rates())


def test_a_flag_alone_is_not_read_as_decibels():
    rows = [[*row[:3], row[4]] for row in long_rows(MD=in_turn(0, 1))]
    assert "“MD” (0, 1)" in question_about(as_csv(rows)).text


def test_mds_in_another_column_are_not_left_out_as_empty_rows():
    header, *rows = long_rows(Other=lambda *_: "")
    rows[::4] = [[*row[:3], "", row[3]] for row in rows[::4]]
    reading, (question,) = read_as_guessed(as_csv([header, *rows]))
    assert (question.doubted, visits_in(reading)) == (("Other",), without_rates())


@pytest.mark.parametrize(
    "answers", [{"columns": {"pattern": "Raster"}}, {"ignored": {"Raster": True}}]
)
def test_the_answer_about_a_column_is_remembered(clinic, write, answers):
    def table(patient):
        own = [visit._replace(patient=patient) for visit in VISITS if visit[:2] == ("T100", "OD")]
        return write(as_csv(long_rows(own, Raster=in_turn("24-2", "10-2"))), f"{patient}.csv")

    assert store(clinic, table("A")).status is Status.QUESTION
    store(clinic, table("A"), **answers)
    assert "“Raster”" in store(clinic, table("B")).tally.notes[0]
    assert len(chart_of(clinic, "B").eyes) == (2 if "columns" in answers else 1)


@pytest.mark.parametrize(
    ("mds", "asks"),
    [
        ([[0.5, 1.4, 2.7, 3.6], [0.2, 0.1, 0.6, 0.3]], True),
        ([[-0.5, 1.4, 3.7, 5.6, 7], [-0.8, -1.1, -0.6, -0.3], [-1, -0.4, -0.9, -1.2]], True),
        ([[3.1, 4.4, 5.9], [-6, -7, -8], [-3, -3.5, -4]], True),
        ([[0.5, 1.4, 0.7, 1.1], [0.2, 1.6, 0.6, 0.3]], False),
        ([[-1.5, 9.4, -2.7, -3.6], [-0.2, -1.1, -0.6, -0.3]], False),
    ],
)
def test_the_sign_of_md_is_judged_on_the_whole_table(mds, asks):
    rows = [[eye, "OD", year, md] for eye, own in enumerate(mds) for year, md in enumerate(own)]
    content = as_csv([["patient", "eye", "years", "md"], *rows])
    assert question_about(content).option == "md_loss" if asks else read(content).tests


@pytest.mark.parametrize("patients", [1, 40])
def test_a_mistyped_year_raises_a_question_even_among_other_patients_of_that_year(patients):
    visits = clinic_of(random.Random(2), patients, (6, 7))
    earlier = clinic_of(random.Random(3), patients - 1)
    visits += [
        v._replace(patient=f"E{v.patient}", date=v.date - dt.timedelta(3000)) for v in earlier
    ]
    assert visits_in(read(as_csv(long_rows(visits)))) == without_rates(visits)
    visits[2] = visits[2]._replace(date=visits[2].date - dt.timedelta(9 * 365))
    content = as_csv(long_rows(visits))
    assert question_about(content).line == 4
    assert [len(read(content, far_date=one).tests) for one in ("keep", "skip")] == [
        len(visits),
        len(visits) - 1,
    ]


@pytest.mark.parametrize("text", ["{:%d/%m/%Y}", "{:%m/%d/%Y}", "{:%Y-%m-%d}"])
@pytest.mark.parametrize("save", [as_csv, as_workbook])
def test_dates_of_which_only_some_were_swapped(text, save):
    visits = [
        v._replace(date=dt.date(2019, 1, 1) + dt.timedelta(41 * n)) for n, v in enumerate(VISITS)
    ]
    header, *rows = long_rows(visits)
    for row in rows:
        row[2] = text.format(row[2]) if row[2].day > 12 else dates.swapped(row[2])
    assert question_about(save([header, *rows])).option == "swapped_dates"
    assert visits_in(read(save([header, *rows]), swapped_dates="swap")) == without_rates(visits)


@pytest.mark.parametrize(
    ("codes", "answer"),
    [(("1", "2"), "1-right"), (("J", "B"), "j-right"), (("правый", "левый"), "правый-right")],
)
def test_unknown_codes_for_the_eyes_can_be_answered(codes, answer):
    header, *rows = long_rows()
    content = as_csv([header, *([row[0], codes[row[1] == "OS"], *row[2:]] for row in rows)])
    assert question_about(content).option == "eye_codes"
    assert visits_in(read(content, eye_codes=answer)) == without_rates()


def test_three_codes_are_spelled_out_and_a_slip_among_known_words_is_refused():
    text = "patient,eye,years,md\n1,{},0,-1\n1,{},0,-2\n1,{},0,-3\n"
    assert question_about(text.format(1, 2, 3).encode(), eye_codes="1-right").blank
    found = read(text.format(1, 2, 3), eye_codes="1-left,2-right,3-both").tests
    assert [one.test.eye for one in found] == ["OS", "OD", "OU"]
    with pytest.raises(SightcastError, match="Line 4: eye “0D” is not an eye"):
        read(text.format("OD", "OS", "0D"))
