"""The Patients section: the list at the side, and the worklist or one patient beside it."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget

from engine.clinic.clinic import Clinic
from engine.clinic.patients.editing import original_of
from engine.errors import UnreachableError
from engine.records.patients import Patient
from gui.intake.intake import Intake
from gui.patients.editor import Editor
from gui.patients.patient_list import PatientList
from gui.patients.worklist.page import WorklistPage
from gui.report.report_actions import ReportActions
from gui.widgets.basics import button, column, holder, row
from gui.widgets.empty_state import empty_state
from gui.widgets.theme import Theme
from gui.work.engine_thread import EngineThread
from gui.work.transfers import Transfers

if TYPE_CHECKING:
    from gui.patients.page import PatientPage

_WELCOME = (
    "Drop files or whole folders on this window: CSV or Excel tables, DICOM,\n"
    "Humphrey XML or Octopus exports. You see what is in them before it is stored.\n\n"
    "To look around first, run “sightcast demo”."
)


class PatientsSection(QStackedWidget):
    wanted = Signal()  # something here should come into view
    viewed = Signal(int)  # a patient's key
    patient_changed = Signal()

    def __init__(
        self, clinic: Clinic, theme: Theme, engine: EngineThread, transfers: Transfers
    ) -> None:
        super().__init__()
        self._clinic, self._theme, self._engine, self._transfers = clinic, theme, engine, transfers
        self.patient: Patient | None = None
        self.additions: list[QAction] = []  # for the page's Add button
        self._from_worklist = False  # which list "next" runs through
        self.editor, self.intake = Editor(clinic, self), Intake(clinic, transfers, self)
        self.reports = ReportActions(clinic, engine, transfers, self)
        self.list = PatientList(clinic, theme)
        self.worklist = WorklistPage(clinic, theme, self.intake, self.reports.export)
        load, create = self.intake.choose_files, self.editor.new_patient
        self._home = button("Worklist", self.show_worklist, "home")
        self._home.setCheckable(True)
        actions = row(button("Import…", load), button("New patient…", create))
        self.sidebar = holder(column(self._home, self.list, actions))
        self._welcome = empty_state(
            "Start with your patients' tests",
            _WELCOME,
            button("Import tests…", load, "primary"),
            button("New patient…", create),
            with_logo=True,
        )
        self.addWidget(self._welcome)
        self.addWidget(self.worklist)
        # A run of analyses would otherwise reload the lists hundreds of times a second.
        self.list_refresh = QTimer(self, singleShot=True, interval=300)
        self.list_refresh.timeout.connect(self._refresh_lists)
        self.list.chosen.connect(self.open_patient)
        self.worklist.chosen.connect(lambda key: self.open_patient(key, from_worklist=True))
        self.worklist.counted.connect(self._show_counts)
        self.editor.edited.connect(self._after_edit)
        self.intake.imported.connect(lambda key: self._after_edit(key or self.open_key))
        self.intake.questions_waiting.connect(lambda: self.show_worklist(tab=1))
        engine.chart_updated.connect(self._chart_updated)

    @cached_property
    def page(self) -> "PatientPage":
        """Built once the window is up, since its plots take a while to load."""
        from gui.patients.page import PatientPage

        page = PatientPage(self._clinic, self._theme, self.editor, self.intake.choose_files)
        page.add_menu.addActions(self.additions)
        page.report_requested.connect(self.preview_report)
        page.review.said.connect(self._transfers.finished)
        page.review.changed.connect(lambda: self._after_edit(self.open_key))
        page.record.copy_requested.connect(lambda n: self.reports.save_copy(self.open_key or 0, n))
        page.record.original_requested.connect(self._save_original)
        self.addWidget(page)
        return page

    @property
    def open_key(self) -> int | None:
        return self.patient.key if self.patient else None

    def show_worklist(self, tab: int = 0) -> None:
        self.worklist.tabs.setCurrentIndex(tab)
        self.open_patient(None)
        self._reload_lists()
        (self.worklist.inbox if tab else self.worklist).setFocus()

    def open_patient(self, key: int | None, *, from_worklist: bool = False) -> None:
        self._from_worklist = from_worklist
        self.wanted.emit()
        self._show(key)
        self._engine.focus(self.open_key)
        if from_worklist:
            self.page.setFocus()

    def step(self, by: int) -> None:
        if not self.patient:
            self.worklist.open_current()
        elif not self._from_worklist:
            self.list.step(by)
        elif not self.worklist.step(self.open_key, by):
            self.show_worklist()

    def start_search(self) -> None:
        self.wanted.emit()
        self.list.search.setFocus()
        self.list.search.selectAll()

    def save_report(self) -> None:
        if self.patient:
            self.reports.save(self.patient.key, self.page.report_viewpoints)

    def preview_report(self) -> None:
        if self.patient:
            self.reports.preview(self.patient.key, self.page.report_viewpoints)

    def reload(self) -> None:
        self._chart_updated(self.open_key or 0)

    def _show(self, key: int | None) -> None:
        before = self.open_key
        if key or before:
            try:
                self.page.show_patient(key)
            except Exception:
                self.page.show_patient(None)  # rather nobody than half of the last patient
                self._settle(before)
                raise
        self._settle(before)

    def _settle(self, before: int | None) -> None:
        self.patient = self.editor.patient
        if self.patient:
            self.setCurrentWidget(self.page)
        elif before:
            self.setCurrentWidget(self.worklist)
        if self.patient and self.patient.key != before:
            self.viewed.emit(self.patient.key)
        self.list.select(self.open_key)
        self._home.setChecked(not self.patient)
        self.patient_changed.emit()

    def _save_original(self, test_key: int) -> None:
        content, suffix = original_of(self._clinic, test_key)
        patient_key = self.open_key

        def write(path: Path) -> None:
            self._transfers.note_export(f"the original of test {test_key}", patient_key)
            self._transfers.write(path, content)

        self._transfers.ask_where("Save the original", "original", suffix, write)

    def _after_edit(self, key: int | None) -> None:
        self.open_patient(key, from_worklist=self._from_worklist and key == self.open_key)
        self._reload_lists()

    def _show_counts(self, patients: int, files: int) -> None:
        inbox = f", {files:,} in inbox" if files else ""
        self._home.setText(f"Worklist  ·  {patients:,} to review{inbox}")
        if not self.patient:
            empty = not (patients or files or self.list.model.rows or self.list.search.text())
            was_empty = self.currentWidget() is self._welcome
            self.setCurrentWidget(self._welcome if empty else self.worklist)
            if was_empty and not empty:
                self.worklist.setFocus()

    def _chart_updated(self, patient_key: int) -> None:
        if not self._engine.isRunning():
            return
        if patient_key == self.open_key:
            with suppress(UnreachableError):
                self._show(patient_key)
        if not self.list_refresh.isActive():
            self.list_refresh.start()

    def _reload_lists(self) -> None:
        self.list.reload()
        self.worklist.reload()

    def _refresh_lists(self) -> None:
        with suppress(UnreachableError):  # the engine reports it, and tries again
            self._reload_lists()
