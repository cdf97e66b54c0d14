"""The edits that can be made to the open patient, each through its form."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.clinic import editing
from engine.clinic.describing import change_in_words, event_in_words, task_of, time_of, value_of
from engine.clinic.erasing import consequences, erase_patient
from engine.clinic.folder import Clinic
from engine.measurements import Entry, Event, Kind, Person, Test
from engine.records.patients import Patient
from engine.summary import display_name
from gui.dialogs.event_form import EventForm
from gui.dialogs.form import FormDialog
from gui.dialogs.merge_forms import MergeForm, UnmergeForm
from gui.dialogs.messages import ConfirmForm, show_text
from gui.dialogs.patient_forms import EraseForm, PatientForm
from gui.dialogs.test_forms import NEW_TESTS, ExclusionForm, TestForm, form_for


class Editor(QObject):
    """Each form is bound to the patient who was open when it appeared, and names them."""

    edited = Signal(object)  # the key of the patient to show next, or None

    def __init__(self, clinic: Clinic, parent: QWidget) -> None:
        super().__init__(parent)
        self._clinic, self._parent = clinic, parent
        self.patient: Patient | None = None
        self.latest: dict[Kind, Test] = {}  # a new test starts from these settings

    def new_patient(self) -> None:
        def save(person: Person) -> None:
            self.edited.emit(editing.add_patient(self._clinic, person).key)

        PatientForm(self._parent, None, save).open()

    def edit_patient(self) -> None:
        if patient := self.patient:
            save = partial(editing.update_patient, self._clinic, patient)
            self._open(PatientForm(self._parent, patient.person, save), patient.key)

    def erase_patient(self) -> None:
        if patient := self.patient:
            erase = partial(erase_patient, self._clinic, patient)
            self._open(
                EraseForm(self._parent, patient.person, consequences(self._clinic, patient), erase),
                None,
            )

    def merge(self) -> None:
        if patient := self.patient:
            self._open(MergeForm(self._parent, self._clinic, patient), patient.key)

    def unmerge(self) -> None:
        if patient := self.patient:
            self._open(UnmergeForm(self._parent, self._clinic, patient), patient.key)

    def add_first_test(self, kind: Kind) -> None:
        self.add_test(NEW_TESTS[kind][0])

    def add_test(self, form_type: type[TestForm]) -> None:
        if patient := self.patient:
            save: Callable[[Test], None] = partial(editing.add_test, self._clinic, patient.key)
            form = form_type(
                self._parent, _named(patient), save, like=self.latest.get(form_type.kind)
            )
            self._open(form, patient.key)

    def correct_test(self, entry: Entry[Test]) -> None:
        if patient := self.patient:
            save = partial(editing.correct_test, self._clinic, patient.key, entry)
            form = form_for(entry.test)(self._parent, _named(patient), save, test=entry.test)
            self._open(form, patient.key)

    def toggle_test(self, entry: Entry[Test]) -> None:
        if not (patient := self.patient):
            return
        if entry.used:
            save = partial(editing.exclude_test, self._clinic, patient.key, entry)
            subject = f"{_named(patient)}\n{_described(entry.test)}"
            self._open(ExclusionForm(self._parent, subject, save), patient.key)
        else:
            editing.include_test(self._clinic, patient.key, entry)
            self.edited.emit(patient.key)

    def add_event(self) -> None:
        if patient := self.patient:
            latest = self.latest.get(Kind.FIELDS)
            basis = str(latest.basis) if latest else "date"
            save = partial(editing.add_event, self._clinic, patient.key)
            self._open(EventForm(self._parent, _named(patient), basis, save), patient.key)

    def remove_event(self, event: Event) -> None:
        if patient := self.patient:
            remove = partial(editing.remove_event, self._clinic, patient.key, event.key)
            text = f"{_named(patient)}\n{event.eye.label} · {event_in_words(event)}"
            self._open(ConfirmForm(self._parent, "Remove this event?", text, remove), patient.key)

    def show_history(self, entry: Entry[Test]) -> None:
        changes = editing.history_of(self._clinic, entry.key, entry.test.kind)
        text = "\n\n".join(map(change_in_words, changes))
        if source := next((c.version.source for c in changes if c.version), ""):
            text += f"\n\nAs imported:\n{source}"
        show_text(self._parent, "History of this test", _described(entry.test), text)

    def _open(self, form: FormDialog, patient_key: int | None) -> None:
        form.accepted.connect(lambda: self.edited.emit(patient_key))
        form.open()


def _named(patient: Patient) -> str:
    return f"{display_name(patient.person)} · ID {patient.person.patient_id}"


def _described(test: Test) -> str:
    return " · ".join([test.eye.label, time_of(test), task_of(test), value_of(test)])
