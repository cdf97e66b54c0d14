"""Draws any plot of a write-up."""

import numpy as np
import pyqtgraph as pg

from engine.inference.arrays import Array
from engine.writeups import Layer, Plot
from gui.figures.base import Figure, KeyEntry, KeyShape, Readout, round_ticks
from gui.widgets.theme import Colours, tint

_KEY_SHAPES: dict[str, KeyShape] = {
    "cloud": "dot",
    "points": "dot",
    "rings": "ring",
    "dashes": "dashes",
    "band": "band",
    "bars": "band",
}
_STRENGTHS = {"cloud": 0.3, "trace": 0.65, "band": 0.25, "bars": 0.3}


class PlotFigure(Figure):
    def draw_plot(self, plot: Plot, colours: Colours) -> None:
        x_range = plot.x_range or _extent([np.asarray(layer.x, float) for layer in plot.layers])
        heights = [np.asarray(y, float) for one in plot.layers for y in (one.y, one.y_high)]
        y_range = plot.y_range or _extent(heights)
        if not plot.y_range and any(layer.shape == "bars" for layer in plot.layers):
            y_range = (0, y_range[1])
        self.plot.set_axes(
            colours,
            (x_range, plot.x_ticks or round_ticks(*x_range, 6), plot.x_title),
            (y_range, round_ticks(*y_range, 6), plot.y_title),
        )
        self.readouts = []
        key = [self._draw_layer(layer, plot, colours) for layer in plot.layers]
        self.key.set_entries([entry for entry in key if entry.text], colours, self.text_size)

    def _draw_layer(self, layer: Layer, plot: Plot, colours: Colours) -> KeyEntry:
        x, y, high = (np.asarray(values, float) for values in (layer.x, layer.y, layer.y_high))
        colour = tint(getattr(colours, layer.colour), _STRENGTHS.get(layer.shape, 1))
        if layer.shape == "bars":
            bars = pg.BarGraphItem(x0=x[:-1], x1=x[1:], height=y, brush=colour, pen=pg.mkPen(None))
            self.plot.addItem(bars)
            return KeyEntry("band", colour, layer.name)
        known = np.isfinite(x) & np.isfinite(y)
        x, y, high = x[known], y[known], high[known] if len(high) else high
        match layer.shape:
            case "cloud":
                self.plot.points(x, y, colour, size=3.5 if len(x) > 300 else 6)
            case "points" | "rings":
                self.plot.points(x, y, colour, hollow=layer.shape == "rings", size=6)
                self.readouts += [
                    Readout(
                        self.plot, at, value, f"{layer.name}\n{plot.y_title}: {value:.3g}".strip()
                    )
                    for at, value in zip(x, y, strict=True)
                ]
            case "band":
                self.plot.band(x, y, high, colour)
            case "whiskers":
                gaps = np.full(len(x), np.nan)
                self.plot.line(np.repeat(x, 3), np.c_[y, high, gaps].ravel(), colour, 1)
            case _:
                width = {"line": 1.8, "dashes": 1.2, "trace": 1}[layer.shape]
                self.plot.line(x, y, colour, width, dashed=layer.shape == "dashes")
        return KeyEntry(_KEY_SHAPES.get(layer.shape, "line"), colour, layer.name)


def _extent(values: list[Array]) -> tuple[float, float]:
    known = np.concatenate(values)
    known = known[np.isfinite(known)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    margin = 0.05 * (high - low) or 0.5
    return low - margin, high + margin
