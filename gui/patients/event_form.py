"""Adding an event to a patient's timeline."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from engine.measurements import Event, EventKind
from engine.reading import typed
from gui.kinds.shared.entry_form import EYES
from gui.widgets.basics import label
from gui.widgets.form import FormDialog

_EFFECTS = {
    EventKind.SURGERY: "The rate will probably change here, and MD may step down or up.",
    EventKind.LASER: "The rate may change here.",
    EventKind.DROPS: "The rate may change here.",
    EventKind.CATARACT: "MD may rise here. The rate leaves out that gain, so further loss shows.",
    EventKind.OTHER: "The rate may change here, and MD may step down or up.",
}
_OTHER_TESTS = "Contrast and wavefronts are compared before and after it."
_NO_BASELINE = "The rate goes on using the tests on both sides."
_NEW_BASELINE = (
    "The rate starts again, and needs three later tests. The earlier rate stays in view, and a "
    "fall across this event still raises an alert."
)
_CATARACT_BASELINE = (
    "A new baseline starts the comparison of points again, but MD's rate goes on using the tests "
    "on both sides."
)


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
        self.advice = label("", 12, role="muted", wrap=True)
        self.advice.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.advice.setMinimumHeight(5 * self.advice.fontMetrics().lineSpacing())
        self.add_below(self.advice)
        kinds = self.inputs["event"]
        assert isinstance(kinds, QComboBox)
        kinds.currentIndexChanged.connect(self._advise)
        self.baseline.toggled.connect(self._advise)
        self._advise()

    def save(self) -> None:
        self._save(typed.typed_event(self.values(), new_baseline=self.baseline.isChecked()))

    def _advise(self) -> None:
        kind = EventKind(self.values()["event"])
        baseline = _CATARACT_BASELINE if kind is EventKind.CATARACT else _NEW_BASELINE
        rest = baseline if self.baseline.isChecked() else _NO_BASELINE
        self.advice.setText(f"{_EFFECTS[kind]} {rest} {_OTHER_TESTS}")
