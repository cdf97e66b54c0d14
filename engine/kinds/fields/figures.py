"""The headline figures of an MD trend, and the read-outs of its forecast, in words."""

from collections.abc import Sequence

from engine.kinds.fields.analysis import Trend, usual_next_visit
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Series
from engine.summary import Figure, chance, roughly, signed, span


def next_visit_figure(series: Series[FieldTest], trend: Trend) -> Figure:
    ahead = trend.next_visit
    return Figure(
        f"Next test, {roughly(usual_next_visit(series))}",
        f"{signed(ahead.md)} dB",
        (f"50%: {span(ahead.low50, ahead.high50)}", f"95%: {span(ahead.low95, ahead.high95)}"),
        "The MD expected six months after the last test. Half of such tests fall in the 50% "
        "range, and 19 in 20 in the 95% range.",
    )


def fan_in_words(series: Series[FieldTest], years: float, quantiles: Sequence[float]) -> str:
    low95, low50, md, high50, high95 = quantiles
    ranges = f"50%: {span(low50, high50)}\n95%: {span(low95, high95)}"
    return f"A test in {roughly(series.start.later_by(years))}: {signed(md)} dB\n{ranges}"


def shares_in_words(shares: Sequence[tuple[str, float]]) -> str:
    names = ("slower than −0.5", "−0.5 to −1", "−1 to −2", "faster than −2")
    lines = [f"{name} dB/y: {chance(p)}" for name, (_, p) in zip(names, shares, strict=True)]
    return "\n".join(["The chance that the true rate is", *lines])


def rate_figure(trend: Trend | None) -> Figure:
    meaning = (
        "The change in MD a year, from this eye's tests and what is known of similar eyes. "
        "Least squares is the plain straight line, which noise can throw far off."
    )
    if trend is None:
        return Figure("Rate", "–", ("needs more tests",), meaning)
    ols = "–" if trend.ols_rate is None else signed(trend.ols_rate, 2)
    details = (f"95%: {span(trend.rate.low, trend.rate.high, 2)}", f"Least squares: {ols}")
    return Figure("Rate", f"{signed(trend.rate.mean, 2)} dB/y", details, meaning)


def worsening_figure(trend: Trend | None) -> Figure:
    meaning = (
        "The probability that the true rate is below zero; above 95% counts as progressing. "
        "The prior's share is how much of the estimate still comes from other people's eyes. "
        "It falls as tests accumulate."
    )
    if trend is None:
        return Figure("Chance of worsening", "–", ("needs more tests",), meaning)
    details = (
        f"Faster than 1 dB/y: {chance(trend.p_faster_than[1])}",
        f"Prior's share: {chance(trend.prior_share)}",
    )
    return Figure("Chance of worsening", chance(trend.p_worsening), details, meaning)
