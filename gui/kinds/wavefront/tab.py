"""The Wavefront tab."""

from engine.clinic.results.views import ChartView
from engine.kinds.view import Viewpoint, narrowed
from engine.kinds.wavefront.view import WavefrontView
from engine.kinds.wavefront.visits import names_of, sound_tests
from gui.kinds.shared.results_tab import ResultsTab
from gui.kinds.wavefront.controls import WavefrontControls
from gui.kinds.wavefront.figure import WavefrontFigure


class WavefrontTab(ResultsTab):
    figure_type = WavefrontFigure

    def add_controls(self) -> None:
        self.controls = WavefrontControls()
        self.controls.changed.connect(self.look_again)
        self.footer.addWidget(self.controls)

    def prepare(self, chart: ChartView | None, *, same_patient: bool) -> None:
        views = [narrowed(eye, WavefrontView) for eye in (chart.eyes if chart else ())]
        each = [sound_tests(view.series) for view in views]
        named = {n: t for tests in each for n, t in zip(names_of(tests), tests, strict=True)}
        newest_first = sorted(named, key=lambda name: named[name].order, reverse=True)
        self.controls.offer(newest_first, keep=same_patient)

    @property
    def viewpoint(self) -> Viewpoint:
        return self.controls.look
