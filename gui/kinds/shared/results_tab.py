"""The tab for one kind of test: the right and left eye side by side."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from engine.clinic.describing import provenance_of
from engine.clinic.kinds import Viewpoint
from engine.clinic.views import ChartView, Sheet
from engine.measurements import Kind
from gui.empty_state import empty_state
from gui.patient.eye_card import EyeCard
from gui.theme import Theme
from gui.widgets import STRETCH, OneLine, button, column, combo, holder, row


class ResultsTab(QStackedWidget):
    edits_requested = Signal(int, QPoint)  # a test's key, and where on the screen
    viewpoint_changed = Signal()
    card_type: type[EyeCard] = EyeCard

    def __init__(
        self, kind: Kind, theme: Theme, type_in: Callable[[], object], load: Callable[[], object]
    ) -> None:
        super().__init__()
        self.kind, self.theme = kind, theme
        self.chart: ChartView | None = None
        self._chosen = False
        self.cards = tuple(self.card_type(kind, theme) for _ in range(2))
        self.chooser = combo("Series")
        self.chooser.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.chooser.activated.connect(self.draw)
        self._provenance = OneLine(12, role="muted")
        self.footer = row(self.chooser, self._provenance, STRETCH)
        self.body = column(
            row(*self.cards, spacing=12), self.footer, spacing=4, margins=(14, 6, 14, 4)
        )
        self.body.setStretch(0, 1)
        self._results = holder(self.body)
        self._empty = empty_state(
            f"No {kind.label.lower().removesuffix('s')} tests yet",
            "Import a table of this patient's tests, or type one in.",
            button("Import…", load, "primary"),
            button("Type in a test…", type_in),
        )
        self.addWidget(self._results)
        self.addWidget(self._empty)
        for card in self.cards:
            card.plot.test_clicked.connect(self.open_test)
            card.resized.connect(self._level_sentences)
        theme.changed.connect(self.draw)

    @property
    def sheet(self) -> Sheet | None:
        return self.chart.sheets[self.chooser.currentIndex()] if self.chart else None

    def prepare(self, chart: ChartView | None, *, same_patient: bool) -> None:
        """Called before `adjust`, for choices that depend on the patient's tests."""

    def adjust(self, viewpoint: Viewpoint) -> Viewpoint:
        """Adds this tab's choices."""
        return viewpoint

    def show_charts(self, charts: Mapping[Kind, ChartView]) -> None:
        """Receives all of the patient's charts, which may lack this kind."""
        chart = charts.get(self.kind)
        same_patient = chart and self.chart and chart.patient.key == self.chart.patient.key
        # Until the results are in, the order of the sheets is provisional.
        keep = same_patient and self.chart and (self._chosen or not self.chart.stale)
        title = self.chooser.currentData() if keep else None
        self._chosen = bool(keep)
        self.chart = chart
        self.chooser.clear()
        for index, sheet in enumerate(chart.sheets if chart else ()):
            self.chooser.addItem(f"{index + 1} of {len(chart.sheets)}: {sheet.title}", sheet.title)  # type: ignore[union-attr]
        self.chooser.setCurrentIndex(max(0, self.chooser.findData(title)))
        self.chooser.setVisible(self.chooser.count() > 1)
        self.draw()

    def open_test(self, key: int, position: QPoint) -> None:
        """Called when a test is clicked on a plot."""
        self.edits_requested.emit(key, position)

    def draw(self) -> None:
        sheet = self.sheet
        self.setCurrentWidget(self._results if sheet else self._empty)
        if sheet is None:
            return
        self.cards[1].setVisible(len(sheet.eyes) > 1)
        for card, eye in zip(self.cards, sheet.eyes, strict=False):
            card.details.setMinimumHeight(0)
            card.show_eye(sheet, eye)
        height = max(card.details.sizeHint().height() for card in self.cards[: len(sheet.eyes)])
        for card in self.cards:
            card.details.setMinimumHeight(height)
        self._level_sentences()
        named = [] if self.chooser.count() > 1 else [sheet.title]
        self._provenance.show_text(" · ".join([*named, *provenance_of(sheet)]))

    def _level_sentences(self) -> None:
        """Shows both in full, and keeps the two eyes' plots level."""
        shown = self.cards[: len(self.sheet.eyes)] if self.sheet else ()
        height = max((card.sentence_height() for card in shown), default=0)
        for card in shown:
            card.sentence.setFixedHeight(height)
