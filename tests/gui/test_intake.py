from engine.clinic.intake import watching
from engine.clinic.results.views import count_patients
from gui.intake.columns_form import ColumnsForm
from gui.intake.preview import PreviewForm
from gui.intake.question_form import QuestionForm
from tests.devices import eyesuite_line, humphrey_xml
from tests.support import FIELD_TABLE, chart_of


def choose(user, answer):
    user.wait(lambda: answer in user.dialog(QuestionForm).choices)
    form = user.dialog(QuestionForm)
    user.click(form.save_button)
    assert form.isVisible()  # nothing is preselected
    form.choices[answer].setChecked(True)
    user.click(form.save_button)


def test_a_preview_sorts_a_folder_and_stores_nothing_if_cancelled(user, clinic, write):
    user.load(write(FIELD_TABLE))
    write(humphrey_xml(), "in/new.xml")
    write(FIELD_TABLE, "in/known.csv")
    write("patient,eye,date,md\n1,0,2021-03-14,-1\n", "in/<b>odd.csv")
    user.drop(write("patient,eye,years,md\n2,OD,0,99", "in/bad.csv").parent)
    form = user.dialog(PreviewForm)
    assert [[form.table.item(row, place).text() for place in (0, 1)] for row in range(4)] == [
        ["Unreadable", "bad.csv"],
        ["Needs a decision", "<b>odd.csv"],
        ["New", "new.xml"],
        ["Already present", "known.csv"],
    ]
    assert "Line 2: md “99”" in user.text_of(form)
    form.reject()
    assert count_patients(clinic) == 1


def test_questions_wait_in_the_inbox_and_the_import_can_be_undone(user, clinic, write):
    user.load(write("patient,eye,date,md\n1,0,03/04/2021,-1\n"))
    worklist = user.window.patients.worklist
    assert (worklist.inbox.isVisible(), worklist.tabs.tabText(1)) == (True, "Inbox (1)")
    user.click(worklist.inbox.answer)
    choose(user, "mdy")
    choose(user, "0-left")
    user.wait(lambda: worklist.tabs.tabText(1) == "Inbox")
    (test,) = chart_of(clinic, "1").eyes[0].series.used
    assert (test.when.date.month, test.eye) == (3, "OS")
    worklist.tabs.setCurrentWidget(worklist.history)
    user.wait_for_answers()
    worklist.history.table.selectRow(0)
    user.click(worklist.history.undo)
    user.fill()
    user.wait(lambda: count_patients(clinic) == 0)


def test_an_unfamiliar_table_is_mapped_once_and_a_missing_id_is_typed(user, clinic, write):
    header = "Nummer;Auge;Datum;Wert\n"
    user.load(write(header + "A;R;20.01.2020;4,5\n"), write(eyesuite_line(), "octopus.csv"))
    inbox = user.window.patients.worklist.inbox
    user.click(inbox.answer)
    form = user.dialog(ColumnsForm)
    for box, meaning in zip(
        form.editor.boxes.values(), ("patient", "eye", "date", "md"), strict=True
    ):
        box.setCurrentIndex(box.findData(meaning))
    user.click(form.save_button)
    choose(user, "positive")
    user.wait(lambda: inbox.table.rowCount() == 1)
    user.click(inbox.answer)
    user.dialog(QuestionForm).blank.setText("E7")
    user.fill()
    user.wait(lambda: count_patients(clinic) == 2)
    user.load(write(header + "B;L;20.01.2020;7\n"))
    assert [chart_of(clinic, one).eyes[0].series.used[0].md for one in ("A", "B", "E7")] == [
        -4.5,
        -7,
        -13,
    ]


def test_a_watched_folder_fills_the_worklist(user, write, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0.0)
    user.menu("Settings")
    user.dialog().set_folder(write(humphrey_xml(), "perimeter/a.xml").parent)
    user.fill()
    user.wait(lambda: user.window.patients.worklist.model.rows)
    assert "From the watched folder: 1 new test" in user.window.status.message.text()
