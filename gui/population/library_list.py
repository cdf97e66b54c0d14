"""The sidebar's list of priors."""

from collections.abc import Sequence

from engine.clinic.library import Shelved
from engine.contrast.wording import title_of
from engine.summary import Concern, count
from gui.list_delegate import ListRow, SideList
from gui.theme import Theme


class LibraryList(SideList):
    def __init__(self, theme: Theme) -> None:
        super().__init__("Priors", theme)
        self.shelf: Sequence[Shelved] = ()

    @property
    def chosen(self) -> Shelved:
        return self.shelf[max(0, self.currentRow())]

    def show_shelf(self, shelf: Sequence[Shelved], prior_id: str | None = None) -> None:
        """Stays on the same prior unless another is named; at first, it is the one in use."""
        wanted = prior_id or (self.chosen.prior.id if self.shelf else None)
        self.shelf = shelf
        best = max(range(len(shelf)), key=lambda i: (shelf[i].prior.id == wanted, shelf[i].active))
        self.show_rows([_row(item) for item in shelf], best)


def _row(item: Shelved) -> ListRow:
    prior, eyes = item.prior, item.prior.population.eyes
    size = count(eyes, "eye") if eyes else "published"
    concern = {"In use": Concern.NONE, "Available": Concern.UNKNOWN}.get(item.status, Concern.WATCH)
    status = f"In use: {title_of(prior.protocol, '')}" if item.active else item.status
    return ListRow(prior.name, f"{prior.model} · {size} · {prior.fitted_on}", status, concern)
