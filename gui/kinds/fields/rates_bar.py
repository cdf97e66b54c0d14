"""Which cohorts' rates Anderson's families are fitted to."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QMenu, QWidget

from engine.clinic.population import file_histograms
from engine.fields.population.anderson import TITLES
from engine.importers.reading import Answers
from engine.measurements import Histogram
from engine.summary import count
from engine.tasks import at_once
from gui.population.forms import HistogramForm
from gui.transfers import TABLES, Transfers
from gui.widgets import STRETCH, button, row


class RatesBar(QWidget):
    changed = Signal()

    def __init__(self, transfers: Transfers, keep: Callable[[str], object]) -> None:
        super().__init__()
        self._transfers = transfers
        self.histograms: list[Histogram] = []
        self.own = QCheckBox("Include these eyes")
        self.own.setChecked(True)
        self.own.toggled.connect(self.changed)
        self.type_in = button("Type in a histogram…", self._type_in, "small")
        self._clear = button("", self._forget, "link")
        self._clear.hide()
        self.save = button("Save as a prior", role="small menu")
        self.save.setMenu(menu := QMenu(self.save))
        for family, title in TITLES.items():
            menu.addAction(title, partial(keep, family))
        load = button(
            "Add a file…", partial(transfers.ask_which, "Add rates", TABLES, self._load), "small"
        )
        items = (self.own, 6, self.type_in, load, self._clear, STRETCH, self.save)
        self.setLayout(row(*items, margins=(14, 8, 14, 0)))

    def _type_in(self) -> None:
        HistogramForm(self, self._add).open()

    def _load(self, path: Path) -> None:
        self._transfers.run(
            "Reading", at_once(partial(file_histograms, path, Answers())), self._add
        )

    def _add(self, histograms: list[Histogram]) -> None:
        self.histograms += [one for one in histograms if one not in self.histograms]
        self._clear.setText(f"Remove {count(len(self.histograms), 'added cohort')}")
        self._clear.show()
        self.changed.emit()

    def _forget(self) -> None:
        self.histograms = []
        self._clear.hide()
        self.changed.emit()
