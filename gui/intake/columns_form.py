"""Asks which column of an unfamiliar table holds what."""

from PySide6.QtWidgets import QWidget

from engine.errors import SightcastError
from engine.kinds.registry import readers
from engine.measurements import Eye
from engine.reading.answers import Answers
from engine.reading.sheets import Sheet
from gui.widgets.basics import ListTable, combo, label, row
from gui.widgets.form import FormDialog

_MOST_COLUMNS = 300
_ADVICE = (
    "A table needs the patient ID, the eye, the test's values, and a date, years or age. Sightcast "
    "asks about units next, and remembers all this for tables with the same headings."
)


class ColumnsForm(FormDialog):
    def __init__(self, parent: QWidget, name: str, sheet: Sheet, given: Answers) -> None:
        super().__init__(parent, "What does each column hold?", name, "Continue", 720)
        self.answers = given
        vocabulary = readers().vocabulary
        self._labels = vocabulary.labels
        self._headings = sheet.headings[:_MOST_COLUMNS]
        self._known = {column.index: column.name for column in vocabulary.recognise(self._headings)}
        self.table = ListTable(["Column", "Holds", "First values"])
        self.table.set_rows(
            [
                [heading, "", " · ".join(c for _, r in sheet.rows[:4] for c in r[i : i + 1])]
                for i, heading in enumerate(self._headings)
            ]
        )
        self.boxes = {}
        for index, heading in enumerate(self._headings):
            if self._known.get(index, "patient") not in self._labels:
                self.table.hideRow(index)  # a point, a mode, or another that needs no help
                continue
            box = self.boxes[index] = combo(heading)
            box.addItem("Nothing to import", "")
            for meaning in self._labels:
                box.addItem(self._labels[meaning], meaning)
            earlier = [n for n, h in given.columns.items() if h == self._reference(index)]
            box.setCurrentIndex(max(0, box.findData([*earlier, self._known.get(index)][0])))
            self.table.setCellWidget(index, 1, box)
        self.table.setColumnWidth(1, 200)
        self.table.setFixedHeight(36 + 28 * min(len(self.boxes), 11))
        self.eye = combo("Eye")
        self.eye.addItem("Choose…", None)
        for eye in Eye:
            self.eye.addItem(eye.label, eye.value)
        self.add_below(label(_ADVICE, 12, role="muted", wrap=True))
        self.add_below(self.table)
        self.add_below(row(label("If no column gives the eye, every row is"), self.eye, None))

    def save(self) -> None:
        chosen = [(box.currentData(), i) for i, box in self.boxes.items() if box.currentData()]
        columns = {name: self._reference(index) for name, index in chosen}
        if len(columns) < len(chosen):
            raise SightcastError("Two columns are set to hold the same thing.")
        if "eye" not in columns and not self.eye.currentData():
            raise SightcastError("Say which column holds the eye, or which eye every row is.")
        self.answers = Answers(
            {**self.answers.given, "eye": self.eye.currentData()},
            columns=dict.fromkeys(self._labels, "") | columns,
            by_line=self.answers.by_line,
        )

    def _reference(self, index: int) -> str:
        heading = self._headings[index]
        unique = heading and [h.casefold() for h in self._headings].count(heading.casefold()) == 1
        return heading if unique else f"#{index + 1}"
