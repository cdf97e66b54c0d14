"""Typing in or correcting a contrast test."""

from engine.errors import SightcastError
from engine.kinds.contrast import csv1000
from engine.kinds.contrast.letter_charts import CHARTS
from engine.kinds.contrast.measurement import LETTER_ALTERNATIVES, LETTERS, ContrastTest
from engine.kinds.contrast.protocol import FDA_FREQUENCIES
from engine.kinds.contrast.readers import typed
from engine.measurements import Measurement
from gui.kinds.shared.entry_form import EntryForm
from gui.widgets.basics import label
from gui.widgets.grid import Grid


class _AnyContrastForm(EntryForm):
    carried_over = ("protocol", "alternatives", "condition")

    def texts_of(self, test: Measurement) -> dict[str, str]:
        return typed.form_of(test) if isinstance(test, ContrastTest) else {}


class ContrastForm(_AnyContrastForm):
    noun = "contrast test"
    menu_text = "New &contrast trials…"
    least_width = 580

    @classmethod
    def suits(cls, test: Measurement) -> bool:
        return isinstance(test, ContrastTest) and not test.values

    def add_own_inputs(self, test: Measurement | None) -> None:
        self.initial.setdefault("alternatives", str(LETTER_ALTERNATIVES))
        if self.initial.get("protocol") in (LETTERS, f"{self.initial['alternatives']}-choice"):
            del self.initial["protocol"]
        self.add("alternatives", "10 for letters")
        self.add("protocol", "Optional; follows from the alternatives")
        self.add("condition", "Optional, such as glare")
        headings = ["Frequency (cpd)", "Contrast (0 to 1, or %)", "Correct (1 or 0)"]
        self.grid = Grid(headings, typed.trials_of(test) if isinstance(test, ContrastTest) else [])
        advice = "One row for each letter or response. You can paste rows from a spreadsheet."
        self.add_below(label(advice, 12, role="muted", wrap=True))
        self.add_below(self.grid)

    def save(self) -> None:
        self._save(typed.typed_contrast_test(self.values(), self.grid.rows()))


class Csv1000Form(_AnyContrastForm):
    noun = "CSV-1000 test"
    menu_text, shortcut = "New CSV-1000 &scores…", "Ctrl+Shift+T"

    @classmethod
    def suits(cls, test: Measurement) -> bool:
        return test.protocol == csv1000.PROTOCOL

    def add_own_inputs(self, test: Measurement | None) -> None:
        values = test.values if isinstance(test, ContrastTest) else ()
        known = {v.frequency_cpd: csv1000.score_of(v.frequency_cpd, v.log_cs) for v in values}
        scores = {"": "Not tested", "0": "0: not even the sample", "S": "S: the sample only"}
        scores |= {score: score for score in csv1000.SCORES[2:]}
        for name, frequency in csv1000.ROWS_CPD.items():
            self.add_choice(
                name, scores, known.get(frequency, ""), title=f"Row {name} ({frequency:g} cpd)"
            )
        self.add("condition", "Optional, such as glare")

    def save(self) -> None:
        form = self.values() | {"protocol": csv1000.PROTOCOL}
        scores = [
            (f"{frequency:g}", form.pop(name)) for name, frequency in csv1000.ROWS_CPD.items()
        ]
        self._save(
            typed.typed_value_test(form, ("frequency", "score"), [s for s in scores if s[1]])
        )


class ScoreForm(_AnyContrastForm):
    noun = "Pelli-Robson or Mars score"
    menu_text = "New Pelli-Robson or Mars score…"

    @classmethod
    def suits(cls, test: Measurement) -> bool:
        return test.protocol in CHARTS

    def add_own_inputs(self, test: Measurement | None) -> None:
        charts = {name: chart.title for name, chart in CHARTS.items()}
        self.add_choice("protocol", charts, self.initial.get("protocol", ""), title="Chart")
        self.add("log_cs", "As the chart's score sheet gives it, such as 1.65")
        self.add("condition", "Optional, such as glare")

    def save(self) -> None:
        if not self.values()["protocol"]:
            raise SightcastError("Choose the chart.")
        self._save(typed.typed_score(self.values()))


class ValuesForm(_AnyContrastForm):
    noun = "test from a device's values"
    menu_text = "New contrast va&lues…"
    least_width = 580

    @classmethod
    def suits(cls, test: Measurement) -> bool:
        is_chart = Csv1000Form.suits(test) or ScoreForm.suits(test)
        return isinstance(test, ContrastTest) and bool(test.values) and not is_chart

    def add_own_inputs(self, test: Measurement | None) -> None:
        device = self.initial.get("protocol", "").removesuffix(" values")
        self.add_choice("protocol", ["qCSF"], device, free=True, title="Device")
        self.add("condition", "Optional, such as glare")
        blank = [(f"{frequency:g}", "", "") for frequency in FDA_FREQUENCIES]
        rows = typed.values_of(test) if isinstance(test, ContrastTest) else blank
        self.grid = Grid(["Frequency (cpd)", "log CS", "SD (optional)"], rows)
        self.grid.setMinimumHeight(215)
        self.add_below(self.grid)

    def save(self) -> None:
        rows = [cells for cells in self.grid.rows() if any(cells[1:])]
        self._save(typed.typed_value_test(self.values(), typed.VALUE_COLUMNS, rows))
