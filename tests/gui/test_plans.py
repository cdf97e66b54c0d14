"""Plans, Recall and the filters of the patient list, as a clinician works them."""

import datetime as dt

import pytest
import time_machine

from engine.clinic.patients.reviewing import review_state_of
from engine.clinic.results.views import find_patient
from engine.triage.plans import Ending, NextTest
from gui.widgets.form import FormDialog
from tests.support import analyse, rows_of, store


def on(days):
    return dt.date.today() + dt.timedelta(days=days)


def ids(model):
    return [getattr(row, "listing", row).patient.person.patient_id for row in model.rows]


def choose(box, start):
    (index, *_) = (i for i in range(box.count()) if box.itemText(i).startswith(start))
    box.setCurrentIndex(index)
    box.activated.emit(index)


@pytest.fixture
def lists(user, clinic, write):
    """One patient came this week, and two stopped coming years ago."""
    rows = [
        f"{patient},<b>POAG</b> & {md},{eye},{on(last - 182 * back)},{md}\n"
        for patient, last, md in (("here", -2, -1), ("gone", -2000, -2), ("worse", -1500, -13))
        for eye in ("OD", "OS")
        for back in range(7)
    ]
    store(clinic, write("patient,diagnosis,eye,date,md\n" + "".join(rows)))
    analyse(clinic)
    worklist = user.window.patients.worklist
    user.wait(lambda: worklist.tabs.tabText(1) == "Recall (2)")
    return worklist


def plan_of(clinic, patient):
    return review_state_of(clinic, find_patient(clinic, patient).key).standing.plan


def test_every_result_is_exported_from_the_menu(user, lists, tmp_path):
    user.menu("Visual fields: risk")
    user.choose_file(file := tmp_path / "risk.csv")
    user.wait(file.exists)
    rows = rows_of(file.read_text("utf-8-sig"))
    assert {row["patient"] for row in rows} == {"here", "gone", "worse"}
    assert max(rows, key=lambda row: float(row["p_disabling_5y"]))["patient"] == "worse"


def test_recall_is_worked_through_and_exported(user, clinic, lists, tmp_path):
    user.menu("Recall")
    assert ids(lists.recall.model) == ["worse", "gone"]
    user.click(lists.recall.export_button)
    user.choose_file(file := tmp_path / "recall.csv")
    user.wait(file.exists)
    assert [row["patient"] for row in rows_of(file.read_text("utf-8-sig"))] == ["worse", "gone"]

    bar = user.page.review
    user.menu("Next")
    assert "overdue" in bar.chooser.why.text()
    choose(bar.chooser.date, "2 weeks")
    user.menu("Accept the plan")
    user.menu("Next")
    choose(bar.chooser.test, "Moved away")
    assert (user.page.name.text(), bar.mark_button.text()) == ("Patient gone", "Mark as moved")
    user.click(bar.mark_button)
    assert [plan_of(clinic, one) for one in ("worse", "gone")] == [
        NextTest("fields", on(14)),
        Ending.MOVED,
    ]
    assert bar.mark_button.text() == "Undo review"
    user.click(bar.mark_button)
    user.menu("Worklist")
    assert (lists.recall.isVisible(), ids(lists.recall.model)) == (True, ["gone"])

    with time_machine.travel(dt.timedelta(days=14)):
        user.window.patients.follow_the_date()
        user.wait(lambda: lists.tabs.tabText(1) == "Recall (2)")
        assert ids(lists.recall.model) == ["worse", "gone"]


def test_a_chosen_plan_stays_with_its_patient_and_a_typed_date_is_checked(user, clinic, lists):
    chooser, (here, gone) = (
        user.page.review.chooser,
        (find_patient(clinic, p) for p in ("here", "gone")),
    )
    user.open_patient(here.key)
    choose(chooser.date, "Another date")
    assert "must be today or within" in user.fill(date=str(on(-1))).error.text()
    user.fill(date=str(on(100)))
    user.open_patient(gone.key)
    assert chooser.plan == NextTest("fields", on(0))
    choose(chooser.date, "Another date")
    user.window.patients.open_patient(here.key)  # as when an import ends
    assert not any(form.isVisible() for form in user.window.findChildren(FormDialog))
    user.open_patient(here.key)
    user.menu("Accept the plan")
    assert (plan_of(clinic, "here"), plan_of(clinic, "gone")) == (NextTest("fields", on(100)), None)
    assert chooser.why.text().startswith("Decided on")


def test_the_list_of_patients_is_filtered_from_its_menu(user, lists):
    def pick(title, text):
        side.filter.fill()
        user.wait_for_answers()
        next(a for a in side.filter.menus[title].actions() if a.text() == text).trigger()
        user.wait_for_answers()
        return ids(side.model)

    side = user.window.patients.list
    assert pick("Due", "Due or overdue") == ["gone", "worse"]
    assert pick("Stage", "Advanced loss") == ["worse"]
    assert pick("Stage", "Any") == ["gone", "worse"]
    assert pick("Diagnosis", "<b>POAG</b> && -2") == ["gone"]
    assert pick("Priority", "Urgent") == []


def test_in_a_narrow_window_a_patient_takes_the_sidebars_room(user, lists):
    user.window.resize(950, 480)
    user.menu("Next")
    assert (user.window.sidebar.isVisible(), user.page.back.isVisible()) == (False, True)
    user.menu("Find")
    assert (user.window.sidebar.isVisible(), user.window.width()) == (True, 950)
