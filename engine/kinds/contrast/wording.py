"""A contrast result in a clinician's words."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from engine.kinds.contrast import csv1000
from engine.kinds.contrast.analysis import ContrastResult
from engine.kinds.contrast.change import (
    LARGE_LOSS,
    ContrastChange,
    Difference,
    is_ordered,
    leading_test,
)
from engine.kinds.contrast.curves import ACUITY_REACH, Curve, Interval, aulcsf_range
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.selection import Selected
from engine.kinds.contrast.verdict import verdict_on
from engine.measurements import NEXT_VISIT_YEARS, Series
from engine.summary import (
    ALL_EXCLUDED,
    ONE_VISIT,
    Figure,
    Headline,
    Remark,
    Summary,
    chance,
    count,
    plain,
    roughly,
    signed,
    span,
)

T = TypeVar("T")

_Row = tuple[str, ...]
_Parts = tuple[tuple[Figure, ...], tuple[_Row, ...], tuple[Remark, ...]]


def headline(series: Series[ContrastTest], result: ContrastResult) -> Headline:
    if not result.tests:
        return Headline(series.key.eye, ALL_EXCLUDED.verdict, ALL_EXCLUDED.concern)
    index = leading_test(series, result)
    found, area = verdict_on(series, result, index), result.curve(index).aulcsf
    return Headline(series.key.eye, found.verdict, found.concern, area.point if area else None)


def summarise(
    series: Series[ContrastTest], result: ContrastResult, chosen: Selected | None
) -> Summary:
    if chosen is None:
        return Summary(*ALL_EXCLUDED)
    words, sentence, concern = verdict_on(series, result, chosen.index)
    name = series.used[chosen.index].name
    place = "Latest" if chosen.index == len(series.used) - 1 else "Earlier"
    place = place if is_ordered(series) else "Order unknown"
    parts = {"curve": _curve, "change": _change, "trend": _trend}[chosen.selection.view]
    figures, rows, remarks = parts(series, result, chosen)
    frequencies = ("cpd", *(f"{frequency:.3g}" for frequency in result.protocol.frequencies_cpd))
    return Summary(
        words,
        f"{place}, {name}: {sentence[:1].lower()}{sentence[1:]}",
        concern,
        figures=figures,
        table=(frequencies, *rows) if rows else (),
        remarks=remarks,
    )


def point_in_words(result: ContrastResult, index: int, method: str, place: int) -> str:
    test = result.tests[index]
    value, frequency = test.curves[method].log_cs[place], result.protocol.frequencies_cpd[place]
    return (
        f"{frequency:g} cpd: log CS {plain(value.point)} ({method})\n"
        f"95%: {_range(value)} · {count(test.responses[place], 'response')}"
    )


def _curve(series: Series[ContrastTest], result: ContrastResult, chosen: Selected) -> _Parts:
    test, curve = series.used[chosen.index], result.curve(chosen.index)
    estimates = result.tests[chosen.index]
    means = _log_cs_row("log CS", curve, "point")
    inferred = [known and not n for known, n in zip(curve.known, estimates.responses, strict=True)]
    rows = (
        (means[0], *(f"({m})" if far else m for m, far in zip(means[1:], inferred, strict=True))),
        _log_cs_row("95% from", curve, "low"),
        _log_cs_row("95% to", curve, "high"),
        _recorded(test, result) if test.values else ("Responses", *map(str, estimates.responses)),
    )
    notes = [
        ("( ) no responses there", any(inferred)),
        ("<0 at the floor", "<0" in means),
        ("≤ ≥ at the chart's floor or ceiling", any(cell[:1] in "≤≥" for cell in rows[-1])),
        ("normal range not matched to age", estimates.normal_low and not result.age_matched),
        (f"{result.method} estimates", result.method != "hierarchical"),
    ]
    if unused := len(test.responses) - sum(estimates.responses):
        notes.append((f"{count(unused, 'response')} far outside these frequencies", True))
    text = " · ".join(note for note, applies in notes if applies)
    figures = (_area(result, curve), _acuity(result, curve), _area_change(series, chosen))
    return figures, rows, (Remark("Note", text),) if text else ()


def _change(series: Series[ContrastTest], result: ContrastResult, chosen: Selected) -> _Parts:
    if not (change := chosen.change) or not chosen.pair:
        return (), (), (ONE_VISIT,)
    first, second = (series.used[index].name for index in chosen.pair)
    large = Figure(
        f"Loss of {LARGE_LOSS} or more",
        chance(change.p_large_loss),
        ("at two or more", "frequencies"),
        f"The probability that the eye has truly lost {LARGE_LOSS} log units, which is half of its "
        "sensitivity, at two or more frequencies.",
    )
    figures = (
        _area_change(series, chosen, change),
        _chance_figure("Chance of loss", change.estimate, (f"from {first}", f"to {second}")),
        large,
    )
    unshrunk = _row("Unshrunk", change.unshrunk, lambda value: signed(value, 2))
    return figures, (*_difference_rows("Change", change.estimate), unshrunk), ()


def _trend(series: Series[ContrastTest], result: ContrastResult, chosen: Selected) -> _Parts:
    course, last = chosen.course, series.used[-1]
    is_timed = last.basis != "test"
    unit, ahead = "a year" if is_timed else "a visit", course.next_test
    when = f", {roughly(last.when.later_by(NEXT_VISIT_YEARS))}" if is_timed else ""
    assumption = "if the trend holds" if course.trend else "if nothing changes"
    forecast = Figure(
        f"Next AULCSF{when}",
        plain(ahead.aulcsf.point) if ahead.aulcsf else "–",
        (f"95%: {_range(ahead.aulcsf)}", assumption) if ahead.aulcsf else (),
        f"What the next test should show {assumption}, with the usual variation between retests.",
    )
    rows = tuple(
        _log_cs_row(heading, ahead, name)
        for heading, name in (("Next test", "point"), ("95% from", "low"), ("95% to", "high"))
    )
    meaning = "The slope of a straight line through all of the eye's visits."
    if not (trend := course.trend):
        return (Figure("Trend", "–", ("needs three visits",), meaning), forecast), rows, ()
    area = trend.aulcsf
    slope = Figure(
        f"AULCSF {unit}",
        signed(area.point, 2) if area else "–",
        (f"95%: {span(area.low, area.high, 2)}",) if area else (),
        meaning,
    )
    decline = _chance_figure(
        "Chance of decline", trend, (f"over {count(len(series.used), 'test')}",)
    )
    slopes, *_, chances = _difference_rows(unit.capitalize(), trend)
    return (slope, decline, forecast), (slopes, chances, *rows), ()


def _area(result: ContrastResult, curve: Curve) -> Figure:
    meaning = "The area under the log contrast sensitivity curve. Higher is better."
    if not curve.aulcsf or not (ends := aulcsf_range(result.protocol)):
        return Figure("AULCSF", "–", ("needs more frequencies",), meaning)
    details = (f"95%: {_range(curve.aulcsf)}", "over {:g} to {:g} cpd".format(*ends))
    return Figure("AULCSF", plain(curve.aulcsf.point), details, meaning)


def _acuity(result: ContrastResult, curve: Curve) -> Figure:
    meaning = "The finest detail that is seen at full contrast: where the curve meets zero."
    if not (acuity := curve.acuity_cpd):
        return Figure("CSF acuity", "–", ("needs more frequencies",), meaning)
    highest = result.protocol.frequencies_cpd[-1]
    middle, low, high = (
        f"{'>' * (value >= ACUITY_REACH * highest)}{value:.0f}" for value in vars(acuity).values()
    )
    details = (f"95%: {low} to {high}", *["extrapolated"] * (acuity.point > highest))
    return Figure("CSF acuity", f"{middle} cpd", details, meaning)


def _area_change(
    series: Series[ContrastTest], chosen: Selected, beside: ContrastChange | None = None
) -> Figure:
    meaning = (
        "The change in the eye itself, allowing for the usual variation between retests. The "
        "unshrunk change is the plain difference between the two tests, each analysed alone."
    )
    if not chosen.change or not chosen.pair or not (area := chosen.change.estimate.aulcsf):
        return Figure("Change in AULCSF", "–", ("nothing to compare with",), meaning)
    first, second = chosen.pair
    other = f"since {series.used[first].name}" if second == chosen.index else "to a later test"
    if beside and beside.unshrunk_aulcsf is not None:
        other = f"Unshrunk: {signed(beside.unshrunk_aulcsf, 2)}"
    details = (f"95%: {span(area.low, area.high, 2)}", other)
    return Figure("Change in AULCSF", signed(area.point, 2), details, meaning)


def _chance_figure(label: str, difference: Difference, details: tuple[str, ...]) -> Figure:
    p = difference.p_overall_loss
    meaning = "The probability that sensitivity as a whole has fallen. Above 95% counts as a loss."
    return Figure(label, "–" if p is None else chance(p), details, meaning)


def _difference_rows(heading: str, difference: Difference) -> tuple[_Row, ...]:
    return (
        _row(heading, difference.log_cs, lambda value: signed(value.point, 2)),
        _row("95% from", difference.log_cs, lambda value: signed(value.low, 2)),
        _row("95% to", difference.log_cs, lambda value: signed(value.high, 2)),
        _row("Chance of loss", difference.p_loss, chance),
    )


def _recorded(test: ContrastTest, result: ContrastResult) -> _Row:
    shown = {}
    for value in test.values:
        shown[value.frequency_cpd] = plain(value.log_cs)
        if test.protocol == csv1000.PROTOCOL:
            score = csv1000.score_of(value.frequency_cpd, value.log_cs)
            shown[value.frequency_cpd] = {"0": "≤0", "S": "≤S", "8": "≥8"}.get(score, score)
    heading = "Score" if test.protocol == csv1000.PROTOCOL else "Recorded"
    return (heading, *(shown.get(frequency, "–") for frequency in result.protocol.frequencies_cpd))


def _log_cs_row(heading: str, curve: Curve, name: str) -> _Row:
    values = [
        getattr(v, name) if known else None
        for v, known in zip(curve.log_cs, curve.known, strict=True)
    ]
    return _row(heading, values, lambda value: "<0" if value < 0 else plain(value))


def _row(heading: str, values: Iterable[T | None], write: Callable[[T], str]) -> _Row:
    return (heading, *("–" if value is None else write(value) for value in values))


def _range(interval: Interval) -> str:
    return f"{plain(interval.low)} to {plain(interval.high)}"
