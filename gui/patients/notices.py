"""The lines under a patient's name that warn of a doubt about the record itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QFrame

from engine.clinic.clinic import Clinic
from engine.clinic.patients.damage import discard_damaged
from engine.clinic.patients.duplicates import LikelyPair, likely_duplicates
from engine.clinic.timelines import untimed_events
from engine.measurements import Event
from engine.records.acts import Act
from engine.records.patients import Patient
from engine.summary import display_name, raised
from gui.patients.duplicates import PairForm
from gui.widgets.basics import Slot, button, column, frame, label, row
from gui.work.workspace import Workspace


@dataclass(frozen=True)
class Notices:
    damage: str = ""
    duplicate: LikelyPair | None = None  # the next appears once this one has been dealt with
    untimed: str = ""


def read_notices(clinic: Clinic, patient_key: int, events: list[Event], damage: str) -> Notices:
    with clinic.db.reading() as db:
        untimed = [f"{raised(str(one))}." for one in untimed_events(db, patient_key, events)]
    pairs = likely_duplicates(clinic, [patient_key])
    return Notices(damage, next(iter(pairs), None), next(iter(untimed), ""))


class NoticeBar(Slot):
    def __init__(self, workspace: Workspace, edited: Callable[[], object]) -> None:
        super().__init__()
        self._workspace, self._edited = workspace, edited
        self.hide()

    def show_notices(self, patient: Patient, notices: Notices) -> None:
        lines, may = [], self._workspace.clinic.may
        if notices.damage:
            discard = partial(self._discard, patient) if may(Act.DISCARD_DAMAGED) else None
            lines.append(_line(notices.damage, "Discard…", discard))
        if pair := notices.duplicate:
            other = pair.other_than(patient.key).person
            text = f"ID {other.patient_id} may be the same patient. {pair.reason}."
            compare = partial(self._compare, pair) if may(Act.MERGE) else None
            lines.append(_line(text, "Compare…", compare))
        if notices.untimed:
            lines.append(_line(notices.untimed))
        self.put(column(*lines, spacing=0))
        self.setVisible(bool(lines))

    def _compare(self, pair: LikelyPair) -> None:
        form = PairForm(self._workspace, pair)
        form.accepted.connect(self._edited)
        form.open()

    def _discard(self, patient: Patient) -> None:
        text = (
            f"{display_name(patient.person)} · ID {patient.person.patient_id}\n"
            "Each damaged test or event is deleted, with any correction or exclusion of it. "
            "Import its file again afterwards."
        )
        discard = partial(discard_damaged, self._workspace.clinic, patient.key)
        self._workspace.confirm(
            "Discard what is damaged?", text, discard, lambda _: self._edited(), "Discard"
        )


def _line(text: str, action: str = "", act: Callable[[], object] | None = None) -> QFrame:
    buttons = [button(action, act, "small")] if act else []
    layout = row(label(text, role="notice", wrap=True), *buttons, margins=(16, 4, 14, 4))
    layout.setStretch(0, 1)
    return frame("banner", layout)
