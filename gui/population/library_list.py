"""The sidebar's list of priors."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget

from engine.clinic.library import Shelved
from engine.summary import Concern, count
from gui.list_delegate import ListDelegate, ListRow
from gui.theme import Theme


class LibraryList(QListWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.shelf: Sequence[Shelved] = ()
        self._delegate = ListDelegate(self._row, theme)
        self.setItemDelegate(self._delegate)
        self.setMouseTracking(True)
        self.setAccessibleName("Priors")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def chosen(self) -> Shelved:
        return self.shelf[max(0, self.currentRow())]

    def show_shelf(self, shelf: Sequence[Shelved], prior_id: str | None = None) -> None:
        """Stays on the same prior unless another is named; at first, it is the one in use."""
        wanted = prior_id or (self.chosen.prior.id if self.shelf else None)
        self.shelf = shelf
        best = max(range(len(shelf)), key=lambda i: (shelf[i].prior.id == wanted, shelf[i].active))
        with QSignalBlocker(self):
            self.clear()
            self.addItems([item.prior.name for item in shelf])
            self.setCurrentRow(best)

    def _row(self, index: int) -> ListRow:
        item = self.shelf[index]
        prior, eyes = item.prior, item.prior.population.eyes
        size = count(eyes, "eye") if eyes else "published"
        concern = {"In use": Concern.NONE, "Available": Concern.UNKNOWN}.get(
            item.status, Concern.WATCH
        )
        status = f"In use for {prior.protocol}" if item.active else item.status
        return ListRow(prior.name, f"{prior.model} · {size} · {prior.fitted_on}", status, concern)
