"""Asks the user what an ambiguous file means."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QLineEdit, QRadioButton, QWidget

from engine.clinic.intake.importing import account_of
from engine.errors import Question, SightcastError
from engine.kinds.registry import readers
from engine.reading.answers import Answers
from engine.reading.documents import proof
from engine.summary import raised
from engine.tasks import at_once
from gui.intake.columns_form import ColumnsForm
from gui.intake.proof_form import ProofForm, proofs_with_pages
from gui.widgets.basics import caption, label, row
from gui.widgets.form import FormDialog
from gui.work.workspace import Workspace


def ask_about_file(
    workspace: Workspace,
    name: str,
    read_content: Callable[[], bytes],
    question: Question,
    given: Answers,
    answer: Callable[[Answers], object],
    over: QWidget | None = None,
) -> None:
    """`answer` receives the answers given before, with the new one. The form opens `over` a
    dialog, or else over the window."""
    parent = over or workspace.window

    def show(form: QuestionForm | ColumnsForm | ProofForm) -> None:
        form.accepted.connect(lambda: answer(form.answers))
        form.open()

    if question.sheet or (question.blank and question.blank.option == "columns"):
        workspace.prepare(
            "Reading the file",
            at_once(lambda: account_of(workspace.clinic, read_content(), given)),
            lambda account: show(ColumnsForm(parent, name, account, question, given)),
        )
    elif question.option == proof.OPTION:
        workspace.prepare(
            "Reading the file",
            at_once(lambda: proofs_with_pages(read_content(), given)),
            lambda proofs: show(ProofForm(parent, name, question, given, proofs)),
        )
    else:
        show(QuestionForm(parent, name, question, given))


class QuestionForm(FormDialog):
    """No answer is preselected, so that Enter cannot swap two eyes."""

    def __init__(self, parent: QWidget, name: str, question: Question, given: Answers) -> None:
        super().__init__(parent, "A question about this file", name, "Continue", 560)
        self._question, self.answers = question, given
        self.add_below(label(question.text, wrap=True))
        self.choices = {value: _choice(meaning) for value, meaning in question.choices.items()}
        self.blank = QLineEdit(maxLength=200)
        self.for_all = QCheckBox("The same for every such question in this file")
        self._typing = _choice(question.blank.meaning if question.blank else "")
        if question.blank:
            self.blank.setAccessibleName(question.blank.meaning)
            self.blank.textChanged.connect(lambda: self._typing.setChecked(True))
            self._typing.toggled.connect(self.for_all.setDisabled)
            lead = self._typing if self.choices else label(self._typing.text())
            self.add_below(row(lead, self.blank))
            self.blank.setFocus()
        for choice in self.choices.values():
            self.add_below(choice)
        if question.line is not None:
            self.add_below(self.for_all)

    def save(self) -> None:
        question = self._question
        chosen = [value for value, choice in self.choices.items() if choice.isChecked()]
        if chosen:
            line = None if self.for_all.isChecked() else question.line
            self.answers = self.answers.plus(question.option, chosen[0], line)
        elif question.blank and self.blank.text().strip():
            value = readers().options[question.blank.option].read(self.blank.text())
            self.answers = self.answers.plus(question.blank.option, value, question.line)
        else:
            raise SightcastError("Give an answer, or cancel to leave the file waiting.")


def _choice(meaning: str) -> QRadioButton:
    return QRadioButton(caption(raised(meaning)))
