"""The files that wait for an answer, or for somebody to read their notes."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget

from engine.clinic.intake import inbox
from engine.summary import stamp
from gui.intake.intake import Intake
from gui.widgets.basics import STRETCH, ListTable, button, column, holder, label, row
from gui.widgets.empty_state import empty_state
from gui.widgets.messages import ConfirmForm
from gui.work.workspace import Workspace

_MOST_LISTED = 500


class InboxTab(QStackedWidget):
    def __init__(self, workspace: Workspace, intake: Intake) -> None:
        super().__init__()
        self._clinic, self._engine = workspace.clinic, workspace.engine
        self._workspace, self._intake = workspace, intake
        self._items: list[inbox.Item] = []
        self.table = ListTable(["Arrived", "File", "Why it waits"])
        self.table.setAccessibleName("Inbox")
        self.answer = button("Answer…", self._open, "small")
        self.again = button(
            "Start again", lambda: intake.start_again(self._selected().key), "small"
        )
        self.again.setToolTip("Forgets the answers given for this file so far")
        self.discard = button("Discard…", lambda: intake.discard(self._selected()), "small")
        advice = label("A file with a question is not imported until you answer.", role="muted")
        bar = row(advice, STRETCH, self.answer, self.again, self.discard)
        self.addWidget(holder(column(bar, self.table, margins=(14, 10, 14, 14))))
        self.addWidget(
            empty_state("The inbox is empty", "A file that reads in more than one way waits here.")
        )
        self.setCurrentIndex(1)  # No button is offered until there is a file for it to act on.
        self.table.activated.connect(self.answer.click)
        self.table.itemSelectionChanged.connect(self._offer)
        self.setFocusProxy(self.table)

    def reload(self) -> None:
        waiting = partial(inbox.waiting, self._clinic, _MOST_LISTED)
        self._engine.read(self, waiting, self._show, self._engine.fail_unless_unreachable)

    def _show(self, items: list[inbox.Item]) -> None:
        focused = self.hasFocus()
        self.setCurrentIndex(0 if items else 1)
        if focused:
            self.table.setFocus()
        if items != self._items:
            keys = [item.key for item in items]
            chosen = self._selected().key if self._items else None
            self._items = items
            self.table.set_rows(
                [
                    [stamp(item.at), item.name, " ".join(item.held.reason.splitlines())]
                    for item in items
                ]
            )
            self.table.selectRow(keys.index(chosen) if chosen in keys else 0)

    def _selected(self) -> inbox.Item:
        return self._items[self.table.selected_row() or 0]

    def _offer(self) -> None:
        if self.table.selected_row() is not None:
            held = self._selected().held
            action = "Answer…" if held.question else "Try again"
            self.answer.setText("Read…" if held.is_imported else action)
            for other in (self.again, self.discard):
                other.setEnabled(not held.is_imported)

    def _open(self) -> None:
        item = self._selected()
        if not item.held.is_imported:
            self._intake.ask(item.key)
            return
        dismiss = partial(inbox.discard, self._clinic, item.key)
        form: ConfirmForm = ConfirmForm(
            self._workspace.window,
            item.name,
            item.held.reason,
            lambda: self._engine.save(form, dismiss, lambda _: self._intake.imported.emit(None)),
            action="Dismiss",
        )
        form.save_button.setProperty("role", "primary")
        form.open()
