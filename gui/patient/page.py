"""The patient page: who this is, always in view, over a tab for each kind of test."""

import datetime as dt
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from engine.clinic.folder import Clinic
from engine.clinic.kinds import Viewpoint
from engine.clinic.views import ChartView, events_of, get_patient, view_chart
from engine.contrast.selection import name_of
from engine.measurements import Kind
from engine.records.charts import ChartKey
from engine.records.patients import Patient
from engine.summary import Concern, display_name, identifiers
from gui.dialogs.test_forms import NEW_TESTS
from gui.figures.marks import paint_mark
from gui.patient.contrast_controls import ContrastControls
from gui.patient.editor import Editor
from gui.patient.horizon_chooser import HorizonChooser
from gui.patient.record_tab import RecordTab
from gui.patient.results_tab import ResultsTab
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
        self._shown: object = None
        self.name = OneLine(20, bold=True)
        self.identity = OneLine()
        self._diagnosis = OneLine(role="muted")
        self._simulated = label("SIMULATED", 11, bold=True, role="badge")
        self._simulated.setFixedHeight(20)
        add = button("Add", role="menu")
        self.add_menu = QMenu(add)
        add.setMenu(self.add_menu)
        self._report = button("Report…", self.report_requested.emit, "primary")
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
            kind: ResultsTab(kind, theme, partial(editor.add_test, NEW_TESTS[kind][0]), load)
            for kind in Kind
        }
        for kind, tab in self.results.items():
            self.tabs.addTab(tab, kind.label)
            tab.test_clicked.connect(self._offer_edits)
        self.horizon = HorizonChooser()
        self.horizon.changed.connect(self._look_again)
        self.results[Kind.FIELDS].footer.addWidget(self.horizon)
        self.contrast = ContrastControls()
        self.contrast.changed.connect(self._look_again)
        self.results[Kind.CONTRAST].footer.addWidget(self.contrast)
        self.record = RecordTab(editor, theme)
        self.tabs.addTab(self.record, "Record")
        self.setLayout(column(frame("banner", banner), self.tabs, spacing=2))
        theme.changed.connect(self._mark_tabs)

    @property
    def stale(self) -> bool:
        return any(chart.stale for chart in self.charts.values())

    @property
    def viewpoint(self) -> Viewpoint:
        return Viewpoint(self.horizon.horizon, self.contrast.selection)

    def show_patient(self, key: int | None) -> None:
        """Everything is read before anything is drawn, so the page never mixes two patients."""
        patient = get_patient(self._clinic, key) if key else None
        views = [view_chart(self._clinic, ChartKey(key, kind)) for kind in Kind] if key else []
        events = events_of(self._clinic, key) if key else []
        is_another = not (patient and self.patient and patient.key == self.patient.key)
        self.patient = self._editor.patient = patient
        tests = [
            t
            for view in views
            if view and view.kind is Kind.CONTRAST
            for eye in view.eyes
            for t in eye.series.used
        ]
        newest_first = sorted(tests, key=lambda test: test.order[:3], reverse=True)
        self.contrast.offer(list(dict.fromkeys(map(name_of, newest_first))), keep=not is_another)
        self.charts = {view.kind: view.seen_from(self.viewpoint) for view in views if view}
        shown = (patient, events, [chart.signature for chart in self.charts.values()])
        unchanged, self._shown = shown == self._shown, shown
        if patient is None or unchanged:
            return
        self._editor.latest = {
            kind: chart.sheets[0].present[0].series.entries[-1].test
            for kind, chart in self.charts.items()
        }
        self.name.show_text(display_name(patient.person))
        self.identity.show_text("  ·  ".join(identifiers(patient.person, dt.date.today())))
        self._diagnosis.show_text(patient.person.diagnosis)
        self._simulated.setVisible(patient.simulated)
        self._report.setEnabled(bool(self.charts))
        for kind, tab in self.results.items():
            tab.show_chart(self.charts.get(kind))
        self.record.show_record(patient, self.charts.values(), events)
        self._mark_tabs()
        if is_another:
            kind = max(self.charts, key=self._concern, default=Kind.FIELDS)
            self.tabs.setCurrentWidget(self.results[kind])

    def _look_again(self) -> None:
        self.show_patient(self.patient.key if self.patient else None)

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
