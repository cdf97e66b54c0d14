"""Fitting a prior, switching to one, and typing in a histogram."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from engine.clinic.fitting import PriorRequest
from engine.fields.population.backtest import Backtest
from engine.importers import cells, typed
from engine.inference.priors import Prior
from engine.measurements import Histogram, Kind
from gui.dialogs.form import FormDialog
from gui.dialogs.grid import Grid
from gui.widgets import ListTable, label

_MODELS = {
    "mixture": "Default: skewed rates, and each eye's own noise",
    "gaussian": "Gaussian: one noise level for all eyes",
    "student-t": "Student-t: as Gaussian, with heavy tails",
}


class FitForm(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        kind: Kind,
        eyes: str,
        population: str,
        start: Callable[[PriorRequest], object],
    ) -> None:
        noun = "prior" if kind is Kind.FIELDS else "wavefront reference"
        super().__init__(parent, f"Fit a new {noun}", f"To {eyes}.", action="Fit", width=540)
        self._start = start
        if kind is Kind.FIELDS:
            self.add_choice("model", _MODELS, "mixture", title="Model")
        self.add_text("name", hint="Optional; shown on reports", title="Name")
        self.add_text("population", population, title="Population")
        advice = (
            "It runs in the background, and changes no patient's result until you switch to it."
        )
        if kind is Kind.WAVEFRONT:
            advice = f"Use healthy eyes only: diseased ones widen the normal ranges. {advice}"
        self.add_below(label(advice, 12, role="muted", wrap=True))

    def save(self) -> None:
        values = {name: text.strip()[: cells.LONGEST_TEXT] for name, text in self.values().items()}
        self._start(PriorRequest(values["name"] or None, values["population"], values.get("model")))


class SwitchForm(FormDialog):
    def __init__(
        self, parent: QWidget, prior: Prior, backtest: Backtest, switch: Callable[[], object]
    ) -> None:
        action = "Switch anyway" if backtest.clearly_worse else "Switch"
        subject = f"Every patient with {prior.protocol} tests is analysed again in the background."
        super().__init__(parent, f"Switch to “{prior.name}”?", subject, action, width=760)
        self._switch = switch
        finding, *method = backtest.exhibit.text
        self.add_below(label(finding, bold=True, wrap=True, role="error" * backtest.clearly_worse))
        for table in backtest.exhibit.tables:
            widget = ListTable([heading.text for heading in table.shown.values()])
            widget.set_rows(table.cells)
            widget.setFixedHeight(100)
            self.add_below(widget)
        for paragraph in method:
            self.add_below(label(paragraph, 12, role="muted", wrap=True))
        if backtest.clearly_worse:
            self.save_button.setProperty("role", "danger")
            self.save_button.setDefault(False)

    def save(self) -> None:
        self._switch()


class HistogramForm(FormDialog):
    def __init__(self, parent: QWidget, add: Callable[[list[Histogram]], object]) -> None:
        subject = "One row for each bin. Bins may be uneven; leave an end empty to make it open."
        super().__init__(parent, "Type in a histogram of rates", subject, "Add", width=560)
        self._add_histograms = add
        self.add_text("cohort", hint="Such as the study's name", title="Cohort")
        self.grid = Grid(["From (dB/y)", "To (dB/y)", "Eyes"], [])
        self.grid.setMinimumHeight(280)
        self.add_below(self.grid)

    def save(self) -> None:
        name = self.values()["cohort"].strip() or "Typed histogram"
        self._add_histograms(typed.typed_histograms(name, self.grid.rows()))
