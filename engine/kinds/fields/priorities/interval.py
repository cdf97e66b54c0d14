"""How many months there should usually be until a patient's next field."""

from collections.abc import Collection
from enum import Enum

from engine.kinds.fields.information import INTERVALS_MONTHS
from engine.kinds.fields.priorities import rules
from engine.kinds.fields.results import Trend
from engine.kinds.fields.sight.risk import Band, SightRisk
from engine.triage.assessment import USUAL_MONTHS

# The years within which the tests should be able to show a loss of 1 dB a year.
YEARS_TO_SHOW = {Band.LOW: 4, Band.MODERATE: 3, Band.HIGH: 2}
SETTLED_TESTS, SETTLED_YEARS = 6, 1.9  # with either, an eye's rate counts as known
NORMAL_DB = -2

_THREATS = (
    *(rules.ONLY_EYE_WORSE, rules.BETTER_EYE_WORSE, rules.FAST),
    *(rules.LARGE_DROP, rules.LARGE_SINGLE_DROP),
)
_LOSSES = (rules.DROP, rules.PROGRESSING, rules.LOCAL, rules.CENTRAL_DEFECT, rules.DEFECT)


class Why(Enum):
    """An assessment stores the name."""

    THREATENED = "sight is at stake"
    WORSENING = "the field is worsening"
    NO_RATE = "the rate is not known yet"
    AT_RISK = "there is a risk to sight"
    NOISY = "the fields vary, so loss is slow to show"
    STEADY = "the fields are consistent and the risk is low"
    NOT_MEASURED = "MD cannot follow this field"


def interval(risk: SightRisk | None, met: Collection[str]) -> tuple[int, Why]:
    """`met` holds the names of the rules that the patient's fields meet."""
    if any(rule.name in met for rule in _THREATS):
        return 3, Why.THREATENED
    if any(rule.name in met for rule in _LOSSES):
        return 4, Why.WORSENING
    eyes = [eye for eye in risk.eyes if eye.view and not eye.may_be_lost] if risk else []
    results = [eye.view.sure_result for eye in eyes if eye.view]
    if not (risk and (followed := [result for result in results if not result.at_floor])):
        return 6, Why.NOT_MEASURED
    if rules.OTHER_SERIES.name in met:
        return 4, Why.AT_RISK
    trends = [trend for result in followed if (trend := result.shown_trend) and _is_settled(trend)]
    if len(trends) < len(followed):
        return (6 if all((eye.md or 0) > NORMAL_DB for eye in eyes) else 4), Why.NO_RATE
    band = _band(risk, met)
    months = min(_longest_interval(trend, YEARS_TO_SHOW[band]) for trend in trends)
    if band is not Band.LOW:
        return min(months, 6), Why.AT_RISK
    if rules.MILD_FOR_LIFE.name in met:
        return min(months, 6), Why.WORSENING
    return (months, Why.STEADY) if months == USUAL_MONTHS else (6, Why.NOISY)


def _is_settled(trend: Trend) -> bool:
    return trend.rate.tests >= SETTLED_TESTS or trend.rate.years >= SETTLED_YEARS


def _band(risk: SightRisk, met: Collection[str]) -> Band:
    chances = risk.disabling
    band = chances.band or Band.of(chances.five_years)
    return Band.MODERATE if band is Band.LOW and rules.ONLY_EYE.name in met else band


def _longest_interval(trend: Trend, years: float) -> int:
    waits = zip(INTERVALS_MONTHS, trend.years_to_detect, strict=True)
    enough = [months for months, wait in waits if wait is not None and wait <= years]
    return max(enough, default=min(INTERVALS_MONTHS))
