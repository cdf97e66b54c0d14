"""The plots of change between two visits, and of the trend, and of one test beside others."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.analysis import ContrastResult
from engine.kinds.contrast.change import LARGE_LOSS, ContrastChange, Course
from engine.kinds.contrast.comparisons import Comparison, Topic
from engine.kinds.contrast.curves import Interval
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.presenting.comparison_wording import sides_of
from engine.kinds.contrast.protocol import Protocol
from engine.kinds.visits import Visits
from engine.measurements import Series
from engine.summary import roughly
from engine.writeups import Colour, Layer, Plot

FREQUENCY_AXIS = "Spatial frequency (cycles per degree)"

_COLOURS: dict[Topic, Colour] = {Topic.EVENT: "watch", Topic.EYE: "muted", Topic.CONDITION: "alert"}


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
        low, high = (np.where(np.isinf(end), mean, end) for end in (low, high))
        unshrunk = np.array(change.unshrunk, dtype=float)
        layers[:0] = [
            Layer("points", x, mean, name="Change, 95%"),
            Layer("whiskers", x, low, high),
            Layer("rings", x + 0.03, unshrunk, name="Unshrunk", colour="muted"),
        ]
        drawn = np.r_[low, high, unshrunk, -0.85, 0.55]
        limits = (float(np.nanmin(drawn)) - 0.05, float(np.nanmax(drawn)) + 0.05)
    return frequency_plot("Change", "Change in log CS", protocol, layers, limits)


def comparison_plot(
    series: Series[ContrastTest], result: ContrastResult, index: int, others: Sequence[Comparison]
) -> Plot:
    x = np.log10(result.protocol.frequencies_cpd)
    curves = {"This test": result.curve(index).values()}
    colours: dict[str, Colour] = {"This test": "accent"}
    for one in others:
        side = 0 if one.event or one.second in series.used else 1
        name, taken = sides_of(one)[side], _COLOURS[one.topic] in colours.values()
        curves[name], colours[name] = one.curves[side], "text" if taken else _COLOURS[one.topic]
    layers = []
    for place, (name, curve) in enumerate(curves.items()):
        y = curve.clip(min=0)
        layers.append(Layer("dashes" if place else "line", x, y, name=name, colour=colours[name]))
        layers.append(Layer("points", x, y, colour=colours[name]))
    top = float(np.nanmax([np.full(len(x), 2.1), *curves.values()])) + 0.1
    return frequency_plot("Compared", "log CS", result.protocol, layers, (-0.04, top))


def trend_plot(series: Series[ContrastTest], result: ContrastResult, course: Course) -> Plot:
    mean, low, high = _columns([result.curve(i).overall for i in range(len(result.tests))])
    ahead = _columns([course.next_test.overall if course.next_test else None])
    at = [course.next_time]
    top = float(np.nanmax(np.r_[high, ahead[2], result.tests[-1].normal_high[:1], 1.7])) + 0.1
    is_score = series.used[0].chart is not None
    layers = [
        Layer("whiskers", course.times, low, high, colour="text"),
        Layer("points", course.times, mean, name="Test, 95%", colour="text"),
    ]
    if course.trend and (rate := course.trend.overall):
        times = course.times[course.start :]
        line = mean[course.start :].mean() + rate.point * (times[[0, -1]] - times.mean())
        layers.append(Layer("line", times[[0, -1]], line, name="Trend"))
    if course.next_test:
        layers += [Layer("whiskers", at, *ahead[1:]), Layer("rings", at, ahead[0], name="Forecast")]
    if is_score and (latest := result.tests[-1]).normal_low:
        ends = (latest.normal_low * 2, latest.normal_high * 2)
        layers.insert(0, Layer("band", [-99, 99], *ends, name="Normal", colour="muted"))
    events = [event for event, _ in Visits.of(series).events]
    for place, event in enumerate(events):
        name = "" if place else str(event.kind) if len(events) == 1 else "Event"
        layers.append(
            Layer("dashes", [series.years_at(event.when)] * 2, [0, top], (), name, "watch")
        )
    margin = 0.08 * (course.next_time - course.times[0])
    limits = (course.times[0] - margin, course.next_time + margin)
    title, ticks = "Years from the first test", []
    if series.used[0].basis == "test":
        shown = [*course.times, *at][:: 1 + len(mean) // 12]
        title, ticks = "Visit", [(time, f"{time:g}") for time in shown]
    elif series.start.date:
        places = [course.next_time]
        for time in reversed(course.times):
            if places[-1] - time > 0.16 * (limits[1] - limits[0]):
                places.append(time)
        title, ticks = "", [(time, roughly(series.when_at(time))) for time in places]
    return Plot("Trend", title, "log CS" if is_score else "AULCSF", layers, limits, (0, top), ticks)


def _columns(intervals: Sequence[Interval | None]) -> Array:
    """Rows of means, lows and highs, with gaps."""
    return np.array([astuple(one) if one else [np.nan] * 3 for one in intervals]).T
