"""The Population page: the library beside the chosen prior, and what can be done with it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from engine.clinic import library, population
from engine.clinic.fitting import PriorRequest, fit_and_keep
from engine.clinic.folder import Clinic
from engine.errors import SightcastError
from engine.exhibits import Exhibit
from engine.fields.population.backtest import Backtest
from engine.inference.priors import Prior, load_prior, save_prior
from engine.measurements import Kind
from engine.tasks import then
from gui.dialogs.messages import ConfirmForm
from gui.engine_thread import EngineThread
from gui.exhibit_view import JobStrip
from gui.population.analyses import Analyses
from gui.population.forms import FitForm, SwitchForm
from gui.population.library_list import LibraryList
from gui.theme import Theme
from gui.transfers import Transfers
from gui.widgets import OneLine, button, column, frame, holder, label, row


class PopulationPage(QWidget):
    """`sidebar` belongs to this page, and the window shows it beside."""

    prior_switched = Signal()

    def __init__(
        self, clinic: Clinic, theme: Theme, engine: EngineThread, transfers: Transfers
    ) -> None:
        super().__init__()
        self._clinic, self._transfers = clinic, transfers
        self.library = LibraryList(theme)
        self.analyses = Analyses(clinic, theme, engine, transfers, self.library)
        self.fitting = JobStrip(engine)
        self.fit_button = button("Fit new…", self._ask_to_fit)
        load = partial(transfers.ask_which, "Import a prior", "Priors (*.h5)", self._import)
        actions = row(button("Import…", load), self.fit_button)
        heading = label("Library of priors", 12, role="muted")
        self.sidebar = holder(column(heading, self.library, self.fitting, actions))
        self._name, self._about = OneLine(20, bold=True), OneLine(role="muted")
        self.use_button = button("Use for patients…", self._backtest, "primary")
        more = button("More", role="menu")
        more.setMenu(menu := QMenu(more))
        self._report = menu.addAction("Save population report…", self._save_report)
        menu.addAction("Save this tab as PDF…", self._save_tab)
        menu.addAction("Export this tab's table…", self._export_table)
        menu.addSeparator()
        menu.addAction("Export this prior…", self._export)
        self._remove = menu.addAction("Remove this prior…", self._ask_to_remove)
        banner = row(column(self._name, self._about, spacing=1), more, self.use_button)
        banner.setContentsMargins(16, 8, 14, 9)
        banner.setStretch(0, 1)
        self.setLayout(column(frame("banner", banner), self.analyses, spacing=0))
        self.library.currentRowChanged.connect(self._show_prior)
        self.analyses.prior_added.connect(self.reload)
        self.analyses.source.kind_needed.connect(self._turn_to)

    def showEvent(self, _event: QShowEvent) -> None:
        self.reload()

    def reload(self, prior: Prior | None = None) -> None:
        before = [item.prior.id for item in self.library.shelf]
        self.library.show_shelf(library.shelf(self._clinic), prior.id if prior else None)
        if before != [item.prior.id for item in self.library.shelf]:
            self.analyses.offer_priors()
        self._show_prior()

    def _show_prior(self) -> None:
        item = self.library.chosen
        self._name.show_text(item.prior.name)
        self._about.show_text(f"{item.prior.kind.label} · {item.prior.population}")
        self.use_button.setEnabled(item.status == "Available")
        self.use_button.setText("Use for patients…" if item.status == "Available" else item.status)
        self._remove.setEnabled(not item.shipped and not item.active)
        self._report.setEnabled(item.prior.kind is not Kind.CONTRAST)
        self.analyses.refresh()

    def _turn_to(self, kind: Kind) -> None:
        own = (item for item in self.library.shelf if item.prior.kind is kind)
        self.reload(max(own, key=lambda item: item.active).prior)

    def _require_idle(self) -> None:
        if self.fitting.busy:
            raise SightcastError("A fit is running. Wait for it, or cancel it.")

    def _ask_to_fit(self) -> None:
        self._require_idle()
        source = self.analyses.source
        eyes = f"the eyes from {source.source.currentText()} {source.pattern.currentText()}".strip()
        FitForm(self, source.kind, eyes, source.description, self._fit).open()

    def _fit(self, request: PriorRequest) -> None:
        task = then(self.analyses.source.cohort(), partial(fit_and_keep, self._clinic, request))
        self.fitting.start(task, self.reload)

    def _backtest(self) -> None:
        item = self.library.chosen

        def switch() -> None:
            library.activate(self._clinic, item.prior)
            self.reload()
            self.prior_switched.emit()

        def ask(found: Backtest) -> None:
            SwitchForm(self, item.prior, found, switch).open()

        self._require_idle()
        self.fitting.start(population.backtest_switch(self._clinic, item), ask)

    def _import(self, path: Path) -> None:
        prior = load_prior(path)
        library.keep(self._clinic, prior)
        self.reload(prior)

    def _export(self) -> None:
        prior = self.library.chosen.prior
        self._transfers.ask_where(
            "Export prior", "prior", "h5", lambda path: save_prior(path, prior)
        )

    def _ask_to_remove(self) -> None:
        item = self.library.chosen

        def remove() -> None:
            library.remove(self._clinic, item)
            self.reload()

        ConfirmForm(self, f"Remove “{item.prior.name}”?", "This cannot be undone.", remove).open()

    def _export_table(self) -> None:
        self._transfers.save_table(self.analyses.view.exhibit)

    def _save_tab(self) -> None:
        if exhibit := self.analyses.view.exhibit:
            self._save([exhibit])

    def _save_report(self) -> None:
        task = then(self.analyses.inquiry(), population.every_exhibit)
        self._transfers.run("Preparing the report", task, self._save)

    def _save(self, exhibits: list[Exhibit]) -> None:
        subject = population.report_subject(
            self.library.chosen.prior, self.analyses.source.description
        )
        self._transfers.save_exhibits("population", "Population report", subject, exhibits)
