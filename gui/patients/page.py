"""The patient page: who this is, always in view, over a tab for each kind of test."""

import datetime as dt
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from engine.clinic.clinic import Clinic
from engine.clinic.patients.reviewing import ReviewState, review_state_of
from engine.clinic.results.views import ChartView, events_of, get_patient, linked_charts, view_chart
from engine.kinds.interface import Kind
from engine.kinds.registry import KINDS
from engine.kinds.view import Viewpoint
from engine.records.charts import ChartKey
from engine.records.patients import Patient
from engine.summary import Concern, display_name, identifiers
from gui.kinds.registry import KIND_UIS
from gui.kinds.shared.results_tab import ResultsTab
from gui.patients.editor import Editor
from gui.patients.record_tab import RecordTab
from gui.patients.review_bar import ReviewBar
from gui.widgets.basics import STRETCH, OneLine, button, column, frame, label, row
from gui.widgets.marks import paint_mark
from gui.widgets.theme import Theme


class PatientPage(QWidget):
    report_requested = Signal()

    def __init__(
        self, clinic: Clinic, theme: Theme, editor: Editor, load: Callable[[], object]
    ) -> None:
        super().__init__()
        self._clinic, self._theme, self._editor = clinic, theme, editor
        self.patient: Patient | None = None
        self.review_state = ReviewState()
        self._shown: object = None
        self.name = OneLine(20, bold=True)
        self.identity = OneLine()
        self._diagnosis = OneLine(role="muted")
        self._simulated = label("SIMULATED", 11, bold=True, role="badge")
        self._simulated.setFixedHeight(20)
        add = button("Add", role="menu")
        self.add_menu = QMenu(add)
        add.setMenu(self.add_menu)
        self._report = button("Report…", self.report_requested.emit)
        who = column(
            row(self.name, self._simulated, STRETCH, spacing=10),
            row(self.identity, self._diagnosis, STRETCH, spacing=14),
            spacing=1,
        )
        edit = button("Edit…", editor.edit_patient)
        banner = row(who, add, edit, self._report, margins=(16, 8, 14, 9))
        banner.setStretch(0, 1)
        self.tabs = QTabWidget()
        self.results: dict[Kind, ResultsTab] = {}
        for ui in KIND_UIS:
            type_in = partial(editor.add_test, ui.kind, ui.forms()[0]) if ui.forms() else None
            self.results[ui.kind] = ui.tab_type()(ui.kind, theme, type_in, load)
        for kind, tab in self.results.items():
            self.tabs.addTab(tab, kind.label)
            tab.edits_requested.connect(self._offer_edits)
        self.record = RecordTab(editor, theme)
        self.tabs.addTab(self.record, "Record")
        self.review = ReviewBar(clinic)
        self.tabs.setCornerWidget(self.review)
        self.setFocusProxy(self.tabs)
        self.setLayout(column(frame("banner", banner), self.tabs, spacing=2))
        theme.changed.connect(self._mark_tabs)

    @property
    def stale(self) -> bool:
        return any(chart.stale for chart in self.charts.values())

    @property
    def charts(self) -> dict[Kind, ChartView]:
        """As each tab shows its own."""
        return {kind: tab.chart for kind, tab in self.results.items() if tab.chart}

    @property
    def report_viewpoints(self) -> dict[Kind, Viewpoint]:
        return {kind: tab.report_viewpoint for kind, tab in self.results.items()}

    def show_patient(self, key: int | None) -> None:
        """Everything is read before anything is drawn, so the page never mixes two patients."""
        patient = get_patient(self._clinic, key) if key else None
        views = [view_chart(self._clinic, ChartKey(key, one.name)) for one in KINDS] if key else []
        events = events_of(self._clinic, key) if key else []
        self.review_state = review_state_of(self._clinic, key) if key else ReviewState()
        is_another = not (patient and self.patient and patient.key == self.patient.key)
        self.patient = self._editor.patient = patient
        found = {view.kind: view for view in linked_charts([view for view in views if view])}
        self.review.show_review_state(
            patient.key if patient else None, found.values(), self.review_state
        )
        shown = (patient, events, self.review_state, [chart.signature for chart in found.values()])
        unchanged, self._shown = shown == self._shown, shown
        if unchanged:
            return
        for kind, tab in self.results.items():
            tab.show_chart(found.get(kind))
        if patient is None:
            return
        self._editor.latest = {
            kind: chart.pairs[0].present[0].series.entries[-1].test for kind, chart in found.items()
        }
        self.name.show_text(display_name(patient.person))
        others = [f"also ID {one.person.patient_id}" for one in self.review_state.merged]
        own_id, *details = identifiers(patient.person, dt.date.today())
        self.identity.show_text("  ·  ".join([", ".join([own_id, *others]), *details]))
        self._diagnosis.show_text(patient.person.diagnosis)
        self._simulated.setVisible(patient.simulated)
        self._report.setEnabled(bool(self.charts))
        self.record.show_record(patient, self.charts.values(), events, self.review_state)
        self._mark_tabs()
        if is_another:
            kind = max(self.charts, key=self._concern, default=KINDS[0])
            self.tabs.setCurrentWidget(self.results[kind])

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._leave_room_for_tabs()

    def _concern(self, kind: Kind) -> Concern:
        return self.charts[kind].pairs[0].concern if kind in self.charts else Concern.NONE

    def _mark_tabs(self) -> None:
        """So that a finding on a tab that is not open is still seen."""
        for index, kind in enumerate(self.results):
            icon = QIcon()
            if (concern := self._concern(kind)) >= Concern.WATCH:
                picture = QPixmap(48, 48)
                picture.setDevicePixelRatio(3)
                picture.fill(Qt.GlobalColor.transparent)
                with QPainter(picture) as painter:
                    paint_mark(painter, QPointF(8, 8), concern, self._theme.colours)
                icon = QIcon(picture)
            self.tabs.setTabIcon(index, icon)
        self._leave_room_for_tabs()

    def _leave_room_for_tabs(self) -> None:
        self.review.fit_into(self.width() - self.tabs.tabBar().sizeHint().width() - 16)

    def _offer_edits(self, test_key: int, position: QPoint) -> None:
        entry = next(entry for entry in self.record.entries if entry.key == test_key)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, edit in (
            ("Exclude this test…" if entry.used else "Use this test again", Editor.toggle_test),
            ("Correct…", Editor.correct_test),
            ("History", Editor.show_history),
        ):
            menu.addAction(text, partial(edit, self._editor, entry))
        menu.popup(position)
