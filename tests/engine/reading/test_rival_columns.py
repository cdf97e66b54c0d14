"""Tables in which the usual column is not the right one, or says less than the rest."""

import pytest

from engine.clinic.intake.importing import Status
from engine.errors import SightcastError
from engine.measurements import EventKind
from tests.support import read, store
from tests.tables import as_csv, as_workbook, question_about, read_as_guessed

DATES = [f"{year}-06-14" for year in range(2020, 2024)]
MDS = [-2.11, -2.32, -9.15, -9.46]


def table(**columns):
    """One eye's four tests. A column is one value or a list, and None takes it out."""
    every = {"patient": "A1", "eye": "OD", "date": DATES, "md": MDS} | columns
    kept = {k: v if isinstance(v, list) else [v] * 4 for k, v in every.items() if v is not None}
    return as_csv([[*kept], *zip(*kept.values(), strict=True)])


def protocols(content):
    return [found.test.protocol for found in read(content).tests]


def pressures(reading):
    return sorted((one.test.eye.value, one.test.iop) for one in reading.every_test if one.test.iop)


@pytest.mark.parametrize(
    ("columns", "name", "heading"),
    [
        ({"patient": None, "Observer": "JS", "Hosp. no": [1, 2, 3, 4]}, "patient", "Hosp. no"),
        ({"patient": "Jo Doe", "NHS Number": [71, 71, 71, 85]}, "patient", "NHS Number"),
        ({"patient": None, "ID": [1, 2, 3, 4], "Hospital No": "H1"}, "patient", "Hospital No"),
        ({"eye": None, "Laterality": "Right", "VF eye": ["OD", "OS"] * 2}, "eye", "VF eye"),
        ({"VF_date": [*DATES[:3], DATES[2]]}, "date", "VF_date"),
        ({"Machine": ["Machine A"] * 2 + ["Machine B"] * 2}, "device", "Machine"),
        ({"Machine": ["Old", "Old", "New", "New"]}, "device", "Machine"),
        ({"iop": 18, "IOP 2": [18, 19, 18, 44]}, "iop", "IOP 2"),
        ({"IOPcc": [18, 19, 18, 26]}, "iop", "IOPcc"),
    ],
)
def test_a_rival_column_raises_a_question_that_either_answer_settles(columns, name, heading):
    content = table(**columns)
    assert question_about(content).columns == {name: heading}
    assert read(content, columns={name: heading}).tests
    assert len(read(content, ignored={heading: True}).tests) == 4


@pytest.mark.parametrize("mark", ['"', "〃", "--", "??", "TBC", "(blank)"])
def test_a_mark_is_no_patients_id(mark):
    assert "no patient ID" in question_about(table(patient=["A1", mark, "B1", mark])).text


@pytest.mark.parametrize(
    "columns",
    [
        {"Test type": ["Baseline", "Baseline", "Follow-up", "Follow up"]},
        {"Test type": ["Threshold", "HVF", "SAP", "Visual field test"]},
        {"pattern": ["HFA II 24-2", "HFA II-i 24-2", "HFA3 24-2", "Humphrey 24-2 III"]},
    ],
)
def test_words_that_name_no_pattern_do_not_split_a_series(columns):
    assert protocols(table(**columns)) == ["24-2"] * 4


@pytest.mark.parametrize(
    ("content", "protocol"),
    [
        (table(**{"Test type": "Threshold", "Protocol": "10-2"}), "10-2"),
        (table(strategy="Size V Full Threshold"), "24-2 size V"),
        (table(md=[f"MD10-2: {md} dB" for md in MDS]), "10-2"),
        (table(md=None, **{"MD (SWAP)": MDS}), "24-2 SWAP"),
        (table(md=None, **{"MD (size V)": MDS}), "24-2 size V"),
        (b"Humphrey 10-2 results\n" + table(), "10-2"),
        (b"Humphrey 10-2 results\n" + table(pattern="30-2"), "30-2"),
        (b"Exported 10-2-2024 by version 10.2\n" + table(), "24-2"),
        (b"24-2 and 10-2 fields\n" + table(), "24-2"),
    ],
)
def test_a_pattern_or_stimulus_counts_wherever_it_is_stated(content, protocol):
    assert protocols(content) == [protocol] * 4


def test_a_workbooks_only_sheet_may_name_its_pattern():
    rows = [["patient", "eye", "date", "md"], ["A1", "OD", DATES[0], -3]]
    assert protocols(as_workbook({"10-2": rows})) == ["10-2"]


def test_one_more_visit_beside_the_others_is_asked_about_and_a_slope_is_not():
    head = (
        "patient,eye,age,MD baseline,MD 6 months,MD 12 months,MD {}\nA1,OD,60,-2.1,-2.2,-2.3,{}\n"
    )
    assert "MD final" in question_about(head.format("final", -12.37).encode()).text
    for harmless in (head.format("final", -2.3), head.format("slope", -0.21)):
        assert len(read(harmless).tests) == 3


@pytest.mark.parametrize("psd", [None, [1.81, 1.92, 7.73, 7.84]])
def test_a_second_export_that_names_another_pattern_doubles_nothing(local_clinic, write, psd):
    store(local_clinic, write(table(psd=psd)))
    again = write(table(psd=psd, pattern="24-2C"), "again.csv")
    report = store(local_clinic, again)
    assert (report.status, report.question.option) == (Status.QUESTION, "same_values")
    report = store(local_clinic, again, same_values="replace")
    assert (report.tally.new_tests, report.tally.changed_tests) == (0, 4)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"IOP R": 16, "IOP L": 44}, [("OD", 16), ("OS", 44)]),
        ({"IOP": "R 16 L 44"}, [("OD", 16), ("OS", 44)]),
        ({"IOP (R/L)": "16/44"}, [("OD", 16), ("OS", 44)]),
        ({"IOP": "18 (GAT)"}, [("OD", 18)]),
        ({"IOP": ">60"}, [("OD", 60)]),
        ({"Goldmann IOP": 44}, [("OD", 44)]),
    ],
)
def test_every_pressure_beside_a_field_is_kept_once(columns, expected):
    reading = read(table(**columns))
    assert (len(reading.tests), pressures(reading)) == (4, sorted(expected * 4))


def test_a_fellow_eye_that_has_its_own_row_gains_no_second_pressure():
    both = table(eye=["OD", "OS"] * 2, date=sorted(DATES[:2] * 2), **{"IOP R": 16, "IOP L": 20})
    assert not read(both).guest_tests


def test_a_pressure_with_a_date_of_its_own_is_not_given_the_fields():
    reading = read(table(iop=[16, "", "", 44], **{"IOP date": [DATES[0], "", "", "2024-01-02"]}))
    (later,) = reading.guest_tests
    assert (later.test.iop, later.test.when.date.year) == (44, 2024)
    assert [found.test.iop for found in reading.tests] == [16, None, None, None]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "patient,eye,Date 1,MD 1,IOP 1,Date 2,MD 2,IOP 2,Date 3,IOP 3\n"
            "A1,OD,2022-12-15,-2.1,18,2023-06-15,-2.2,19,2023-12-14,44\n",
            [("OD", 18), ("OD", 19), ("OD", 44)],
        ),
        ("patient,date,IOP RE,IOP LE,Target\nA1,2023-12-14,18,24,21\n", [("OD", 18), ("OS", 24)]),
        ("patient,eye,date,IOP 9am,IOP PM\nA1,OD,2023-12-14,18,44\n", [("OD", 18), ("OD", 44)]),
        ("patient,eye,date,IOP,IOP 2\nA1,OD,2023-12-14,22,44\n", [("OD", 22), ("OD", 44)]),
        ("patient,eye,date,IOP\nA1,OU,2023-12-14,44 (left only)\n", [("OS", 44)]),
    ],
)
def test_other_shapes_of_pressures(content, expected):
    assert pressures(read_as_guessed(content.encode())[0]) == expected


def test_a_target_in_per_cent_is_not_read_as_a_pressure():
    content = b"patient,eye,date,IOP,Target (% reduction)\nA1,OD,2023-12-14,28,30\n"
    (heading,) = question_about(content).doubted
    assert pressures(read(content, ignored={heading: True})) == [("OD", 28)]


@pytest.mark.parametrize(
    ("event", "status", "kind"),
    [
        ("Trabeculectomy", "Completed", EventKind.SURGERY),
        ("Right phacotrabeculectomy", "", EventKind.SURGERY),
        ("Cyclosporine drops", "", EventKind.DROPS),
        ("Trabeculectomy", "Cancelled", EventKind.OTHER),
        *(
            (name, "", EventKind.OTHER)
            for name in ("Listed for phaco", "Declined SLT", "No surgery", "Contact lens fitted")
        ),
    ],
)
def test_an_operation_that_did_not_happen_is_no_operation(event, status, kind):
    reading = read(f"patient,eye,date,procedure,status\nA1,OD,2023-09-01,{event},{status}\n")
    assert reading.events[0].event.kind is kind
    assert bool(reading.notes) == (kind is EventKind.OTHER)


def test_an_event_that_names_the_other_eye_is_refused():
    with pytest.raises(SightcastError, match="does not agree with the eye"):
        read("patient,eye,date,procedure\nA1,OD,2023-09-01,Left phaco + IOL\n")


def test_a_condition_or_an_analysis_zone_is_not_passed_over():
    scores = {"md": None, "Pelli-Robson": [1.65, 1.65, 1.05, 1.05]}
    for heading, values in {"BAT": ["off", "high"], "Setting": ["Photopic", "Mesopic"]}.items():
        content = table(**scores, **{heading: values * 2})
        assert question_about(content).columns == {"condition": heading}
        assert len({found.test.condition for found in read_as_guessed(content)[0].tests}) == 2
    assert len(read(table(**scores, **{"Glare symptoms": "yes"})).tests) == 4
    modes = {"md": None, "z6": 0.05, "z7": 0.3, "z8": 0.05, "Pupil diameter": 7}
    assert "both hold pupil" in question_about(table(**modes, **{"Analysis zone (mm)": 4})).text
