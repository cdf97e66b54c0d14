"""The main window: the patient list beside the open patient."""

from pathlib import Path

from PySide6.QtCore import QSettings, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QTabBar

from engine.clinic.folder import Clinic
from engine.clinic.views import count_patients, list_patients
from engine.inference.priors import Prior
from gui.dialogs.messages import show_error
from gui.empty_state import app_icon, empty_state
from gui.engine_thread import EngineThread
from gui.menus import build_menus
from gui.patient.editor import Editor
from gui.patient.page import PatientPage
from gui.patient.patient_list import PatientList
from gui.population.page import PopulationPage
from gui.status_bar import StatusBar
from gui.study.page import StudyPage
from gui.theme import Mode, Theme
from gui.transfers import Transfers
from gui.widgets import button, column, frame, holder, row


class MainWindow(QMainWindow):
    def __init__(self, clinic: Clinic, theme: Theme, settings: QSettings) -> None:
        super().__init__()
        self.clinic, self.theme, self.settings = clinic, theme, settings
        self.engine = EngineThread(clinic)
        self.editor = Editor(clinic, self)
        self.transfers = Transfers(clinic, self.engine, settings, self)
        self.patients = PatientList(clinic, theme)
        self.page = PatientPage(clinic, theme, self.editor, self.transfers.choose_files)
        self.population = PopulationPage(clinic, theme, self.engine, self.transfers)
        self.studies = StudyPage(clinic, theme, self.engine, self.transfers)
        self.status = StatusBar(self.engine)
        self._lay_out()
        self._patient_actions = build_menus(self)
        # A run of analyses would otherwise reload the list hundreds of times a second.
        self._list_refresh = QTimer(self, singleShot=True, interval=300)
        self._list_refresh.timeout.connect(self.patients.reload)
        self.patients.chosen.connect(self.open_patient)
        self.editor.edited.connect(self._after_edit)
        self.transfers.imported.connect(self._after_import)
        self.transfers.finished.connect(self.status.say)
        self.page.report_requested.connect(self.save_report)
        self.engine.chart_updated.connect(self._chart_updated)
        self.engine.records_changed.connect(self._records_changed)
        self.population.prior_switched.connect(self._records_changed)
        self.population.prior_switched.connect(self.engine.resume)
        self.studies.prior_added.connect(self._show_prior)
        self.engine.job_error.connect(self.show_error)
        self.patients.reload()
        first = [listing.patient for listing in list_patients(clinic, "", 1)]
        # Real records stay off the screen until someone asks for them.
        self.open_patient(first[0].key if first and first[0].simulated else None)
        self.engine.start()

    def open_patient(self, key: int | None) -> None:
        self.sections.setCurrentIndex(0)
        self._show(key)
        self.engine.focus(self._open_key)

    def find_patient(self) -> None:
        self.sections.setCurrentIndex(0)
        self.patients.search.setFocus()
        self.patients.search.selectAll()

    def save_report(self) -> None:
        if self.page.patient:
            self.transfers.save_report(self.page.patient.key, self.page.viewpoint)

    def set_appearance(self, mode: Mode) -> None:
        self.settings.setValue("appearance", mode)
        self.theme.set_mode(mode)

    def show_error(self, error: BaseException) -> None:
        show_error(self, error)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.transfers.import_files([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.settings.setValue("geometry", self.saveGeometry())
        self._list_refresh.stop()
        self.engine.stop()
        super().closeEvent(event)

    @property
    def _open_key(self) -> int | None:
        return self.page.patient.key if self.page.patient else None

    def _lay_out(self) -> None:
        self.setWindowTitle("Sightcast")
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.setStatusBar(self.status)
        load, create = self.transfers.choose_files, self.editor.new_patient
        actions = row(button("Import…", load), button("New patient…", create))
        self._welcome = empty_state(
            "Start with your patients' tests",
            "Drop a CSV or Excel table on this window, or choose one to import.\n"
            "For visual fields it needs four columns: patient, eye, date and md.\n\n"
            "To look around first, run “sightcast demo”.",
            button("Import tests…", load, "primary"),
            button("New patient…", create),
            with_logo=True,
        )
        self._nobody = empty_state(
            "Choose a patient", "Pick one from the list, or press Ctrl+F to search.", with_logo=True
        )
        self.content = QStackedWidget()
        for widget in (self._welcome, self._nobody, self.page):
            self.content.addWidget(widget)
        self.sections = QTabBar(drawBase=False, usesScrollButtons=False)
        sides, pages = QStackedWidget(), QStackedWidget()
        for title, side, page in (
            ("Patients", holder(column(self.patients, actions)), self.content),
            ("Population", self.population.sidebar, self.population),
            ("Studies", self.studies.sidebar, self.studies),
        ):
            self.sections.addTab(title)
            sides.addWidget(side)
            pages.addWidget(page)
        for slot in (sides.setCurrentIndex, pages.setCurrentIndex, self._offer_actions):
            self.sections.currentChanged.connect(slot)
        sidebar = frame(
            "sidebar", column(self.sections, sides, spacing=10, margins=(10, 2, 10, 10))
        )
        sidebar.setFixedWidth(272)
        self.setCentralWidget(holder(row(sidebar, pages, spacing=0)))
        self.setMinimumWidth(1100)
        title_bar = QSize(0, 36)
        self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize() - title_bar))
        if geometry := self.settings.value("geometry"):
            self.restoreGeometry(geometry)

    def _show(self, key: int | None) -> None:
        try:
            self.page.show_patient(key)
        except Exception:
            self._show(None)  # rather nobody than half of the last patient
            raise
        self.patients.select(self._open_key)
        self._offer_actions()
        if self.page.patient:
            self.content.setCurrentWidget(self.page)
        else:
            self.content.setCurrentWidget(
                self._nobody if count_patients(self.clinic) else self._welcome
            )

    def _offer_actions(self) -> None:
        """Only for a patient who is in view."""
        for action in self._patient_actions:
            action.setEnabled(self.page.patient is not None and self.sections.currentIndex() == 0)

    def _show_prior(self, prior: Prior) -> None:
        self.sections.setCurrentIndex(1)
        self.population.reload(prior)

    def _after_edit(self, key: int | None) -> None:
        self.open_patient(key)
        self.patients.reload()

    def _after_import(self, key: int | None) -> None:
        self._after_edit(key or self._open_key)

    def _chart_updated(self, patient_key: int) -> None:
        if patient_key == self._open_key:
            self._show(patient_key)
        if not self._list_refresh.isActive():
            self._list_refresh.start()

    def _records_changed(self) -> None:
        if self.engine.isRunning():
            self._show(self._open_key)
            for page in (self.population, self.studies):
                if page.isVisible():
                    page.reload()
            if not self._list_refresh.isActive():
                self._list_refresh.start()
