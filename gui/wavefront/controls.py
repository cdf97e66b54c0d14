"""Chooses which wavefront is shown, over which pupil, and what of it."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.wavefront.naming import raised
from engine.wavefront.selection import Look
from gui.widgets import combo, refill, row

_VIEWS = {
    "overview": "Overview",
    "numbers": "Numbers",
    "change": "Change",
    "trend": "Trend",
    "quality": "Image quality",
}


class WavefrontControls(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.test, self.against = combo("Test"), combo("Compared with")
        self.pupil, self.view = combo("Pupil"), combo("View")
        self.pupil.addItems(["Reference pupil", "Measured pupil"])
        for name, title in _VIEWS.items():
            self.view.addItem(title, name)
        boxes = (self.test, self.against, self.pupil, self.view)
        for box in boxes:
            box.activated.connect(self._announce)
        self.setLayout(row(*boxes, spacing=6))
        self.offer((), keep=False)

    @property
    def look(self) -> Look:
        view, test, against = (box.currentData() for box in (self.view, self.test, self.against))
        return Look(view, test, against, as_measured=self.pupil.currentIndex() == 1)

    def offer(self, names: Sequence[str], *, keep: bool) -> None:
        """The tests, newest first. For another patient, every choice goes back to the first."""
        refill(self.test, "Latest test", {name: raised(name) for name in names}, keep)
        refill(self.against, "Against the visit before", {n: f"Against {n}" for n in names}, keep)
        if not keep:
            self.view.setCurrentIndex(0)
            self.pupil.setCurrentIndex(0)
        self._show_what_applies()

    def _announce(self) -> None:
        self._show_what_applies()
        self.changed.emit()

    def _show_what_applies(self) -> None:
        view, several = self.view.currentData(), self.test.count() > 2
        self.test.setVisible(several and view != "trend")
        self.against.setVisible(several and view == "change")
