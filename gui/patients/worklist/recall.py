"""The patients who are due or overdue for a test, the most at risk first."""

import datetime as dt

from engine.clinic.outbound.lists import export_recall
from engine.clinic.patients.queues import WorkItem, recall_items
from engine.summary import count, day
from engine.triage.follow_up import DUE_WITHIN, lateness
from gui.patients.worklist.queue import Queue
from gui.patients.worklist.rows import LastColumn
from gui.widgets.basics import STRETCH, OneLine, button, combo, row
from gui.widgets.empty_state import empty_state
from gui.work.analyser import Backlog
from gui.work.exports import save_table
from gui.work.workspace import Workspace


class RecallQueue(Queue):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Recall", LastColumn("Due", 132, _due))
        self._was_asked = False
        self.period = combo("Due by")
        self.period.addItems([*DUE_WITHIN])
        self.period.activated.connect(lambda: self.ask())
        self.incomplete = OneLine(12, role="notice")
        self.export_button = button("Export for booking…", self._export, "small")
        self.model.reloaded.connect(self._offer_export)
        workspace.analyser.backlog_changed.connect(self._show_backlog)
        self._lay_out(
            row(self.period, self.incomplete, STRETCH, self.export_button),
            empty_state(
                "Nobody is due",
                "Patients appear here when their planned test is due,\n"
                "or when they have no plan and have stopped coming.",
            ),
        )

    def reload(self) -> None:
        """The list is first asked for when it is first on view."""
        if self._was_asked:
            super().reload()
        else:
            self.ask()

    def ask(self) -> None:
        self._was_asked = True
        clinic, ahead = self._clinic, DUE_WITHIN[self.period.currentText()]
        self.model.ask(lambda *page: recall_items(clinic, dt.date.today() + ahead, *page))

    def _offer_export(self) -> None:
        self.export_button.setEnabled(bool(self.model.rows))

    def _show_backlog(self, backlog: Backlog) -> None:
        text = f"This list may change: {count(backlog.remaining, 'result')} to be updated"
        self.incomplete.show_text(text if backlog.remaining else "")

    def _export(self) -> None:
        by = dt.date.today() + DUE_WITHIN[self.period.currentText()]
        save_table(self._workspace, "Export for booking", "recall", export_recall(self._clinic, by))


def _due(item: WorkItem) -> tuple[str, ...]:
    standing = item.listing.standing
    if not (test := standing.due):
        return ()
    date = day(test.due) + ("" if standing.plan else ", no plan")
    return lateness(test.due, standing.today), date, standing.label_of(test)
