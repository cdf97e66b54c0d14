"""The Population page: the library beside the chosen prior, and what can be done with it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from engine.clinic.clinic import Clinic
from engine.clinic.population import examining, library
from engine.clinic.population.fitting import fit_and_keep
from engine.errors import SightcastError
from engine.inference.priors import Prior, load_prior, save_prior
from engine.kinds.interface import Kind
from engine.kinds.population import Backtest, Eyes, Inquiry, PriorRequest
from engine.kinds.registry import kind_named
from engine.tasks import Task, then
from engine.writeups import Writeup
from gui.population.analyses import Analyses
from gui.population.forms import FitForm, SwitchForm
from gui.population.library_list import LibraryList
from gui.widgets.basics import OneLine, button, column, frame, holder, label, row
from gui.widgets.messages import ConfirmForm
from gui.widgets.theme import Theme
from gui.work.engine_thread import EngineThread
from gui.work.transfers import Transfers
from gui.work.writeup_view import JobStrip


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
        before = [item.prior.id for item in self.library.entries]
        self.library.show_entries(library.entries(self._clinic), prior.id if prior else None)
        if before != [item.prior.id for item in self.library.entries]:
            self.analyses.offer_priors()
        self._show_prior()

    def _show_prior(self) -> None:
        item = self.library.chosen
        self._name.show_text(item.prior.name)
        self._about.show_text(f"{kind_named(item.prior.kind).label} · {item.prior.population}")
        self.use_button.setEnabled(item.status == "Available")
        self.use_button.setText("Use for patients…" if item.status == "Available" else item.status)
        self._remove.setEnabled(not item.shipped and not item.active)
        self._report.setEnabled(kind_named(item.prior.kind) in examining.examined_kinds())
        self.analyses.refresh()

    def _turn_to(self, kind: Kind) -> None:
        own = (item for item in self.library.entries if item.prior.kind == kind.name)
        self.reload(max(own, key=lambda item: item.active).prior)

    def _require_idle(self) -> None:
        if self.fitting.busy:
            raise SightcastError("A fit is running. Wait for it, or cancel it.")

    def _ask_to_fit(self) -> None:
        self._require_idle()
        source = self.analyses.source
        eyes = f"the eyes from {source.source.currentText()} {source.pattern.currentText()}".strip()
        FitForm(self, source.kind, eyes, source.description, self._fit).open()

    def _fit(self, request: PriorRequest, description: str) -> None:
        source, kind = self.analyses.source, self.analyses.source.kind

        def fit(eyes: Eyes) -> Task[Prior]:
            described = replace(eyes, description=description or eyes.description)
            return fit_and_keep(self._clinic, kind, request, described)

        self.fitting.start(then(source.eyes(), fit), self.reload)

    def _backtest(self) -> None:
        item = self.library.chosen

        def switch() -> None:
            library.activate(self._clinic, item.prior)
            self.reload()
            self.prior_switched.emit()

        def ask(found: Backtest) -> None:
            SwitchForm(self, item.prior, found, switch).open()

        self._require_idle()
        self.fitting.start(examining.backtest_switch(self._clinic, item), ask)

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
        self._transfers.save_table(self.analyses.view.writeup)

    def _save_tab(self) -> None:
        if writeup := self.analyses.view.writeup:
            self._save([writeup])

    def _save_report(self) -> None:
        source, prior = self.analyses.source, self.library.chosen.prior
        kind, known = source.kind, [entry.prior for entry in self.library.entries]
        task = then(
            source.eyes(), lambda eyes: examining.every_writeup(kind, Inquiry(prior, eyes, known))
        )
        self._transfers.run("Preparing the report", task, self._save)

    def _save(self, writeups: list[Writeup]) -> None:
        subject = examining.report_subject(
            self.library.chosen.prior, self.analyses.source.description
        )
        self._transfers.save_writeups("population", "Population report", subject, writeups)
