"""The patient page: who this is, always in view, over a tab for each kind of test."""

import datetime as dt
from collections.abc import Callable
from functools import partial, reduce

from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from engine.clinic.folder import Clinic
from engine.clinic.kinds import Viewpoint
from engine.clinic.reviewing import Standing, standing_of
from engine.clinic.views import ChartView, events_of, get_patient, view_chart
from engine.measurements import Kind
from engine.records.charts import ChartKey
from engine.records.patients import Patient
from engine.summary import Concern, display_name, identifiers
from gui.figures.marks import paint_mark
from gui.patient.editor import Editor
from gui.patient.record_tab import RecordTab
from gui.patient.review_bar import ReviewBar
from gui.patient.tabs import TABS
from gui.theme import Theme
from gui.widgets import STRETCH, OneLine, button, column, frame, label, row


class PatientPage(QWidget):
    report_requested = Signal()

    def __init__(
        self, clinic: Clinic, theme: Theme, editor: Editor, load: Callable[[], object]
    ) -> None:
        super().__init__()
        self._clinic, self._theme, self._editor = clinic, theme, editor
        self.patient: Patient | None = None
        self.charts: dict[Kind, ChartView] = {}
        self.standing = Standing()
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
        self.results = {
            kind: tab(kind, theme, partial(editor.add_first_test, kind), load)
            for kind, tab in TABS.items()
        }
        for kind, tab in self.results.items():
            self.tabs.addTab(tab, kind.label)
            tab.edits_requested.connect(self._offer_edits)
            tab.viewpoint_changed.connect(self._look_again)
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
    def viewpoint(self) -> Viewpoint:
        return reduce(lambda seen, tab: tab.adjust(seen), self.results.values(), Viewpoint())

    def show_patient(self, key: int | None) -> None:
        """Everything is read before anything is drawn, so the page never mixes two patients."""
        patient = get_patient(self._clinic, key) if key else None
        views = [view_chart(self._clinic, ChartKey(key, kind)) for kind in Kind] if key else []
        events = events_of(self._clinic, key) if key else []
        self.standing = standing_of(self._clinic, key) if key else Standing()
        is_another = not (patient and self.patient and patient.key == self.patient.key)
        self.patient = self._editor.patient = patient
        found = {view.kind: view for view in views if view}
        for kind, tab in self.results.items():
            tab.prepare(found.get(kind), same_patient=not is_another)
        self.charts = {kind: view.seen_from(self.viewpoint) for kind, view in found.items()}
        self.review.show_standing(
            patient.key if patient else None, self.charts.values(), self.standing
        )
        shown = (
            patient,
            events,
            self.standing,
            [chart.signature for chart in self.charts.values()],
        )
        unchanged, self._shown = shown == self._shown, shown
        if patient is None or unchanged:
            return
        self._editor.latest = {
            kind: chart.sheets[0].present[0].series.entries[-1].test
            for kind, chart in self.charts.items()
        }
        self.name.show_text(display_name(patient.person))
        others = [f"also ID {one.person.patient_id}" for one in self.standing.merged]
        own_id, *details = identifiers(patient.person, dt.date.today())
        self.identity.show_text("  ·  ".join([", ".join([own_id, *others]), *details]))
        self._diagnosis.show_text(patient.person.diagnosis)
        self._simulated.setVisible(patient.simulated)
        self._report.setEnabled(bool(self.charts))
        for tab in self.results.values():
            tab.show_charts(self.charts)
        self.record.show_record(patient, self.charts.values(), events, self.standing)
        self._mark_tabs()
        if is_another:
            kind = max(self.charts, key=self._concern, default=Kind.FIELDS)
            self.tabs.setCurrentWidget(self.results[kind])

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._leave_room_for_tabs()

    def _look_again(self) -> None:
        self.charts = {kind: view.seen_from(self.viewpoint) for kind, view in self.charts.items()}
        self._shown = None
        for tab in self.results.values():
            tab.show_charts(self.charts)

    def _concern(self, kind: Kind) -> Concern:
        return self.charts[kind].sheets[0].concern if kind in self.charts else Concern.NONE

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
