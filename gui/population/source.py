"""Chooses the eyes that the Population page works on: the clinic's or a file's."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from engine.clinic import demo
from engine.clinic.fitting import CLINIC_EYES, FILE_EYES, Everyone, clinic_series
from engine.clinic.folder import Clinic
from engine.clinic.population import file_series
from engine.clinic.views import inputs_stamp
from engine.fields.population.cohort import Cohort, patterns_in
from engine.importers.reading import Answers
from engine.measurements import Kind
from engine.tasks import Task, at_once
from engine.wavefront.population.cohort import Eyes
from gui.transfers import TABLES, Transfers
from gui.widgets import combo, label, row

_CLINIC, _SIMULATED, _CHOOSE = "clinic", "simulated", "choose"


class CohortSource(QWidget):
    changed = Signal()

    def __init__(self, clinic: Clinic, transfers: Transfers) -> None:
        super().__init__()
        self._clinic, self._transfers = clinic, transfers
        self.kind = Kind.FIELDS
        self._loaded: tuple[object, Everyone] | None = None
        self._patterns: dict[object, list[str]] = {}  # by origin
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

    def cohort(self) -> Task[Cohort | Eyes]:
        """Call on the window's thread. The task itself touches no widget."""
        origin, source, kind = self._origin, self.source.currentData(), self.kind
        description, place = self.description, max(0, self.pattern.currentIndex())
        loaders: dict[str, Callable[[], Task[Everyone]]] = {
            _CLINIC: lambda: clinic_series(self._clinic, kind),
            _SIMULATED: lambda: at_once(lambda: demo.simulated_everyone(kind)),
        }

        def load() -> Task[Cohort | Eyes]:
            if not self._loaded or self._loaded[0] != origin:
                task = (
                    loaders[source]()
                    if source in loaders
                    else file_series(Path(source), Answers(), kind)
                )
                self._loaded = (origin, (yield from task))
            everyone = self._loaded[1]
            if kind is Kind.WAVEFRONT:
                return Eyes.of(everyone, description)
            self._patterns[origin] = patterns = patterns_in(everyone)
            return Cohort.of(everyone, description, next(iter(patterns[place:]), None))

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
            self._transfers.ask_which("Choose a table of tests", TABLES, self._add_file)
            return
        self._last = self.source.currentIndex()
        self.pattern.clear()
        self.changed.emit()

    def _add_file(self, path: Path) -> None:
        place = self.source.count() - 1
        self.source.insertItem(place, path.name, str(path))
        self.source.setCurrentIndex(place)
        self._choose()
