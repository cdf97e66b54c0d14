"""The searchable list of patients, each with their most worrying verdict."""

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
    QListView,
    QWidget,
)

from engine.clinic.clinic import Clinic
from engine.clinic.results.views import Listing, count_patients, list_patients
from engine.summary import UPDATING, count, display_name, id_and_birth
from gui.widgets.basics import column, label
from gui.widgets.list_delegate import ListDelegate, ListRow
from gui.widgets.paged_model import PagedModel
from gui.widgets.theme import Theme


def _row(listing: Listing) -> ListRow:
    person, status = listing.patient.person, listing.status
    text = UPDATING.verdict if listing.charts else "No tests"
    if status:
        text = f"{status.eye}: {status.verdict}" if status.concern else status.verdict
    concern = status.concern if status else None
    return ListRow(display_name(person), id_and_birth(person), text, concern)


class PatientList(QWidget):
    chosen = Signal(int)

    def __init__(self, clinic: Clinic, theme: Theme) -> None:
        super().__init__()
        self._clinic = clinic
        self._selected: int | None = None
        self.search = QLineEdit(placeholderText="Search name, ID or birth date", maxLength=200)
        self.search.setClearButtonEnabled(True)
        self.search.setAccessibleName("Search patients")
        self.search.installEventFilter(self)
        self.model: PagedModel[Listing] = PagedModel(
            lambda limit, offset: list_patients(clinic, self.search.text(), limit, offset),
            lambda listing: display_name(listing.patient.person),
        )
        self._delegate = ListDelegate(lambda row: _row(self.model.rows[row]), theme)
        self.view = QListView(uniformItemSizes=True)
        self.view.setMouseTracking(True)
        self.view.setAccessibleName("Patients")
        self.view.setModel(self.model)
        self.view.setItemDelegate(self._delegate)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._count = label(size=12, role="muted")
        self.setLayout(column(self.search, self._count, self.view))
        self.search.textChanged.connect(lambda: self.reload(from_the_top=True))
        self.search.returnPressed.connect(self._enter_list)
        self.view.selectionModel().selectionChanged.connect(self._choose)

    def reload(self, *, from_the_top: bool = False) -> None:
        """Keeps the place in the list, and the mark on the patient who is open."""
        scrolled = 0 if from_the_top else self.view.verticalScrollBar().value()
        if self.model.reload(from_the_top=from_the_top):
            self._mark()
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(scrolled)
        found = count(len(self.model.rows), "patient")
        if not self.search.text().strip():
            found = count(count_patients(self._clinic), "patient")
        elif not self.model.complete:
            found = f"More than {found}"
        self._count.setText(
            found if self.model.rows or not self.search.text() else "No patient matches"
        )

    def select(self, patient_key: int | None) -> None:
        if patient_key != self._selected:
            self._selected = patient_key
            self._mark()

    def step(self, by: int) -> None:
        row = self.view.currentIndex().row() + by if self.view.selectedIndexes() else 0
        if row == self.model.rowCount():
            self.model.fetchMore()
        if 0 <= row < self.model.rowCount():
            self.view.setCurrentIndex(self.model.index(row))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        pressed = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if pressed and event.key() == Qt.Key.Key_Down:  # type: ignore[attr-defined]
            self._enter_list()
            return True
        return False

    def _mark(self) -> None:
        keys = [listing.patient.key for listing in self.model.rows]
        with QSignalBlocker(self):
            row = keys.index(self._selected) if self._selected in keys else -1
            self.view.setCurrentIndex(self.model.index(row))

    def _enter_list(self) -> None:
        if self.model.rowCount():
            self.view.setCurrentIndex(self.model.index(0))
            self.view.setFocus()

    def _choose(self) -> None:
        rows = self.view.selectedIndexes()
        if rows and not self.signalsBlocked():
            self._selected = self.model.rows[rows[0].row()].patient.key
            self.chosen.emit(self._selected)
