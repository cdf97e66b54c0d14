"""The patients with unreviewed tests, beside the inbox, past imports and likely duplicates."""

import datetime as dt
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QItemSelectionModel, Signal
from PySide6.QtWidgets import QAbstractItemView, QStackedWidget, QTabWidget, QWidget

from engine.clinic.patients.reviewing import WorkItem, waiting_counts, work_items
from engine.clinic.results.views import count_patients
from engine.kinds.registry import KINDS
from engine.records.acts import Act
from engine.records.worklist import Filter
from engine.summary import Concern, display_name
from gui.intake.history_tab import HistoryTab
from gui.intake.inbox_tab import InboxTab
from gui.intake.intake import Intake
from gui.patients.duplicates import DuplicatesTab
from gui.patients.worklist.rows import Headings, WorkDelegate
from gui.widgets.basics import STRETCH, button, column, combo, frame, holder, label, row
from gui.widgets.empty_state import empty_state
from gui.widgets.list_delegate import list_view
from gui.work.paged_model import PagedModel
from gui.work.workspace import Workspace

_CONCERNS = {
    "Any result": Concern.NONE,
    "Needs a look": Concern.WATCH,
    "Alerts only": Concern.ALERT,
}
_DAYS = {
    "Any date": None,
    "Tested today": 0,
    "Last 7 days": 7,
    "Last 30 days": 30,
    "Last year": 365,
}
_KEYS = "Enter opens · Ctrl+Enter marks reviewed · Ctrl+↓ moves on · Esc comes back"


class WorklistPage(QWidget):
    chosen = Signal(int)
    ended = Signal()  # A step has gone past either end of the list.
    counted = Signal(int, int, int)  # all patients, those to review, and files in the inbox

    def __init__(
        self, workspace: Workspace, intake: Intake, export: Callable[[list[int]], object]
    ) -> None:
        super().__init__()
        self._clinic, self._engine, theme = workspace.clinic, workspace.engine, workspace.theme
        self._export = export
        self._opened: int | None = None  # the key of the patient last opened from here
        self._ahead: set[int] = set()  # the patients who then stood above them
        self._to_review = 0
        self._was_selected: list[int] = []
        self._was_at_top, self._scrolled = True, 0
        self.filters = [combo(name) for name in ("Result", "Kind of test", "Date of the last test")]
        for box, choices in zip(
            self.filters,
            ([*_CONCERNS], ["Any test", *(kind.label for kind in KINDS)], [*_DAYS]),
            strict=True,
        ):
            box.addItems(choices)
            box.activated.connect(lambda: self.apply_filters())
        self.model: PagedModel[WorkItem] = PagedModel(self._engine, _spoken)
        self._delegate = WorkDelegate(lambda place: self.model.rows[place], theme)
        self.view = list_view("Worklist", self.model, self._delegate)
        self.view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.view.activated.connect(lambda index: self._open(index.row()))
        self.view.selectionModel().selectionChanged.connect(self._offer_export)
        self.export_button = button("", self._export_reports, "small")
        workspace.hide_unless(Act.ISSUE_REPORT, self.export_button)
        self._list = QStackedWidget()
        self._list.addWidget(
            frame(
                "card",
                column(Headings(self.view, theme), self.view, spacing=0, margins=(1, 0, 1, 6)),
            )
        )
        self._list.addWidget(
            empty_state("All reviewed", "Patients appear here as new tests arrive.")
        )
        self._list.addWidget(empty_state("Nobody matches", "Widen the filters to see who waits."))
        bar = row(*self.filters, STRETCH, self.export_button)
        review = column(bar, self._list, label(_KEYS, 12, role="muted"), margins=(14, 10, 14, 6))
        self.inbox, self.history = InboxTab(workspace, intake), HistoryTab(workspace, intake)
        self.duplicates = DuplicatesTab(workspace)
        self.tabs = QTabWidget()
        for tab, title in (
            (holder(review), ""),
            (self.inbox, ""),
            (self.history, "Past imports"),
            (self.duplicates, "Likely duplicates"),
        ):
            self.tabs.addTab(tab, title)
        self.tabs.currentChanged.connect(lambda: self.reload())
        heading = column(
            label("Worklist", 20, bold=True),
            label("Patients with new tests, the most worrying first", role="muted"),
            spacing=1,
        )
        banner = row(
            heading, STRETCH, button("Import…", intake.choose_files), margins=(16, 8, 14, 9)
        )
        self.setLayout(column(frame("banner", banner), self.tabs, spacing=2))
        self.setFocusProxy(self.view)
        self.model.modelAboutToBeReset.connect(self._remember_place)
        self.model.reloaded.connect(self._show_rows)
        self._offer_export()
        self.apply_filters()

    def apply_filters(self) -> None:
        self.model.ask(partial(work_items, self._clinic, self._filter()))

    def reload(self) -> None:
        """The selection follows its patients, wherever the new order puts them."""
        clinic = self._clinic
        self.model.reload()
        self._engine.read(
            self,
            lambda: (count_patients(clinic), *waiting_counts(clinic)),
            lambda counts: self._show_counts(*counts),
            self._engine.fail_unless_unreachable,
        )
        for tab in (self.inbox, self.history, self.duplicates):
            if tab is self.tabs.currentWidget():
                tab.reload()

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

    def _vacated_place(self) -> int:
        """Where the patient last opened would stand, however many have been reviewed since."""
        return len(self._ahead.intersection(self._keys()))

    def _filter(self) -> Filter:
        concern, kind, period = (box.currentText() for box in self.filters)
        days = _DAYS[period]
        since = None if days is None else dt.date.today() - dt.timedelta(days=days)
        kind_name = next((one.name for one in KINDS if one.label == kind), None)
        return Filter(_CONCERNS[concern], kind_name, since)

    def _remember_place(self) -> None:
        self._was_selected = self._selected()
        self._was_at_top = [index.row() for index in self.view.selectedIndexes()] in ([], [0])
        self._scrolled = self.view.verticalScrollBar().value()

    def _show_rows(self, changed: bool, afresh: bool) -> None:
        if changed:
            # Until someone picks a row, the mark stays on the most worrying.
            kept = [place for place, key in enumerate(self._keys()) if key in self._was_selected]
            self._select([0] if self._was_at_top and self._opened is None else kept)
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(0 if afresh else self._scrolled)
        self._show_list_or_reason()
        self._offer_export()

    def _show_counts(self, everyone: int, to_review: int, files: int) -> None:
        self._to_review = to_review
        self.tabs.setTabText(0, f"To review ({to_review:,})")
        self.tabs.setTabText(1, f"Inbox ({files:,})" if files else "Inbox")
        if not self._engine.is_reading(self.model):
            self._show_list_or_reason()
        self.counted.emit(everyone, to_review, files)

    def _show_list_or_reason(self) -> None:
        if self.model.rows:
            self._list.setCurrentIndex(0)
        else:
            self._list.setCurrentIndex(2 if self._to_review else 1)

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

    def _offer_export(self) -> None:
        several = len(self.view.selectedIndexes())
        self.export_button.setText(f"Export {several if several > 1 else 'all these'} reports…")
        self.export_button.setEnabled(bool(self.model.rows))

    def _export_reports(self) -> None:
        if len(keys := self._selected()) > 1:
            self._export(keys)
            return
        self._engine.read(
            self,
            partial(work_items, self._clinic, self._filter(), None),
            lambda items: self._export([item.listing.patient.key for item in items]),
            topic="export",
        )


def _spoken(item: WorkItem) -> str:
    right, left = item.eyes
    return f"{display_name(item.listing.patient.person)}. OD {right.verdict}. OS {left.verdict}."
