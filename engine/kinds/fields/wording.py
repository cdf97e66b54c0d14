"""A field result in a clinician's words: its headline, and the card's figures and remarks."""

import itertools

from engine.kinds.fields.baselines import with_mds
from engine.kinds.fields.figures import (
    continued_rate_name,
    next_visit_figure,
    rate_figure,
    shares_in_words,
    worsening_figure,
)
from engine.kinds.fields.information import INTERVALS_MONTHS, LONGEST_WAIT_YEARS
from engine.kinds.fields.local import wording as local_wording
from engine.kinds.fields.maps import other_eye_tests
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD, FieldTest
from engine.kinds.fields.outlook import STAGES_DB, Future, Outlook
from engine.kinds.fields.results import Check, FieldResult, Trend
from engine.kinds.fields.sentences import old_drop, sentence, step_in_words
from engine.kinds.fields.verdicts import Verdict
from engine.measurements import Series
from engine.summary import (
    Concern,
    Figure,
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

_BANDS = ("slower than −0.5", "to −1", "to −2", "faster")
_AS_EXPECTED, _BAD, _GOOD = "As expected", "Unusually bad", "Unusually good"
_MOST_STEPS_NAMED = 2


def headline(series: Series[FieldTest], result: FieldResult) -> Headline:
    loss = -result.shown_trend.rate.mean if result.shown_trend else 0.0
    return Headline(series.key.eye, result.verdict, _concern(series, result), loss)


def summarise(series: Series[FieldTest], result: FieldResult, outlook: Outlook) -> Summary:
    trend, future = result.shown_trend, outlook.future
    figures: tuple[Figure, ...] = ()
    shares = None
    # Beside loss at the midline, the points' findings would be that loss under another name.
    local = None if result.verdict is Verdict.MIDLINE else result.local
    remarks = [
        *(local_wording.remarks(series, local) if local else ()),
        _latest(result),
        *_steps(series, result),
    ]
    if result.is_forecast_withheld:
        remarks.append(Remark("Forecast", "No rate or forecast until the test has been repeated"))
    if future:
        figures = (rate_figure(trend), worsening_figure(trend), next_visit_figure(series, future))
        remarks.append(_on_forecast(result, future))
    if future and trend:
        edges = itertools.pairwise((1, *trend.rate.p_faster_than, 0))
        parts = tuple(zip(_BANDS, (slower - faster for slower, faster in edges), strict=True))
        shares = Shares("Chance of each rate (dB/y)", parts, shares_in_words(parts))
        remarks += [
            _recent(trend),
            Remark(f"By {roughly(outlook.until)}", _chances_of_passing(future)),
            None if result.at_floor else _schedule(result, trend),
            _comparison(result, trend),
        ]
    remarks.append(_implausible(series))
    return Summary(
        result.verdict,
        sentence(series, result),
        _concern(series, result),
        figures=figures,
        shares=shares,
        remarks=tuple(filter(None, remarks)),
    )


def judgement_of(check: Check) -> str:
    if check.md < check.expected.low95:
        return _BAD
    return _GOOD if check.md > check.expected.high95 else _AS_EXPECTED


def _concern(series: Series[FieldTest], result: FieldResult) -> Concern:
    """Two tests give no trend, but a second that is far worse is still worth a look."""
    far_worse = result.latest and judgement_of(result.latest) == _BAD
    if result.verdict is Verdict.TOO_FEW and (far_worse or other_eye_tests(series)):
        return Concern.WATCH
    return result.verdict.concern


def _latest(result: FieldResult) -> Remark | None:
    if not (check := result.latest):
        return None
    judgement = judgement_of(check)
    label = "Last, excluded" if check.excluded else "Latest test"
    numbers = f"{signed(check.md)} dB, forecast {span(check.expected.low95, check.expected.high95)}"
    if result.excluded_shortfall_db or (
        result.possible_drop and not check.excluded and judgement == _AS_EXPECTED
    ):
        return Remark(label, f"Repeat it: {numbers}", Concern.WATCH)
    if judgement == _AS_EXPECTED:
        return Remark(label, f"{judgement}: {numbers}", technical=True)
    return Remark(label, f"{judgement}, worth repeating: {numbers}", Concern.WATCH)


def _steps(series: Series[FieldTest], result: FieldResult) -> list[Remark]:
    """The latest steps, but for one that the sentence gives."""
    stated = result.drop or old_drop(result)
    others = [step for step in result.steps if step != stated][-_MOST_STEPS_NAMED:]
    return [Remark("Step", f"MD {step_in_words(series, step)}") for step in reversed(others)]


def _on_forecast(result: FieldResult, future: Future) -> Remark | None:
    """Says why a forecast is not simply the rate, carried on."""
    if result.possible_drop and result.possible_drop.outcomes and future.outcomes:
        lasts, passes = (signed(line[1, 0], 0) for line in future.outcomes)
        odds = chance(result.possible_drop.outcomes.p_lasts)
        return Remark(
            "Forecast", f"Near {lasts} dB if the drop lasts ({odds} likely), or {passes} if not"
        )
    if not (trend := result.shown_trend) or result.possible_drop:
        return None
    if future.at_this_rate is None:
        follows = Remark("Forecast", "Follows the recent rate", technical=True)
        return follows if trend.changed_pace else None
    if result.drop:
        text = "Goes on from the new level, and does not repeat the drop"
        return Remark("Forecast", text, technical=True)
    (now, *_, continued), expected = future.at_this_rate[1], future.fan_md[-1, 2]
    if continued < expected:
        finding = "Expects loss to ease"
    else:
        finding = "Expects the gain to end" if continued > now + 1 else "Expects more loss"
    ends = f"{signed(expected, 0)} dB, against {signed(continued, 0)}"
    return Remark("Forecast", f"{finding}: {ends} {continued_rate_name(trend)}", technical=True)


def _recent(trend: Trend) -> Remark:
    """It is in plain view only where the pace has changed."""
    rate = trend.recent
    numbers = f"{signed(rate.mean, 2)} dB/y (95%: {span(rate.low, rate.high)})"
    text = f"{numbers} in the last {duration(rate.years)}"
    return Remark("Recent", text, technical=not trend.changed_pace)


def _chances_of_passing(future: Future) -> str:
    if not future.p_below:
        return f"Already past {signed(STAGES_DB[-1], 0)} dB"
    chances = [f"{signed(stage, 0)} dB: {chance(p)}" for stage, p in future.p_below.items()]
    return f"Chance of passing {', '.join(chances)}"


def _schedule(result: FieldResult, trend: Trend) -> Remark:
    waits = [
        f">{LONGEST_WAIT_YEARS}" if years is None else f"{years:.1f}".removesuffix(".0")
        for years in trend.years_to_detect
    ]
    settled = result.verdict in (Verdict.PROGRESSING, Verdict.LOCAL) or not result.verdict.alerts
    months = " / ".join(map(str, INTERVALS_MONTHS))
    text = f"Every {months} months shows 1 dB/y in {' / '.join(waits)} years"
    return Remark("When to test", text if settled else f"Soon. {text}", technical=True)


def _comparison(result: FieldResult, trend: Trend) -> Remark:
    share = f"Prior's share of the rate: {chance(trend.prior_share)}"
    if trend.ols_rate is None:
        return Remark("Evidence", share, technical=True)
    line = f"{signed(trend.ols_rate, 2)} dB/y on {count(result.tests, 'test')}"
    return Remark("Least squares", f"{line}. {share}", technical=True)


def _implausible(series: Series[FieldTest]) -> Remark | None:
    for entry, md in reversed(with_mds(series)):
        if entry.used and md > HIGHEST_PLAUSIBLE_MD:
            text = f"An MD of {signed(md)} dB ({moment(entry.test.when)}) is implausibly high"
            return Remark("Check", text, Concern.WATCH)
    return None
