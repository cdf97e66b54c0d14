"""Adding an event to a patient's timeline."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from engine.measurements import Event, EventKind
from engine.reading import typed
from gui.kinds.shared.entry_form import EYES
from gui.widgets.basics import label
from gui.widgets.form import FormDialog


class EventForm(FormDialog):
    def __init__(
        self, parent: QWidget, subject: str, basis: str, save: Callable[[Event], object]
    ) -> None:
        super().__init__(parent, "New event", subject, width=480)
        self._save = save
        self.add_choice("event", list(EventKind), EventKind.SURGERY)
        self.add_choice("eye", EYES)
        self.add_text(basis, hint="2024-03-31 or 31 Mar 2024" if basis == "date" else "Required")
        self.add_text("note", hint="Optional")
        self.baseline = QCheckBox("Start a new baseline")
        self.add_below(self.baseline)
        advice = "The rate and verdict then use only later tests. The earlier rate stays in view."
        self.add_below(label(advice, 12, role="muted", wrap=True))

    def save(self) -> None:
        self._save(typed.typed_event(self.values(), new_baseline=self.baseline.isChecked()))
