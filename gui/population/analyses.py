"""The tabs of the Population page. Each analysis runs when its tab is first opened."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QTabBar, QWidget

from engine.clinic import population
from engine.clinic.aberrations import Survey
from engine.clinic.folder import Clinic
from engine.clinic.population import Inquiry
from engine.exhibits import Exhibit
from engine.fields.population.cohort import Cohort
from engine.fields.population.fitting import slope_histogram
from engine.fields.population.rate_distributions import RateDistributions, compare_families
from engine.measurements import Histogram, Kind
from engine.measurements.zernike import NAMED_MODES, VERTICAL_COMA, mode_name
from engine.tasks import Task, at_once, then
from engine.wavefront.population.cohort import Eyes
from gui.engine_thread import EngineThread
from gui.exhibit_view import ExhibitView, JobStrip
from gui.population.library_list import LibraryList
from gui.population.rates_bar import RatesBar
from gui.population.source import CohortSource
from gui.theme import Theme
from gui.transfers import Transfers
from gui.widgets import STRETCH, column, combo, holder, label, row

_TABS = {
    Kind.FIELDS: {
        "fit": "Fit",
        "checks": "Checks",
        "slopes": "Slopes",
        "risks": "Risk factors",
        "compare": "Comparison",
        "rates": "Rate distributions",
    },
    Kind.WAVEFRONT: {
        "fit": "Fit",
        "checks": "Checks",
        "describe": "Descriptives",
        "regressions": "Regressions",
        "clusters": "Clusters",
        "quantiles": "Quantiles",
    },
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
        for title in _TABS[self.source.kind].values():
            self.tabs.addTab(title)
        self.rates = RatesBar(transfers, self._keep_rates)
        self._other = combo("Prior to compare with")
        self._against = _bar("Compare with", self._other)
        self.mode = combo("Mode to draw")
        for mode in NAMED_MODES:
            self.mode.addItem(mode_name(mode), mode)
        self.mode.setCurrentIndex(self.mode.findData(VERTICAL_COMA))
        self._modes = _bar("Draw", self.mode)
        self.strip = JobStrip(engine)
        self.strip.setContentsMargins(14, 8, 14, 0)
        self.view = ExhibitView(theme)
        top = row(self.tabs, STRETCH, self.source, margins=(14, 2, 14, 0))
        bars = (self.rates, self._against, self._modes)
        self.setLayout(column(top, *bars, self.strip, self.view, spacing=0))
        choices = (self._other.activated, self.mode.activated, self.rates.changed)
        for signal in (self.tabs.currentChanged, self.source.changed, *choices):
            signal.connect(self.refresh)

    def offer_priors(self) -> None:
        self._other.clear()
        self._other.addItem("Another model", None)
        for item in self._library.shelf:
            if item.prior.kind is Kind.FIELDS:
                self._other.addItem(item.prior.name, item.prior.id)

    def inquiry(self) -> Task[Inquiry | Survey]:
        shelf, prior, mode = (
            self._library.shelf,
            self._library.chosen.prior,
            self.mode.currentData(),
        )
        other = next((i.prior for i in shelf if i.prior.id == self._other.currentData()), None)

        def ask(cohort: Cohort | Eyes) -> Inquiry | Survey:
            if isinstance(cohort, Eyes):
                return Survey(prior, cohort, mode)
            return population.inquiry(shelf, prior, cohort, other)

        return then(self.source.cohort(), lambda cohort: at_once(partial(ask, cohort)))

    def refresh(self) -> None:
        kind = self._library.chosen.prior.kind
        self.source.kind = kind if kind in _TABS else Kind.FIELDS
        for index, title in enumerate(_TABS[self.source.kind].values()):
            self.tabs.setTabText(index, title)
        tab = list(_TABS[self.source.kind])[self.tabs.currentIndex()]
        self._modes.setVisible(tab in ("regressions", "quantiles"))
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
                self._rates()
                if tab == "rates"
                else then(self.inquiry(), partial(population.examine, tab))
            )
            self.strip.start(task, partial(self._show, key), self.view.show_note)

    def _key(self, tab: str) -> object:
        """All that the tab's exhibit depends on."""
        prior = self._library.chosen.prior.id
        if tab == "fit":
            return (tab, prior)
        if tab == "rates":
            return (tab, self.rates.own.isChecked() and self.source.key, *self.rates.histograms)
        if self.source.kind is Kind.WAVEFRONT:
            return (tab, prior, self.source.key, self._modes.isHidden() or self.mode.currentData())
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

        def with_own(cohort: Cohort | Eyes) -> Task[RateDistributions]:
            assert isinstance(cohort, Cohort)
            return compare_families([slope_histogram(cohort), *added], cohort.pattern)

        return then(self.source.cohort(), with_own)

    def _keep_rates(self, family: str) -> None:
        found = self._found[self._asked]
        prior = population.rates_as_prior(found, family)
        task = population.keep_rates(self._clinic, prior, found)
        self._transfers.run("Saving the prior", task, self.prior_added.emit)


def _bar(title: str, box: QComboBox) -> QWidget:
    return holder(row(label(title, 12, role="muted"), box, STRETCH, margins=(14, 8, 14, 0)))
