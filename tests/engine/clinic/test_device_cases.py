"""Each file in tests/cases/devices gives the result that its cases.csv states."""

import datetime as dt

import pytest

from engine.clinic.clinic import Clinic
from engine.clinic.intake import inbox, undoing
from engine.clinic.intake.importing import Batch, Status, overview, preview
from engine.errors import NoTestError, SightcastError
from engine.kinds.fields.grids import GRIDS, NOT_SEEN
from engine.measurements import Eye
from engine.reading.answers import Answers
from engine.tasks import run
from tests.devices import CASES, saved, static_perimetry
from tests.support import analyse, chart_of, read, store

TESTED = dt.date(2024, 3, 12)


def case(name, **answers):
    return read((CASES / name).read_bytes(), **answers)


def one(name, **answers):
    (found,) = case(name, **answers).tests
    return found.test


def tally(test):
    """The number of points, how many of them were not seen, and the sum of the rest."""
    seen = [point.db for point in test.points if point.db != NOT_SEEN]
    return len(test.points), len(test.points) - len(seen), sum(seen)


def test_hfa_export():
    (found,) = case("hfa_export.xml").tests
    test = found.test
    assert (found.patient_id, test.eye, test.protocol) == ("CASE-XML", Eye.OS, "24-2")
    assert (test.when.date, test.md, test.psd, test.vfi) == (TESTED, -2.36, 4.79, 91)
    assert (test.false_negatives, tally(test)) == (None, (54, 2, 1435))


def test_hfa_export_of_two_patients():
    first, second = case("hfa_export_two_patients.xml").tests
    assert [(f.patient_id, f.test.eye, f.test.md, tally(f.test)[2]) for f in (first, second)] == [
        ("CASE-XML-A", Eye.OD, -2.10, 1455),
        ("CASE-XML-B", Eye.OS, -1.94, 1461),
    ]
    assert (second.test.strategy, second.test.false_positives) == ("Full Threshold", 0.1)


def test_a_24_2c_that_is_not_named():
    test = one("24-2c_unnamed.dcm")
    assert (test.protocol, test.md) == ("24-2C", -2.10)


def test_a_24_2c_in_numbered_columns():
    test = one("24-2c_64_columns.csv")
    db = {point[:2]: point.db for point in test.points}
    assert (test.protocol, db.keys()) == ("24-2C", set(GRIDS["24-2C"]))
    assert (db[-9, 21], db[5, 7], db[-5, 1], db[1, -9]) == (24, 31, 32, 28)


def test_size_v_without_an_md():
    test = one("size_v_without_md.dcm")
    assert (test.protocol, test.md, len(test.points), tally(test)[2]) == (
        "24-2 size V",
        None,
        54,
        1655,
    )


def test_screening_in_dicom():
    with pytest.raises(NoTestError, match="screening"):
        case("screening.dcm")


def test_a_retested_point():
    (point,) = (point for point in one("retest.dcm").points if point[:2] == (9, 9))
    assert (point.db, point.total) == (31, 1)


def test_raw_data():
    with pytest.raises(NoTestError, match=r"Zeiss raw data.*OPV.*PDF"):
        case("raw_data.dcm")


def test_an_ideographic_name():
    assert case("ideographic_name.dcm").people["CASE-NAME"].name == "山田 花子"


@pytest.mark.parametrize("name", ["eyesuite_slashes.csv", "eyesuite_iso.csv"])
def test_eyesuite_dates(name):
    test = one(name)
    assert (test.eye, test.protocol, test.when.date) == (Eye.OD, "Octopus 32", dt.date(2024, 3, 23))
    assert (len(test.points), test.md) == (76, -3)


@pytest.mark.parametrize("heading", ["trials.sf", "stairs.SpatialFrequency", "loop_2.cpd"])
def test_a_psychopy_staircase(heading):
    text = (CASES / "psychopy_staircase.csv").read_text("utf-8").replace("trials.sf", heading)
    trials = read(text, eye="OD", alternatives=2).tests[0].test.trials
    assert (len(trials), {trial.frequency_cpd for trial in trials}) == (48, {1, 4, 12})


def test_the_printout():
    (found,) = case("sfa.pdf", printout="matches").tests
    test = found.test
    assert (found.patient_id, test.eye, test.protocol) == ("CASE-PDF", Eye.OS, "24-2")
    assert (test.when.date, test.md, test.psd, test.vfi) == (TESTED, -2.15, 4.80, 91)
    assert tally(test) == (54, 2, 1438)


@pytest.mark.parametrize("order", [1, -1])
def test_the_printout_alone_and_in_dicom_is_one_test_and_is_confirmed_once(clinic, order):
    first, second = [CASES / "sfa.pdf", CASES / "sfa_in_dicom.dcm"][::order]
    assert store(clinic, first).status is Status.QUESTION
    assert store(clinic, first, printout="matches").status is Status.NEW
    assert not store(clinic, second).refusal
    (view,) = chart_of(clinic, "CASE-PDF").eyes
    assert [tally(test) for test in view.series.used] == [(54, 2, 1438)]


def test_a_printout_and_the_measurements_behind_it_are_one_test_whatever_their_times(clinic, write):
    printed = one("sfa.pdf", printout="matches")
    data = static_perimetry("L", printed.md, PatientID="CASE-PDF", PatientBirthDate="19600115")
    data.StudyDate, data.VisualFieldCatchTrialSequence, data.FixationSequence = "20240312", [], []
    data.PatientName = "Invented^Case"
    data.ResultsNormalsSequence[0].LocalizedDeviationFromNormal = printed.psd
    db = {point[:2]: point.db for point in printed.points}
    for point in data.VisualFieldTestPointSequence:
        at = (point.VisualFieldTestPointXCoordinate, point.VisualFieldTestPointYCoordinate)
        point.StimulusResults, point.SensitivityValue = "SEEN", db[at]
    store(clinic, CASES / "sfa_in_dicom.dcm", printout="matches")
    assert not store(clinic, write(saved(data), "measurements.dcm")).refusal
    (view,) = chart_of(clinic, "CASE-PDF").eyes
    (test,) = view.series.used
    assert any(point.total_p for point in test.points)


def test_an_unlisted_maker_is_one_series_in_tables_and_in_dicom(clinic):
    store(clinic, CASES / "unlisted_maker.csv", CASES / "unlisted_maker.dcm")
    views = chart_of(clinic, "CASE-MAKER").eyes
    series = {view.series.key.protocol: len(view.series.used) for view in views}
    assert series == {"24-2": 3, "Optopol 24-2": 3}


def test_screening_in_a_table():
    with pytest.raises(SightcastError, match="screening"):
        case("screening.csv")


def test_a_large_import_gives_what_its_files_give_one_by_one(clinic, write, tmp_path):
    """Its files share transactions, which one doubtful file must not spoil for the others."""
    odd = {7: {"PatientName": "Other^Person"}, 20: {"StudyDate": None}, 44: {"PatientID": None}}
    files, data = [], static_perimetry()
    for number in range(48):
        data.update({"PatientID": f"P{number // 4}", "StudyDate": f"{2010 + number % 4}0301"})
        data.update(
            {"PatientName": "A^B", "SOPInstanceUID": f"2.25.{number}"} | odd.get(number, {})
        )
        files.append(write(saved(data), f"in/{number:02}.dcm"))
    files.append(write(files[-1].read_bytes(), "in/again.dcm"))
    write((CASES / "raw_data.dcm").read_bytes(), "in/raw.dcm")

    def outcomes(reports):
        return [(one.path, one.status, one.tally.new_tests, one.refusal) for one in reports]

    foreseen = run(preview(clinic, [tmp_path / "in"], Answers()))
    assert not list(clinic.scratch.glob("*/stage*"))
    together = run(Batch(clinic).take_paths([tmp_path / "in"], Answers()))
    with Clinic(tmp_path / "other", create=True) as other:
        alone = [store(other, file) for file in files]
    assert outcomes(foreseen) == outcomes(together)
    assert outcomes(together[:-1]) == outcomes(alone)
    assert overview(together).startswith("45 new tests, 1 already present, 2 files in need")
    assert (together[-1].status, str(together[-1])[:22]) == (
        Status.PASSED_OVER,
        "This is Zeiss raw data",
    )
    (past,) = undoing.past_imports(clinic)
    assert (past.tests, len(inbox.waiting(clinic))) == (45, 2)


def test_three_patterns_are_one_series(local_clinic):
    store(local_clinic, CASES / "pooled_patterns.csv")
    analyse(local_clinic)
    (view,) = chart_of(local_clinic, "CASE-POOL").eyes
    assert [test.protocol for test in view.series.used[::2]] == ["30-2", "24-2", "24-2C"]
    assert view.result.shown_trend.rate.mean == pytest.approx(-1.2, abs=0.25)
