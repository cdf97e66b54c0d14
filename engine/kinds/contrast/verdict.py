"""The verdict on one contrast test."""

from enum import StrEnum

from engine.kinds.contrast.analysis import ContrastResult
from engine.kinds.contrast.change import change, visit_before
from engine.kinds.contrast.measurement import ContrastTest
from engine.measurements import Series
from engine.summary import Concern, Judgement

# The first visit is a second look at the same question, so it has a stricter limit.
P_LOSS_SINCE_LAST, P_LOSS_SINCE_FIRST = 0.95, 0.975

_FEWEST_TRIALS = 20


class Verdict(StrEnum):
    BELOW_NORMAL = "Below normal"
    WORSE_THAN_BEFORE = "Worse than before"
    BORDERLINE = "Borderline"
    NO_NORMAL_RANGE = "No normal range"
    TOO_FEW_RESPONSES = "Too few responses"
    NO_LOSS_FOUND = "No loss found"


def verdict_on(series: Series[ContrastTest], result: ContrastResult, index: int) -> Judgement:
    test, known = result.tests[index], result.curve(index).known
    # A limit below zero is beyond any display, so a loss there cannot be measured.
    judged = [
        (result.protocol.frequencies_cpd[k], p)
        for k, p in enumerate(test.p_below_normal)
        if test.normal_low[k] > 0 and known[k]
    ]
    clear = [frequency for frequency, p in judged if p > 0.95]
    likely = [frequency for frequency, p in judged if 0.5 < p <= 0.95]
    since = _lower_since(series, result, index)
    lower = f", and lower than at {since}" if since else ""
    if clear:
        maybe = f" (probably also {_listed(likely)})" if likely else ""
        sentence = f"Below the normal range at {_listed(clear)} cpd{maybe}{lower}."
        return Judgement(Verdict.BELOW_NORMAL, sentence, Concern.ALERT)
    if since:
        sentence = f"Contrast sensitivity is clearly lower than at {since}."
        return Judgement(Verdict.WORSE_THAN_BEFORE, sentence, Concern.WATCH)
    if likely:
        sentence = f"Probably below the normal range at {_listed(likely)} cpd; repeat to be sure."
        return Judgement(Verdict.BORDERLINE, sentence, Concern.WATCH)
    if not test.normal_low:
        sentence = "No population prior matches this protocol or condition, so there are no norms."
        return Judgement(Verdict.NO_NORMAL_RANGE, sentence, Concern.UNKNOWN)
    is_brief = series.used[index].trials and sum(test.responses) < _FEWEST_TRIALS
    if is_brief or sum(map(bool, test.responses)) * 2 <= len(test.responses):
        sentence = "This test has too few responses to rule out a loss."
        return Judgement(Verdict.TOO_FEW_RESPONSES, sentence, Concern.UNKNOWN)
    untested = [
        f for f, n in zip(result.protocol.frequencies_cpd, test.responses, strict=True) if not n
    ]
    where = (
        f"where tested; {_listed(untested)} cpd had no responses"
        if untested
        else "at any frequency"
    )
    sentence = f"Contrast sensitivity is not below the normal range {where}."
    return Judgement(Verdict.NO_LOSS_FOUND, sentence, Concern.NONE)


def _lower_since(series: Series[ContrastTest], result: ContrastResult, index: int) -> str | None:
    if (before := visit_before(series, index)) is None:
        return None
    for earlier, limit in ((before, P_LOSS_SINCE_LAST), (0, P_LOSS_SINCE_FIRST)):
        if (change(result, earlier, index).estimate.p_overall_loss or 0) > limit:
            test = series.used[earlier]
            return f"the test of {test.name}" if test.when.date else test.name
    return None


def _listed(frequencies: list[float]) -> str:
    *most, last = (f"{frequency:g}" for frequency in frequencies)
    return f"{', '.join(most)} and {last}" if most else last
