"""The searchable list of patients, each with their most worrying verdict."""

from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QModelIndex,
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

from engine.clinic.folder import Clinic
from engine.clinic.views import Listing, count_patients, list_patients, row_of_patient
from engine.summary import count, day, display_name
from gui.list_delegate import Index, ListDelegate, ListRow
from gui.theme import Theme
from gui.widgets import column, label

_ROOT = QModelIndex()
_PAGE = 100


class PatientModel(QAbstractListModel):
    """Reads a page at a time, and only the pages that are looked at."""

    def __init__(self, clinic: Clinic) -> None:
        super().__init__()
        self._clinic = clinic
        self._text = ""
        self._count = 0
        self._pages: dict[int, list[Listing]] = {}

    def reload(self, text: str) -> None:
        self.beginResetModel()
        self._text, self._count, self._pages = text, count_patients(self._clinic, text), {}
        self.endResetModel()

    def listing(self, row: int) -> Listing | None:
        page, place = divmod(row, _PAGE)
        if page not in self._pages:
            self._pages[page] = list_patients(self._clinic, self._text, _PAGE, page * _PAGE)
        return self._pages[page][place] if place < len(self._pages[page]) else None

    def row_at(self, row: int) -> ListRow | None:
        if not (listing := self.listing(row)):
            return None
        person, status = listing.patient.person, listing.status
        born = f" · {day(person.birth_date)}" if person.birth_date else ""
        text = "Not yet analysed" if listing.charts else "No tests"
        if status:
            text = f"{status.eye}: {status.verdict}" if status.concern else status.verdict
        concern = status.concern if status else None
        return ListRow(display_name(person), f"ID {person.patient_id}{born}", text, concern)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._count

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and (listing := self.listing(index.row())):
            return display_name(listing.patient.person)
        return None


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
        self.model = PatientModel(clinic)
        self._delegate = ListDelegate(self.model.row_at, theme)
        self.view = QListView(uniformItemSizes=True)
        self.view.setMouseTracking(True)
        self.view.setAccessibleName("Patients")
        self.view.setModel(self.model)
        self.view.setItemDelegate(self._delegate)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._count = label(size=12, role="muted")
        self.setLayout(column(self.search, self._count, self.view))
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._enter_list)
        self.view.selectionModel().selectionChanged.connect(self._choose)

    def reload(self) -> None:
        """Keeps the place in the list, and the mark on the patient who is open."""
        scrolled = self.view.verticalScrollBar().value()
        self.model.reload(self.search.text())
        found = self.model.rowCount()
        searching = self.search.text().strip()
        self._count.setText(
            "No patient matches" if searching and not found else count(found, "patient")
        )
        self._mark()
        self.view.doItemsLayout()
        self.view.verticalScrollBar().setValue(scrolled)

    def select(self, patient_key: int | None) -> None:
        if patient_key != self._selected:
            self._selected = patient_key
            self._mark()

    def step(self, by: int) -> None:
        row = self.view.currentIndex().row() + by if self.view.selectedIndexes() else 0
        if 0 <= row < self.model.rowCount():
            self.view.setCurrentIndex(self.model.index(row))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        pressed = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if pressed and event.key() == Qt.Key.Key_Down:  # type: ignore[attr-defined]
            self._enter_list()
            return True
        return False

    def _mark(self) -> None:
        row = row_of_patient(self._clinic, self.search.text(), self._selected)
        with QSignalBlocker(self):
            self.view.setCurrentIndex(_ROOT if row is None else self.model.index(row))

    def _search(self) -> None:
        self.reload()
        self.view.scrollToTop()

    def _enter_list(self) -> None:
        if self.model.rowCount():
            self.view.setCurrentIndex(self.model.index(0))
            self.view.setFocus()

    def _choose(self) -> None:
        rows = self.view.selectedIndexes()
        if rows and not self.signalsBlocked() and (listing := self.model.listing(rows[0].row())):
            self._selected = listing.patient.key
            self.chosen.emit(self._selected)
