"""The Contrast sensitivity tab."""

from collections.abc import Callable
from dataclasses import replace

from engine.clinic.kinds import Viewpoint
from engine.clinic.views import ChartView
from engine.contrast.selection import name_of
from engine.measurements import Kind
from gui.contrast.controls import ContrastControls
from gui.patient.results_tab import ResultsTab
from gui.theme import Theme


class ContrastTab(ResultsTab):
    def __init__(
        self, kind: Kind, theme: Theme, type_in: Callable[[], object], load: Callable[[], object]
    ) -> None:
        super().__init__(kind, theme, type_in, load)
        self.controls = ContrastControls()
        self.controls.changed.connect(self.viewpoint_changed)
        self.footer.addWidget(self.controls)

    def prepare(self, chart: ChartView | None, *, same_patient: bool) -> None:
        tests = [test for eye in (chart.eyes if chart else ()) for test in eye.series.used]
        newest_first = sorted(tests, key=lambda test: test.order[:3], reverse=True)
        self.controls.offer(list(dict.fromkeys(map(name_of, newest_first))), keep=same_patient)

    def adjust(self, viewpoint: Viewpoint) -> Viewpoint:
        return replace(viewpoint, selection=self.controls.selection)
