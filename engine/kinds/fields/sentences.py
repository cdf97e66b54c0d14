"""The sentence under a field's verdict. Each number in it comes from the result beside it."""

from engine.kinds.fields.analysis import is_progressing
from engine.kinds.fields.baselines import observations, periods
from engine.kinds.fields.figures import method_changes
from engine.kinds.fields.local import wording as local_wording
from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD, FieldTest
from engine.kinds.fields.midline import wording as midline_wording
from engine.kinds.fields.models.windows import FEWEST_TESTS
from engine.kinds.fields.results import FieldResult, PossibleDrop, Rate, Trend
from engine.kinds.fields.steps import SMALLEST_DB, Step
from engine.kinds.fields.verdicts import Verdict
from engine.measurements import Event, EventKind, Series
from engine.summary import chance, count, duration, roughly, signed

_LEAST_STATED_DB_PER_YEAR = 0.15

_QUIET = (Verdict.SLOW, Verdict.NO_CLEAR)
_FIXED = {
    Verdict.CHECK_EYE: (
        "A test may be of the other eye. Correct or exclude it before trusting the trend."
    ),
    Verdict.NO_MD: "The perimeter gave no MD for these tests, and we have no norms for them.",
    Verdict.AT_FLOOR: (
        "The field is too damaged for MD to show further loss; it may still be worsening."
    ),
}


def sentence(series: Series[FieldTest], result: FieldResult) -> str:
    parts = [*_findings(series, result), _on_latest_test(series)]
    return " ".join(filter(None, parts))


def event_name(event: Event) -> str:
    noun = "cataract surgery" if event.kind is EventKind.CATARACT else event.kind.lower()
    return f"{noun.removeprefix('other ')} ({roughly(event.when)})"


def step_in_words(series: Series[FieldTest], step: Step) -> str:
    """Such as "fell by about 6 dB between Jan 2025 and Jul 2025"."""
    change = f"{'fell' if step.size_db < 0 else 'rose'} by about {abs(step.size_db):.0f} dB"
    start, end = (roughly(series.when_at(at)) for at in (step.before_years, step.after_years))
    return f"{change} in {end}" if start == end else f"{change} between {start} and {end}"


def old_drop(result: FieldResult) -> Step | None:
    """In an eye that is quiet now, a drop that makes up most of its loss before the rate began."""
    trend = result.shown_trend
    if not trend or result.verdict is not result.md_verdict or result.verdict not in _QUIET:
        return None
    earlier = [step for step in result.steps if step.tests >= trend.rate.tests]
    drop = min(earlier, key=lambda step: step.size_db, default=None)
    return drop if drop and drop.size_db < 0.7 * trend.earlier_change_db < -1 else None


def _findings(series: Series[FieldTest], result: FieldResult) -> list[str]:
    """What gave the verdict comes first, and is followed by any other cause for alarm."""
    if result.verdict is Verdict.PENDING:
        return ["MD raises no alert. The points are still being analysed."]
    if result.verdict is Verdict.MIDLINE and result.midline:
        # MD's account of a drop would only be this loss again, under another explanation.
        steady = result.md_verdict is Verdict.PROGRESSING
        also = _on_md(series, result)[:1] if steady else []
        return [midline_wording.sentence(series, result.midline), *also]
    local, by_md = result.local, _on_md(series, result)
    defect = [local_wording.defect_sentence(series, local)] if local and local.new_defect else []
    if local is None or result.verdict is result.md_verdict:
        return [*by_md, *defect]
    by_points = defect or [local_wording.sentence(local, _since_baseline(series))]
    return [*by_points, by_md[0]] if result.md_verdict.alerts else by_points


def _on_md(series: Series[FieldTest], result: FieldResult) -> list[str]:
    trend = result.shown_trend
    if result.md_verdict in _FIXED:
        return [_FIXED[result.md_verdict]]
    match result.md_verdict:
        case Verdict.SUDDEN if drop := result.drop:
            return [
                _confirmed(series, drop),
                _coincidence(series, drop.before_years, drop.after_years),
                _lower_still(series) if result.possible_drop else "",
            ]
        case Verdict.POSSIBLE_DROP if possible := result.possible_drop:
            return _unconfirmed(series, possible, trend)
        case Verdict.REPEAT:
            below = f"{result.excluded_shortfall_db:.0f} dB worse than forecast"
            return [f"An excluded test was {below}, and no reliable test has followed it."]
        case _ if trend:
            return [_on_rates(result, trend), *_on_the_past(series, result, trend)]
    return [_too_few(series, result)]


def _confirmed(series: Series[FieldTest], drop: Step) -> str:
    return f"MD {step_in_words(series, drop)}, and {drop.tests} tests show it."


def _lower_still(series: Series[FieldTest]) -> str:
    before, latest = (test.sure_md for test in series.used[-2:])
    fall = before - latest
    return f"The latest is {fall:.0f} dB lower than the one before." if fall >= SMALLEST_DB else ""


def _unconfirmed(series: Series[FieldTest], drop: PossibleDrop, trend: Trend | None) -> list[str]:
    found = (
        f"The test of {roughly(series.when_at(drop.years))} is {drop.shortfall_db:.0f} dB below "
        "its forecast. It may be a bad day or a lasting drop."
    )
    before = _test_before(series, drop.years)
    losing = f"The field has lost {_pace(trend.rate)}." if trend and is_progressing(trend) else ""
    return [found, _coincidence(series, before, drop.years), losing]


def _coincidence(series: Series[FieldTest], start_years: float, end_years: float) -> str:
    """Names what else happened between the two tests of a drop, since it may be the cause."""
    if event := _event_between(series, start_years, end_years):
        return f"It followed the {event_name(event)}."
    for change in method_changes(series):
        if start_years <= change.years <= end_years:
            return f"It came with the change to {change.name}."
    return ""


def _on_rates(result: FieldResult, trend: Trend) -> str:
    rate, recent = trend.rate, trend.recent
    lately = f"over the last {duration(recent.years)}"
    match result.md_verdict:
        case Verdict.PROGRESSING:
            quickening = trend.changed_pace and recent.mean < rate.mean
            faster = f", and {-recent.mean:.1f} dB a year {lately}" if quickening else ""
            floor = " It is now at the floor of what MD can show." if result.at_floor else ""
            return f"The field has lost {_pace(rate)}{faster}.{floor}"
        case Verdict.POSSIBLY_FAST:
            odds = chance(recent.p_faster_than[1])
            return f"It is {odds} likely that the field has lost more than 1 dB a year {lately}."
        case Verdict.EARLIER_LOSS:
            slower = f"{-recent.mean:.1f} dB a year"
            if recent.mean > -_LEAST_STATED_DB_PER_YEAR:
                slower = "little or nothing"
            return f"The field lost {_pace(rate)}, but {slower} {lately}."
        case Verdict.SLOW:
            return f"The field has declined slowly, by {_pace(rate)}."
    return f"The last {rate.tests} tests, over {duration(rate.years)}, do not show clear worsening."


def _on_the_past(series: Series[FieldTest], result: FieldResult, trend: Trend) -> list[str]:
    parts = []
    if trend.gains_left_out:
        years = trend.gains_left_out[-1]
        event = _event_between(series, _test_before(series, years), years)
        month = roughly(series.when_at(years))
        when = f"at the {event_name(event)}" if event else f"first seen in {month}"
        parts.append(f"The rate leaves out the gain {when}.")
    if drop := old_drop(result):
        parts.append(f"Earlier, MD {step_in_words(series, drop)}.")
    elif result.md_verdict in _QUIET and trend.earlier_change_db <= -SMALLEST_DB:
        parts.append(f"Before that time, MD fell by about {-trend.earlier_change_db:.0f} dB.")
    return parts


def _too_few(series: Series[FieldTest], result: FieldResult) -> str:
    since = _since_baseline(series)
    if not result.tests:
        return f"No test{since} is in use."
    plausible = len(observations(series).periods()[-1].plausible().md)
    needed = "about six months" if plausible >= FEWEST_TESTS else "three reliable ones"
    return f"{count(result.tests, 'test')}{since} cannot show a trend; it takes {needed}."


def _on_latest_test(series: Series[FieldTest]) -> str:
    """Without this, a reader would take the verdict to rest on a sound test from the last visit."""
    latest = series.entries[-1]
    name, doubt = f"The latest test ({roughly(latest.test.when)})", latest.test.default_exclusion
    if not latest.used:
        if doubt:
            return f"{name} is unreliable, with {doubt}, and is excluded."
        return f"{name} is excluded."
    if latest.test.md is not None and latest.test.md > HIGHEST_PLAUSIBLE_MD:
        return f"{name} is unreliable: an MD of {signed(latest.test.md)} dB is implausibly high."
    return f"{name} is in use but unreliable, with {doubt}." if doubt else ""


def _test_before(series: Series[FieldTest], years: float) -> float:
    times = (series.years_at(test.when) for test in series.used)
    return max((time for time in times if time < years), default=years)


def _event_between(series: Series[FieldTest], start_years: float, end_years: float) -> Event | None:
    """An operation, if there was one, as that is the likeliest cause of a step."""
    within = [e for e in series.events if start_years <= series.years_at(e.when) < end_years]
    operations = (EventKind.CATARACT, EventKind.SURGERY)
    return max(within, key=lambda event: event.kind in operations, default=None)


def _pace(rate: Rate) -> str:
    return f"about {-rate.mean:.1f} dB a year over the last {duration(rate.years)}"


def _since_baseline(series: Series[FieldTest]) -> str:
    baseline = periods(series)[-1].after
    return f" since the {event_name(baseline)}" if baseline else ""
