"""The roles of a shared clinic's staff, and how soon an idle window locks."""

from PySide6.QtWidgets import QFormLayout, QFrame, QScrollArea

from engine.clinic.storage import access
from engine.records.databases.grants import NO_ROLE, Account
from engine.records.roles import Role
from engine.summary import count
from gui.widgets.basics import STRETCH, combo, holder, label, row
from gui.widgets.form import FormDialog
from gui.work.workspace import Workspace

_PEOPLE_FIRST = (Role.TECHNICIAN, Role.CLINICIAN, Role.ADMINISTRATOR, Role.UNATTENDED)
_USUAL_MINUTES = (1, 2, 5, 10, 15, 30, 60)
_TALLEST_LIST = 220


class StaffForm(FormDialog):
    def __init__(self, workspace: Workspace, accounts: list[Account], idle_minutes: int) -> None:
        super().__init__(workspace.window, "Staff", access.READERS_CAN_COPY, width=640)
        self._workspace, self._minutes_before = workspace, idle_minutes
        is_owner = access.is_owner(workspace.clinic)
        listed = [one for one in accounts if not one.is_owner and (one.role or is_owner)]
        self._before = {one.name: one.role or NO_ROLE for one in listed}
        people = QFormLayout(horizontalSpacing=14, verticalSpacing=6)
        people.setContentsMargins(0, 0, 0, 0)
        for name, role in self._before.items():
            box = self.inputs[name] = combo(name)
            for choice in _PEOPLE_FIRST:
                box.addItem(choice.capitalize(), choice.value)
            box.addItem("No access", NO_ROLE)
            box.setCurrentIndex(box.findData(str(role)))
            box.setEnabled(is_owner)
            people.addRow(label(name), row(STRETCH, box))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(inside := holder(people))
        scroll.setFixedHeight(min(_TALLEST_LIST, inside.sizeHint().height()))
        self.add_below(scroll)
        notes = [f"{role.capitalize()}: {role.summary}" for role in _PEOPLE_FIRST]
        notes.append(
            "The server's administrator adds an account with createuser."
            if is_owner
            else "Only the database's owner can change a role."
        )
        self.add_below(label("\n".join(notes), 12, role="muted", wrap=True))
        self.minutes = combo("Idle time")
        for minutes in sorted({*_USUAL_MINUTES, idle_minutes} - {0}):
            self.minutes.addItem(count(minutes, "minute"), minutes)
        self.minutes.addItem("Never", 0)
        self.minutes.setCurrentIndex(self.minutes.findData(idle_minutes))
        self.add_below(row(label("Lock an idle window after"), STRETCH, self.minutes))

    def save(self) -> None:
        clinic, minutes, before = (
            self._workspace.clinic,
            self.minutes.currentData(),
            self._minutes_before,
        )
        roles = {
            name: None if role == NO_ROLE else Role(role)
            for name, role in self.values().items()
            if role != self._before[name]
        }

        def write() -> None:
            if roles:
                access.set_roles(clinic, roles)
            if minutes != before:
                access.set_idle_minutes(clinic, minutes)

        self._workspace.engine.save(self, write)
