"""The main window: its sections, and what they share."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QTabBar, QWidget

from engine.clinic.clinic import Clinic
from engine.inference.priors import Prior
from engine.records.databases.postgres import Login
from gui.app.background_jobs import BackgroundJobs
from gui.app.backup_forms import BackupNotice
from gui.app.idle_lock import IdleLock
from gui.app.menus import build_menus
from gui.app.status_bar import StatusBar
from gui.kinds.registry import KIND_UIS
from gui.kinds.shared.section import Section
from gui.patients.section import PatientsSection
from gui.widgets.basics import column, frame, holder, label, row
from gui.widgets.empty_state import app_icon
from gui.widgets.messages import ProgressDialog, show_error
from gui.widgets.theme import Mode, Theme
from gui.work.workspace import Workspace

if TYPE_CHECKING:
    from gui.population.page import PopulationPage

_FIRST_PAINT_MS, _LONGEST_WAIT_MS = 150, 600
_SMALLEST = QSize(940, 470)  # It fits a 1,920 × 1,080 screen at 200% scaling.


class MainWindow(QMainWindow):
    def __init__(self, clinic: Clinic, theme: Theme, settings: QSettings) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(clinic, theme, settings, self)
        self.background_jobs = BackgroundJobs(workspace)
        self.patients = PatientsSection(workspace)
        self.status = StatusBar(workspace.analyser)
        self.status.insertPermanentWidget(1, self.background_jobs.indicator)
        self.role = clinic.db.role  # the one that the window's controls are chosen for
        self.backup_notice = BackupNotice(workspace)
        self.idle_lock = IdleLock(self) if clinic.server else None
        self.successor: Callable[[], Login | None] = lambda: None
        self._loaders = {title: load for ui in KIND_UIS for title, load in ui.sections().items()}
        self._made: dict[str, Section] = {}
        self._lay_out()
        self._patient_actions = build_menus(self)
        self.patients.wanted.connect(lambda: self.sections.setCurrentIndex(0))
        self.patients.viewed.connect(self.background_jobs.note_view)
        self.patients.patient_changed.connect(self._offer_actions)
        workspace.said.connect(self.status.say)
        workspace.analyser.records_changed.connect(self._records_changed)
        workspace.analyser.trouble_changed.connect(self._show_trouble)
        workspace.engine.failed.connect(self.show_error)
        self._show_section(0)
        self.patients.show_worklist()
        self._later = QTimer(self, singleShot=True, interval=_FIRST_PAINT_MS)
        self._later.timeout.connect(self._finish_starting)
        self._later.start()

    # Population and the kinds' own sections load heavy statistics, so each is built when it is
    # first wanted.
    @cached_property
    def population(self) -> "PopulationPage":
        from gui.population.page import PopulationPage

        page = PopulationPage(self.workspace)
        page.prior_switched.connect(self._records_changed)
        page.prior_switched.connect(self.workspace.analyser.resume)
        return page

    def section(self, title: str) -> "PatientsSection | PopulationPage | Section":
        if title not in self._loaders:
            return self.patients if title == "Patients" else self.population
        if title not in self._made:
            made = self._loaders[title]()(self.workspace)
            made.prior_added.connect(self._show_prior)
            self._made[title] = made
        return self._made[title]

    def set_appearance(self, mode: Mode) -> None:
        self.workspace.settings.setValue("appearance", mode)
        self.workspace.theme.set_mode(mode)

    def show_error(self, error: BaseException) -> None:
        show_error(self, error)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._fit_sidebar()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.patients.intake.offer([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        """Waits for nothing, but stays open while a change that the user made is being saved."""
        if self.workspace.engine.has_writes:
            event.ignore()
            self._close_once_saved()
        else:
            self._stop()

    def hand_over(self, successor: Callable[[], Login | None]) -> None:
        """Closes this window and its clinic. If `successor` then gives a login, a new one opens."""
        self.successor = successor
        self._stop()
        QApplication.exit()

    def shut_down(self) -> None:
        """Takes the window off the screen, and returns once all its work has ended."""
        self._stop()
        self.hide()
        self.workspace.analyser.wait()
        self.workspace.engine.close(self.background_jobs.finish)

    def _stop(self) -> None:
        self.workspace.settings.setValue("geometry", self.saveGeometry())
        self._later.stop()
        self.background_jobs.stop()
        if self.idle_lock:
            self.idle_lock.stop()
        self.workspace.analyser.stop()
        self.workspace.engine.stop()

    def _close_once_saved(self) -> None:
        """A write that fails keeps the window open, so that its message is read."""
        engine, dialog = self.workspace.engine, ProgressDialog(self, "Saving before closing")
        last_in_turn = engine.write(dialog, lambda: None, dialog.closing(lambda _: self.close()))
        for reason_to_stay in (dialog.cancelled, engine.failed):
            reason_to_stay.connect(dialog.accept)
        dialog.finished.connect(lambda: last_in_turn.abandon())
        dialog.open()

    def _lay_out(self) -> None:
        clinic = self.workspace.clinic
        self.setWindowTitle(f"Sightcast – {clinic.db.actor}" if clinic.server else "Sightcast")
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.setStatusBar(self.status)
        self.trouble = label(role="trouble", wrap=True)
        self.trouble.hide()
        self.sections = QTabBar(drawBase=False, usesScrollButtons=False)
        for title in ("Patients", "Population", *self._loaders):
            self.sections.addTab(title)
        self.sections.currentChanged.connect(self._show_section)
        self._sides, self._pages = QStackedWidget(), QStackedWidget()
        opening = label("Opening…", role="muted")
        opening.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._while_loading = QWidget(), opening
        side = column(self.sections, self._sides, spacing=10, margins=(10, 2, 10, 10))
        self.sidebar = frame("sidebar", side)
        self.sidebar.setFixedWidth(272)
        beside = row(self.sidebar, self._pages, spacing=0)
        self.setCentralWidget(holder(column(self.trouble, self.backup_notice, beside, spacing=0)))
        self.setMinimumSize(_SMALLEST)
        title_bar = QSize(0, 36)
        self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize() - title_bar))
        if geometry := self.workspace.settings.value("geometry"):
            self.restoreGeometry(geometry)

    def _finish_starting(self) -> None:
        """The analyser's slow imports would hold up the worklist, so it waits a little for that."""
        if self.workspace.engine.has_reads and self._later.interval() < _LONGEST_WAIT_MS:
            self._later.start(self._later.interval() + _FIRST_PAINT_MS)
            return
        self.patients.page.ensurePolished()
        self.workspace.analyser.start()

    def _show_section(self, index: int) -> None:
        title, engine = self.sections.tabText(index), self.workspace.engine
        engine.forget(self, "section")
        if title in self._loaders and title not in self._made:
            self._show_beside(*self._while_loading)
            engine.read(self, self._loaders[title], lambda _: self._turn_to(title), topic="section")
        else:
            self._turn_to(title)

    def _turn_to(self, title: str) -> None:
        section = self.section(title)
        self._show_beside(section.sidebar, section)

    def _show_beside(self, sidebar: QWidget, page: QWidget) -> None:
        for stack, widget in ((self._sides, sidebar), (self._pages, page)):
            if stack.indexOf(widget) < 0:
                stack.addWidget(widget)
            stack.setCurrentWidget(widget)
        self._offer_actions()

    def _offer_actions(self) -> None:
        """They are offered only for a patient who is in view."""
        for action in self._patient_actions:
            action.setEnabled(bool(self.patients.patient) and self.sections.currentIndex() == 0)
        self._fit_sidebar()

    def _fit_sidebar(self) -> None:
        """In a narrow window, a patient's page takes the sidebar's room."""
        has_no_room = self.patients.fit_into(self.width())
        self.sidebar.setVisible(not (has_no_room and self.sections.currentIndex() == 0))

    def _show_prior(self, prior: Prior) -> None:
        self.sections.setCurrentIndex(1)
        self.population.reload(prior)

    def _show_trouble(self, trouble: str) -> None:
        self.trouble.setText(f"{trouble} What is on screen may be out of date. Trying again…")
        self.trouble.setVisible(bool(trouble))

    def _records_changed(self) -> None:
        self.patients.reload()
        index = self.sections.currentIndex()
        if index and not self.workspace.engine.is_reading(self, "section"):
            self.section(self.sections.tabText(index)).reload()
