"""Likely duplicates: their list, and the form that merges a pair or tells it apart."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget

from engine.clinic.patients import merging
from engine.clinic.patients.duplicates import LikelyPair, likely_duplicates, mark_distinct
from engine.errors import SightcastError
from engine.records.acts import Act
from engine.records.patients import Patient
from engine.summary import display_name, id_and_birth, in_words
from gui.patients.merge_forms import PERSON_HEADINGS, person_cells
from gui.widgets.basics import STRETCH, ListTable, button, column, holder, label, row
from gui.widgets.empty_state import empty_state
from gui.widgets.form import FormDialog
from gui.work.workspace import Workspace

_MOST_LISTED = 500


class PairForm(FormDialog):
    """No record is preselected, so that Enter cannot merge two people."""

    def __init__(self, workspace: Workspace, pair: LikelyPair) -> None:
        super().__init__(
            workspace.window, "Are these one patient?", f"{pair.reason}.", "Merge", 660
        )
        self._clinic, self._engine = workspace.clinic, workspace.engine
        self._records = [pair.older, pair.newer]
        self.table = ListTable(PERSON_HEADINGS)
        self.table.setAccessibleName("The record to keep")
        self.table.set_rows([person_cells(one.person) for one in self._records])
        self.table.setFixedHeight(92)
        self.add_below(self.table)
        if differing := merging.differences(*self._records):
            self.add_below(label(f"They differ in {in_words(differing)}.", bold=True))
        advice = (
            "To merge them, choose the record whose ID and details are right. The other's tests "
            "move to it, and a test that both have counts once. The merge can be undone."
        )
        self.add_below(label(advice, 12, role="muted", wrap=True))
        self.distinct = button("They are two people", self._tell_apart)
        self.buttons.insertWidget(0, self.distinct)

    def save(self) -> None:
        if (place := self.table.selected_row()) is None:
            raise SightcastError("Choose the record to keep.")
        duplicate, kept = self._records[1 - place], self._records[place]
        self._engine.save(self, partial(merging.merge_patients, self._clinic, duplicate, kept))

    def _tell_apart(self) -> None:
        self._engine.save(self, partial(mark_distinct, self._clinic, *self._records))


class DuplicatesTab(QStackedWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._engine = workspace, workspace.engine
        self._pairs: list[LikelyPair] = []
        self.table = ListTable(["Patient", "Likely duplicate", "Why"])
        self.table.setAccessibleName("Likely duplicates")
        self.compare = button("Compare…", self._compare, "small")
        workspace.hide_unless(Act.MERGE, self.compare)
        advice = label(
            "A patient with two records has only part of their trend in each.", role="muted"
        )
        bar = row(advice, STRETCH, self.compare)
        self.addWidget(holder(column(bar, self.table, margins=(14, 10, 14, 14))))
        self.addWidget(
            empty_state("No likely duplicates", "Records that may be one patient's appear here.")
        )
        self.setCurrentIndex(1)
        self.table.activated.connect(self.compare.click)
        self.setFocusProxy(self.table)

    def reload(self) -> None:
        find = partial(likely_duplicates, self._workspace.clinic)
        self._engine.read(self, find, self._show, self._engine.fail_unless_unreachable)

    def _show(self, pairs: list[LikelyPair]) -> None:
        self.setCurrentIndex(0 if pairs else 1)
        if (pairs := pairs[:_MOST_LISTED]) != self._pairs:
            place, self._pairs = self.table.selected_row() or 0, pairs
            self.table.set_rows([[_who(p.older), _who(p.newer), p.reason] for p in pairs])
            self.table.selectRow(min(place, len(pairs) - 1))

    def _compare(self) -> None:
        form = PairForm(self._workspace, self._pairs[self.table.selected_row() or 0])
        form.accepted.connect(self.reload)
        form.open()


def _who(patient: Patient) -> str:
    return f"{display_name(patient.person)} · {id_and_birth(patient.person)}"
