"""The searchable list of patients, each with their most worrying verdict."""

from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QPointF,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QLineEdit,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from engine.clinic.folder import Clinic
from engine.clinic.views import Listing, count_patients, list_patients, row_of_patient
from engine.summary import Concern, count, day, display_name
from gui.figures.marks import paint_mark
from gui.theme import Theme, font
from gui.widgets import column, label

_Index = QModelIndex | QPersistentModelIndex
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

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._count

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and (listing := self.listing(index.row())):
            return display_name(listing.patient.person)
        return None


class _Delegate(QStyledItemDelegate):
    def __init__(self, model: PatientModel, theme: Theme) -> None:
        super().__init__()
        self._model, self._theme = model, theme

    def sizeHint(self, _option: QStyleOptionViewItem, _index: _Index) -> QSize:
        return QSize(100, 66)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        if not (listing := self._model.listing(index.row())):
            return
        colours, box = self._theme.colours, option.rect.adjusted(0, 1, -2, -1)
        selected = option.state & QStyle.StateFlag.State_Selected
        painter.save()
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.selection if selected else colours.window))
            painter.drawRoundedRect(box, 6, 6)

        def write(text: str, left: int, baseline: int, colour: str, bold: bool = False) -> None:
            painter.setFont(font(13 if bold else 12, bold=bold))
            painter.setPen(QColor(colour))
            room = box.width() - left - 8
            fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room)
            painter.drawText(box.left() + left, box.top() + baseline, fitted)

        person = listing.patient.person
        born = f" · {day(person.birth_date)}" if person.birth_date else ""
        write(display_name(person), 10, 19, colours.text, bold=True)
        write(f"ID {person.patient_id}{born}", 10, 37, colours.muted)
        if status := listing.status:
            paint_mark(painter, QPointF(box.left() + 15, box.top() + 51), status.concern, colours)
            worrying = status.concern >= Concern.WATCH
            text = f"{status.eye}: {status.verdict}" if status.concern else status.verdict
            write(text, 25, 55, colours.of(status.concern) if worrying else colours.muted)
        else:
            write("Not yet analysed" if listing.charts else "No tests", 10, 55, colours.muted)
        painter.restore()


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
        self._delegate = _Delegate(self.model, theme)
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
