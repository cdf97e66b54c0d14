"""The tabs of the Population page. Each analysis runs when its tab is first opened."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabBar, QWidget

from engine.clinic import population
from engine.clinic.folder import Clinic
from engine.clinic.population import Inquiry
from engine.exhibits import Exhibit
from engine.fields.population.cohort import Cohort
from engine.fields.population.fitting import slope_histogram
from engine.fields.population.rate_distributions import RateDistributions, compare_families
from engine.measurements import Histogram, Kind
from engine.tasks import Task, at_once, then
from gui.engine_thread import EngineThread
from gui.exhibit_view import ExhibitView, JobStrip
from gui.population.library_list import LibraryList
from gui.population.rates_bar import RatesBar
from gui.population.source import CohortSource
from gui.theme import Theme
from gui.transfers import Transfers
from gui.widgets import STRETCH, column, combo, holder, label, row

_TABS = {
    "fit": "Fit",
    "checks": "Checks",
    "slopes": "Slopes",
    "risks": "Risk factors",
    "compare": "Comparison",
    "rates": "Rate distributions",
}


class Analyses(QWidget):
    prior_added = Signal(object)

    def __init__(
        self,
        clinic: Clinic,
        theme: Theme,
        engine: EngineThread,
        transfers: Transfers,
        library: LibraryList,
    ) -> None:
        super().__init__()
        self._clinic, self._transfers, self._library = clinic, transfers, library
        self._found: dict[object, Any] = {}
        self._asked: object = None
        self.source = CohortSource(clinic, transfers)
        self.tabs = QTabBar(drawBase=False, expanding=False)
        for title in _TABS.values():
            self.tabs.addTab(title)
        self.rates = RatesBar(transfers, self._keep_rates)
        self._other = combo("Prior to compare with")
        against = row(label("Compare with", 12, role="muted"), self._other, STRETCH)
        against.setContentsMargins(14, 8, 14, 0)
        self._against = holder(against)
        self.strip = JobStrip(engine)
        self.strip.setContentsMargins(14, 8, 14, 0)
        self.view = ExhibitView(theme)
        top = row(self.tabs, STRETCH, self.source, margins=(14, 2, 14, 0))
        self.setLayout(column(top, self.rates, self._against, self.strip, self.view, spacing=0))
        for signal in (self.tabs.currentChanged, self._other.activated, self.source.changed):
            signal.connect(self.refresh)
        self.rates.changed.connect(self.refresh)

    def offer_priors(self) -> None:
        self._other.clear()
        self._other.addItem("Another model", None)
        for item in self._library.shelf:
            if item.prior.kind is Kind.FIELDS:
                self._other.addItem(item.prior.name, item.prior.id)

    def inquiry(self) -> Task[Inquiry]:
        shelf, prior = self._library.shelf, self._library.chosen.prior
        other = next((i.prior for i in shelf if i.prior.id == self._other.currentData()), None)
        return then(
            self.source.cohort(),
            lambda cohort: at_once(partial(population.inquiry, shelf, prior, cohort, other)),
        )

    def refresh(self) -> None:
        tab = list(_TABS)[self.tabs.currentIndex()]
        self.rates.setVisible(tab == "rates")
        self._against.setVisible(tab == "slopes")
        key = self._key(tab)
        if key == self._asked:
            return
        self._asked = key
        self.strip.cancel()
        self.rates.save.setEnabled(False)
        if key in self._found:
            self._show(key, self._found[key])
        elif tab == "fit":
            self._show(key, population.fit_exhibit(self._library.chosen.prior))
        else:
            self.view.show_note("")
            task = (
                self._rates() if tab == "rates" else then(self.inquiry(), population.ANALYSES[tab])
            )
            self.strip.start(task, partial(self._show, key), self.view.show_note)

    def _key(self, tab: str) -> object:
        """All that the tab's exhibit depends on."""
        prior = self._library.chosen.prior.id
        if tab == "fit":
            return (tab, prior)
        if tab == "rates":
            return (tab, self.rates.own.isChecked() and self.source.key, *self.rates.histograms)
        shelf = [item.prior.id for item in self._library.shelf]
        return (tab, prior, self.source.key, self._other.currentData(), *shelf)

    def _show(self, key: object, found: Exhibit | RateDistributions) -> None:
        self._found = dict([*list(self._found.items())[-20:], (key, found)])
        self.source.offer_patterns()
        self.rates.save.setEnabled(isinstance(found, RateDistributions))
        self.view.show_exhibit(found if isinstance(found, Exhibit) else found.exhibit)

    def _rates(self) -> Task[RateDistributions]:
        added: list[Histogram] = list(self.rates.histograms)
        if not self.rates.own.isChecked():
            return compare_families(added)

        def with_own(cohort: Cohort) -> Task[RateDistributions]:
            return compare_families([slope_histogram(cohort), *added], cohort.pattern)

        return then(self.source.cohort(), with_own)

    def _keep_rates(self, family: str) -> None:
        found = self._found[self._asked]
        prior = population.rates_as_prior(found, family)
        task = population.keep_rates(self._clinic, prior, found)
        self._transfers.run("Saving the prior", task, self.prior_added.emit)
