"""The headline figures of an MD trend, and the read-outs of its plot, in words."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from engine.kinds.fields.analysis import SURE, WORTH_ACTING_ON
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.outlook import Future, is_overdue
from engine.kinds.fields.patterns import changes
from engine.kinds.fields.results import Trend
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
    rate = trend.rate
    label, interval = f"Rate, last {duration(rate.years)}", f"95%: {span(rate.low, rate.high, 2)}"
    return Figure(label, f"{signed(rate.mean, 2)} dB/y", (interval,), meaning)


def worsening_figure(trend: Trend | None) -> Figure:
    """A chance of 60% can alarm a reader, so one that settles nothing says so."""
    label = "Chance of worsening"
    meaning = (
        "The chance that the true rate is a loss, however slow. A steady eye gives about 50%, and "
        "only over 95% is a clear sign. Fast loss is over 1 dB a year in the last two years."
    )
    if trend is None:
        return Figure(label, "–", ("needs more tests",), meaning)
    worsening, fast = trend.rate.p_worsening, trend.recent.p_faster_than[1]
    unclear = () if worsening > SURE or fast > WORTH_ACTING_ON else ("No clear sign in MD",)
    details = (*unclear, f"Fast loss lately: {chance(fast)}")
    return Figure(label, chance(worsening), details, meaning, plain_details=1)


def next_visit_figure(series: Series[FieldTest], future: Future) -> Figure:
    ahead = future.at_visit
    return Figure(
        "If tested today" if is_overdue(series) else f"Next test, {roughly(future.visit)}",
        f"{signed(ahead.md)} dB",
        (f"95%: {span(ahead.low95, ahead.high95)}", f"50%: {span(ahead.low50, ahead.high50)}"),
        "The MD expected six months after the last test, or today if that has passed. Of such "
        "tests, 19 in 20 fall in the 95% range, and half in the 50% range.",
        plain_details=1,
    )


def continued_rate_name(trend: Trend) -> str:
    return "at the recent rate" if trend.changed_pace else "at this rate"


def fan_in_words(series: Series[FieldTest], years: float, quantiles: Sequence[float]) -> str:
    low95, low50, md, high50, high95 = quantiles
    ranges = f"50%: {span(low50, high50)}\n95%: {span(low95, high95)}"
    return f"A test in {roughly(series.when_at(years))}: {signed(md)} dB\n{ranges}"


def shares_in_words(shares: Sequence[tuple[str, float]]) -> str:
    names = ("slower than −0.5", "−0.5 to −1", "−1 to −2", "faster than −2")
    lines = [f"{name} dB/y: {chance(p)}" for name, (_, p) in zip(names, shares, strict=True)]
    return "\n".join(["The chance that the true rate is", *lines])
