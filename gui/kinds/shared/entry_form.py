"""Typing in, correcting and excluding a test."""

import datetime as dt
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from engine.contrast.protocol import FDA_FREQUENCIES
from engine.importers import typed
from engine.measurements import (
    LETTER_ALTERNATIVES,
    LETTERS,
    STANDARD_PATTERN,
    ContrastTest,
    Eye,
    Kind,
    Test,
    WavefrontTest,
    csv1000,
)
from engine.measurements.zernike import NAMED_MODES, mode_name
from gui.dialogs.form import FormDialog
from gui.dialogs.grid import Grid
from gui.widgets import label

EYES = {str(eye): eye.label for eye in Eye}

_CARRIED_OVER = ("pattern", "strategy", "protocol", "alternatives", "condition")


class TestForm(FormDialog):
    """Corrects `test`, or takes a new one with the settings of `like`. No eye is preselected."""

    noun: str
    kind = Kind.CONTRAST
    least_width = 480

    def __init__(
        self,
        parent: QWidget,
        subject: str,
        save: Callable[[Test], object],
        *,
        test: Test | None = None,
        like: Test | None = None,
    ) -> None:
        super().__init__(
            parent, f"{'Correct' if test else 'New'} {self.noun}", subject, width=self.least_width
        )
        self._save = save
        example = test or like
        basis = str(example.basis) if example else "date"
        self.initial = typed.form_of(example) if example else {}
        if test is None:
            carried = _CARRIED_OVER if like and self.suits(like) else ()
            self.initial = {k: v for k, v in self.initial.items() if k in carried}
            if basis == "date":
                self.initial["date"] = str(dt.date.today())
        self.add_choice("eye", EYES, self.initial.get("eye", ""))
        self.add(basis, "2024-03-31 or 31 Mar 2024" if basis == "date" else "Required")
        if basis == "date":
            self.add("time", "Optional, such as 14:30")
        self.add_own_inputs(test)

    @classmethod
    def suits(cls, test: Test) -> bool:
        return test.kind is cls.kind and not (isinstance(test, ContrastTest) and test.values)

    def add(self, name: str, hint: str = "") -> None:
        self.add_text(name, self.initial.get(name, ""), hint)

    def add_own_inputs(self, test: Test | None) -> None:
        raise NotImplementedError

    def values(self) -> dict[str, str]:
        """With those of a corrected test that the form does not show."""
        return self.initial | super().values()


class FieldForm(TestForm):
    noun = "visual field test"
    kind = Kind.FIELDS

    def add_own_inputs(self, test: Test | None) -> None:
        self.add("md", "Required; loss is negative")
        for name in ("psd", "iop", "false_positives", "false_negatives"):
            self.add(name)
        self.add("fixation_losses", "A percentage, or 2/15")
        pattern = self.initial.get("pattern", STANDARD_PATTERN)
        self.add_choice("pattern", ["24-2", "30-2", "10-2", "24-2 size V"], pattern, free=True)
        strategies = ["SITA Standard", "SITA Fast", "SITA Faster", "Full Threshold"]
        self.add_choice("strategy", strategies, self.initial.get("strategy", ""), free=True)

    def save(self) -> None:
        self._save(typed.typed_field_test(self.values()))


class ContrastForm(TestForm):
    noun = "contrast test"
    least_width = 580

    def add_own_inputs(self, test: Test | None) -> None:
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


class ChartForm(TestForm):
    noun = "CSV-1000 test"

    @classmethod
    def suits(cls, test: Test) -> bool:
        return test.protocol == csv1000.PROTOCOL

    def add_own_inputs(self, test: Test | None) -> None:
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


class ValuesForm(TestForm):
    noun = "test from a device's values"
    least_width = 580

    @classmethod
    def suits(cls, test: Test) -> bool:
        return isinstance(test, ContrastTest) and bool(test.values) and not ChartForm.suits(test)

    def add_own_inputs(self, test: Test | None) -> None:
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


class WavefrontForm(TestForm):
    noun = "wavefront"
    kind = Kind.WAVEFRONT
    least_width = 580

    def add_own_inputs(self, test: Test | None) -> None:
        self.add("pupil", "Required; the diameter that the coefficients are for")
        self.add("refraction", "Optional; spherical equivalent")
        known = dict(test.coefficients) if isinstance(test, WavefrontTest) else {}
        rows = [
            (str(mode), f"{known[mode]:.12g}" if mode in known else "", mode_name(mode))
            for mode in sorted({*range(3, NAMED_MODES.stop), *known})
        ]
        self.grid = Grid(["OSA index", "Coefficient (µm)", "Name"], rows)
        self.grid.setMinimumHeight(240)
        self.grid.verticalHeader().hide()  # row numbers would pass for indices
        advice = "In the eye's own frame, as the device gives them. Leave unmeasured modes empty."
        self.add_below(label(advice, 12, role="muted", wrap=True))
        self.add_below(self.grid)

    def save(self) -> None:
        rows = [cells[:2] for cells in self.grid.rows() if cells[1]]
        self._save(typed.typed_wavefront_test(self.values(), rows))


NEW_TESTS: dict[Kind, tuple[type[TestForm], ...]] = {
    Kind.FIELDS: (FieldForm,),
    Kind.CONTRAST: (ChartForm, ValuesForm, ContrastForm),
    Kind.WAVEFRONT: (WavefrontForm,),
}


def form_for(test: Test) -> type[TestForm]:
    return next(form for form in NEW_TESTS[test.kind] if form.suits(test))


class ExclusionForm(FormDialog):
    def __init__(self, parent: QWidget, subject: str, save: Callable[[str], object]) -> None:
        super().__init__(parent, "Exclude this test?", subject, action="Exclude", width=520)
        self._save = save
        reasons = ["Unreliable", "Learning effect", "Lid or lens artefact", "Wrong patient or eye"]
        self.add_choice("reason", reasons, free=True, title="Reason")
        advice = "It stays in the record and on the plot, and you can use it again at any time."
        self.add_below(label(advice, 12, role="muted", wrap=True))

    def save(self) -> None:
        self._save(self.values()["reason"])
