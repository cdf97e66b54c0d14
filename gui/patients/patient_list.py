"""The searchable list of patients, each with their most worrying verdict."""

from functools import partial

from PySide6.QtCore import (
    QEvent,
    QObject,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QWidget,
)

from engine.clinic.results.views import Listing, count_patients, list_patients
from engine.summary import UPDATING, count, display_name, id_and_birth
from gui.widgets.basics import column, label
from gui.widgets.list_delegate import ListDelegate, ListRow, list_view
from gui.work.paged_model import PagedModel
from gui.work.workspace import Workspace


def _row(listing: Listing) -> ListRow:
    person, status = listing.patient.person, listing.status
    text = UPDATING.verdict if listing.charts else "No tests"
    if status:
        text = f"{status.eye}: {status.verdict}" if status.concern else status.verdict
    concern = status.concern if status else None
    return ListRow(display_name(person), id_and_birth(person), text, concern)


class PatientList(QWidget):
    chosen = Signal(int)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._clinic, self._engine = workspace.clinic, workspace.engine
        self._everyone = self._scrolled = 0
        self._selected: int | None = None
        self.search = QLineEdit(placeholderText="Search name, ID or birth date", maxLength=200)
        self.search.setClearButtonEnabled(True)
        self.search.setAccessibleName("Search patients")
        self.search.installEventFilter(self)
        self.model: PagedModel[Listing] = PagedModel(
            self._engine,
            lambda listing: display_name(listing.patient.person),
        )
        self._delegate = ListDelegate(lambda row: _row(self.model.rows[row]), workspace.theme)
        self.view = list_view("Patients", self.model, self._delegate)
        self._count = label(size=12, role="muted")
        self.setLayout(column(self.search, self._count, self.view))
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._enter_list)
        self.view.selectionModel().selectionChanged.connect(self._choose)
        self.model.modelAboutToBeReset.connect(self._remember_place)
        self.model.reloaded.connect(self._show_rows)
        self._search("")

    def reload(self) -> None:
        """Keeps the place in the list, and the mark on the patient who is open."""
        self.model.reload()
        everyone = partial(count_patients, self._clinic)
        self._engine.read(self, everyone, self._show_total, self._engine.fail_unless_unreachable)

    def select(self, patient_key: int | None) -> None:
        if patient_key != self._selected:
            self._selected = patient_key
            self.model.stop_waiting()
            self._mark()

    def step(self, by: int) -> None:
        row = self.view.currentIndex().row() + by if self.view.selectedIndexes() else 0
        if row == self.model.rowCount() and not self.model.complete:
            self.model.fetchMore()
            self.model.once_read(partial(self.step, by))
        elif 0 <= row < self.model.rowCount():
            self.view.setCurrentIndex(self.model.index(row))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        pressed = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if pressed and event.key() == Qt.Key.Key_Down:  # type: ignore[attr-defined]
            self._enter_list()
            return True
        return False

    def _search(self, text: str) -> None:
        self.model.ask(partial(list_patients, self._clinic, text))

    def _remember_place(self) -> None:
        self._scrolled = self.view.verticalScrollBar().value()

    def _show_rows(self, changed: bool, afresh: bool) -> None:
        if changed:
            self._mark()
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(0 if afresh else self._scrolled)
        self._show_total(self._everyone)

    def _show_total(self, everyone: int) -> None:
        self._everyone, found = everyone, count(len(self.model.rows), "patient")
        if not self.search.text().strip():
            self._count.setText(count(everyone, "patient"))
        elif not self.model.rows:
            self._count.setText("No patient matches")
        else:
            self._count.setText(found if self.model.complete else f"More than {found}")

    def _mark(self) -> None:
        keys = [listing.patient.key for listing in self.model.rows]
        with QSignalBlocker(self):
            row = keys.index(self._selected) if self._selected in keys else -1
            self.view.setCurrentIndex(self.model.index(row))

    def _enter_list(self) -> None:
        """A fast typist or a barcode reader presses Enter before the search has been answered."""
        self.model.once_read(self._open_first)

    def _open_first(self) -> None:
        if self.model.rowCount():
            self.view.setCurrentIndex(self.model.index(0))
            self.view.setFocus()

    def _choose(self) -> None:
        rows = self.view.selectedIndexes()
        if rows and not self.signalsBlocked():
            self._selected = self.model.rows[rows[0].row()].patient.key
            self.chosen.emit(self._selected)
