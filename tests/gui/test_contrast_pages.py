import pytest

from engine.clinic.patients.erasing import erase_patient
from engine.kinds.contrast.kind import CONTRAST
from gui.kinds.contrast.studies.plan_form import PlanForm
from tests.support import chart_of, exclude, letter_table, study_table


def choose(box, text):
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def test_overlays_change_between_any_two_visits_and_the_trend(user, write):
    user.load(write(letter_table(losses=[-0.2, -0.2, 0.3])))
    controls, card = (
        user.page.results[CONTRAST].controls,
        user.page.results[CONTRAST].cards[0],
    )
    assert "CSF acuity" in user.cards()[0]
    for action in controls.overlays.values():
        action.trigger()
    user.wait_for_answers()
    assert {"parametric", "independent"} <= {
        r.text.split("(")[1].split(")")[0] for r in card.figure.readouts
    }
    choose(controls.view, "Change")
    assert "from 20 May 2011\nto 20 May 2012" in user.cards()[0]
    assert "Unshrunk" in user.cards()[0]
    choose(controls.test, "20 May 2011")
    choose(controls.against, "Against 20 May 2010")
    assert "Earlier, 20 May 2011" in user.cards()[0]
    assert "from 20 May 2010\nto 20 May 2011" in user.cards()[0]
    choose(controls.view, "Compare")
    assert "Needs an event, or the other eye" in user.cards()[0]
    choose(controls.view, "Trend")
    assert "Next AULCSF, Nov 2012" in user.cards()[0]

    user.load(write(letter_table("B2", losses=[0, 0, 0])))
    assert "Latest, 20 May 2012" in user.cards()[0]


def test_chart_scores_and_device_values_are_typed_in_as_separate_series(user):
    user.menu("New patient")
    user.fill(patient="1")
    user.menu("New CSV-1000")
    user.fill(eye="OD", A="2", B="1", C="S", D="0")
    user.menu("New contrast values")
    user.dialog().grid.put([("1", "1.3"), ("1.5", "1.4"), ("3", "1,4"), ("6", "1.2")], 0)
    user.fill(eye="OD", protocol="qCSF")
    user.settle()
    pairs = user.page.charts[CONTRAST].pairs
    assert [(s.title, s.present[0].summary.verdict) for s in pairs] == [
        ("CSV-1000", "Below normal"),
        ("qCSF values", "No loss found"),
    ]
    before = [entry.test for entry in user.page.record.entries]
    for row in range(2):
        user.page.record.table.selectRow(row)
        user.click(user.page.record.correct)
        user.fill()
    assert [entry.test for entry in user.page.record.entries] == before


def test_a_letter_charts_score_is_typed_in_corrected_and_set_beside_the_other_eye(user):
    user.menu("New patient")
    user.fill(patient="1")
    for eye, score in (("OD", "1,64"), ("OS", "1.2")):
        user.menu("New Pelli-Robson or Mars")
        user.fill(eye=eye, protocol="mars", log_cs=score)
    user.settle()
    right, left = (user.text_of(card) for card in user.page.results[CONTRAST].cards)
    assert "No loss found" in right
    assert "Clearly worse than the right: −0.44 (−0.64 to −0.24)" in left
    assert "cpd" not in right + left
    before = user.page.record.entries[0]
    user.window.patients.editor.correct_test(before)
    user.fill()
    assert user.page.record.entries[0].test == before.test


@pytest.mark.long
def test_a_study_is_fitted_read_kept_and_never_shown_stale(user, clinic, write, tmp_path):
    user.load(write(study_table()))
    user.menu("Studies")
    page = user.window.section("Studies")
    user.click(page.new_button)
    form = user.dialog(PlanForm)
    user.wait(form.save_button.isEnabled)
    form.subjects.item(0, 2).setText("")
    user.fill()
    assert "has no arm" in form.error.text()
    form.subjects.item(0, 2).setText("B")
    user.fill(name="<b>Trial</b>")
    reader = page.reader
    user.wait(lambda: reader.view.writeup)
    assert "named in the plan" in user.text_of(reader.view)
    choose(reader.difference, "0.25")
    user.wait(lambda: "a difference of 0.25 with 80% power" in user.text_of(reader.view))
    assert list(reader.study.design.arm_of.values()).count("B") == 6
    for index in range(reader.tabs.count()):
        reader.tabs.setCurrentIndex(index)
        user.wait(lambda: not reader.strip.busy)
        assert "unexpected" not in user.text_of(reader.view)
    reader.tabs.setCurrentIndex(5)
    reader.frequencies[18].setChecked(False)
    user.wait(lambda: "6, 12 cpd" in user.text_of(reader.view))
    user.click(page.report)
    user.choose_file(tmp_path / "study.pdf")
    user.wait((tmp_path / "study.pdf").exists)
    user.menu("Save as a prior")
    assert user.window.population.library.chosen.prior.name == "<b>Trial</b>"

    user.menu("Studies")
    chart = chart_of(clinic, "SIMULATED-2", CONTRAST)
    exclude(clinic, chart, chart.eyes[0].series.entries[0])
    user.wait(lambda: "changed since it was fitted" in user.text_of(reader.view))
    erase_patient(clinic, chart.patient)
    user.wait(lambda: page.list.count() == 0)
    assert not list(clinic.studies_folder.iterdir())
