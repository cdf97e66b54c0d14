"""A list of patients that is worked through in order, and keeps its place as they leave it."""

from functools import partial

from PySide6.QtCore import QItemSelectionModel, Signal
from PySide6.QtWidgets import QLayout, QStackedWidget, QWidget

from engine.clinic.patients.queues import WorkItem
from engine.summary import display_name
from gui.patients.worklist.rows import Headings, LastColumn, WorkDelegate
from gui.widgets.basics import OneLine, column, frame
from gui.widgets.list_delegate import list_view
from gui.work.paged_model import PagedModel
from gui.work.workspace import Workspace

_KEYS = "Enter opens · F8 accepts the plan · F9 moves on · Esc comes back"


class Queue(QWidget):
    chosen = Signal(int)
    ended = Signal()  # A step has gone past either end of the list.

    def __init__(self, workspace: Workspace, name: str, last_column: LastColumn) -> None:
        super().__init__()
        self._workspace, self._clinic, self._engine = workspace, workspace.clinic, workspace.engine
        self._opened: int | None = None  # the key of the patient last opened from here
        self._ahead: set[int] = set()  # the patients who then stood above them
        self._was_selected: list[int] = []
        self._was_at_top, self._scrolled = True, 0
        self.model: PagedModel[WorkItem] = PagedModel(self._engine, _spoken)
        self._delegate = WorkDelegate(lambda at: self.model.rows[at], last_column, workspace.theme)
        self.view = list_view(name, self.model, self._delegate)
        self.view.activated.connect(lambda index: self._open(index.row()))
        headings = Headings(self.view, last_column, workspace.theme)
        self._list = QStackedWidget()
        self._list.addWidget(
            frame("card", column(headings, self.view, spacing=0, margins=(1, 0, 1, 6)))
        )
        self.setFocusProxy(self.view)
        self.model.modelAboutToBeReset.connect(self._remember_place)
        self.model.reloaded.connect(self._show_rows)

    def reload(self) -> None:
        self.model.reload()

    def open_current(self) -> None:
        if self.model.rows:
            self._open(max(0, self.view.currentIndex().row()))

    def step(self, by: int) -> None:
        """Opens the patient after or before the one last opened, who may have left the list."""
        keys = self._keys()
        if self._opened in keys:
            place = keys.index(self._opened) + by
        else:
            place = self._vacated_place() + min(by, 0)
        if place >= len(keys) and not self.model.complete:
            self.model.fetchMore()
            self.model.once_read(partial(self.step, by))
        elif 0 <= place < len(keys):
            self._open(place)
        else:
            self.ended.emit()

    def _lay_out(self, bar: QLayout, *empty_states: QWidget) -> None:
        for state in empty_states:
            self._list.addWidget(state)
        keys = OneLine(12, role="muted")
        keys.show_text(_KEYS)
        self.setLayout(column(bar, self._list, keys, margins=(14, 10, 14, 6)))

    def _empty_state(self) -> int:
        """Which of the empty states says why the list is empty."""
        return 0

    def _show_list_or_reason(self) -> None:
        self._list.setCurrentIndex(0 if self.model.rows else 1 + self._empty_state())

    def _vacated_place(self) -> int:
        """Where the patient last opened would stand, however many have left the list since."""
        return len(self._ahead.intersection(self._keys()))

    def _remember_place(self) -> None:
        self._was_selected = self._selected()
        self._was_at_top = [index.row() for index in self.view.selectedIndexes()] in ([], [0])
        self._scrolled = self.view.verticalScrollBar().value()

    def _show_rows(self, changed: bool, afresh: bool) -> None:
        """The selection follows its patients, wherever the new order puts them."""
        if changed:
            # Until someone picks a row, the mark stays on the first.
            kept = [place for place, key in enumerate(self._keys()) if key in self._was_selected]
            self._select([0] if self._was_at_top and self._opened is None else kept)
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(0 if afresh else self._scrolled)
        self._show_list_or_reason()

    def _keys(self) -> list[int]:
        return [item.listing.patient.key for item in self.model.rows]

    def _selected(self) -> list[int]:
        keys = self._keys()
        return [keys[index.row()] for index in sorted(self.view.selectedIndexes())]

    def _select(self, places: list[int]) -> None:
        places = places or [min(self._vacated_place(), len(self.model.rows) - 1)]
        self.view.setCurrentIndex(self.model.index(places[0]))
        for place in places:
            flag = QItemSelectionModel.SelectionFlag.Select
            self.view.selectionModel().select(self.model.index(place), flag)

    def _open(self, place: int) -> None:
        keys = self._keys()
        self._opened, self._ahead = keys[place], set(keys[:place])
        self._select([place])
        self.chosen.emit(keys[place])


def _spoken(item: WorkItem) -> str:
    listing, (right, left) = item.listing, item.listing.eyes
    who = display_name(listing.patient.person)
    return f"{who}. {listing.standing.summary} OD {right.verdict}. OS {left.verdict}."
