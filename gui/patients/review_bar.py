"""Comment, copy a summary, and sign the open patient off."""

from collections.abc import Collection

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from engine.clinic import audit_trail
from engine.clinic.clinic import Clinic
from engine.clinic.patients import reviewing
from engine.clinic.patients.reviewing import ReviewState
from engine.clinic.results.views import ChartView
from engine.records.audit import Action
from engine.summary import count, stamp
from gui.widgets.basics import button, row, tooltip

_COMMENT_WIDTH = 210


class ReviewBar(QWidget):
    changed = Signal()
    said = Signal(str)

    def __init__(self, clinic: Clinic) -> None:
        super().__init__()
        self._clinic = clinic
        self._key: int | None = None
        self._charts: Collection[ChartView] = ()
        self._drafts: dict[int | None, str] = {}  # a half-typed comment stays with its patient
        self._marked: set[int] = set()
        self.comment = QLineEdit(maxLength=reviewing.LONGEST_COMMENT)
        self.comment.setAccessibleName("Comment")
        self.comment.setProperty("role", "small")
        self.comment.setFixedWidth(_COMMENT_WIDTH)
        self.comment.returnPressed.connect(self._add_comment)
        self.copy_button = button("Copy summary", self.copy_summary, "small")
        self.copy_button.setToolTip("A sentence for the notes (Ctrl+Shift+C)")
        self.mark_button = button("", self._toggle, "small")
        self.mark_button.setFixedWidth(124)
        self.setLayout(row(self.comment, self.copy_button, self.mark_button, margins=(0, 3, 14, 2)))

    def fit_into(self, width: int) -> None:
        rest = self.sizeHint().width() - self.comment.width()
        self.comment.setFixedWidth(max(50, min(_COMMENT_WIDTH, width - rest)))

    def show_review_state(
        self, key: int | None, charts: Collection[ChartView], review_state: ReviewState
    ) -> None:
        if key != self._key:
            self._drafts[self._key] = self.comment.text()
            self.comment.setText(self._drafts.pop(key, ""))
        if key != self._key or review_state.unreviewed:
            self._marked = set()
        self._key, self._charts = key, list(charts)
        ready = bool(charts) and not any(chart.stale for chart in charts)
        last = next((review for review in review_state.reviews if review.comment), None)
        self.comment.setPlaceholderText(f"Last: {last.comment}" if last else "Comment (Ctrl+K)")
        self.comment.setToolTip(
            tooltip(f"{stamp(last.at)}, {last.actor}: {last.comment}" if last else "")
        )
        new = len(review_state.unreviewed)
        self.mark_button.setText(
            "Mark reviewed" if new else "Undo review" if self._marked else "Reviewed"
        )
        self.mark_button.setToolTip(f"{count(new, 'new test')} (Ctrl+Enter)" if new else "")
        self.mark_button.setEnabled(bool((new and ready) or self._marked))
        self.mark_button.setProperty("role", "small primary" if new else "small")
        self.mark_button.style().polish(self.mark_button)
        self.copy_button.setEnabled(ready)

    def mark(self) -> None:
        if self._key:
            marked = reviewing.mark_reviewed(
                self._clinic, self._key, self._charts, self.comment.text()
            )
            self._marked = marked or self._marked
            self._done("Marked reviewed. Ctrl+↓ opens the next patient")

    def copy_summary(self) -> None:
        note = reviewing.note_for(self._charts)
        audit_trail.note(self._clinic, Action.EXPORTED, self._key, "the summary, to the clipboard")
        QApplication.clipboard().setText(note)
        self.said.emit("Copied the summary")

    def _toggle(self) -> None:
        if self._key and self._marked:
            reviewing.reopen(self._clinic, self._key, self._marked)
            self.changed.emit()
        else:
            self.mark()

    def _add_comment(self) -> None:
        if self._key and self.comment.text().strip():
            reviewing.add_comment(self._clinic, self._key, self.comment.text())
            self._done("Comment saved")

    def _done(self, message: str) -> None:
        self.comment.clear()
        self.said.emit(message)
        self.changed.emit()
