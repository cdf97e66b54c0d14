"""The headline figures of an MD trend, and the read-outs of its plot, in words."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.outlook import Future, is_overdue
from engine.kinds.fields.patterns import changes
from engine.kinds.fields.results import Rate, Trend
from engine.measurements import Series
from engine.summary import Figure, chance, duration, roughly, signed, span


class MethodChange(NamedTuple):
    """A change of pattern or strategy, at the time halfway between two tests."""

    years: float  # since the series began
    name: str
    words: str


def method_changes(series: Series[FieldTest]) -> list[MethodChange]:
    """A pattern and a strategy that changed together make one mark."""
    found = []
    for position, group in itertools.groupby(changes(series), key=lambda change: change.position):
        both = list(group)
        name = " ".join(change.after[:20] for change in both)
        words = "\n".join(f"{one.what} changed from {one.before} to {one.after}" for one in both)
        found.append(MethodChange(position - series.start.position, name, words))
    return found


def rate_figure(trend: Trend | None) -> Figure:
    meaning = (
        "How much the true MD has changed a year, over up to five years, from this eye's tests and "
        "what is known of similar eyes. It includes sudden drops. It is the loss that has "
        "happened, and the forecast need not continue it."
    )
    if trend is None:
        return Figure("Rate", "–", ("needs more tests",), meaning)
    worsening = f"Worsening: {chance(trend.rate.p_worsening)} likely"
    return _rate_figure("Rate", trend.rate, worsening, meaning)


def recent_rate_figure(trend: Trend | None) -> Figure:
    meaning = (
        "The same over the last two years, or the last four tests if they take longer. It shows a "
        "change of pace sooner, but is less sure."
    )
    if trend is None:
        return Figure("Recent", "–", ("needs more tests",), meaning)
    fast = f"Faster than 1 dB/y: {chance(trend.recent.p_faster_than[1])}"
    return _rate_figure("Recent", trend.recent, fast, meaning)


def next_visit_figure(series: Series[FieldTest], future: Future) -> Figure:
    ahead = future.at_visit
    return Figure(
        "If tested today" if is_overdue(series) else f"Next test, {roughly(future.visit)}",
        f"{signed(ahead.md)} dB",
        (f"50%: {span(ahead.low50, ahead.high50)}", f"95%: {span(ahead.low95, ahead.high95)}"),
        "The MD expected six months after the last test, or today if that has passed. Half of such "
        "tests fall in the 50% range, and 19 in 20 in the 95% range.",
    )


def continued_rate_name(trend: Trend) -> str:
    return "at the recent rate" if trend.changed_pace else "at this rate"


def fan_in_words(series: Series[FieldTest], years: float, quantiles: Sequence[float]) -> str:
    low95, low50, md, high50, high95 = quantiles
    ranges = f"50%: {span(low50, high50)}\n95%: {span(low95, high95)}"
    return f"A test in {roughly(series.start.later_by(years))}: {signed(md)} dB\n{ranges}"


def shares_in_words(shares: Sequence[tuple[str, float]]) -> str:
    names = ("slower than −0.5", "−0.5 to −1", "−1 to −2", "faster than −2")
    lines = [f"{name} dB/y: {chance(p)}" for name, (_, p) in zip(names, shares, strict=True)]
    return "\n".join(["The chance that the true rate is", *lines])


def _rate_figure(name: str, rate: Rate, detail: str, meaning: str) -> Figure:
    details = (f"95%: {span(rate.low, rate.high, 2)}", detail)
    label = f"{name}, last {duration(rate.years)}"
    return Figure(label, f"{signed(rate.mean, 2)} dB/y", details, meaning)
