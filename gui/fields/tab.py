"""The Visual fields tab."""

from collections.abc import Callable
from dataclasses import replace

from engine.clinic.kinds import Viewpoint
from engine.measurements import Kind
from gui.fields.horizon_chooser import HorizonChooser
from gui.patient.results_tab import ResultsTab
from gui.theme import Theme


class FieldsTab(ResultsTab):
    def __init__(
        self, kind: Kind, theme: Theme, type_in: Callable[[], object], load: Callable[[], object]
    ) -> None:
        super().__init__(kind, theme, type_in, load)
        self.horizon = HorizonChooser()
        self.horizon.changed.connect(self.viewpoint_changed)
        self.footer.addWidget(self.horizon)

    def adjust(self, viewpoint: Viewpoint) -> Viewpoint:
        return replace(viewpoint, horizon=self.horizon.horizon)
