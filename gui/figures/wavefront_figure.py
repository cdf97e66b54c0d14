"""An eye's higher-order coefficients."""

from engine.clinic.views import EyeView, Sheet
from engine.exhibits import Chart, Layer
from engine.measurements.zernike import NAMED_MODES
from gui.figures.chart_figure import ChartFigure
from gui.theme import Colours


class WavefrontFigure(ChartFigure):
    def draw(self, view: EyeView, _sheet: Sheet, colours: Colours) -> None:
        latest = view.result.tests[-1:] if view.result else ()
        layers = [Layer("points", NAMED_MODES, one.microns[NAMED_MODES]) for one in latest]
        self.draw_chart(Chart("", "OSA index", "µm", layers or [Layer("points", [], [])]), colours)
