"""Asks the user what an ambiguous file means."""

from dataclasses import replace

from PySide6.QtWidgets import QRadioButton, QWidget

from engine.clinic.importing import FileReport
from engine.errors import SightcastError
from gui.dialogs.form import FormDialog
from gui.widgets import caption, label


class QuestionForm(FormDialog):
    """No answer is preselected, so that Enter cannot swap two eyes."""

    def __init__(self, parent: QWidget, report: FileReport) -> None:
        super().__init__(parent, "A question about this file", report.path.name, "Import", 520)
        assert report.question is not None
        self._option, self.answers = report.question.option, report.answers
        self.add_below(label(report.question.text, wrap=True))
        self.choices = {}
        for value, meaning in report.question.choices.items():
            self.choices[value] = QRadioButton(caption(meaning[:1].upper() + meaning[1:]))
            self.add_below(self.choices[value])

    def save(self) -> None:
        chosen = [value for value, choice in self.choices.items() if choice.isChecked()]
        if not chosen:
            raise SightcastError("Choose an answer, or cancel to leave this file out.")
        self.answers = replace(self.answers, **{self._option: chosen[0]})  # type: ignore[arg-type]
