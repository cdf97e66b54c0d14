"""What all of one patient's fields say together, as of their last test."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.kinds.fields.priorities import rules
from engine.kinds.fields.priorities.findings import SeriesFindings, loss_db
from engine.kinds.fields.priorities.interval import interval
from engine.kinds.fields.priorities.midline import midline_findings
from engine.kinds.fields.sight.eyes import (
    ADVANCED_DB,
    EYES,
    LAPSED_YEARS,
    EyeEvidence,
    is_standard,
    is_unexplained,
    last_when,
    years_between,
)
from engine.kinds.fields.sight.risk import Band, SightRisk, sight_risk
from engine.kinds.fields.treatment.pressures import pressure_values
from engine.kinds.fields.view import FieldView
from engine.measurements import Eye, Person
from engine.triage.assessment import Assessment, Measure, Stage, Value
from engine.triage.rules import Finding

_WORSENING = {
    rule.name
    for rule in (
        *(rules.LARGE_DROP, rules.DROP, rules.LARGE_SINGLE_DROP, rules.SINGLE_DROP),
        *(rules.FAST, rules.PROGRESSING, rules.LOCAL, rules.CENTRAL_DEFECT, rules.DEFECT),
    )
}


def assess(views: Sequence[FieldView], person: Person) -> Assessment:
    analysed = [view for view in views if view.result]
    risk = sight_risk(analysed, person)
    findings = [found for view in analysed for found in _in_series(view, analysed, risk)]
    findings += midline_findings(analysed)
    values = []
    if risk:
        findings += [*_on_eyes(risk, findings), *_on_first_visit(risk, views)]
        findings += _on_other_series(risk)
        findings += () if is_unexplained(analysed) else _on_risk(risk)
        values = [value for eye in risk.eyes for value in _values(eye, analysed)]
    months, why = interval(risk, {finding.rule for finding in findings})
    mds = [value.number for value in values if value.measure is Measure.MD]
    return Assessment(
        findings=tuple(findings),
        values=(*values, *pressure_values([view.series for view in views])),
        risk=round(risk.score, 5) if risk else 0.0,
        stage=Stage.of(min(mds)) if mds else None,
        retest_months=months,
        retest_code=why.name,
    )


def _in_series(
    view: FieldView, views: Sequence[FieldView], risk: SightRisk | None
) -> list[Finding]:
    eye = view.series.key.eye
    own = [one for one in views if one.series.key.eye is eye and one.series.used]
    may_be_mild = risk and eye in EYES and _only_eye(risk) is not eye
    found = SeriesFindings(view, risk.years_left if risk and may_be_mild else None)
    if any(years_between(view, other, used=False) > LAPSED_YEARS for other in own):
        return found.superseded()
    if own:
        return found.current()
    # With no test of the eye in use, an unreliable one cannot wait for the usual visit.
    return [replace(finding, rule=rules.REPEAT.name) for finding in found.current()]


def _only_eye(risk: SightRisk) -> Eye | None:
    lost = [eye for eye in risk.eyes if eye.md is not None and eye.md < rules.ONLY_EYE_DB]
    seeing = [eye.eye for eye in risk.eyes if eye.view and eye not in lost]
    return seeing[0] if lost and seeing else None


def _better_md(risk: SightRisk) -> float:
    """Of the eyes that are still being tested."""
    return max(eye.md for eye in risk.eyes if eye.md is not None and not eye.may_be_lost)


def _on_eyes(risk: SightRisk, findings: Sequence[Finding]) -> Iterator[Finding]:
    """What each eye's own findings mean, given the state of its fellow."""
    threatened = risk.disabling.five_years >= rules.LIKELY_IN_FIVE_YEARS
    for eye in risk.eyes:
        if eye.may_be_lost:
            years = round(eye.years_ago, 1)
            yield Finding(rules.UNKNOWN_EYE.name, eye.eye, risk.start.date, years, {"years": years})
        if eye.view is None or eye.md is None:
            continue
        worsening = [one for one in findings if one.eye is eye.eye and one.rule in _WORSENING]
        is_better = eye.md >= _better_md(risk) - rules.BETTER_EYE_WITHIN_DB
        if _only_eye(risk) is eye.eye:
            rule = rules.ONLY_EYE_WORSE if worsening else rules.ONLY_EYE
        elif worsening and threatened and is_better:
            rule = rules.BETTER_EYE_WORSE
        else:
            continue
        date = max((one.date for one in worsening if one.date), default=risk.start.date)
        yield Finding(rule.name, eye.eye, date, loss_db(eye.view))


def _on_other_series(risk: SightRisk) -> Iterator[Finding]:
    for view in (view for eye in risk.eyes for view in eye.far_worse):
        key, latest = view.series.key, view.series.used[-1]
        name, date, numbers = rules.OTHER_SERIES.name, latest.when.date, {"md": latest.sure_md}
        yield Finding(name, key.eye, date, loss_db(view), numbers, key.protocol, key.protocol)


def _on_first_visit(risk: SightRisk, views: Sequence[FieldView]) -> Iterator[Finding]:
    advanced = []
    for eye in risk.eyes:
        own = [view for view in views if view.series.key.eye is eye.eye]
        if (view := eye.view) and eye.md is not None and not eye.may_be_lost and _is_new(own):
            latest = view.series.used[-1]
            if latest.sure_md < ADVANCED_DB:
                numbers = {"md": latest.sure_md, "tests": len(view.series.used)}
                advanced.append(
                    Finding(rules.ADVANCED.name, eye.eye, latest.when.date, -eye.md, numbers)
                )
    both = len(advanced) == len(EYES)
    yield from (replace(one, rule=rules.BOTH_ADVANCED.name) if both else one for one in advanced)


def _is_new(views: Sequence[FieldView]) -> bool:
    """Whether one eye's series have no rate, and all their tests fall within its first year."""
    times = [(str(test.basis), test.when.position) for view in views for test in view.series.used]
    (first_basis, first), (last_basis, last) = min(times), max(times)
    has_rate = any(view.result and view.result.shown_trend for view in views)
    return not has_rate and first_basis == last_basis and last - first <= rules.NEW_PATIENT_YEARS


def _on_risk(risk: SightRisk) -> Iterator[Finding]:
    disabling, blind = risk.disabling, risk.blind
    ahead = blind if disabling.already else disabling
    if not ahead.already and ahead.five_years >= rules.LIKELY_IN_FIVE_YEARS:
        rule = rules.FIVE_YEAR_RISK
        numbers = {"limit": float(ahead.limit), "chance": round(ahead.five_years, 3)}
    elif disabling.already:
        rule, numbers = (
            rules.LIFETIME_RISK,
            {"limit": float((blind if blind.already else disabling).limit)},
        )
    elif disabling.band is Band.HIGH:
        rule, numbers = rules.LIFETIME_RISK, {}
    else:
        return
    level = min(loss_db(eye.view) for eye in risk.eyes if eye.view and not eye.may_be_lost)
    yield Finding(rule.name, None, risk.start.date, level, numbers)


def _values(eye: EyeEvidence, views: Sequence[FieldView]) -> Iterator[Value]:
    """The rate is of the series that speaks for the eye. The MD may be of a later standard one."""
    if not (chosen := eye.view):
        return
    later = [
        view
        for view in views
        if view.series.key.eye is eye.eye and is_standard(view) and view.sure_result.prospect
    ]
    latest = max([chosen, *later], key=lambda view: years_between(chosen, view)).series.used[-1]
    yield Value(Measure.MD, eye.eye, latest.sure_md, latest.when)
    if (trend := chosen.sure_result.shown_trend) and not chosen.sure_result.is_forecast_withheld:
        yield Value(Measure.RATE, eye.eye, round(trend.rate.mean, 3), last_when(chosen))
