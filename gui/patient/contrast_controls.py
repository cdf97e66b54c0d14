"""Chooses which contrast test is shown, what it is compared with, and what is drawn over it."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from engine.contrast.selection import Selection
from gui.widgets import button, combo, refill, row

_VIEWS = {"curve": "Curve", "change": "Change", "trend": "Trend"}
_OVERLAYS = {
    "independent": "Independent estimate",
    "parametric": "Parametric (qCSF) estimate",
    "responses": "Responses",
}


class ContrastControls(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.view, self.test, self.against = combo("View"), combo("Test"), combo("Compared with")
        for name, title in _VIEWS.items():
            self.view.addItem(title, name)
        self._overlay = button("Overlay", role="small menu")
        self._overlay.setMenu(menu := QMenu(self._overlay))
        self.overlays = {name: menu.addAction(title) for name, title in _OVERLAYS.items()}
        for action in self.overlays.values():
            action.setCheckable(True)
            action.triggered.connect(self._announce)
        for box in (self.view, self.test, self.against):
            box.activated.connect(self._announce)
        self.setLayout(row(self.test, self.against, self._overlay, self.view, spacing=6))
        self.offer((), keep=False)

    @property
    def selection(self) -> Selection:
        overlays = frozenset(name for name, action in self.overlays.items() if action.isChecked())
        return Selection(
            self.view.currentData(), self.test.currentData(), self.against.currentData(), overlays
        )

    def offer(self, names: Sequence[str], *, keep: bool) -> None:
        """The tests, newest first. For another patient, the choice goes back to the latest."""
        refill(
            self.test, "Latest test", {name: name[:1].upper() + name[1:] for name in names}, keep
        )
        refill(
            self.against,
            "Against the visit before",
            {name: f"Against {name}" for name in names},
            keep,
        )
        if not keep:
            self.view.setCurrentIndex(0)
        self._show_what_applies()

    def _announce(self) -> None:
        self._show_what_applies()
        self.changed.emit()

    def _show_what_applies(self) -> None:
        view = self.view.currentData()
        self.test.setVisible(view != "trend")
        self.against.setVisible(view == "change")
        self._overlay.setVisible(view == "curve")
