"""The edits that can be made to the open patient, each through its form."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.clinic.clinic import Clinic
from engine.clinic.patients import editing
from engine.clinic.patients.describing import event_in_words, step_in_words
from engine.clinic.patients.erasing import consequences, erase_patient
from engine.errors import SightcastError
from engine.kinds.interface import Kind
from engine.kinds.registry import kind_named
from engine.measurements import Entry, Event, Measurement, Person
from engine.records.patients import Patient
from engine.summary import display_name
from gui.kinds.registry import ui_of
from gui.kinds.shared.entry_form import EntryForm
from gui.patients.event_form import EventForm
from gui.patients.merge_forms import MergeForm, UnmergeForm
from gui.patients.patient_forms import EraseForm, ExclusionForm, PatientForm
from gui.widgets.form import FormDialog
from gui.widgets.messages import ConfirmForm, show_text


class Editor(QObject):
    """Each form is bound to the patient who was open when it appeared, and names them."""

    edited = Signal(object)  # the key of the patient to show next, or None

    def __init__(self, clinic: Clinic, parent: QWidget) -> None:
        super().__init__(parent)
        self._clinic, self._parent = clinic, parent
        self.patient: Patient | None = None
        self.latest: dict[Kind, Measurement] = {}  # a new test starts from these settings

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

    def add_test(self, kind: Kind, form_type: type[EntryForm]) -> None:
        if patient := self.patient:
            save: Callable[[Measurement], None] = partial(
                editing.add_test, self._clinic, patient.key
            )
            form = form_type(self._parent, _named(patient), save, like=self.latest.get(kind))
            self._open(form, patient.key)

    def correct_test(self, entry: Entry[Measurement]) -> None:
        if patient := self.patient:
            save = partial(editing.correct_test, self._clinic, patient.key, entry)
            forms = ui_of(kind_named(entry.test.kind)).forms()
            if not (suited := [form for form in forms if form.suits(entry.test)]):
                raise SightcastError(
                    "This test has no form. Import it again with the right values."
                )
            form = suited[0](self._parent, _named(patient), save, test=entry.test)
            self._open(form, patient.key)

    def toggle_test(self, entry: Entry[Measurement]) -> None:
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
            latest = next((test for kind, test in self.latest.items() if kind.follows_events), None)
            basis = str(latest.basis) if latest else "date"
            save = partial(editing.add_event, self._clinic, patient.key)
            self._open(EventForm(self._parent, _named(patient), basis, save), patient.key)

    def remove_event(self, event: Event) -> None:
        if patient := self.patient:
            remove = partial(editing.remove_event, self._clinic, patient.key, event.key)
            text = f"{_named(patient)}\n{event.eye.label} · {event_in_words(event)}"
            self._open(ConfirmForm(self._parent, "Remove this event?", text, remove), patient.key)

    def show_history(self, entry: Entry[Measurement]) -> None:
        changes = editing.history_of(self._clinic, entry)
        text = "\n\n".join(map(step_in_words, changes))
        if source := next((c.version.source for c in changes if c.version), ""):
            text += f"\n\nAs imported:\n{source}"
        show_text(self._parent, "History of this test", _described(entry.test), text)

    def _open(self, form: FormDialog, patient_key: int | None) -> None:
        form.accepted.connect(lambda: self.edited.emit(patient_key))
        form.open()


def _named(patient: Patient) -> str:
    return f"{display_name(patient.person)} · ID {patient.person.patient_id}"


def _described(test: Measurement) -> str:
    return " · ".join([test.eye.label, test.time_in_words, test.task_in_words, test.value_in_words])
