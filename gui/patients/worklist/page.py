"""The clinic's lists: who waits for review, Recall, the inbox, past imports and duplicates."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from engine.clinic.patients.queues import Counts, counts_of
from gui.intake.history_tab import HistoryTab
from gui.intake.inbox_tab import InboxTab
from gui.intake.intake import Intake
from gui.patients.duplicates import DuplicatesTab
from gui.patients.worklist.queue import Queue
from gui.patients.worklist.recall import RecallQueue
from gui.patients.worklist.to_review import ReviewQueue
from gui.widgets.basics import STRETCH, OneLine, button, column, frame, label, row
from gui.work.workspace import Workspace

_Tab = Queue | InboxTab | HistoryTab | DuplicatesTab


class WorklistPage(QWidget):
    counted = Signal(object)  # Counts

    def __init__(
        self, workspace: Workspace, intake: Intake, export: Callable[[list[int]], object]
    ) -> None:
        super().__init__()
        self._clinic, self._engine = workspace.clinic, workspace.engine
        self.to_review, self.recall = ReviewQueue(workspace, export), RecallQueue(workspace)
        self.inbox, self.history = InboxTab(workspace, intake), HistoryTab(workspace, intake)
        self.duplicates = DuplicatesTab(workspace)
        self._titles: dict[_Tab, tuple[str, str]] = {
            self.to_review: ("To review", "Patients with new tests, in order of priority"),
            self.recall: ("Recall", "Patients who are due for a test, the most at risk first"),
            self.inbox: ("Inbox", "Files that wait for an answer"),
            self.history: ("Past imports", "Each import, which can be undone"),
            self.duplicates: ("Likely duplicates", "Records that may be one patient's"),
        }
        self.tabs, self._about = QTabWidget(), OneLine(role="muted")
        for tab, (title, _) in self._titles.items():
            self.tabs.addTab(tab, title)
        self.tabs.currentChanged.connect(lambda: self._turn())
        heading = column(label("Worklist", 20, bold=True), self._about, spacing=1)
        banner = row(
            heading, STRETCH, button("Import…", intake.choose_files), margins=(16, 8, 14, 9)
        )
        self.setLayout(column(frame("banner", banner), self.tabs, spacing=2))
        self._about.show_text(self._titles[self.to_review][1])
        self.setFocusProxy(self.to_review)

    @property
    def queue(self) -> Queue:
        """The list of patients that is on view, or else the one to review."""
        return self.recall if self.tabs.currentWidget() is self.recall else self.to_review

    @property
    def _in_view(self) -> _Tab:
        return list(self._titles)[self.tabs.currentIndex()]

    def reload(self) -> None:
        """Of the other lists, only the one on view is read."""
        if self._in_view is not self.to_review:
            self.to_review.reload()
        self._reload_in_view()

    def _turn(self) -> None:
        tab = self._in_view
        self._about.show_text(self._titles[tab][1])
        self.setFocusProxy(tab)
        self._reload_in_view()

    def _reload_in_view(self) -> None:
        self._in_view.reload()
        counts = partial(counts_of, self._clinic)
        self._engine.read(self, counts, self._show_counts, self._engine.fail_unless_unreachable)

    def _show_counts(self, counts: Counts) -> None:
        tabs: tuple[_Tab, ...] = (self.to_review, self.recall, self.inbox)
        for tab, number in zip(tabs, (counts.to_review, counts.due, counts.files), strict=True):
            title = self._titles[tab][0]
            self.tabs.setTabText(
                self.tabs.indexOf(tab), f"{title} ({number:,})" if number else title
            )
        self.to_review.show_count(counts.to_review)
        self.counted.emit(counts)
