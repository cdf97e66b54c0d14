"""A field result in a clinician's words, and as a row for export."""

from engine.fields.analysis import FEWEST_TESTS, FieldResult, Trend, Verdict, usual_next_visit
from engine.measurements import HIGHEST_PLAUSIBLE_MD, FieldTest, Series
from engine.summary import (
    Concern,
    Figure,
    Headline,
    Remark,
    Summary,
    chance,
    count,
    duration,
    moment,
    roughly,
    signed,
    span,
)

COLUMNS = (
    *("tests", "rate", "rate_low", "rate_high", "ols_rate", "p_worsening", "p_faster_than_1"),
    *("verdict", "next_md", "next_low50", "next_high50", "next_low95", "next_high95"),
)
SERIES_COLUMNS = ("pattern",)

_CONCERNS = {
    Verdict.TOO_FEW: Concern.UNKNOWN,
    Verdict.PROGRESSING: Concern.ALERT,
    Verdict.AT_FLOOR: Concern.WATCH,
    Verdict.NO_CLEAR: Concern.NONE,
}


def headline(series: Series[FieldTest], result: FieldResult) -> Headline:
    rate = result.trend.rate if result.trend else None
    return Headline(series.key.eye, result.verdict, _CONCERNS[result.verdict], rate)


def summarise(series: Series[FieldTest], result: FieldResult) -> Summary:
    concern = _CONCERNS[result.verdict]
    if result.trend is None:
        return Summary(result.verdict, "Every test of this eye is excluded.", concern)
    return Summary(
        result.verdict,
        _sentence(result, result.trend),
        concern,
        figures=_figures(series, result, result.trend),
        remarks=_remarks(series),
    )


def rows(series: Series[FieldTest], result: FieldResult) -> list[dict[str, object]]:
    row: dict[str, object] = {"tests": result.tests, "verdict": result.verdict}
    if trend := result.trend:
        row |= {name: value for name, value in vars(trend).items() if name in COLUMNS}
        row |= {f"next_{name}": value for name, value in vars(trend.next_visit).items()}
    return [row]


def _sentence(result: FieldResult, trend: Trend) -> str:
    evidence = f"{count(result.tests, 'test')} over {duration(result.follow_up_years)}"
    if result.verdict is Verdict.PROGRESSING:
        return f"The field is worsening by about {-trend.rate:.1f} dB a year, on {evidence}."
    if result.verdict is Verdict.AT_FLOOR:
        return "The field is too damaged for MD to show further loss, so it may still be worsening."
    if result.verdict is Verdict.NO_CLEAR:
        return f"{evidence} do not show clear worsening."
    if result.tests < FEWEST_TESTS:
        return f"{count(result.tests, 'test')} cannot show a trend; it takes at least three."
    return f"{evidence} cannot show a trend; it takes about six months."


def next_visit_figure(series: Series[FieldTest], trend: Trend) -> Figure:
    ahead = trend.next_visit
    return Figure(
        f"Next test, {roughly(usual_next_visit(series))}",
        f"{signed(ahead.md)} dB",
        (f"50%: {span(ahead.low50, ahead.high50)}", f"95%: {span(ahead.low95, ahead.high95)}"),
        "The MD expected six months after the last test. Half of such tests fall in the 50% "
        "range, and 19 in 20 in the 95% range.",
    )


def _figures(series: Series[FieldTest], result: FieldResult, trend: Trend) -> tuple[Figure, ...]:
    ols = "–" if trend.ols_rate is None else signed(trend.ols_rate, 2)
    rate = Figure(
        "Rate",
        f"{signed(trend.rate, 2)} dB/y",
        (f"95%: {span(trend.rate_low, trend.rate_high, 2)}", f"Least squares: {ols}"),
        "The change in MD a year, from this eye's tests and what is known of similar eyes. "
        "Least squares is the plain straight line, which noise can throw far off.",
    )
    worsening = Figure(
        "Chance of worsening",
        chance(trend.p_worsening),
        (f"Faster than 1 dB/y: {chance(trend.p_faster_than_1)}",),
        "The probability that the true rate is below zero. Above 95% counts as progressing.",
    )
    if result.verdict is Verdict.TOO_FEW:  # the numbers would be the population's, not this eye's
        rate = Figure(rate.label, "–", ("needs more tests",), rate.meaning)
        worsening = Figure(worsening.label, "–", ("needs more tests",), worsening.meaning)
    return rate, worsening, next_visit_figure(series, trend)


def _remarks(series: Series[FieldTest]) -> tuple[Remark, ...]:
    return tuple(
        Remark("Check", f"An MD of {signed(t.md)} dB ({moment(t.when)}) is implausibly high.")
        for t in series.used
        if t.md > HIGHEST_PLAUSIBLE_MD
    )[:1]
