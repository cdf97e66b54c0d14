"""The main window: the patient list beside the worklist or the open patient."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QTabBar

from engine.clinic.editing import original_of
from engine.clinic.folder import Clinic
from engine.errors import UnreachableError
from engine.inference.priors import Prior
from gui.chores import Chores
from gui.dialogs.messages import show_error
from gui.empty_state import app_icon, empty_state
from gui.engine_thread import EngineThread
from gui.intake.intake import Intake
from gui.menus import build_menus
from gui.patient.editor import Editor
from gui.patient.page import PatientPage
from gui.patient.patient_list import PatientList
from gui.population.page import PopulationPage
from gui.report.desk import ReportDesk
from gui.status_bar import StatusBar
from gui.study.page import StudyPage
from gui.theme import Mode, Theme
from gui.transfers import Transfers
from gui.widgets import button, column, frame, holder, label, row
from gui.worklist.page import WorklistPage


class MainWindow(QMainWindow):
    def __init__(self, clinic: Clinic, theme: Theme, settings: QSettings) -> None:
        super().__init__()
        self.clinic, self.theme, self.settings = clinic, theme, settings
        self.engine = EngineThread(clinic)
        self.editor = Editor(clinic, self)
        self.transfers = Transfers(clinic, self.engine, settings, self)
        self.intake = Intake(clinic, self.transfers, self)
        self.reports = ReportDesk(clinic, self.engine, self.transfers, self)
        self.chores = Chores(clinic, self.engine, settings)
        self.patients = PatientList(clinic, theme)
        self.worklist = WorklistPage(clinic, theme, self.intake, self.reports.export)
        self.page = PatientPage(clinic, theme, self.editor, self.intake.choose_files)
        self.population = PopulationPage(clinic, theme, self.engine, self.transfers)
        self.studies = StudyPage(clinic, theme, self.engine, self.transfers)
        self.status = StatusBar(self.engine)
        self._from_worklist = False  # which list "next" runs through
        self._lay_out()
        self._patient_actions = build_menus(self)
        # A run of analyses would otherwise reload the lists hundreds of times a second.
        self._list_refresh = QTimer(self, singleShot=True, interval=300)
        self._list_refresh.timeout.connect(self._refresh_lists)
        self._connect()
        self.show_worklist()
        self.engine.start()

    def show_worklist(self, tab: int = 0) -> None:
        self.worklist.tabs.setCurrentIndex(tab)
        self.open_patient(None)
        self._reload_lists()
        (self.worklist.inbox if tab else self.worklist).setFocus()

    def open_patient(self, key: int | None, *, from_worklist: bool = False) -> None:
        self._from_worklist = from_worklist
        self.sections.setCurrentIndex(0)
        self._show(key)
        self.engine.focus(self._open_key)
        if from_worklist:
            self.page.setFocus()

    def step(self, by: int) -> None:
        if self._open_key and not self._from_worklist:
            self.patients.step(by)
        elif not self._open_key:
            self.worklist.open_current()
        elif not self.worklist.step(self._open_key, by):
            self.show_worklist()

    def find_patient(self) -> None:
        self.sections.setCurrentIndex(0)
        self.patients.search.setFocus()
        self.patients.search.selectAll()

    def save_report(self) -> None:
        if self._open_key:
            self.reports.save(self._open_key, self.page.viewpoint)

    def preview_report(self) -> None:
        if self._open_key:
            self.reports.preview(self._open_key, self.page.viewpoint)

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
        self.intake.offer([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.settings.setValue("geometry", self.saveGeometry())
        self._list_refresh.stop()
        self.engine.stop()
        self.chores.finish()
        super().closeEvent(event)

    @property
    def _open_key(self) -> int | None:
        return self.page.patient.key if self.page.patient else None

    def _lay_out(self) -> None:
        self.setWindowTitle("Sightcast" + f" – {self.clinic.db.actor}" * bool(self.clinic.server))
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.setStatusBar(self.status)
        load, create = self.intake.choose_files, self.editor.new_patient
        actions = row(button("Import…", load), button("New patient…", create))
        self._welcome = empty_state(
            "Start with your patients' tests",
            "Drop files or whole folders on this window: CSV or Excel tables, DICOM,\n"
            "Humphrey XML or Octopus exports. You see what is in them before it is stored.\n\n"
            "To look around first, run “sightcast demo”.",
            button("Import tests…", load, "primary"),
            button("New patient…", create),
            with_logo=True,
        )
        self._home = button("Worklist", self.show_worklist, "home")
        self._home.setCheckable(True)
        self.trouble = label(role="trouble", wrap=True)
        self.trouble.hide()
        self.content = QStackedWidget()
        for widget in (self._welcome, self.worklist, self.page):
            self.content.addWidget(widget)
        self.sections = QTabBar(drawBase=False, usesScrollButtons=False)
        sides, pages = QStackedWidget(), QStackedWidget()
        for title, side, page in (
            ("Patients", holder(column(self._home, self.patients, actions)), self.content),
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
        self.setCentralWidget(
            holder(column(self.trouble, row(sidebar, pages, spacing=0), spacing=0))
        )
        self.setMinimumWidth(1100)
        title_bar = QSize(0, 36)
        self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize() - title_bar))
        if geometry := self.settings.value("geometry"):
            self.restoreGeometry(geometry)

    def _connect(self) -> None:
        self.patients.chosen.connect(self.open_patient)
        self.worklist.chosen.connect(lambda key: self.open_patient(key, from_worklist=True))
        self.worklist.counted.connect(self._show_counts)
        self.editor.edited.connect(self._after_edit)
        self.intake.imported.connect(lambda key: self._after_edit(key or self._open_key))
        self.intake.questions_waiting.connect(lambda: self.show_worklist(tab=1))
        for said in (self.transfers.finished, self.chores.said, self.page.review.said):
            said.connect(self.status.say)
        self.page.report_requested.connect(self.preview_report)
        self.page.review.changed.connect(lambda: self._after_edit(self._open_key))
        self.page.record.copy_requested.connect(
            lambda number: self.reports.save_copy(self._open_key or 0, number)
        )
        self.page.record.original_requested.connect(self._save_original)
        self.engine.chart_updated.connect(self._chart_updated)
        self.engine.records_changed.connect(self._records_changed)
        self.engine.trouble_changed.connect(self._show_trouble)
        self.engine.job_error.connect(self.show_error)
        self.population.prior_switched.connect(self._records_changed)
        self.population.prior_switched.connect(self.engine.resume)
        self.studies.prior_added.connect(self._show_prior)

    def _show(self, key: int | None) -> None:
        before = self._open_key
        try:
            self.page.show_patient(key)
        except Exception:
            self._show(None)  # rather nobody than half of the last patient
            raise
        if self._open_key and self._open_key != before:
            self.chores.note_view(self._open_key)
        self.patients.select(self._open_key)
        self._offer_actions()
        self._home.setChecked(not self._open_key)
        if self._open_key or self.content.currentWidget() is self.page:
            self.content.setCurrentWidget(self.page if self._open_key else self.worklist)

    def _offer_actions(self) -> None:
        """Only for a patient who is in view."""
        for action in self._patient_actions:
            action.setEnabled(self.page.patient is not None and self.sections.currentIndex() == 0)

    def _show_prior(self, prior: Prior) -> None:
        self.sections.setCurrentIndex(1)
        self.population.reload(prior)

    def _save_original(self, test_key: int) -> None:
        content, suffix = original_of(self.clinic, test_key)
        patient_key = self._open_key

        def write(path: Path) -> None:
            self.transfers.note_export(f"the original of test {test_key}", patient_key)
            self.transfers.write(path, content)

        self.transfers.ask_where("Save the original", "original", suffix, write)

    def _after_edit(self, key: int | None) -> None:
        self.open_patient(key, from_worklist=self._from_worklist and key == self._open_key)
        self._reload_lists()

    def _show_counts(self, patients: int, files: int) -> None:
        self._home.setText(
            f"Worklist  ·  {patients:,} to review" + f", {files:,} in inbox" * bool(files)
        )
        if not self.page.patient:
            empty = not (
                patients or files or self.patients.model.rows or self.patients.search.text()
            )
            was_empty = self.content.currentWidget() is self._welcome
            self.content.setCurrentWidget(self._welcome if empty else self.worklist)
            if was_empty and not empty:
                self.worklist.setFocus()

    def _show_trouble(self, trouble: str) -> None:
        self.trouble.setText(f"{trouble} What is on screen may be out of date. Trying again…")
        self.trouble.setVisible(bool(trouble))

    def _chart_updated(self, patient_key: int) -> None:
        if patient_key == self._open_key:
            with suppress(UnreachableError):
                self._show(patient_key)
        if not self._list_refresh.isActive():
            self._list_refresh.start()

    def _records_changed(self) -> None:
        if self.engine.isRunning():
            self._chart_updated(self._open_key or 0)
            for page in (self.population, self.studies):
                if page.isVisible():
                    page.reload()

    def _reload_lists(self) -> None:
        self.patients.reload()
        self.worklist.reload()

    def _refresh_lists(self) -> None:
        with suppress(UnreachableError):  # the engine reports it, and tries again
            self._reload_lists()
