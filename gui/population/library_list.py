"""The sidebar's list of priors."""

from collections.abc import Sequence

from engine.clinic.population.library import LibraryEntry
from engine.kinds.registry import kind_named
from engine.summary import Concern, count
from gui.widgets.list_delegate import ListRow, SideList
from gui.widgets.theme import Theme


class LibraryList(SideList):
    def __init__(self, theme: Theme) -> None:
        super().__init__("Priors", theme)
        self.entries: Sequence[LibraryEntry] = ()

    @property
    def chosen(self) -> LibraryEntry:
        return self.entries[max(0, self.currentRow())]

    def show_entries(self, entries: Sequence[LibraryEntry], prior_id: str | None = None) -> None:
        """Stays on the same prior unless another is named; at first, it is the one in use."""
        wanted = prior_id or (self.chosen.prior.id if self.entries else None)
        self.entries = entries
        best = max(
            range(len(entries)), key=lambda i: (entries[i].prior.id == wanted, entries[i].active)
        )
        self.show_rows([_row(item) for item in entries], best)


def _row(item: LibraryEntry) -> ListRow:
    prior, eyes = item.prior, item.prior.population.eyes
    size = count(eyes, "eye") if eyes else "published"
    concern = {"In use": Concern.NONE, "Available": Concern.UNKNOWN}.get(item.status, Concern.WATCH)
    title = kind_named(prior.kind).title_of(prior.protocol)
    status = f"In use: {title}" if item.active else item.status
    return ListRow(prior.name, f"{prior.model} · {size} · {prior.fitted_on}", status, concern)
