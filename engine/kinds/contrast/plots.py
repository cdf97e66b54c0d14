"""The plots of change between two visits, and of the trend over all."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.analysis import ContrastResult
from engine.kinds.contrast.change import LARGE_LOSS, ContrastChange, Course
from engine.kinds.contrast.curves import Interval
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.protocol import Protocol
from engine.measurements import Series
from engine.summary import roughly
from engine.writeups import Layer, Plot

FREQUENCY_AXIS = "Spatial frequency (cycles per degree)"


def frequency_plot(
    title: str,
    y_title: str,
    protocol: Protocol,
    layers: list[Layer],
    y_range: tuple[float, float] | None = None,
) -> Plot:
    """The layers' `x` is log10 of frequency."""
    x = np.log10(protocol.frequencies_cpd)
    ticks = [(at, f"{cpd:.3g}") for at, cpd in zip(x, protocol.frequencies_cpd, strict=True)]
    return Plot(title, FREQUENCY_AXIS, y_title, layers, (x[0] - 0.08, x[-1] + 0.08), y_range, ticks)


def change_plot(protocol: Protocol, change: ContrastChange | None) -> Plot:
    x, across = np.log10(protocol.frequencies_cpd), [-9, 9]
    layers = [
        Layer("trace", across, [0, 0], colour="muted"),
        Layer("dashes", across, [-LARGE_LOSS] * 2, name=f"Loss of {LARGE_LOSS}", colour="alert"),
    ]
    limits = (-0.9, 0.6)
    if change:
        mean, low, high = _columns(change.estimate.log_cs)
        unshrunk = np.array(change.unshrunk, dtype=float)
        layers[:0] = [
            Layer("points", x, mean, name="Change, 95%"),
            Layer("whiskers", x, low, high),
            Layer("rings", x + 0.03, unshrunk, name="Unshrunk", colour="muted"),
        ]
        drawn = np.r_[low, high, unshrunk, -0.85, 0.55]
        limits = (float(np.nanmin(drawn)) - 0.05, float(np.nanmax(drawn)) + 0.05)
    return frequency_plot("Change", "Change in log CS", protocol, layers, limits)


def trend_plot(series: Series[ContrastTest], result: ContrastResult, course: Course) -> Plot:
    mean, low, high = _columns([result.curve(i).aulcsf for i in range(len(result.tests))])
    ahead, at = _columns([course.next_test.aulcsf]), [course.next_time]
    layers = [
        Layer("whiskers", course.times, low, high, colour="text"),
        Layer("points", course.times, mean, name="Test, 95%", colour="text"),
        Layer("whiskers", at, ahead[1], ahead[2]),
        Layer("rings", at, ahead[0], name="Forecast"),
    ]
    if course.trend and course.trend.aulcsf:
        ends = course.times[[0, -1]]
        line = mean.mean() + course.trend.aulcsf.point * (ends - course.times.mean())
        layers.insert(2, Layer("line", ends, line, name="Trend"))
    margin = 0.08 * (course.next_time - course.times[0])
    limits = (course.times[0] - margin, course.next_time + margin)
    title, ticks = "Years from the first test", []
    if series.used[0].basis == "test":
        title, ticks = (
            "Visit",
            [(t, f"{t:g}") for t in [*course.times, *at][:: 1 + len(mean) // 12]],
        )
    elif series.start.date:
        places = [course.next_time]
        for time in reversed(course.times):
            if places[-1] - time > 0.16 * (limits[1] - limits[0]):
                places.append(time)
        title, ticks = "", [(time, roughly(series.start.later_by(time))) for time in places]
    top = float(np.nanmax(np.r_[high, ahead[2], 1.7])) + 0.1
    return Plot("Trend", title, "AULCSF", layers, limits, (0, top), ticks)


def _columns(intervals: Sequence[Interval | None]) -> Array:
    """Rows of means, lows and highs, with gaps."""
    return np.array([astuple(one) if one else [np.nan] * 3 for one in intervals]).T
