"""Comment on the patient on screen, copy their summary, and mark them reviewed."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from engine.clinic import audit_trail
from engine.clinic.patients import reviewing
from engine.errors import SightcastError
from engine.records.acts import Act
from engine.records.patients import Patient
from engine.summary import count, display_name, stamp
from gui.patients.record import PatientRecord
from gui.widgets.basics import button, row, tooltip
from gui.widgets.messages import explain
from gui.work.workspace import Workspace

T = TypeVar("T")

_COMMENT_WIDTH = 210


class ReviewBar(QWidget):
    changed = Signal()

    def __init__(self, workspace: Workspace, show_unseen_finding: Callable[[], bool]) -> None:
        """`show_unseen_finding` brings one into view, and returns false if there is none."""
        super().__init__()
        self._workspace, self._clinic = workspace, workspace.clinic
        self._show_unseen_finding = show_unseen_finding
        self._record: PatientRecord | None = None
        self._drafts: dict[int, str] = {}  # A half-typed comment stays with its patient.
        self._saving: set[int] = set()  # the patients for whom a write is under way
        self._marked: set[int] = set()  # the tests that "Undo review" would reopen
        self.comment = QLineEdit(maxLength=reviewing.LONGEST_COMMENT)
        self.comment.setAccessibleName("Comment")
        self.comment.setProperty("role", "small")
        self.comment.setFixedWidth(_COMMENT_WIDTH)
        self.comment.returnPressed.connect(self._add_comment)
        self.copy_button = button("Copy summary", self.copy_summary, "small")
        self.copy_button.setToolTip("A sentence for the notes (Ctrl+Shift+C)")
        self.mark_button = button("", self._mark_or_undo, "small")
        self.mark_button.setFixedWidth(124)
        workspace.hide_unless(Act.REVIEW, self.comment, self.mark_button)
        self.setLayout(row(self.comment, self.copy_button, self.mark_button, margins=(0, 3, 14, 2)))

    def fit_into(self, width: int) -> None:
        rest = self.sizeHint().width() - self.comment.width()
        self.comment.setFixedWidth(max(50, min(_COMMENT_WIDTH, width - rest)))

    def show_record(self, record: PatientRecord | None) -> None:
        """With None, as while another patient is being opened, nothing can be typed or signed."""
        before, self._record = self._key, record
        if self._key != before:
            if before:
                self._drafts[before] = self.comment.text()
            self.comment.setText(self._drafts.pop(self._key, "") if self._key else "")
            self._marked = set()
        self._offer_actions()

    def mark(self) -> None:
        if not (record := self._free_record) or self._show_unseen_finding():
            return
        key, charts = record.patient.key, list(record.charts.values())

        def marked(tests: set[int]) -> None:
            if key == self._key:
                self._marked = tests or self._marked
                self._workspace.say("Marked reviewed. Ctrl+↓ opens the next patient")
            else:
                self._workspace.say(f"Marked {display_name(record.patient.person)} reviewed")

        mark = partial(reviewing.mark_reviewed, self._clinic, key, charts, self.comment.text())
        self._save(record.patient, "marked reviewed", mark, marked)

    def copy_summary(self) -> None:
        """The clipboard is set at once, or a quick paste would give the last patient's summary."""
        if record := self._record:
            QApplication.clipboard().setText(reviewing.note_for(record.charts.values()))
            self._workspace.say("Copied the summary")
            audit = partial(audit_trail.record, self._clinic, Act.COPY_SUMMARY, record.patient.key)
            self._workspace.engine.write(self, audit)

    @property
    def _key(self) -> int | None:
        return self._record.patient.key if self._record else None

    @property
    def _free_record(self) -> PatientRecord | None:
        """The record on screen, unless a write for it is still under way."""
        return None if self._key in self._saving else self._record

    @property
    def _can_undo(self) -> bool:
        return bool(self._record and self._marked and not self._record.review_state.unreviewed)

    def _offer_actions(self) -> None:
        self.comment.setReadOnly(self._free_record is None)
        if not (record := self._record):
            return
        charts, state = record.charts.values(), record.review_state
        ready = bool(charts) and not any(chart.stale for chart in charts)
        last = next((review for review in state.reviews if review.comment), None)
        self.comment.setPlaceholderText(f"Last: {last.comment}" if last else "Comment (Ctrl+K)")
        self.comment.setToolTip(
            tooltip(f"{stamp(last.at)}, {last.actor}: {last.comment}" if last else "")
        )
        new = len(state.unreviewed)
        if self._key in self._saving:
            text, enabled = "Saving…", False
        elif new:
            text, enabled = "Mark reviewed", ready
        elif self._can_undo:
            text, enabled = "Undo review", True
        else:
            text, enabled = "Reviewed", False
        self.mark_button.setText(text)
        self.mark_button.setEnabled(enabled)
        self.mark_button.setToolTip(f"{count(new, 'new test')} (Ctrl+Enter)" if new else "")
        self.mark_button.setProperty("role", "small primary" if new else "small")
        self.mark_button.style().polish(self.mark_button)
        self.copy_button.setEnabled(ready)

    def _mark_or_undo(self) -> None:
        if not self._can_undo:
            self.mark()
        elif record := self._free_record:
            reopen = partial(reviewing.reopen, self._clinic, record.patient.key, self._marked)
            said = "Put back on the worklist"
            self._save(
                record.patient,
                "put back on the worklist",
                reopen,
                lambda _: self._workspace.say(said),
                takes_comment=False,
            )

    def _add_comment(self) -> None:
        if (record := self._free_record) and self.comment.text().strip():
            patient = record.patient
            add = partial(reviewing.add_comment, self._clinic, patient.key, self.comment.text())
            self._save(
                patient, "given the comment", add, lambda _: self._workspace.say("Comment saved")
            )

    def _save(
        self,
        patient: Patient,
        outcome: str,
        write: Callable[[], T],
        then: Callable[[T], object],
        *,
        takes_comment: bool = True,
    ) -> None:
        """The comment is kept until it is saved. The user may move on, so a failure names whose."""

        def saved(result: T) -> None:
            self._saving.discard(patient.key)
            if takes_comment:
                self._drafts.pop(patient.key, None)
                if patient.key == self._key:
                    self.comment.clear()
            then(result)
            self._offer_actions()
            self.changed.emit()

        def failed(error: Exception) -> None:
            self._saving.discard(patient.key)
            self._offer_actions()
            text = f"{display_name(patient.person)} was not {outcome}. {explain(error)}"
            self._workspace.engine.failed.emit(SightcastError(text))

        self._saving.add(patient.key)
        self._workspace.engine.write(self, write, saved, failed)
        self._offer_actions()
