"""Chooses which wavefront is shown, over which pupil, and what of it."""

from collections.abc import Sequence

from engine.kinds.wavefront.selection import Look
from gui.kinds.shared.visit_controls import VisitControls
from gui.widgets.basics import combo

_VIEWS = {
    "overview": "Overview",
    "numbers": "Numbers",
    "change": "Change",
    "trend": "Trend",
    "quality": "Image quality",
}


class WavefrontControls(VisitControls):
    def __init__(self) -> None:
        self.pupil = combo("Pupil")
        super().__init__(_VIEWS, self.pupil)
        self.pupil.addItems(["Reference pupil", "Measured pupil"])
        self.pupil.activated.connect(self.announce)

    @property
    def look(self) -> Look:
        view, test, against = (box.currentData() for box in (self.view, self.test, self.against))
        return Look(view, test, against, as_measured=self.pupil.currentIndex() == 1)

    def offer(self, names: Sequence[str], *, keep: bool) -> None:
        super().offer(names, keep=keep)
        if not keep:
            self.pupil.setCurrentIndex(0)
