"""A field result in a clinician's words, and as a row for export."""

import itertools

from engine.kinds.fields.alerts import RECENT_TESTS
from engine.kinds.fields.analysis import FEWEST_TESTS, SURE, Check, FieldResult, Trend, Verdict
from engine.kinds.fields.baselines import periods
from engine.kinds.fields.figures import (
    next_visit_figure,
    rate_figure,
    shares_in_words,
    worsening_figure,
)
from engine.kinds.fields.information import INTERVALS_MONTHS, LONGEST_WAIT_YEARS
from engine.kinds.fields.local import rows as local_rows
from engine.kinds.fields.local import wording as local_wording
from engine.kinds.fields.maps import other_eye_tests
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD, FieldTest
from engine.kinds.fields.outlook import STAGES_DB, Outlook
from engine.measurements import Event, Series
from engine.summary import (
    Concern,
    Headline,
    Remark,
    Shares,
    Summary,
    chance,
    count,
    duration,
    moment,
    roughly,
    signed,
    span,
)

_DETECTION_COLUMNS = tuple(f"years_to_detect_{months}_monthly" for months in INTERVALS_MONTHS)
COLUMNS = (
    *("tests", "rate", "rate_low", "rate_high", "ols_rate", "p_worsening", "p_faster_than_1"),
    *("verdict", "next_md", "next_low50", "next_high50", "next_low95", "next_high95"),
    *("p_faster_than_0.5", "p_faster_than_2", "prior_share", "noise_db", "latest_test"),
    *_DETECTION_COLUMNS,
    *("excluded", "earlier_rate", "tests_like_other_eye"),
    *local_rows.EYE_COLUMNS,
    *("pattern", "md_source"),
)

_BANDS = ("slower than −0.5", "to −1", "to −2", "faster")
_CONCERNS = {
    Verdict.TOO_FEW: Concern.UNKNOWN,
    Verdict.NEW_DEFECT: Concern.ALERT,
    Verdict.SUDDEN: Concern.ALERT,
    Verdict.PROGRESSING: Concern.ALERT,
    Verdict.LOCAL: Concern.ALERT,
    Verdict.POSSIBLY_FAST: Concern.WATCH,
    Verdict.POSSIBLY_LOCAL: Concern.WATCH,
    Verdict.AT_FLOOR: Concern.WATCH,
    Verdict.REPEAT: Concern.WATCH,
    Verdict.CHECK_EYE: Concern.WATCH,
    Verdict.PENDING: Concern.UNKNOWN,
    Verdict.NO_CLEAR: Concern.NONE,
}
_AS_EXPECTED, _BAD, _GOOD = "As expected", "Unusually bad", "Unusually good"


def headline(series: Series[FieldTest], result: FieldResult) -> Headline:
    rate = result.trend.rate.mean if result.trend else None
    severity = min(max(-(rate or 0), 0), 9) / 10
    return Headline(series.key.eye, result.verdict, _concern(series, result), rate, (), severity)


def summarise(series: Series[FieldTest], result: FieldResult, outlook: Outlook) -> Summary:
    trend = result.trend
    known = trend if result.verdict is not Verdict.TOO_FEW else None
    remarks = [
        *(local_wording.remarks(series, result.local) if result.local else ()),
        _latest(result),
        _outlook(result, outlook) if known else None,
        _schedule(result, known) if known and not result.at_floor else None,
        *_earlier(series, result),
        _implausible(series),
    ]
    shares = None
    if known:
        steps = itertools.pairwise((1, *known.p_faster_than, 0))
        parts = tuple(zip(_BANDS, (slower - faster for slower, faster in steps), strict=True))
        shares = Shares("Chance of each rate (dB/y)", parts, shares_in_words(parts))
    return Summary(
        result.verdict,
        _sentence(series, result),
        _concern(series, result),
        figures=(rate_figure(known), worsening_figure(known), next_visit_figure(series, trend))
        if trend
        else (),
        shares=shares,
        remarks=tuple(filter(None, remarks)),
    )


def rows(series: Series[FieldTest], result: FieldResult) -> list[dict[str, object]]:
    row: dict[str, object] = {
        "tests": result.tests,
        "excluded": len(series.entries) - len(series.used),
        "verdict": result.verdict,
        "latest_test": result.latest and _judgement(result.latest),
        "earlier_rate": result.earlier[-1].rate.mean if result.earlier else None,
        "tests_like_other_eye": len(other_eye_tests(series)),
    }
    row |= local_rows.eye_cells(result.local)
    if trend := result.trend:
        row |= {name: value for name, value in vars(trend).items() if name in COLUMNS}
        row |= {"rate": trend.rate.mean, "rate_low": trend.rate.low, "rate_high": trend.rate.high}
        row |= {f"next_{name}": value for name, value in vars(trend.next_visit).items()}
        row |= {
            f"p_faster_than_{n}": p for n, p in zip((0.5, 1, 2), trend.p_faster_than, strict=True)
        }
        row.update(zip(_DETECTION_COLUMNS, trend.years_to_detect, strict=True))
    return [row]


def event_name(event: Event) -> str:
    return f"{event.kind.lower().removeprefix('other ')} ({roughly(event.when)})"


def _concern(series: Series[FieldTest], result: FieldResult) -> Concern:
    """Two tests give no trend, but a second that is far worse is still worth a look."""
    far_worse = result.latest and _judgement(result.latest) == _BAD
    if result.verdict is Verdict.TOO_FEW and (far_worse or other_eye_tests(series)):
        return Concern.WATCH
    return _CONCERNS[result.verdict]


def _sentence(series: Series[FieldTest], result: FieldResult) -> str:
    baseline = periods(series)[-1].after
    since = f" since the {event_name(baseline)}" if baseline else ""
    if result.local and result.local.new_defect:
        return local_wording.defect_sentence(series, result.local)
    if result.trend is None:
        return f"No test{since} is in use."
    evidence = count(result.tests, "test")
    evidence += since or (f" over {duration(result.follow_up_years)}" if result.tests > 2 else "")
    floor = ", and is now at the floor of what MD can show" if result.at_floor else ""
    match result.verdict:
        case Verdict.SUDDEN if drop := result.drop:
            fell = f"MD fell {drop.size_db:.0f} dB below its forecast"
            when = roughly(series.start.later_by(drop.years))
            if drop.tests == 1:
                return f"{fell} in {when}: retest soon. The figures below may understate the loss."
            return (
                f"{fell} in {when} and has stayed down. A new baseline would follow it from there."
            )
        case Verdict.PROGRESSING | Verdict.POSSIBLY_FAST if result.recent_rate:
            fall = f"The last {RECENT_TESTS} tests fall by {-result.recent_rate:.1f} dB a year"
            return f"{fall}, faster than before. The figures below may understate the loss."
        case Verdict.PROGRESSING if result.local and result.trend.p_worsening <= SURE:
            return local_wording.sentence(result.local, since)
        case Verdict.PROGRESSING:
            rate = -result.trend.rate.mean
            return f"The field is worsening by about {rate:.1f} dB a year, on {evidence}{floor}."
        case Verdict.POSSIBLY_FAST if result.fast_ols_rate:
            fall = f"The tests fall by {-result.fast_ols_rate:.1f} dB a year"
            return f"{fall}, too briefly to be sure. The figures below may understate the loss."
        case Verdict.LOCAL | Verdict.POSSIBLY_LOCAL if result.local:
            return local_wording.sentence(result.local, since)
        case Verdict.CHECK_EYE:
            return (
                "A test may be of the other eye. Correct or exclude it before trusting the trend."
            )
        case Verdict.PENDING:
            return "MD does not show clear worsening. The points are still being analysed."
        case Verdict.AT_FLOOR:
            return (
                "The field is too damaged for MD to show further loss; it may still be worsening."
            )
        case Verdict.REPEAT:
            below = f"{result.excluded_shortfall_db:.0f} dB worse than forecast"
            return f"An excluded test was {below}, and no reliable test has followed it."
        case Verdict.NO_CLEAR:
            return f"{evidence} do not show clear worsening."
    brief = result.tests >= FEWEST_TESTS and result.follow_up_years < 0.5
    return f"{evidence} cannot show a trend; it takes " + (
        "about six months." if brief else "three reliable ones."
    )


def _judgement(check: Check) -> str:
    if check.md < check.expected.low95:
        return _BAD
    return _GOOD if check.md > check.expected.high95 else _AS_EXPECTED


def _latest(result: FieldResult) -> Remark | None:
    if not (check := result.latest):
        return None
    judgement = _judgement(check)
    label = "Last, excluded" if check.excluded else "Latest test"
    numbers = f"{signed(check.md)} dB, forecast {span(check.expected.low95, check.expected.high95)}"
    if result.excluded_shortfall_db:
        return Remark(label, f"Repeat it: {numbers}", Concern.WATCH)
    if judgement == _AS_EXPECTED:
        return Remark(label, f"{judgement}: {numbers}")
    return Remark(label, f"{judgement}, worth repeating: {numbers}", Concern.WATCH)


def _outlook(result: FieldResult, outlook: Outlook) -> Remark:
    label = f"By {roughly(outlook.until)}"
    if result.drop:
        return Remark(label, "No outlook while a sudden drop is unexplained")
    if result.recent_rate:
        return Remark(label, "No outlook while the course is changing")
    if not outlook.p_below:
        return Remark(label, f"Already past {signed(STAGES_DB[-1], 0)} dB")
    chances = [f"{signed(stage, 0)} dB: {chance(p)}" for stage, p in outlook.p_below.items()]
    return Remark(label, f"On this course, chance of passing {', '.join(chances)}")


def _schedule(result: FieldResult, trend: Trend) -> Remark:
    waits = [
        f">{LONGEST_WAIT_YEARS}" if years is None else f"{years:.1f}".removesuffix(".0")
        for years in trend.years_to_detect
    ]
    soon = bool(result.recent_rate) or result.verdict in (
        Verdict.SUDDEN,
        Verdict.POSSIBLY_FAST,
        Verdict.POSSIBLY_LOCAL,
        Verdict.REPEAT,
    )
    months = " / ".join(map(str, INTERVALS_MONTHS))
    return Remark(
        "When to test",
        f"{'Soon. ' * soon}Every {months} months shows 1 dB/y in {' / '.join(waits)} years",
    )


def _earlier(series: Series[FieldTest], result: FieldResult) -> list[Remark]:
    every, remarks = periods(series), []
    for earlier in reversed(result.earlier[-2:]):
        rate, event = earlier.rate, every[earlier.period + 1].after
        assert event is not None
        text = (
            f"{signed(rate.mean, 2)} dB/y ({span(rate.low, rate.high)}) before {event_name(event)}"
        )
        remarks.append(Remark("Earlier rate", text))
    return remarks


def _implausible(series: Series[FieldTest]) -> Remark | None:
    for test in reversed(series.used):
        if test.md > HIGHEST_PLAUSIBLE_MD:
            text = f"An MD of {signed(test.md)} dB ({moment(test.when)}) is implausibly high"
            return Remark("Check", text, Concern.WATCH)
    return None
