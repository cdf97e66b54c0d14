"""The Study page: saved studies beside the open one, and what can be done with it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu

from engine.clinic import demo
from engine.clinic.clinic import Clinic
from engine.clinic.outbound.exporting import write_tables
from engine.clinic.population import library, studies
from engine.clinic.results.views import inputs_stamp
from engine.errors import SightcastError
from engine.kinds.contrast.measurement import ContrastTest, title_of
from engine.kinds.contrast.protocol import protocols_in
from engine.kinds.contrast.study import work
from engine.kinds.contrast.study.design import Plan
from engine.kinds.contrast.study.fitting import Study
from engine.measurements import Everyone, series_of_type
from engine.summary import count
from engine.writeups import Writeup
from gui.kinds.contrast.studies import saving
from gui.kinds.contrast.studies.plan_form import PlanForm
from gui.kinds.contrast.studies.reader import StudyReader
from gui.kinds.contrast.studies.saving import SavedStudy
from gui.kinds.shared.section import Section
from gui.widgets.basics import OneLine, button, column, frame, holder, label, row
from gui.widgets.empty_state import empty_state
from gui.widgets.list_delegate import ListRow, SideList
from gui.widgets.messages import ConfirmForm
from gui.widgets.theme import Theme
from gui.work.engine_thread import EngineThread
from gui.work.transfers import Transfers
from gui.work.writeup_view import JobStrip


class StudyPage(Section):
    def __init__(
        self, clinic: Clinic, theme: Theme, engine: EngineThread, transfers: Transfers
    ) -> None:
        super().__init__()
        self._clinic, self._transfers = clinic, transfers
        self._saved: list[SavedStudy] = []
        self._opened: object = None
        self.list = SideList("Studies", theme)
        self.fitting = JobStrip(engine)
        self.new_button = button("New study…", self._new)
        heading = label("Contrast studies", 12, role="muted")
        self.sidebar = holder(column(heading, self.list, self.fitting, self.new_button))
        self.reader = StudyReader(theme, engine)
        self._name, self._about = OneLine(20, bold=True), OneLine(role="muted")
        more = button("More", role="menu")
        more.setMenu(menu := QMenu(more))
        menu.addAction("Export tables…", self._export_tables)
        menu.addAction("Save as a prior", self._keep_prior)
        menu.addSeparator()
        menu.addAction("Remove this study…", self._ask_to_remove)
        self.refit = button("Fit again…", self._refit)
        self.report = button("Report…", self._save_report, "primary")
        banner = row(column(self._name, self._about, spacing=1), more, self.refit, self.report)
        banner.setContentsMargins(16, 8, 14, 9)
        banner.setStretch(0, 1)
        advice = (
            "Fit many subjects' contrast tests together, to compare conditions, visits and arms."
        )
        self.addWidget(
            empty_state("No studies yet", advice, button("New study…", self._new, "primary"))
        )
        self.addWidget(holder(column(frame("banner", banner), self.reader, spacing=0)))
        self.list.currentRowChanged.connect(self._open)

    def showEvent(self, _event: QShowEvent) -> None:
        self.reload()

    def reload(self, key: int | None = None) -> None:
        key = key or (self._chosen.key if self._saved else None)
        self._saved = studies.saved_studies(self._clinic, work.Description)
        place = next((i for i, saved in enumerate(self._saved) if saved.key == key), 0)
        self.list.show_rows([_row(saved) for saved in self._saved], place)
        self._open()

    @property
    def _chosen(self) -> SavedStudy:
        return self._saved[max(0, self.list.currentRow())]

    def _open(self) -> None:
        """Again after any change to the records, which may have made the fit stale."""
        self.setCurrentIndex(1 if self._saved else 0)
        state = (self._chosen.key, inputs_stamp(self._clinic)) if self._saved else None
        if state == self._opened:
            return
        self._opened = state
        self.reader.show_note("")
        if self._saved:
            line = _row(self._chosen)
            self._name.show_text(line.title)
            self._about.show_text(f"{line.detail} · {line.status}")
            task = saving.open_study(self._clinic, self._chosen)
            self.reader.strip.start(task, self.reader.show_study, self.reader.show_note)

    def _new(self) -> None:
        simulated = demo.is_demo(self._clinic)
        self._plan(Plan(name="Simulated study" if simulated else "Study"), simulated, None)

    def _refit(self) -> None:
        self._plan(self._chosen.description.plan, self._chosen.description.simulated, self._chosen)

    def _plan(self, plan: Plan, simulated: bool, replacing: SavedStudy | None) -> None:
        def fit(chosen: Plan) -> None:
            task = saving.fit_and_save(
                self._clinic, chosen, simulated=simulated, replacing=replacing
            )
            self.fitting.start(task, lambda fitted: self.reload(fitted[0].key))

        def ask(found: Everyone) -> None:
            everyone = series_of_type(found, ContrastTest)
            if not protocols_in(everyone):
                raise SightcastError(
                    "There are no contrast tests yet. Import the study's tests first."
                )
            PlanForm(self, everyone, plan, fit).open()

        if self.fitting.busy:
            raise SightcastError("A study is being fitted. Wait for it, or cancel it.")
        task = saving.candidates(self._clinic, simulated=simulated)
        self._transfers.run("Reading the tests", task, ask)

    @property
    def _study(self) -> Study:
        if self.reader.study is None:
            raise SightcastError("This study has no current fit.")
        return self.reader.study

    def _with_writeups(self, use: Callable[[list[Writeup]], object]) -> None:
        task = work.every_writeup(self._study, self.reader.together_cpd)
        self._transfers.run("Summarising the study", task, use)

    def _save_report(self) -> None:
        design = self._study.design
        save = self._transfers.save_writeups
        self._with_writeups(partial(save, "study", design.plan.name, work.subject_line(design)))

    def _export_tables(self) -> None:
        def write(folder: Path, writeups: list[Writeup]) -> None:
            write_tables(tables := work.tables_in(writeups), folder)
            self._transfers.finished.emit(f"Saved {count(len(tables), 'table')} in {folder.name}")

        self._transfers.ask_for_folder(
            "Export tables", "study", lambda folder: self._with_writeups(partial(write, folder))
        )

    def _keep_prior(self) -> None:
        library.keep(self._clinic, prior := self._study.as_prior())
        self.prior_added.emit(prior)

    def _ask_to_remove(self) -> None:
        saved = self._chosen

        def remove() -> None:
            studies.remove(self._clinic, saved)
            self.reload()

        title = f"Remove “{saved.description.plan.name}”?"
        ConfirmForm(self, title, "The patients and their tests stay.", remove).open()


def _row(saved: SavedStudy) -> ListRow:
    about = saved.description
    size = f"{count(len(about.plan.subjects), 'subject')} · {count(about.tests, 'test')}"
    return ListRow(
        about.plan.name,
        size,
        f"{title_of(about.plan.protocol, '')}, fitted {about.fitted_on}",
        None,
    )
