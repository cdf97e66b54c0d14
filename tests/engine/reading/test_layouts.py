import datetime as dt
import io

import openpyxl
import pytest

from engine.errors import AmbiguousError, SightcastError
from engine.kinds.contrast.measurement import Trial
from engine.kinds.fields.grids import NOT_SEEN, Point
from engine.kinds.fields.measurement import MdSource
from engine.measurements import Eye, When
from tests.devices import point_table
from tests.support import read


def first(text, **answers):
    return read(text, **answers).tests[0].test


def test_visualfields_left_eyes_are_turned_back():
    right, left = (
        f.test for f in read(point_table("1,OD,2020-01-20,60", "1,OS,2020-01-20,60")).tests
    )
    assert {Point(-9, 9, 8), Point(15, -3, NOT_SEEN)} < set(right.points)
    assert {Point(9, 9, 8), Point(-15, -3, NOT_SEEN)} < set(left.points)
    assert (left.md, left.md_source) == (right.md, MdSource.NORMS)
    assert first(point_table("1,OD,2020-01-20,80")).md > right.md + 0.5


def test_the_uwhvf_layout_keeps_its_own_indices_and_deviations():
    def numbered(name):
        return ",".join(f"{name}_{n}" for n in range(1, 55))

    header = f"PatID,Eye,Age,Time_from_Baseline,MTD,{numbered('Sens')},{numbered('TD')}\n"
    test = first(header + "7,Left,52.5,1.5,-4.6," + "26," * 54 + "-3.5," * 25 + "NA" + ",-2" * 28)
    assert (test.when, test.md, test.md_source) == (
        When(years=1.5, age=52.5),
        -4.6,
        MdSource.DEVICE,
    )
    assert {Point(9, 21, 26, -3.5), Point(-15, 3, 26)} < set(test.points)


def test_numbered_visits_need_their_spacing():
    text = "id,person,eye,visit,md\n1,9,L,1,-1\n1,9,L,3,-2\n2,9,R,1,-1\n"
    with pytest.raises(AmbiguousError, match="--visit-months"):
        read(text)
    found = read(text, visit_months=6).tests
    assert [(f.patient_id, f.test.when.years) for f in found] == [("9", 0), ("9", 1), ("9", 0)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (point_table("1,OD,2020-01-20,"), "no age or birth date"),
        (point_table("1,OD,2020-01-20,60,10-2", header="id,eye,date,age,pattern"), "do not make"),
        (
            point_table("1,OD,2020-01-20,60")
            .replace(",3", ",-")
            .replace(",2", ",-")
            .replace("-020", "2020"),
            "deviations",
        ),
        (point_table("1,OD,2020-01-20,60").replace(",l54", ",note"), "points 1 to 53"),
    ],
)
def test_points_that_cannot_be_read_say_why(text, reason):
    with pytest.raises(SightcastError, match=reason):
        read(text)


PSYCHOPY = (
    "sf,contrast,trials.thisN,key_resp.keys,key_resp.corr,participant,session,date,expName,\n"
    ",,,,,P1,001,2023-05-12_14h30.22.123,csf,\n"
    "4,0.02,0,left,1,P1,001,2023-05-12_14h30.22.123,csf,\n"
    "8,0.01,1,None,0,P1,001,2023-05-12_14h30.22.123,csf,\n"
)


def test_psychopy_asks_for_what_it_does_not_record():
    with pytest.raises(AmbiguousError, match="--tested-eye OS"):
        read(PSYCHOPY)
    with pytest.raises(AmbiguousError, match="--alternatives N"):
        read(PSYCHOPY, eye="OS")
    test = first(PSYCHOPY, eye="OS", alternatives=2)
    assert (test.eye, test.protocol) == (Eye.OS, "2-choice")
    assert test.when == When(dt.date(2023, 5, 12), dt.time(14, 30, 22))
    assert test.trials == (Trial(4, 0.02, True), Trial(8, 0.01, False))
    older = PSYCHOPY.replace("2023-05-12_14h30.22.123", "2023_May_12_1430")
    assert first(older, eye="OS", alternatives=2).when.date == test.when.date


def test_an_unfamiliar_table_asks_for_its_columns_and_then_their_units():
    text = "Nummer;Auge;Monat;Wert\nA;R;18;4,5\n"
    answers = {}
    for option, more in (
        (
            "--column",
            {"columns": {"patient": "nummer", "eye": "#2", "years": "Monat", "md": "Wert"}},
        ),
        ("--time-unit", {"time_unit": "months"}),
        ("--md-loss", {"md_loss": "positive"}),
    ):
        with pytest.raises(AmbiguousError, match=option):
            read(text, **answers)
        answers |= more
    test = first(text, **answers)
    assert (test.eye, test.when.years, test.md) == (Eye.OD, 1.5, -4.5)


def test_rows_without_an_id_are_never_taken_for_one_person():
    text = "patient,eye,years,md\nA,OD,0,-1\n,OD,1,-2\n,OD,2,-3\n"
    with pytest.raises(AmbiguousError, match="Line 4 has no patient ID"):
        read(text, by_line={"patient_id": {3: "A"}})


def test_cells_along_a_diagonal_do_not_make_a_workbook_huge():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for place in range(1, 2000):
        book.active.cell(place, place, "x")
    book.save(file)
    with pytest.raises(SightcastError, match="too scattered"):
        read(file.getvalue())


def test_the_sign_of_loss_is_asked_for_honoured_and_checked():
    text = "patient,eye,years,md\n1,OD,0,2\n1,OD,1,4.5\n1,OD,2,6\n"
    with pytest.raises(AmbiguousError, match="--md-loss"):
        read(text)
    assert first(text, md_loss="positive").md == -2
    with pytest.raises(SightcastError, match="MDs are negative"):
        read("patient,eye,years,md\n1,OD,0,-12\n", md_loss="positive")


@pytest.mark.parametrize(
    ("heading", "cell", "protocol"),
    [
        ("Strategy", "10-2 SITA Standard", "10-2"),
        ("Grid", "10-2", "10-2"),
        ("Protocol", "SITA Fast", "24-2"),
        ("Machine", "Octopus 900", "Octopus 24-2"),
    ],
)
def test_the_pattern_is_found_under_other_headings(heading, cell, protocol):
    text = f"patient,eye,years,md,{heading}\n1,OD,0,-1,{cell}\n"
    assert first(text, md_loss="negative").protocol == protocol


def test_one_eyes_column_is_not_stored_as_the_other_eye():
    text, columns = "patient,years,MD (OD),MD (OS)\n1,0,-12,-1\n", {"md": "MD (OD)"}
    assert [found.test.md for found in read(text, columns=columns, eye="OD").tests] == [-12]
    with pytest.raises(AmbiguousError, match="not a column for OS"):
        read(text, columns=columns, eye="OS")


def test_two_joined_exports_lose_no_rows():
    with pytest.raises(SightcastError, match="Lines 1 and 3 are different rows of headings"):
        read("patient,eye,years,md\n1,OD,0,-1\npatient,eye,years,md,iop\n1,OD,1,-1,15\n")


def test_a_workbooks_id_is_read_as_it_shows():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["patient", "eye", "years", "md"], [123, "OD", 0, -1], [123, "OD", 0, -2]):
        book.active.append(row)
    book.active["A2"].number_format = "00000"
    book.save(file)
    assert list(read(file.getvalue()).people) == ["00123", "123"]


def modes(headings, values="0.1,0.2,0.3", **answers):
    return dict(
        first(f"patient,eye,pupil_mm,{headings}\n1,OD,5,{values}\n", **answers).coefficients
    )


@pytest.mark.parametrize(
    "headings",
    [
        "z7,z8,z12",
        "Z 7 (µm),Z 8 (µm),Z 12 (µm)",
        '"Z(3,-1)","Z(3,1)","Z(4,0)"',
        "Z3^−1,Z3^1,Z4^0",
        "Z3_m1,Z3_1,Z4_0",
        "Z3-1,Z31,Z40",
        "C3-1,C3+1,C4 0",
        "Noll7,Noll8,Noll11",
    ],
)
def test_zernike_headings(headings):
    assert modes(headings) == {7: 0.1, 8: 0.2, 12: 0.3}


def test_zernike_units_and_the_papers_names():
    assert modes("z7 (nm),z8 (nm),z12 (nm)", "100,200,300") == {7: 0.1, 8: 0.2, 12: 0.3}
    with pytest.raises(AmbiguousError, match="--zernike-names"):
        modes("Z310,Z311,Z400")
    assert modes("Z310,Z311,Z400", zernike_names="0-sine") == {7: 0.1, 8: 0.2, 12: 0.3}
    assert modes("Z₃₁₀,Z₃₁₁,Z₄₀₀", zernike_names="0-cosine") == {8: 0.1, 7: 0.2, 12: 0.3}
    for headings, reason in (("Z3-2,Z31,Z40", "not a Zernike mode"), ("z7 (D),z8,z9", "µm or nm")):
        with pytest.raises(SightcastError, match=reason):
            modes(headings)


def test_a_zernike_order_is_neither_guessed_from_a_title_nor_contradicted():
    table = "patient,eye,pupil_mm,z7,z8,z11\n1,OD,5,0.1,0.2,0.3\n"
    assert dict(first("Zernike expansion\n" + table, zernike_order="noll").coefficients)[12] == 0.3
    with pytest.raises(SightcastError, match="says that it is in osa order"):
        read("OSA order\n" + table, zernike_order="noll")
    with pytest.raises(AmbiguousError, match="may be a double index"):
        modes("Z31,Z33,Z40")


def test_a_failed_wavefront_is_kept_but_flagged():
    reading = read("patient,eye,pupil radius,z7,z8,z12\n1,OD,2,0,0,0\n")
    assert (reading.tests[0].test.pupil_mm, "not analysed" in reading.notes[0]) == (4, True)
