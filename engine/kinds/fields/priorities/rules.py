"""The visual fields' rows of the table of priorities. `findings.py` applies their thresholds.

The rules are modelled on the Royal College of Ophthalmologists' GLAUC-STRAT-fast, in that they
weigh the stage, the rate, an only eye and the expected life. The thresholds are our own.
"""

from collections.abc import Callable

from engine.kinds.fields.analysis import SHORTFALL_DB
from engine.kinds.fields.local.wording import BESIDE_FIXATION_DEGREES
from engine.kinds.fields.priorities import midline
from engine.kinds.fields.sight.eyes import ADVANCED_DB, FAR_BELOW_DB, LAPSED_YEARS
from engine.kinds.fields.sight.risk import Limit
from engine.kinds.fields.sight.risk_wording import NAMES
from engine.kinds.fields.verdicts import Verdict
from engine.summary import chance, duration, signed
from engine.triage.rules import Finding, Priority, Rule

LARGE_DROP_DB = 5  # where two tests show it, or one that follows an operation
LARGE_SINGLE_DROP_DB = 7
FAST_DB_PER_YEAR = 2
SUPPOSED_DB_PER_YEAR = 1  # the least loss that is carried on, before any is called harmless
ONLY_EYE_DB = -20
BETTER_EYE_WITHIN_DB = 3
LIKELY_IN_FIVE_YEARS = 0.25
NEW_PATIENT_YEARS = 1

# These are changes in the estimated MD, which is far steadier than one test's.
_WORSE_DB, _LOCALLY_WORSE_DB = 2, 1.5

_URGENT, _SOON, _ROUTINE = Priority.URGENT, Priority.SOON, Priority.ROUTINE
_WORSENING = "a drop, a new defect or progression"
_NEXT_LIMIT = f"{signed(Limit.DISABLING, 0)} dB (or {signed(Limit.BLIND, 0)} dB, if past that)"


def _rule(
    name: str,
    subject: str,
    condition: str,
    words: str | Callable[[Finding], str],
    priorities: tuple[Priority, Priority],
    retest_weeks: int | None = None,
    worse_by: tuple[float, str] = (_WORSE_DB, "dB"),
) -> Rule:
    """`priorities` are when new and once known. A finding's code names any unusual pattern."""

    def with_pattern(finding: Finding) -> str:
        text = words if isinstance(words, str) else words(finding)
        return f"{text} ({finding.code})" if finding.code else text

    return Rule(name, subject, condition, with_pattern, *priorities, *worse_by, retest_weeks)


def _fell(finding: Finding) -> str:
    tests = finding.numbers["tests"]
    seen = {1: "once", 2: "twice"}.get(int(tests), f"{tests:.0f} times")
    after = " after surgery" if finding.numbers.get("operated") else ""
    return f"MD fell {finding.numbers['db']:.0f} dB{after}, seen {seen}"


def _losing(finding: Finding) -> str:
    rate = finding.numbers.get("rate")
    lately = " lately" if finding.numbers.get("lately") else ""
    return f"losing {rate:.1f} dB a year{lately}" if rate else "worsening across the field"


def _advanced(finding: Finding) -> str:
    when = "at first visit" if finding.numbers["tests"] == 1 else "in a new patient"
    return f"advanced loss {when}, MD {signed(finding.numbers['md'], 0)} dB"


def _limit(finding: Finding) -> str:
    return NAMES[Limit(int(finding.numbers["limit"]))].lower()


def _lifetime(finding: Finding) -> str:
    if passed := finding.numbers.get("limit"):
        return f"both eyes below {signed(passed, 0)} dB"
    return "high lifetime risk of disabling loss"


def _unknown(finding: Finding) -> str:
    years = finding.numbers.get("years")
    return f"no field for {duration(years)}" if years else "no field test"


# A loss that is confirmed is listed before any that is suspected, so that confirmation is news.
# A drop is listed before progression, which is what an old drop comes to look like.

LARGE_DROP = _rule(
    "field_large_drop",
    "field loss",
    f"MD has dropped by {LARGE_DROP_DB} dB or more, and two or more tests show it",
    _fell,
    (_URGENT, _SOON),
    retest_weeks=4,
)
DROP = _rule(
    "field_drop",
    "field loss",
    f"MD has dropped by under {LARGE_DROP_DB} dB, and two or more tests show it",
    _fell,
    (_SOON, _ROUTINE),
    retest_weeks=13,
)
FAST = _rule(
    "field_fast",
    "field loss",
    f"{Verdict.PROGRESSING}, at {FAST_DB_PER_YEAR} dB a year or faster",
    _losing,
    (_URGENT, _SOON),
    retest_weeks=8,
)
PROGRESSING = _rule(
    "field_progressing",
    "field loss",
    f"{Verdict.PROGRESSING}, at under {FAST_DB_PER_YEAR} dB a year",
    _losing,
    (_SOON, _SOON),
)
LOCAL = _rule(
    "field_local",
    "field loss",
    Verdict.LOCAL.value,
    "part of the field is worsening",
    (_SOON, _SOON),
    worse_by=(_LOCALLY_WORSE_DB, "dB"),
)
LARGE_SINGLE_DROP = _rule(
    "field_large_single_drop",
    "field loss",
    f"The latest MD is {LARGE_SINGLE_DROP_DB} dB or more below its forecast, or {LARGE_DROP_DB} dB "
    "after surgery",
    _fell,
    (_URGENT, _URGENT),
    retest_weeks=2,
)
SINGLE_DROP = _rule(
    "field_single_drop",
    "field loss",
    f"The latest MD is over {SHORTFALL_DB:.0f} dB below its forecast",
    _fell,
    (_SOON, _SOON),
    retest_weeks=6,
)
POSSIBLE = _rule(
    "field_possible",
    "field loss",
    "Possible fast loss, or possible local loss",
    lambda finding: (
        "part of the field may be worsening"
        if finding.numbers
        else "may be losing over 1 dB a year"
    ),
    (_SOON, _ROUTINE),
    retest_weeks=13,
)
MILD_FOR_LIFE = _rule(
    "field_mild_for_life",
    "field loss",
    f"Progressing or possible fast loss, but at that rate (at least {SUPPOSED_DB_PER_YEAR} dB a "
    f"year) MD stays above {signed(ADVANCED_DB, 0)} dB for the expected life; not in an only eye",
    lambda finding: f"{_losing(finding) if finding.numbers else 'may be worsening'}, mild for age",
    (_ROUTINE, _ROUTINE),
)
# While this holds, a reviewed loss stays known, though noise may bring its alert back.
QUIET = _rule(
    "field_quiet",
    "field loss",
    f"Earlier loss or slow decline, or an alert in a series that ended over {LAPSED_YEARS:.0f} "
    "years before the eye's other tests",
    lambda finding: "slow decline" if finding.numbers.get("slow") else "loss in earlier tests",
    (_ROUTINE, _ROUTINE),
)

CENTRAL_DEFECT = _rule(
    "field_central_defect",
    "field defect",
    f"A new defect within {BESIDE_FIXATION_DEGREES}° of fixation",
    "new defect beside fixation",
    (_URGENT, _SOON),
    retest_weeks=4,
    worse_by=(_LOCALLY_WORSE_DB, "dB"),
)
DEFECT = _rule(
    "field_defect",
    "field defect",
    f"A new defect over {BESIDE_FIXATION_DEGREES}° from fixation",
    lambda finding: f"new {'superior' if finding.numbers['y'] > 0 else 'inferior'} defect",
    (_SOON, _ROUTINE),
    retest_weeks=13,
    worse_by=(_LOCALLY_WORSE_DB, "dB"),
)

ONLY_EYE_WORSE = _rule(
    "only_eye_worse",
    "better eye",
    f"An only eye (the other is below {signed(ONLY_EYE_DB, 0)} dB, and it is not) shows "
    f"{_WORSENING}",
    "only eye, and worsening",
    (_URGENT, _URGENT),
    retest_weeks=8,
)
BETTER_EYE_WORSE = _rule(
    "better_eye_worse",
    "better eye",
    f"The better eye, or one within {BETTER_EYE_WITHIN_DB} dB of it, shows {_WORSENING}, and the "
    f"five-year chance of disabling loss is {LIKELY_IN_FIVE_YEARS:.0%} or more",
    "worsening, with little sight in reserve",
    (_URGENT, _URGENT),
    retest_weeks=8,
)
ONLY_EYE = _rule(
    "only_eye", "better eye", "An only eye shows no worsening", "only eye", (_ROUTINE, _ROUTINE)
)

BOTH_ADVANCED = _rule(
    "both_advanced_at_first",
    "first visit",
    f"Both eyes are below {signed(ADVANCED_DB, 0)} dB in the first year of tests, with no rate yet",
    _advanced,
    (_URGENT, _SOON),
    retest_weeks=6,
)
ADVANCED = _rule(
    "advanced_at_first",
    "first visit",
    f"One eye is below {signed(ADVANCED_DB, 0)} dB in the first year of tests, with no rate yet",
    _advanced,
    (_SOON, _SOON),
    retest_weeks=8,
)

OTHER_SERIES = _rule(
    "field_other_series",
    "other series",
    f"A new series of another pattern or stimulus is below {signed(ADVANCED_DB, 0)} dB, and "
    f"{FAR_BELOW_DB} dB or more below the eye's usual tests",
    lambda finding: f"MD {signed(finding.numbers['md'], 0)} dB, far below the usual tests",
    (_SOON, _ROUTINE),
    retest_weeks=8,
)
FIVE_YEAR_RISK = _rule(
    "five_year_risk",
    "risk to sight",
    f"The chance that the better eye passes {_NEXT_LIMIT} within five years is "
    f"{LIKELY_IN_FIVE_YEARS:.0%} or more",
    lambda finding: f"{chance(finding.numbers['chance'])} chance of {_limit(finding)} in 5 years",
    (_SOON, _SOON),
)
LIFETIME_RISK = _rule(
    "lifetime_risk",
    "risk to sight",
    "The lifetime chance of disabling loss is high, or both eyes are already below "
    f"{signed(Limit.DISABLING, 0)} dB",
    _lifetime,
    (_SOON, _ROUTINE),
)

WRONG_EYE = _rule(
    "field_wrong_eye",
    "wrong eye",
    "A test in use looks like the other eye's",
    "a test may be of the other eye",
    (_SOON, _ROUTINE),
    worse_by=(1, "such test"),
)
REPEAT = _rule(
    "field_repeat",
    "unreliable field",
    f"The latest test is excluded, and it is over {SHORTFALL_DB:.0f} dB below its forecast or no "
    "test of the eye is in use",
    lambda finding: (
        f"an excluded test was {finding.numbers['db']:.0f} dB down; repeat it"
        if finding.numbers
        else "no usable field; repeat it"
    ),
    (_SOON, _SOON),
    retest_weeks=6,
    worse_by=(1, "test"),
)
UNRELIABLE = _rule(
    "field_unreliable",
    "unreliable field",
    "The latest test is excluded but not low, or its MD is implausibly high",
    "latest field not usable",
    (_ROUTINE, _ROUTINE),
    retest_weeks=17,
    worse_by=(1, "test"),
)
UNKNOWN_EYE = _rule(
    "field_unknown_eye",
    "untested eye",
    f"An eye has no field, or none within {LAPSED_YEARS:.0f} years of its fellow's last",
    _unknown,
    (_ROUTINE, _ROUTINE),
    worse_by=(LAPSED_YEARS, "years"),
)

# The reasons of one priority are given in this order.
RULES = (
    *midline.RULES,
    *(CENTRAL_DEFECT, DEFECT, ONLY_EYE_WORSE, LARGE_DROP, DROP, FAST, PROGRESSING, LOCAL),
    *(LARGE_SINGLE_DROP, SINGLE_DROP, BETTER_EYE_WORSE, BOTH_ADVANCED, ADVANCED),
    *(OTHER_SERIES, POSSIBLE, FIVE_YEAR_RISK, LIFETIME_RISK, WRONG_EYE, REPEAT),
    *(MILD_FOR_LIFE, QUIET, ONLY_EYE, UNRELIABLE, UNKNOWN_EYE),
)
