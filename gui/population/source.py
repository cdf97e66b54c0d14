"""Chooses the eyes that the Population page works on: the clinic's or a file's."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from engine.clinic import demo
from engine.clinic.clinic import Clinic
from engine.clinic.population.examining import CohortFile, open_cohort, read_cohort
from engine.clinic.population.fitting import CLINIC_EYES, FILE_EYES, clinic_series, work_of
from engine.clinic.results.views import inputs_stamp
from engine.errors import Question
from engine.kinds.population import Eyes
from engine.kinds.registry import KINDS
from engine.measurements import Everyone
from engine.reading.answers import Answers
from engine.reading.table import read_bytes
from engine.tasks import Task, at_once
from gui.intake.question_form import form_for
from gui.widgets.basics import combo, label, row
from gui.work.transfers import TABLES, Transfers

_CLINIC, _SIMULATED, _CHOOSE = "clinic", "simulated", "choose"


class CohortSource(QWidget):
    changed = Signal()
    kind_needed = Signal(object)  # that of a file which has just been chosen

    def __init__(self, clinic: Clinic, transfers: Transfers) -> None:
        super().__init__()
        self._clinic, self._transfers = clinic, transfers
        self.kind = KINDS[0]
        self._loaded: tuple[object, Everyone] | None = None
        self._patterns: dict[object, list[str]] = {}  # by origin
        self._answers: dict[str, Answers] = {}  # by file
        self.source, self.pattern = combo("Eyes"), combo("Pattern")
        if demo.is_demo(clinic):
            self.source.addItem("A simulated cohort", _SIMULATED)
        self.source.addItem("This clinic", _CLINIC)
        self.source.addItem("A file…", _CHOOSE)
        self._last = 0
        self.pattern.hide()
        self.source.activated.connect(self._choose)
        self.pattern.activated.connect(self.changed)
        self.setLayout(row(label("Eyes from", 12, role="muted"), self.source, self.pattern))

    @property
    def key(self) -> tuple[object, ...]:
        """Differs whenever the cohort would."""
        return (self._origin, max(0, self.pattern.currentIndex()))

    @property
    def description(self) -> str:
        names = {_CLINIC: CLINIC_EYES, _SIMULATED: demo.SIMULATED_EYES}
        return names.get(self.source.currentData(), FILE_EYES)

    def eyes(self) -> Task[Eyes]:
        """Call on the window's thread. The task itself touches no widget."""
        origin, source, kind = self._origin, self.source.currentData(), self.kind
        description, place = self.description, max(0, self.pattern.currentIndex())
        loaders: dict[str, Callable[[], Task[Everyone]]] = {
            _CLINIC: lambda: clinic_series(self._clinic, kind),
            _SIMULATED: lambda: at_once(work_of(kind).simulated),
        }

        def load() -> Task[Eyes]:
            if not self._loaded or self._loaded[0] != origin:
                task = (
                    loaders[source]()
                    if source in loaders
                    else at_once(
                        lambda: read_cohort(Path(source), self._answers[source], [kind]).everyone
                    )
                )
                self._loaded = (origin, (yield from task))
            everyone = self._loaded[1]
            self._patterns[origin] = patterns = work_of(kind).protocols_in(everyone)
            return Eyes(everyone, description, next(iter(patterns[place:]), None))

        return load()

    def offer_patterns(self) -> None:
        """Once a cohort has been read."""
        patterns = self._patterns.get(self._origin, [])
        with QSignalBlocker(self.pattern):
            place = max(0, self.pattern.currentIndex())
            self.pattern.clear()
            self.pattern.addItems(patterns)
            self.pattern.setCurrentIndex(place if place < len(patterns) else 0)
        self.pattern.setVisible(len(patterns) > 1)

    @property
    def _origin(self) -> object:
        source = self.source.currentData()
        if source in (_CLINIC, _SIMULATED):
            return (source, self.kind, inputs_stamp(self._clinic) if source == _CLINIC else None)
        return (
            source,
            self.kind,
            Path(source).stat().st_mtime_ns if Path(source).exists() else None,
        )

    def _choose(self) -> None:
        if self.source.currentData() == _CHOOSE:
            self.source.setCurrentIndex(self._last)
            self._transfers.ask_which("Choose a table of tests", TABLES, self._read_file)
            return
        self._last = self.source.currentIndex()
        self.pattern.clear()
        self.changed.emit()

    def _read_file(self, path: Path, answers: Answers | None = None) -> None:
        given = answers or Answers()

        def add_or_ask(found: CohortFile | Question) -> None:
            if isinstance(found, CohortFile):
                self._add_file(path, found)
            else:
                again = partial(self._read_file, path)
                form_for(self, path.name, read_bytes(path), found, given, again).open()

        task = at_once(partial(open_cohort, self._clinic, path, given))
        self._transfers.run("Reading", task, add_or_ask)

    def _add_file(self, path: Path, found: CohortFile) -> None:
        if self.source.findData(str(path)) < 0:
            self.source.insertItem(self.source.count() - 1, path.name, str(path))
        self.source.setCurrentIndex(self.source.findData(str(path)))
        self._answers[str(path)] = found.answers
        is_another, self.kind = found.kind is not self.kind, found.kind
        self._loaded = (self._origin, found.everyone)
        if is_another:
            self.kind_needed.emit(found.kind)
        self._choose()
