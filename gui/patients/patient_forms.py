"""Creating, editing and erasing a patient."""

from collections.abc import Callable

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engine.errors import SightcastError
from engine.measurements import Person
from engine.reading.typed import typed_person
from engine.summary import display_name
from gui.widgets.basics import label
from gui.widgets.form import FormDialog


class PatientForm(FormDialog):
    def __init__(
        self, parent: QWidget, person: Person | None, save: Callable[[Person], object]
    ) -> None:
        super().__init__(parent, "Edit patient" if person else "New patient", width=480)
        self._save = save
        person = person or Person("")
        self.add_text("patient", person.patient_id, "Required")
        self.add_text("name", person.name)
        self.add_text("birth_date", str(person.birth_date or ""), "1956-03-31 or 31 Mar 1956")
        sexes = {"": "Not recorded", "Female": "Female", "Male": "Male", "Other": "Other"}
        self.add_choice("sex", sexes, person.sex)
        self.add_text("diagnosis", person.diagnosis)
        self.notes = QPlainTextEdit(person.notes, tabChangesFocus=True)
        self.notes.setFixedHeight(96)
        self.form.addRow("Notes", self.notes)

    def save(self) -> None:
        self._save(typed_person(self.values(), self.notes.toPlainText()))


class EraseForm(FormDialog):
    def __init__(
        self, parent: QWidget, person: Person, consequences: str, delete: Callable[[], object]
    ) -> None:
        super().__init__(
            parent,
            f"Erase {display_name(person)}?",
            f"{consequences}\n\nTo confirm, type their ID: {person.patient_id}",
            action="Erase",
        )
        self._patient_id, self._delete = person.patient_id, delete
        self.save_button.setProperty("role", "danger")
        self.add_text("patient")

    def save(self) -> None:
        if self.values()["patient"].strip() != self._patient_id:
            raise SightcastError("That is not this patient's ID.")
        self._delete()


class ExclusionForm(FormDialog):
    def __init__(self, parent: QWidget, subject: str, save: Callable[[str], object]) -> None:
        super().__init__(parent, "Exclude this test?", subject, action="Exclude", width=520)
        self._save = save
        reasons = ["Unreliable", "Learning effect", "Lid or lens artefact", "Wrong patient or eye"]
        self.add_choice("reason", reasons, free=True, title="Reason")
        advice = "It stays in the record and on the plot, and you can use it again at any time."
        self.add_below(label(advice, 12, role="muted", wrap=True))

    def save(self) -> None:
        self._save(self.values()["reason"])
