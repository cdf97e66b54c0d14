"""The Wavefront tab."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from engine.clinic.kinds import Viewpoint
from engine.clinic.optics import with_contrast
from engine.clinic.views import ChartView
from engine.measurements import Kind
from engine.wavefront.visits import names_of, sound_tests
from gui.patient.results_tab import ResultsTab
from gui.theme import Theme
from gui.wavefront.controls import WavefrontControls


class WavefrontTab(ResultsTab):
    def __init__(
        self, kind: Kind, theme: Theme, type_in: Callable[[], object], load: Callable[[], object]
    ) -> None:
        super().__init__(kind, theme, type_in, load)
        self.controls = WavefrontControls()
        self.controls.changed.connect(self.viewpoint_changed)
        self.footer.addWidget(self.controls)

    def prepare(self, chart: ChartView | None, *, same_patient: bool) -> None:
        each = [sound_tests(eye.series) for eye in (chart.eyes if chart else ())]
        named = {n: t for tests in each for n, t in zip(names_of(tests), tests, strict=True)}
        newest_first = sorted(named, key=lambda name: named[name].order, reverse=True)
        self.controls.offer(newest_first, keep=same_patient)

    def adjust(self, viewpoint: Viewpoint) -> Viewpoint:
        return replace(viewpoint, look=self.controls.look)

    def show_charts(self, charts: Mapping[Kind, ChartView]) -> None:
        super().show_charts(with_contrast(charts))
