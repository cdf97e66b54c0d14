"""The patients with unreviewed tests, beside the import inbox and past imports."""

import datetime as dt
from collections.abc import Callable

from PySide6.QtCore import QItemSelectionModel, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QListView, QStackedWidget, QTabWidget, QWidget

from engine.clinic.clinic import Clinic
from engine.clinic.patients.reviewing import WorkItem, waiting_counts, work_items
from engine.kinds.registry import KINDS
from engine.records.worklist import Filter
from engine.summary import Concern, display_name
from gui.intake.history_tab import HistoryTab
from gui.intake.inbox_tab import InboxTab
from gui.intake.intake import Intake
from gui.patients.worklist.rows import Headings, WorkDelegate
from gui.widgets.basics import STRETCH, button, column, combo, frame, holder, label, row
from gui.widgets.empty_state import empty_state
from gui.widgets.paged_model import PagedModel
from gui.widgets.theme import Theme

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
    counted = Signal(int, int)  # patients to review, and files in the inbox

    def __init__(
        self, clinic: Clinic, theme: Theme, intake: Intake, export: Callable[[list[int]], object]
    ) -> None:
        super().__init__()
        self._clinic, self._export = clinic, export
        self._place = 0  # of the patient last opened, which the next takes once they are reviewed
        self._has_opened = False
        self.filters = [combo(name) for name in ("Result", "Kind of test", "Date of the last test")]
        for box, choices in zip(
            self.filters,
            ([*_CONCERNS], ["Any test", *(kind.label for kind in KINDS)], [*_DAYS]),
            strict=True,
        ):
            box.addItems(choices)
            box.activated.connect(lambda: self.reload(from_the_top=True))
        self.model: PagedModel[WorkItem] = PagedModel(self._fetch, _spoken)
        self._delegate = WorkDelegate(lambda place: self.model.rows[place], theme)
        self.view = QListView(uniformItemSizes=True)
        self.view.setMouseTracking(True)
        self.view.setAccessibleName("Worklist")
        self.view.setModel(self.model)
        self.view.setItemDelegate(self._delegate)
        self.view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.activated.connect(lambda index: self._open(index.row()))
        self.view.selectionModel().selectionChanged.connect(self._offer_export)
        self.export_button = button("", self._export_reports, "small")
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
        self.inbox, self.history = InboxTab(clinic, intake), HistoryTab(clinic, intake)
        self.tabs = QTabWidget()
        for tab, title in ((holder(review), ""), (self.inbox, ""), (self.history, "Past imports")):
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

    def reload(self, *, from_the_top: bool = False) -> None:
        """The selection follows its patients, wherever the new order puts them."""
        selected, scrolled = self._selected(), self.view.verticalScrollBar().value()
        at_top = [index.row() for index in self.view.selectedIndexes()] in ([], [0])
        patients, files = waiting_counts(self._clinic)
        self.tabs.setTabText(0, f"To review ({patients:,})")
        self.tabs.setTabText(1, f"Inbox ({files:,})" if files else "Inbox")
        if self.model.reload(from_the_top=from_the_top):
            # Until someone picks a row, the mark stays on the most worrying.
            kept = [place for place, key in enumerate(self._keys()) if key in selected]
            self._select([0] if at_top and not self._has_opened else kept)
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(0 if from_the_top else scrolled)
        self._list.setCurrentIndex(0 if self.model.rows else 2 if patients else 1)
        self._offer_export()
        self.counted.emit(patients, files)
        for tab in (self.inbox, self.history):
            if tab is self.tabs.currentWidget():
                tab.reload()

    def open_current(self) -> None:
        if self.model.rows:
            self._open(max(0, self.view.currentIndex().row()))

    def step(self, from_key: int | None, by: int) -> bool:
        """Opens the next or previous patient. Returns false at the end of the list."""
        self.reload()
        keys = self._keys()
        place = keys.index(from_key) + by if from_key in keys else self._place + min(by, 0)
        if place >= len(keys):
            self.model.fetchMore()
        if inside := 0 <= place < len(self.model.rows):
            self._open(place)
        return inside

    def _fetch(self, limit: int | None, offset: int) -> list[WorkItem]:
        concern, kind, period = (box.currentText() for box in self.filters)
        days = _DAYS[period]
        since = None if days is None else dt.date.today() - dt.timedelta(days=days)
        return work_items(
            self._clinic,
            Filter(
                _CONCERNS[concern],
                next((one.name for one in KINDS if one.label == kind), None),
                since,
            ),
            limit,
            offset,
        )

    def _keys(self) -> list[int]:
        return [item.listing.patient.key for item in self.model.rows]

    def _selected(self) -> list[int]:
        keys = self._keys()
        return [keys[index.row()] for index in sorted(self.view.selectedIndexes())]

    def _select(self, places: list[int]) -> None:
        places = places or [min(self._place, len(self.model.rows) - 1)]
        self.view.setCurrentIndex(self.model.index(places[0]))
        for place in places:
            flag = QItemSelectionModel.SelectionFlag.Select
            self.view.selectionModel().select(self.model.index(place), flag)

    def _open(self, place: int) -> None:
        self._place, self._has_opened = place, True
        self._select([place])
        self.chosen.emit(self._keys()[place])

    def _offer_export(self) -> None:
        several = len(self.view.selectedIndexes())
        self.export_button.setText(f"Export {several if several > 1 else 'all these'} reports…")
        self.export_button.setEnabled(bool(self.model.rows))

    def _export_reports(self) -> None:
        keys = self._selected()
        self._export(
            keys if len(keys) > 1 else [i.listing.patient.key for i in self._fetch(None, 0)]
        )


def _spoken(item: WorkItem) -> str:
    right, left = item.eyes
    return f"{display_name(item.listing.patient.person)}. OD {right.verdict}. OS {left.verdict}."
