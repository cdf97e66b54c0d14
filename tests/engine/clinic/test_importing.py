from dataclasses import replace

import pytest

from engine.clinic.patients import editing
from engine.clinic.results.analysis import stale_charts
from engine.clinic.results.views import find_patient
from tests.support import FIELD_TABLE, analyse, chart_of, dump, exclude, letter_table, store


@pytest.mark.parametrize("text", [FIELD_TABLE, letter_table()], ids=["fields", "contrast"])
def test_importing_again_changes_nothing(clinic, write, text):
    first = store(clinic, write(text))
    before = dump(clinic)
    header, *rows = text.splitlines()
    again = store(clinic, write("\n".join([header, *rows[::-1]]), "shuffled.csv"))
    assert (again.tally.new_tests, again.tally.known_tests) == (0, first.tally.new_tests)
    assert dump(clinic) == before


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("A1,,,OD,2023-01-20,99", "outside"),
        ("A1,,1951-02-13,OD,2023-01-20,-5", "born 13 Feb 1950. Give --other-birth-date"),
        ("A1,,,OD,1940-01-20,-5", "before the patient's birth"),
        ("A1,Someone Else,,OD,2023-01-20,-5", "--other-name same-patient"),
        ("A1,,,OD,2018-03-15,-9", "--same-day keep"),
    ],
)
def test_a_file_is_stored_whole_or_not_at_all(clinic, write, row, reason):
    store(clinic, write(FIELD_TABLE))
    before = dump(clinic, "inbox", "counters", "audit")
    report = store(clinic, write(f"{FIELD_TABLE.splitlines()[0]}\nNEW,,,OD,2020-01-20,-1\n{row}\n"))
    assert "ine 3" in report.refusal
    assert reason in report.refusal
    assert dump(clinic, "inbox", "counters", "audit") == before


def test_a_second_test_on_a_stored_day(clinic, write):
    header = "patient,eye,date,md\n"
    store(clinic, write(header + "1,OD,2020-01-20,-1\n1,OS,2020-01-20 09:00,-1\n"))
    assert "different values" in store(clinic, write(header + "1,OS,2020-01-20 09:00,-2\n")).refusal
    assert store(clinic, write(header + "1,OS,2020-01-20 14:00,-2\n")).tally.new_tests == 1
    other = write(header + "1,OD,2020-01-20,-2\n")
    assert store(clinic, other, same_day="skip").tally.new_tests == 0
    assert store(clinic, other, same_day="keep").tally.new_tests == 1
    assert (
        store(
            clinic, write(header + "1,OD,2020-01-20,-3\n1,OD,2020-01-20,-2\n1,OD,2020-01-20,-1\n")
        ).tally.new_tests
        == 1
    )


def test_a_fuller_copy_adds_its_values_to_the_one_test(clinic, write):
    store(clinic, write("patient,eye,date,md\nA1,OD,2020-01-20,-1\n"))
    report = store(clinic, write("patient,eye,date,md,iop,sex\nA1,OD,2020-01-20,-1,18,F\n"))
    (entry,) = chart_of(clinic).eyes[0].series.entries
    assert (report.tally.changed_tests, entry.test.iop) == (1, 18)
    assert find_patient(clinic, "A1").person.sex == "Female"


def test_importing_again_undoes_neither_a_correction_nor_an_exclusion(clinic, write):
    store(clinic, write(FIELD_TABLE))
    chart = chart_of(clinic)
    first, second = chart.eyes[0].series.entries[:2]
    editing.correct_test(clinic, chart.patient.key, first, replace(first.test, md=-4.0))
    exclude(clinic, chart, second)
    analyse(clinic)
    assert store(clinic, write(FIELD_TABLE)).tally.known_tests == 20
    first, second = chart_of(clinic).eyes[0].series.entries[:2]
    assert (first.test.md, second.exclusion, stale_charts(clinic)) == (-4.0, "Asleep", [])
    history = editing.history_of(clinic, first)
    assert [change.version.test.md for change in history] == [-2.7, -4.0]
