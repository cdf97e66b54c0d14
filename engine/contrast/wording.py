"""A contrast result in a clinician's words, and as rows for export."""

from engine.contrast.analysis import ContrastResult, Curve
from engine.measurements import ContrastTest, Series
from engine.summary import (
    Concern,
    Figure,
    Headline,
    Remark,
    Summary,
    count,
    day,
    moment,
    plain,
    signed,
    span,
)

COLUMNS = (
    *("test", "frequency", "log_cs", "sd", "low", "high", "trials"),
    *("aulcsf", "aulcsf_low", "aulcsf_high", "aulcsf_from_cpd", "aulcsf_to_cpd"),
    *("normal_low", "normal_high", "verdict", "method", "date"),
)
SERIES_COLUMNS = ("protocol", "condition")


def name_of(test: ContrastTest) -> str:
    if test.basis == "test":
        return f"test {test.label}"
    return moment(test.when) + (f", test {test.label}" if test.label else "")


def title_of(protocol: str, condition: str) -> str:
    return protocol[:1].upper() + protocol[1:] + (f", {condition}" if condition else "")


def is_estimated(result: ContrastResult, curve: Curve, index: int) -> bool:
    """Without trials, the independent method has only its flat prior to show."""
    return result.method == "hierarchical" or curve.trials[index] > 0


def point_in_words(result: ContrastResult, curve: Curve, index: int) -> str:
    value, frequency = curve.log_cs[index], result.protocol.frequencies_cpd[index]
    return (
        f"{frequency:g} cpd: log CS {plain(value.mean)}\n"
        f"95%: {plain(value.low)} to {plain(value.high)} · {count(curve.trials[index], 'response')}"
    )


def headline(series: Series[ContrastTest], result: ContrastResult) -> Headline:
    latest = result.curves[-1] if result.curves else None
    verdict, _, concern = _verdict(result, latest)
    area = latest.aulcsf.mean if latest and latest.aulcsf else None
    return Headline(series.key.eye, verdict, concern, area)


def summarise(series: Series[ContrastTest], result: ContrastResult) -> Summary:
    if not result.curves:
        return Summary(*_verdict(result, None))
    curve, test = result.curves[-1], series.used[-1]
    return Summary(
        *_verdict(result, curve),
        figures=(
            _area_figure(result, curve),
            _change_figure(series, curve),
            Figure(
                "Latest test",
                day(test.when.date) if test.when.date else name_of(test).capitalize(),
                (count(sum(curve.trials), "response"), f"{result.method} estimate"),
                "A hierarchical estimate also draws on the eye's other frequencies and tests, and "
                "on the population. An independent one uses each frequency's responses alone.",
            ),
        ),
        table=_table(result, curve),
        remarks=_remarks(result, curve, test),
    )


def rows(series: Series[ContrastTest], result: ContrastResult) -> list[dict[str, object]]:
    found: list[dict[str, object]] = []
    for test, curve in zip(series.used, result.curves, strict=True):
        shared: dict[str, object] = {
            "test": test.label or _time_as_label(test),
            "date": test.when.date,
            "method": result.method,
            "verdict": _verdict(result, curve)[0],
        }
        if area := curve.aulcsf:
            shared |= {"aulcsf": area.mean, "aulcsf_low": area.low, "aulcsf_high": area.high}
            shared["aulcsf_from_cpd"], shared["aulcsf_to_cpd"] = result.aulcsf_range_cpd
        for index, value in enumerate(curve.log_cs):
            row = shared | {"log_cs": value.mean, "low": value.low, "high": value.high}
            row |= {"sd": curve.sd[index], "trials": curve.trials[index]}
            row["frequency"] = result.protocol.frequencies_cpd[index]
            if curve.normal_low:
                row["normal_low"] = curve.normal_low[index]
                row["normal_high"] = curve.normal_high[index]
            found.append(row)
    return found


def _time_as_label(test: ContrastTest) -> str:
    if test.when.date is None:
        return f"{test.when.position:g}"
    return f"{test.when.date} {test.when.time or ''}".strip()


def _verdict(result: ContrastResult, curve: Curve | None) -> tuple[str, str, Concern]:
    if curve is None:
        return "No tests in use", "Every test of this eye is excluded.", Concern.UNKNOWN
    if not curve.normal_low:
        sentence = "No population prior matches this protocol or condition, so there is no "
        return "No normal range", sentence + "normal range to compare with.", Concern.UNKNOWN
    # A limit below zero is beyond any display, so a loss there cannot be measured.
    judged = [
        (frequency, curve.p_below_normal[index])
        for index, frequency in enumerate(result.protocol.frequencies_cpd)
        if curve.normal_low[index] > 0 and is_estimated(result, curve, index)
    ]
    if clear := [frequency for frequency, p in judged if p > 0.95]:
        sentence = f"Contrast sensitivity is below the normal range at {_listed(clear)} cpd."
        return "Below normal", sentence, Concern.ALERT
    if likely := [frequency for frequency, p in judged if p > 0.5]:
        sentence = f"Probably below the normal range at {_listed(likely)} cpd; repeat to be sure."
        return "Borderline", sentence, Concern.WATCH
    if sum(map(bool, curve.trials)) * 2 < len(curve.trials) or sum(curve.trials) < 20:
        sentence = "This test has too few responses to rule out a loss."
        return "Too few responses", sentence, Concern.UNKNOWN
    if (change := curve.aulcsf_change) and change.high < 0:
        sentence = "Within the normal range, but clearly lower than at the test before."
        return "Lower than before", sentence, Concern.WATCH
    sentence = "Contrast sensitivity is not below the normal range at any frequency."
    return "No loss found", sentence, Concern.NONE


def _listed(frequencies: list[float]) -> str:
    *most, last = (f"{frequency:g}" for frequency in frequencies)
    return f"{', '.join(most)} and {last}" if most else last


def _area_figure(result: ContrastResult, curve: Curve) -> Figure:
    meaning = "The area under the log contrast sensitivity curve. Higher is better."
    if not (area := curve.aulcsf):
        return Figure("AULCSF", "–", ("needs more frequencies",), meaning)
    details = (
        f"95%: {plain(area.low)} to {plain(area.high)}",
        "over {:g} to {:g} cpd".format(*result.aulcsf_range_cpd),
    )
    return Figure("AULCSF", plain(area.mean), details, meaning)


def _change_figure(series: Series[ContrastTest], curve: Curve) -> Figure:
    meaning = "AULCSF less that of the test before. An interval that holds zero may be noise."
    if not (change := curve.aulcsf_change):
        return Figure("Change in AULCSF", "–", ("nothing to compare with",), meaning)
    details = (f"95%: {span(change.low, change.high, 2)}", f"since {name_of(series.used[-2])}")
    return Figure("Change in AULCSF", signed(change.mean, 2), details, meaning)


def _table(result: ContrastResult, curve: Curve) -> tuple[tuple[str, ...], ...]:
    def row(heading: str, field: str) -> tuple[str, ...]:
        values = [getattr(value, field) for value in curve.log_cs]
        cells = ["<0" if value < 0 else plain(value) for value in values]
        return (
            heading,
            *(c if is_estimated(result, curve, i) else "–" for i, c in enumerate(cells)),
        )

    return (
        ("cpd", *(f"{frequency:.3g}" for frequency in result.protocol.frequencies_cpd)),
        row("log CS", "mean"),
        row("95% from", "low"),
        row("95% to", "high"),
        ("Responses", *map(str, curve.trials)),
    )


def _remarks(result: ContrastResult, curve: Curve, test: ContrastTest) -> tuple[Remark, ...]:
    remarks = []
    if curve.normal_low and not result.age_matched:
        remarks.append(Remark("Normal range", "Not matched to this patient's age."))
    if unused := len(test.trials) - sum(curve.trials):
        text = f"{count(unused, 'response')} more than an octave outside these frequencies."
        remarks.append(Remark("Not used", text))
    return tuple(remarks)
