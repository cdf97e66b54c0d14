import datetime as dt

import pytest

from engine.errors import AmbiguousError, SightcastError
from engine.kinds.fields.grids import NOT_SEEN, Point
from engine.kinds.fields.measurement import MdSource
from engine.kinds.registry import readers
from engine.measurements import Eye, Person, When
from engine.reading.answers import Answers
from tests.devices import (
    code,
    eyesuite_line,
    humphrey_xml,
    item,
    point_table,
    saved,
    static_perimetry,
    zeiss_report,
)
from tests.support import DATA, needs_data, read


def one(content, **answers):
    (found,) = read(content, **answers).tests
    return found.test


def test_static_perimetry():
    reading = read(saved(static_perimetry("L")))
    test = reading.tests[0].test
    assert reading.people["D1"] == Person("D1", "Simulated Müller", dt.date(1950, 2, 13), "Female")
    assert (test.eye, test.when) == (Eye.OS, When(dt.date(2021, 3, 4), dt.time(9, 15, 30)))
    assert (test.protocol, test.strategy, test.md_source) == (
        "24-2",
        "SITA-Standard",
        MdSource.DEVICE,
    )
    assert (test.md, test.psd, test.vfi) == (-3.21, 4.5, 91)
    assert (test.false_positives, test.false_negatives, test.fixation_losses) == (0.01, 0.1, 0.2)
    assert {Point(9, 9, 8, -22, -21, 0.005), Point(-15, -3, NOT_SEEN)} < set(test.points)
    assert not reading.notes


def test_deflated_dicom_is_read_within_the_size_limit(monkeypatch):
    data = static_perimetry()
    assert one(saved(data, deflated=True)) == one(saved(data))
    monkeypatch.setattr("engine.kinds.fields.readers.dicom.LARGEST_BYTES", 2000)
    with pytest.raises(SightcastError, match="unpacks to more"):
        read(saved(data, deflated=True))


def test_a_field_without_normals_gets_the_md_that_its_table_would():
    test = one(saved(static_perimetry(normals=False)))
    assert (test.md_source, test.md) == (
        MdSource.NORMS,
        one(point_table("1,OD,2021-03-04,71.05")).md,
    )


@pytest.mark.parametrize(
    ("changes", "protocol"),
    [
        ({"StimulusArea": 2.32}, "24-2 size V"),
        ({"StimulusColorCodeSequence": [code("1", "Blue")]}, "24-2 SWAP"),
        ({"PerformedProtocolCodeSequence": None}, "24-2"),
        (
            {"PerformedProtocolCodeSequence": [code("Z", "Visual Field 24-2C Test Pattern")]},
            "24-2C",
        ),
        ({"Manufacturer": "HAAG-STREIT"}, "Octopus 24-2"),
    ],
)
def test_dicom_names_its_series(changes, protocol):
    assert one(saved(static_perimetry(**changes))).protocol == protocol


def test_an_octopus_defect_is_a_loss_whichever_sign_it_has():
    data = static_perimetry(md=0.4, Manufacturer="Haag-Streit")
    as_deviations = one(saved(data))
    for point in data.VisualFieldTestPointSequence:
        for normals in point.get("VisualFieldTestPointNormalsSequence", ()):
            normals.AgeCorrectedSensitivityDeviationValue *= -1
    assert one(saved(data)).md == as_deviations.md < 0


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"Laterality": "L"}, "one eye for the series and another"),
        ({"Laterality": None, "MeasurementLaterality": None}, "which eye"),
        ({"StudyDate": None}, "date of the test"),
        ({"StudyDate": "29990101"}, "in the future"),
        ({"SOPClassUID": "1.2.840.10008.5.1.4.1.1.2"}, "neither a visual field"),
        ({"PerformedProtocolCodeSequence": [code("111822", "Two-Zone")]}, "screening"),
        ({"VisualFieldTestPointSequence": [item(StimulusResults="SEEN")]}, "screening"),
        ({"PatientID": None}, "The file has no patient ID"),
    ],
)
def test_a_dicom_file_that_cannot_be_used_says_why(changes, reason):
    with pytest.raises(SightcastError, match=reason):
        read(saved(static_perimetry(**changes)))


@pytest.mark.parametrize("undefined_lengths", [False, True])
def test_no_part_of_a_dicom_file_reads_as_a_smaller_field(undefined_lengths):
    data = static_perimetry()
    data["VisualFieldTestPointSequence"].is_undefined_length = undefined_lengths
    content = saved(data)
    whole, refused = one(content), 0
    for length in range(140, len(content), 34):
        try:
            part = one(content[:length])  # only if it ends exactly between two elements
            assert (part.md, part.points) == (whole.md, whole.points)
        except SightcastError:
            refused += 1
    assert refused > 150


@pytest.mark.parametrize("implicit", [False, True])
def test_a_zeiss_report(implicit):
    test = one(saved(zeiss_report("L", second_block=implicit), implicit=implicit))
    assert (test.eye, test.protocol, test.md, test.psd, test.vfi) == (
        Eye.OS,
        "24-2",
        -3.21,
        4.5,
        91,
    )
    assert (test.false_positives, test.false_negatives, test.points) == (0.01, 0.1, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_humphrey_xml(encoding):
    reading = read(humphrey_xml().encode(encoding))
    test = reading.tests[0].test
    assert reading.people["X1"].name == "Simulated Ångström"
    assert (test.eye, test.when.date, test.protocol) == (Eye.OS, dt.date(2019, 5, 6), "10-2 size V")
    assert (test.md, test.false_positives, test.fixation_losses) == (-0.52, 0.04, None)


@pytest.mark.parametrize("entity", ['"A1"', 'SYSTEM "absent.txt"'])
def test_xml_entities_are_never_expanded(entity):
    with pytest.raises(SightcastError, match="entities"):
        read(humphrey_xml("&e;", prologue=f"<!DOCTYPE x [<!ENTITY e {entity}>]>"))


def test_other_or_unfinished_xml_is_named():
    with pytest.raises(SightcastError, match="damaged or incomplete"):
        read(humphrey_xml()[:-30])
    with pytest.raises(SightcastError, match="not a Humphrey"):
        read("<?xml version='1.0'?><a/>")


def test_eyesuite():
    reading = read(eyesuite_line("E1").encode("latin-1"))
    test = reading.tests[0].test
    assert reading.people["E1"] == Person("E1", "Eins Prüfling", dt.date(1975, 2, 1))
    assert (test.eye, test.when.date, test.protocol) == (Eye.OS, dt.date(2020, 1, 2), "Octopus G")
    assert test.points == (Point(-8, 8, NOT_SEEN, -30), Point(8, 8, 21, -9), Point(4, -4, 31, 0))
    assert (test.md, test.false_positives, test.false_negatives) == (-13, 0.1, None)
    with pytest.raises(SightcastError, match="Line 2: the exam is cut short"):
        read(eyesuite_line("E1") + eyesuite_line("E2")[:-25])


def test_each_person_without_an_id_is_asked_about():
    text = eyesuite_line() + eyesuite_line(eye=0) + eyesuite_line(born="3.4.1935")
    with pytest.raises(AmbiguousError, match="--patient-id 3=ID"):
        read(text, by_line={"patient_id": {1: "A"}})
    found = read(text, by_line={"patient_id": {1: "A"}}, missing_id="skip").tests
    assert [one.patient_id for one in found] == ["A", "A"]
    assert len(read(text, missing_id="new").people) == 2


@needs_data
@pytest.mark.parametrize(
    ("name", "tests"),
    {
        "fields/glaucoma_24-2.csv": 42,
        "fields/healthy_10-2.csv": 55,
        "fields/healthy_24-2.csv": 263,
        "fields/retest_24-2.csv": 360,
        "fields/lei_true.csv": 1620,
        "fields/uwhvf_pointwise_sample.csv": 15,
        "devices/hfa_left.xml": 1,
        "devices/hfa_right.xml": 1,
        "devices/octopus_eyesuite.csv": 4,
        "wavefront/jaeken_4mm.csv": 258,
        "wavefront/polans_4mm.csv": 10,
    }.items(),
)
def test_the_public_samples(name, tests):
    assert (
        len(readers().read_file(DATA / name, Answers(visit_months=6, missing_id="new")).tests)
        == tests
    )
