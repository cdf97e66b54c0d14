"""The verdict on one wavefront."""

import math
from enum import StrEnum

from engine.kinds.wavefront.analysis import Comparison, WavefrontResult
from engine.kinds.wavefront.change import WavefrontChange
from engine.kinds.wavefront.measurement import WavefrontTest
from engine.kinds.wavefront.naming import (
    in_microns,
    modes_in_words,
    orders_in_words,
    pupils_in_words,
)
from engine.kinds.wavefront.visits import names_of, sound_tests, visit_before, visits_of
from engine.measurements import Eye, Series
from engine.summary import ALL_EXCLUDED, Concern, Judgement

P_BORDERLINE, P_OUTSIDE = 0.05, 0.01


class Verdict(StrEnum):
    FAILED_MEASUREMENT = "Failed measurement"
    NO_HIGHER_ORDERS = "No higher orders"
    OUTSIDE_NORMAL = "Outside normal"
    BORDERLINE = "Borderline"
    CHANGED = "Changed"
    PARTLY_JUDGED = "Partly judged"
    WITHIN_NORMAL = "Within normal"
    NO_REFERENCE = "No reference"


def without_tests(series: Series[WavefrontTest]) -> Judgement:
    if reason := series.entries[-1].test.default_exclusion:
        sentence = f"A {reason} is not analysed. Measure again."
        return Judgement(Verdict.FAILED_MEASUREMENT, sentence, Concern.UNKNOWN)
    return ALL_EXCLUDED


def leading_test(series: Series[WavefrontTest], result: WavefrontResult) -> int:
    """The test that speaks for the eye: the latest or, where nobody knows which that is, the most
    unusual. So too among the tests of one visit."""
    times = visits_of(sound_tests(series))
    places = [i for i in range(len(result.tests)) if not times or times[i] == times[-1]]
    return min(reversed(places), key=lambda place: _p_of(result.tests[place]))


def verdict_on(series: Series[WavefrontTest], result: WavefrontResult, index: int) -> Judgement:
    test = result.tests[index]
    if not test.wavefront.rms():
        sentence = "the higher orders are missing, or all exactly zero. Check the export."
        return Judgement(Verdict.NO_HIGHER_ORDERS, sentence, Concern.UNKNOWN)
    if test.p_overall is None:
        return _no_reference(sound_tests(series)[index], result, test)
    what = f"chiefly {modes_in_words(test.outside[:2])}" if test.outside else "in combination"
    since = _changed(series, result, index)
    if test.p_overall < P_OUTSIDE:
        sentence = f"aberrations beyond those of 99% of healthy eyes, {what}.{since}"
        return Judgement(Verdict.OUTSIDE_NORMAL, sentence, Concern.ALERT)
    if test.p_overall < P_BORDERLINE:
        sentence = f"aberrations beyond those of 95% of healthy eyes, {what}.{since}"
        return Judgement(Verdict.BORDERLINE, sentence, Concern.WATCH)
    if since:
        return Judgement(Verdict.CHANGED, f"within the normal range.{since}", Concern.WATCH)
    if (rest := test.wavefront.rms(test.unjudged) or 0) > (test.typical_rms or 0):
        sentence = (
            f"{in_microns(rest)} lies in {orders_in_words(test.unjudged)}, for which there is no "
            "reference. The rest is within the normal range."
        )
        return Judgement(Verdict.PARTLY_JUDGED, sentence, Concern.UNKNOWN)
    if missing := [j for j in result.coverage.modes if j <= 12 and j not in test.judged]:
        sentence = f"nothing unusual, but the test lacks {modes_in_words(missing, 2)}."
        return Judgement(Verdict.PARTLY_JUDGED, sentence, Concern.UNKNOWN)
    alone = ""
    if test.outside:
        alone = f" Singly unusual: {modes_in_words(test.outside, 1)}."
    pupil_mm = test.wavefront.pupil_mm
    rescaled = pupil_mm < sound_tests(series)[index].pupil_mm
    where = f"over the central {pupil_mm:g} mm" if rescaled else "as a whole"
    sentence = f"{where}, the aberrations are in the normal range.{alone}"
    return Judgement(Verdict.WITHIN_NORMAL, sentence, Concern.NONE)


def _p_of(test: Comparison) -> float:
    return 2.0 if test.p_overall is None else test.p_overall


def _no_reference(measured: WavefrontTest, result: WavefrontResult, test: Comparison) -> Judgement:
    covered, pupil_mm, concern = result.coverage.pupils_mm, test.wavefront.pupil_mm, Concern.UNKNOWN
    if measured.eye is Eye.OU:
        sentence = "a wavefront can be compared only as a right or a left eye."
    elif pupil_mm == measured.pupil_mm < covered[0]:
        sentence = f"the {pupil_mm:g} mm pupil is smaller than the reference's {covered[0]:g} mm"
        # Aberrations grow with the pupil, so a limit for a larger one errs on the safe side.
        if (test.wavefront.rms(result.coverage.modes) or 0) > (result.rms_limit or math.inf):
            sentence, concern = f"{sentence}, yet the RMS is high even for that", Concern.WATCH
        sentence += ". Measure again with a larger pupil."
    elif pupil_mm not in covered:
        sentence = f"the reference is for {pupils_in_words(covered)}, not {pupil_mm:g} mm."
    else:
        sentence = f"the reference covers only {orders_in_words(result.coverage.modes)}."
    return Judgement(Verdict.NO_REFERENCE, sentence, concern)


def _changed(series: Series[WavefrontTest], result: WavefrontResult, index: int) -> str:
    """No retests are at hand to set a limit, so the rule is a cautious one: the change is larger
    than all the aberration of a typical eye."""
    tests = sound_tests(series)
    if (before := visit_before(tests, index)) is None:
        return ""
    for earlier in (before, 0):
        pair = result.tests[earlier], result.tests[index]
        change = WavefrontChange.between(pair[0].wavefront, pair[1].wavefront)
        limit = min(pair, key=lambda test: test.wavefront.pupil_mm).typical_rms
        if change and limit and change.size > limit and change.before.rms():
            return f" Changed by {in_microns(change.size)} since {names_of(tests)[earlier]}."
    return ""
