"""Chooses a study's subjects, arms, conditions and visits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from engine.errors import SightcastError
from engine.kinds.contrast.measurement import ContrastTest, title_of
from engine.kinds.contrast.protocol import protocols_in
from engine.kinds.contrast.study.design import Design, Plan, choices_in
from engine.measurements import Series
from gui.kinds.shared.entry_form import EYES
from gui.widgets.basics import STRETCH, Slot, button, caption, grid_layout, label, row
from gui.widgets.form import FormDialog

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class PlanForm(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        everyone: Sequence[tuple[str, Series[ContrastTest]]],
        plan: Plan,
        start: Callable[[Plan], object],
    ) -> None:
        super().__init__(parent, "Fit a study", action="Fit", width=620)
        self._everyone, self._plan, self._start = everyone, plan, start
        protocols = {name: title_of(name, "") for name in protocols_in(everyone)}
        self.add_text("name", plan.name)
        self.add_choice(
            "protocol",
            protocols,
            plan.protocol if plan.protocol in protocols else next(iter(protocols)),
        )
        self.add_choice("eye", {"": "Each subject's most tested", **EYES}, plan.eye)
        self._slots = {"conditions": Slot(), "visits": Slot()}
        self.boxes: dict[str, dict[str, QCheckBox]] = {}
        for name, slot in self._slots.items():
            self.form.addRow(name.capitalize(), slot)
        self.subjects = QTableWidget(0, 3)
        self.subjects.setHorizontalHeaderLabels(["Subject", "Tests", "Arm (type to change)"])
        header = self.subjects.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.subjects.verticalHeader().hide()
        self.subjects.verticalHeader().setDefaultSectionSize(24)
        self.subjects.setMinimumHeight(200)
        every, none = (
            button(text, partial(self._tick, state), "link")
            for text, state in (("All", _CHECKED), ("None", _UNCHECKED))
        )
        self.add_below(row(label("Subjects"), STRETCH, every, none))
        self.add_below(self.subjects)
        self.binned = QCheckBox("Move each trial to the nearest frequency (for comparison only)")
        self.binned.setChecked(plan.binned)
        self.add_below(self.binned)
        for name in ("protocol", "eye"):
            if isinstance(box := self.inputs[name], QComboBox):
                box.currentIndexChanged.connect(self._offer)
        self._offer()

    def save(self) -> None:
        rows = [[self.subjects.item(i, p) for p in (0, 2)] for i in range(self.subjects.rowCount())]
        arms = {
            who.text(): arm.text().strip()
            for who, arm in rows
            if who and arm and who.checkState() == _CHECKED
        }
        ticked = {
            name: tuple(k for k, box in own.items() if box.isChecked())
            for name, own in self.boxes.items()
        }
        if not arms or not all(ticked.values()):
            raise SightcastError("Tick at least one subject, condition and visit.")
        plan = replace(
            self._chosen(),
            subjects=tuple(arms),
            arms=arms,
            conditions=ticked["conditions"],
            visits=ticked["visits"],
            binned=self.binned.isChecked(),
        )
        Design.of(self._everyone, plan)
        self._start(plan)

    def _chosen(self) -> Plan:
        values = self.values()
        name = values["name"].strip()[:80] or "Study"
        return replace(self._plan, name=name, protocol=values["protocol"], eye=values["eye"])

    def _offer(self) -> None:
        choices = choices_in(self._everyone, self._chosen())
        self._offer_boxes("conditions", choices.conditions, self._plan.conditions)
        self._offer_boxes("visits", choices.visits, self._plan.visits)
        self.subjects.setRowCount(len(choices.tests))
        for index, (subject, tests) in enumerate(choices.tests.items()):
            items = [
                QTableWidgetItem(text) for text in (subject, str(tests), choices.arms[subject])
            ]
            wanted = subject in self._plan.subjects or not self._plan.subjects
            items[0].setCheckState(_CHECKED if wanted else _UNCHECKED)
            for place, item in enumerate(items):
                if place < 2:
                    item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                self.subjects.setItem(index, place, item)

    def _offer_boxes(self, name: str, values: Sequence[str], wanted: Sequence[str]) -> None:
        grid, self.boxes[name] = grid_layout(14, 2), {}
        across = 8 if max(map(len, values), default=0) < 4 else 3
        for index, value in enumerate(values):
            box = self.boxes[name][value] = QCheckBox(caption(value[:24]) or "Not stated")
            box.setChecked(value in wanted or not wanted)
            grid.addWidget(box, *divmod(index, across))
        grid.setColumnStretch(across, 1)
        self._slots[name].put(grid)

    def _tick(self, state: Qt.CheckState) -> None:
        for index in range(self.subjects.rowCount()):
            if item := self.subjects.item(index, 0):
                item.setCheckState(state)
