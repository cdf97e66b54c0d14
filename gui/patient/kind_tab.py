"""What the patient page asks of the tab for a kind of test."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QStackedWidget

from engine.clinic.kinds import Viewpoint
from engine.clinic.views import ChartView
from engine.measurements import Kind
from gui.theme import Theme


class KindTab(QStackedWidget):
    edits_requested = Signal(int, QPoint)  # a test's key, and where on the screen
    viewpoint_changed = Signal()

    def __init__(
        self, kind: Kind, theme: Theme, type_in: Callable[[], object], load: Callable[[], object]
    ) -> None:
        super().__init__()
        self.kind, self.theme = kind, theme

    def prepare(self, chart: ChartView | None, *, same_patient: bool) -> None:
        """Called before `adjust`, for choices that depend on the patient's tests."""

    def adjust(self, viewpoint: Viewpoint) -> Viewpoint:
        """Adds this tab's choices."""
        return viewpoint

    def show_charts(self, charts: Mapping[Kind, ChartView]) -> None:
        """Receives all of the patient's charts, which may lack this kind."""
        raise NotImplementedError
