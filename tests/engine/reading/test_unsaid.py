"""Tables that leave something unsaid, such as what a title covers or what a blank means."""

import pytest

from engine.errors import SightcastError
from engine.kinds.fields.grids import GRIDS, NOT_SEEN
from engine.measurements import EventKind
from tests.engine.reading.test_rival_columns import DATES, pressures, protocols, table
from tests.support import read
from tests.tables import as_csv, as_workbook, question_about, read_as_guessed

GRID = GRIDS["24-2"]
SCOTOMA = {(-3, 3), (-9, 3), (-3, 9), (3, 3)}
FIELD = ["<0" if at in SCOTOMA or at == (15, -3) else 30 for at in GRID]
START = ["patient", "eye", "date", "md"]


def wide(values, eye="OD", heading="l{}"):
    headings = [heading.format(number) for number in range(1, 55)]
    return as_csv([[*START, *headings], ["A1", eye, DATES[0], -2.4, *values]])


def long(values, eye="OD"):
    rows = (["A1", eye, DATES[0], -2.4, *point] for point in enumerate(values, 1))
    return as_csv([[*START, "point", "sensitivity"], *rows])


def points(content, **answers):
    return read(content, **answers).tests[0].test.points


@pytest.mark.parametrize("heading", ["P{}", "Point {}", "T{}", "Threshold {}", "{}"])
def test_points_under_unfamiliar_headings_are_asked_about(heading):
    content = wide(FIELD, heading=heading)
    assert question_about(content).option == "numbered_columns"
    assert points(content, numbered_columns="points") == points(wide(FIELD))
    assert not points(content, numbered_columns="ignore")


def test_points_with_no_eye_ask_for_it():
    assert (
        "no values for eye"
        in question_about(wide(FIELD).replace(b",eye,", b",site,").replace(b"OD", b"x")).text
    )


def test_blanks_do_not_stretch_a_field_into_a_larger_pattern():
    rows = [
        ["A1", "OD", DATES[n], -2, *[30] * size, *[""] * (76 - size)]
        for n, size in enumerate((76, 54))
    ]
    content = as_csv([[*START, *(f"l{number}" for number in range(1, 77))], *rows])
    with pytest.raises(SightcastError, match="54 points do not make a 30-2"):
        read(content, blank_points="not-seen")


def test_a_questionnaire_is_not_taken_for_points():
    assert not points(wide([1, 2, 3] * 18, heading="Q{}"))


@pytest.mark.parametrize("shape", [wide, long])
def test_blanks_are_asked_about_unless_the_table_writes_unseen_points(shape):
    content = shape(["" if db == "<0" else db for db in FIELD])
    assert question_about(content).option == "blank_points"
    assert points(content, blank_points="not-seen") == points(shape(FIELD))
    assert len(points(content, blank_points="untested")) == 49
    bottom = [*(0 if db == "<0" else db for db in FIELD[:50]), *[""] * 4]
    assert (
        question_about(
            shape(FIELD).replace(b"<0", b"0")
            + shape(bottom).split(b"\n", 1)[1].replace(b"A1", b"A2")
        ).option
        == "blank_points"
    )
    assert len(points(shape(["", "", "", *FIELD[3:]]))) == 51


@pytest.mark.parametrize("shape", [wide, long])
def test_a_left_eye_numbered_as_it_is_printed_is_not_scrambled(shape):
    usual = points(shape(FIELD, "OS"))
    content = shape(["<0" if point.db == NOT_SEEN else point.db for point in usual], "OS")
    assert question_about(content).option == "left_eyes"
    assert points(content, left_eyes="as-seen") == usual
    assert points(shape(FIELD, "OS"), left_eyes="as-seen") == usual


@pytest.mark.parametrize(
    ("title", "protocol"), [("Patients to book for 10-2", "10-2"), ("Drop swap audit", "24-2 SWAP")]
)
def test_a_title_that_only_mentions_a_pattern_is_asked_about(title, protocol):
    content = f"{title}\n".encode() + table()
    assert question_about(content).option == "table_title"
    for answer, expected in {"applies": protocol, "ignore": "24-2"}.items():
        assert read(content, table_title=answer).tests[0].test.protocol == expected


def test_a_column_of_patterns_overrules_a_titles_pattern_but_not_its_stimulus():
    assert protocols(b"To book for 10-2\n" + table(pattern="24-2")) == ["24-2"] * 4
    assert protocols(b"SITA SWAP 24-2\n" + table(pattern="24-2")) == ["24-2 SWAP"] * 4


def test_a_title_may_give_a_condition_or_a_part_of_the_eye():
    scores = b"CSV-1000 mesopic with glare\n" + table(md=None, A=3, B=3, C=2, D=1)
    assert question_about(scores).option == "table_title"
    assert read(scores, table_title="applies").tests[0].test.condition == "mesopic with glare"
    modes = table(md=None, pupil=6, z6=0.05, z7=0.3, z8=0.05)
    with pytest.raises(SightcastError, match="corneal or internal"):
        read(b"Corneal\n" + modes, table_title="applies")
    assert read(b"Cornea clinic export\n" + modes).tests


@pytest.mark.parametrize(("name", "protocol"), [("SWAP", "24-2 SWAP"), ("Size V", "24-2 size V")])
def test_a_sheet_of_another_stimulus_is_kept_apart(name, protocol):
    sheets = {
        "24-2": [START, ["A1", "OD", DATES[0], -2]],
        name: [START, ["A1", "OD", DATES[1], -8]],
    }
    reading, _ = read_as_guessed(as_workbook(sheets))
    assert [found.test.protocol for found in reading.tests] == ["24-2", protocol]


def test_a_pressures_own_date_has_its_order_settled():
    content = table(iop=38, **{"IOP date": [f"{month}/2/2023" for month in (1, 4, 9, 12)]})
    assert question_about(content).option == "date_order"
    months = [found.test.when.date.month for found in read(content, date_order="mdy").guest_tests]
    assert months == [1, 4, 9, 12]
    assert pressures(read("patient,eye,IOP date,IOP\nA1,OD,2023-12-02,18\n")) == [("OD", 18)]


def test_an_operation_among_the_fields_is_not_passed_over():
    content = table(event=["", "Phaco", "", ""])
    assert question_about(content).doubted == ("event",)
    assert len(read(content, ignored={"event": True}).tests) == 4
    assert len(read(table(event=["Baseline", "Month 12", "Month 24", "Month 36"])).tests) == 4


@pytest.mark.parametrize(
    ("event", "status", "kind"),
    [
        ("Phaco", "No complications", EventKind.CATARACT),
        ("Trabeculectomy for declining field", "Done as planned", EventKind.SURGERY),
        *((name, "", EventKind.OTHER) for name in ("Diagnosis of cataract", "Declines SLT")),
        ("Latanoprost drops od", "", EventKind.DROPS),
        *(
            ("Trabeculectomy", no, EventKind.OTHER)
            for no in ("Waiting list", "DNA", "Not completed")
        ),
    ],
)
def test_only_words_that_deny_an_event_deny_it(event, status, kind):
    reading = read(f"patient,eye,date,event,status\nA1,OS,2023-09-01,{event},{status}\n")
    assert reading.events[0].event.kind is kind


def test_a_zone_or_a_modes_name_changes_how_a_wavefront_is_read():
    modes = {"md": None, "pupil": 6.8, "Z7 Coma": 0.2, "Z8 Coma": 0.3, "Z11 Spherical": 0.5}
    assert dict(read(table(**modes)).tests[0].test.coefficients)[12] == 0.5
    reading, _ = read_as_guessed(table(**modes, **{"Zone (mm)": 4}))
    assert reading.tests[0].test.pupil_mm == 4


@pytest.mark.parametrize(
    "columns",
    [
        {"Last VF date": ["2019-06-14", *DATES[:3]]},
        {"iop": 18, "IOP at referral": 28},
        {"Worse eye": [*"RRLR"]},
        {"patient": None, "ID": [*"AABB"], "Hospital ID": "RXH"},
    ],
)
def test_a_harmless_column_raises_no_question(columns):
    assert len(read(table(**columns)).tests) == 4


def test_one_patients_blank_does_not_hide_anothers_high_pressure():
    content = table(md=None, patient=[*"AAAB"], iop=17, **{"IOP GAT": ["", "", "", 38]})
    assert question_about(content).columns == {"iop": "iop\nIOP GAT"}
