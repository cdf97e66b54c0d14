"""The contrast sensitivity curve with its band, over the normal range and earlier tests."""

import numpy as np

from engine.clinic.describing import time_of
from engine.clinic.views import EyeView, Sheet
from engine.contrast.analysis import ContrastResult, Curve
from engine.contrast.protocol import FDA_FREQUENCIES
from engine.contrast.wording import is_estimated, point_in_words
from engine.inference.arrays import Array
from gui.figures.base import Figure, KeyEntry, Readout, round_ticks
from gui.theme import Colours, tint

_LOG_CS_RANGE = (0.0, 2.5)
_MOST_EARLIER_TESTS = 6


class ContrastFigure(Figure):
    def draw(self, view: EyeView, sheet: Sheet, colours: Colours) -> None:
        result: ContrastResult | None = view.result
        frequencies = result.protocol.frequencies_cpd if result else FDA_FREQUENCIES
        x = np.log10(frequencies)
        highest = [
            value.mean + 0.1
            for eye in sheet.present
            for curve in (eye.result.curves if eye.result else ())
            for value in curve.log_cs
        ]
        y_range = (_LOG_CS_RANGE[0], max([_LOG_CS_RANGE[1], *highest]))
        ticks = [(at, f"{frequency:.3g}") for at, frequency in zip(x, frequencies, strict=True)]
        self.plot.set_axes(
            colours,
            ((x[0] - 0.06, x[-1] + 0.06), ticks, "Spatial frequency (cycles per degree)"),
            (y_range, round_ticks(*y_range), "log CS"),
        )
        self.readouts = []
        key = self._draw_curves(view, result, x, colours) if result and result.curves else []
        self.key.set_entries(key, colours, self.text_size)

    def _draw_curves(
        self, view: EyeView, result: ContrastResult, x: Array, colours: Colours
    ) -> list[KeyEntry]:
        *earlier, latest = shown = result.curves[-_MOST_EARLIER_TESTS - 1 :]
        key = [
            KeyEntry("line", colours.accent, "Latest"),
            KeyEntry("band", tint(colours.accent, 0.25), "95%"),
        ]
        if earlier:
            key.append(KeyEntry("dashes", colours.muted, "Earlier"))
        if latest.normal_low:
            self.plot.band(x, latest.normal_low, latest.normal_high, tint(colours.muted, 0.13))
            key.append(KeyEntry("band", tint(colours.muted, 0.16), "Normal range"))
        for age, curve in enumerate(reversed(earlier)):
            fading = tint(colours.muted, max(0.4, 1 - 0.25 * age))
            self.plot.line(x, _values(result, curve, "mean"), fading, 1.2, dashed=True)
        low, mean, high = (_values(result, latest, name) for name in ("low", "mean", "high"))
        known = np.isfinite(mean)
        for run in np.split(np.arange(len(x)), np.flatnonzero(np.diff(known)) + 1):
            if known[run[0]] and len(run) > 1:
                self.plot.band(x[run], low[run], high[run], tint(colours.accent, 0.25))
            elif known[run[0]]:
                self.plot.line(x[[*run, *run]], np.r_[low[run], high[run]], colours.accent, 1.2)
        self.plot.line(x, mean, colours.accent, 2)
        self.plot.points(x[mean >= 0], mean[mean >= 0], colours.accent)
        # Below zero no contrast is visible: the point is drawn at the floor, pointing down.
        floor = x[mean < 0]
        self.plot.points(floor, np.full(len(floor), 0.05), colours.accent, symbol="t", size=9)
        for test, curve in zip(reversed(view.series.used), reversed(shown), strict=False):
            for index, value in enumerate(_values(result, curve, "mean")):
                if np.isfinite(value):
                    text = f"{time_of(test)}\n{point_in_words(result, curve, index)}"
                    self.readouts.append(Readout(self.plot, x[index], max(value, 0.05), text))
        return key


def _values(result: ContrastResult, curve: Curve, name: str) -> Array:
    """With a gap at each frequency that has no estimate."""
    known = [is_estimated(result, curve, index) for index in range(len(curve.log_cs))]
    return np.where(known, [getattr(value, name) for value in curve.log_cs], np.nan)
