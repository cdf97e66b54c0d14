"""Contrast and wavefront files in the shapes that clinics keep."""

from dataclasses import replace

import pytest

from engine.errors import AmbiguousError, SightcastError
from engine.measurements import When
from tests.support import ROOT, read

CASES = ROOT / "tests" / "cases" / "optics"


def case(name, **answers):
    return read((CASES / name).read_bytes(), **answers)


def found_in(reading):
    return [(one.patient_id, one.test) for one in reading.tests]


def row(headings, cells):
    return read(f"patient,date,{headings}\nA1,2020-01-01,{cells}\n")


@pytest.mark.parametrize("name", ["qcsf-wide", "csv1000-wide", "manifold", "corneal-ocular"])
def test_a_case_is_read_as_its_clean_twin(name):
    assert found_in(case(f"{name}.csv")) == found_in(case(f"{name}.clean.csv"))


@pytest.mark.parametrize(
    "headings",
    [
        "A,B,C,D",
        "Row A,Row B,Row C,Row D",
        "3 cpd,6 cpd,12 cpd,18 cpd",
        "A (3 cpd),B (6 cpd),C (12 cpd),D (18 cpd)",
        "CSV1000_A,CSV1000_B,CSV1000_C,CSV1000_D",
    ],
)
def test_a_charts_rows_under_any_headings_and_for_each_eye(headings):
    (test,) = (one.test for one in row(f"eye,{headings}", "OS,S,2,5,8").tests)
    assert [value.log_cs for value in test.values] == [0.7, 1.38, 1.54, 1.55]
    both = ",".join(f"{eye} {one}" for eye in ("OD", "OS") for one in headings.split(","))
    assert row(both, "1,1,1,1,S,2,5,8").tests[1].test == test


@pytest.mark.parametrize(
    "headings", ["logCS_1_5,logCS_3", "log CS (1.5 cpd),log CS (3 cpd)", "1.5 c/deg,3cpd"]
)
def test_frequencies_under_any_headings(headings):
    (one,) = row(f"eye,{headings}", "OD,1.3,1.4").tests
    assert [value[:2] for value in one.test.values] == [(1.5, 1.3), (3, 1.4)]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("eye,PelliRobson", "OD,1.5"),
        ("Pelli-Robson OD", "1.5"),
        ("eye,PR logCS,Mars", "OD,1.5,"),
        ("eye,test,score", "OD,Pelli-Robson,1.5"),
        ("eye,Chart,log CS", "OD,pelli robson,1.5"),
    ],
)
def test_a_letter_chart_is_named_in_a_heading_or_a_cell(headings, cells):
    (one,) = row(headings, cells).tests
    assert (one.test.protocol, one.test.value_in_words) == ("pelli-robson", "log CS 1.50")


@pytest.mark.parametrize(
    ("headings", "cells", "reason"),
    [
        ("eye,Pelli-Robson", "OD,35", "letter counts are not read"),
        ("eye,Mars letters", "OD,2", "counts letters"),
        ("eye,log CS", "OD,1.5", "Pelli-Robson or Mars"),
        ("eye,A,B,C,D,E", "OD,1,2,3,4,5", "not a CSV-1000"),
        ("eye,logCS 1,logCS 3", "OD,1.5,1.4", "add “cpd”"),
        ("eye,pupil,Z7 corneal,Z8 corneal,Z12 corneal", "OD,5,.1,.1,.1", "corneal or internal"),
        ("eye,pupil,Map,Z7,Z8,Z12", "OD,5,Cornea,.1,.1,.1", "corneal or internal"),
        ("eye,protocol,frequency,contrast,correct", "OD,Gratings,3,0.1,1", "how many choices"),
    ],
)
def test_what_cannot_be_read_safely_says_why(headings, cells, reason):
    with pytest.raises(SightcastError, match=reason):
        row(headings, cells)


@pytest.mark.parametrize("cell", ["Yes", "on", "1", "With glare", "No", "off", "without", ""])
def test_a_column_may_say_whether_there_was_glare(cell):
    (one,) = row("eye,Glare,Mars", f"OD,{cell},1.5").tests
    assert (one.test.condition == "glare") == (cell in ("Yes", "on", "1", "With glare"))


def test_corneal_columns_beside_the_whole_eyes_are_left_out():
    headings = ",".join(f"{part} Z{j}" for part in ("Corneal", "Ocular") for j in (7, 8, 12))
    (one,) = row(f"eye,pupil,{headings}", "OD,5,.3,.3,.3,.1,.1,.1").tests
    assert {microns for _, microns in one.test.coefficients} == {0.1}


def test_two_choice_trials_are_not_taken_for_letters():
    with pytest.raises(AmbiguousError, match="how many choices"):
        case("two-choice.csv")
    assert found_in(case("two-choice.csv", alternatives=2)) == found_in(
        case("two-choice.clean.csv")
    )
    (named,) = row("eye,protocol,frequency,contrast,correct", "OD,2AFC gratings,3,0.1,1").tests
    assert named.test.alternatives == 2


def test_quickcsfs_parameters_give_its_curve():
    columns = {"patient": "SessionID", "date": "Timestamp"}
    with pytest.raises(AmbiguousError, match="which eye"):
        case("quickcsf-parameters.csv", columns=columns)
    found = found_in(case("quickcsf-parameters.csv", columns=columns, eye="OD"))
    untimed = [(who, replace(test, when=When(test.when.date))) for who, test in found]
    assert untimed == found_in(case("quickcsf-parameters.clean.csv"))


def test_an_irx3_export_gives_its_coefficients_and_the_date_of_the_visit():
    with pytest.raises(AmbiguousError, match="no patient ID for “W401”"):
        case("irx3.txt")
    (found,), (clean,) = case("irx3.txt", missing_id="new").tests, case("irx3.clean.csv").tests
    assert replace(found.test, when=When(found.test.when.date), label="") == clean.test
    text = (CASES / "irx3.txt").read_text("latin-1")
    (march,) = read(text.replace("3/14/2025", "3/4/2025"), missing_id="new").tests
    assert str(march.test.when.date) == "2025-03-04"
    with pytest.raises(SightcastError, match="Export it again"):
        read(text[:900])
    with pytest.raises(SightcastError, match="several measurements"):
        read(text + text.replace("0.094", "0.1"))
