"""One tab of the Population page: the controls above its write-up, and the work behind it."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.inference.priors import Prior
from engine.kinds.population import Eyes
from engine.tasks import Task
from engine.writeups import Writeup


class PopulationTab(QWidget):
    changed = Signal()
    prior_added = Signal(object)

    title: str

    def offer(self, library: Sequence[Prior]) -> None:
        """Receives the library of priors, whenever that has changed."""

    def key(self, prior: Prior, eyes_key: object) -> object:
        """Returns all that its write-up depends on. `eyes_key` differs whenever the eyes do."""
        raise NotImplementedError

    def work(self, prior: Prior, eyes: Task[Eyes]) -> Task[Writeup]:
        """It is called on the window's thread, and the task itself must touch no widget."""
        raise NotImplementedError

    def on_view(self, writeup: Writeup | None) -> None:
        """Receives what is now shown below it."""
