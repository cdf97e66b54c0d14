"""Chooses which contrast test is shown, what it is compared with, and what is drawn over it."""

from PySide6.QtWidgets import QMenu

from engine.kinds.contrast.selection import Selection
from gui.kinds.shared.visit_controls import VisitControls
from gui.widgets.basics import button

_VIEWS = {"curve": "Curve", "change": "Change", "trend": "Trend", "compare": "Compare"}
_OVERLAYS = {
    "independent": "Independent estimate",
    "parametric": "Parametric (qCSF) estimate",
    "responses": "Responses",
}


class ContrastControls(VisitControls):
    def __init__(self) -> None:
        self._overlay = button("Overlay", role="small menu")
        super().__init__(_VIEWS, self._overlay)
        self._overlay.setMenu(menu := QMenu(self._overlay))
        self.overlays = {name: menu.addAction(title) for name, title in _OVERLAYS.items()}
        for action in self.overlays.values():
            action.setCheckable(True)
            action.triggered.connect(self.announce)

    @property
    def selection(self) -> Selection:
        overlays = frozenset(name for name, action in self.overlays.items() if action.isChecked())
        return Selection(
            self.view.currentData(), self.test.currentData(), self.against.currentData(), overlays
        )

    def show_what_applies(self) -> None:
        super().show_what_applies()
        self._overlay.setVisible(self.view.currentData() == "curve")
