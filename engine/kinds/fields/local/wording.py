"""The local analysis in a clinician's words."""

import numpy as np

from engine.kinds.fields.local.analysis import Finding, LocalResult
from engine.kinds.fields.local.history import mapped_entries, scale_offset_db
from engine.kinds.fields.local.layout import STANDARD_PLACES
from engine.kinds.fields.local.rates import LocalChange
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Eye, Series
from engine.summary import Concern, Remark, chance, count, in_words, plain, roughly, signed, span

CLUSTER_HEADINGS = ("Cluster", "dB/y", "95%", "Least sq.", "Worsening")
KEY = "Loss beyond ageing: · little, ↑ gain, × at the floor. A chance near 50% shows no change."
DEFECT_KEY = "Blue outlines mark the new defect."
MEANING = (
    "Lines on the maps divide the clusters. Each point borrows strength from its neighbours, which "
    "steadies it but understates loss that the tests barely show. Least squares is the plain "
    "straight line."
)
_NO_RATES = "Rates need three reliable tests with points since any new baseline, over six months."

BESIDE_FIXATION_DEGREES, _NEAR_FIXATION_DEGREES = 6, 10
_MOST = 0.8  # the share of a defect's points that must lie on one side for that side to be named
_HUMPHREY_PATTERNS = ("24-2", "24-2C", "30-2")
_FINDINGS = {
    Finding.SLOW: ("Slow loss", Concern.NONE),
    Finding.EARLIER: ("Earlier loss", Concern.NONE),
    Finding.POSSIBLE: ("Possible loss", Concern.WATCH),
    Finding.RECENT: ("Possible recent loss", Concern.WATCH),
    Finding.PROGRESSING: ("Worsening", Concern.ALERT),
}


def where(local: LocalResult) -> str:
    if local.widespread:
        return "across the field"
    return f"in the {in_words(local.layout.clusters[k].lower() for k in local.worsening)} field"


def sentence(local: LocalResult, since: str) -> str:
    """For an eye whose MD shows no clear worsening."""
    tests = count(local.tests, "test") + since
    if local.finding is Finding.PROGRESSING:
        return (
            f"Points {where(local)} are worsening, on {tests}, though MD does not show it clearly."
        )
    if local.finding is Finding.SLOW:
        return f"Points {where(local)} are declining slowly, on {tests}."
    if local.finding is Finding.EARLIER:
        return f"Points {where(local)} worsened earlier, but little in the last five years."
    lately = " in the latest tests" if local.finding is Finding.RECENT else ""
    return f"Points {where(local)} may be worsening{lately}. Retest to be sure."


def defect_place(local: LocalResult, eye: Eye) -> str:
    """Such as "beside fixation in the superior nasal field". There must be a new defect."""
    assert local.new_defect is not None
    layout, points = local.layout, list(local.new_defect.points)
    across = ("right", "left") if eye is Eye.OU else ("temporal", "nasal")
    sides = [
        name
        for values, names in ((layout.y, ("superior", "inferior")), (layout.x, across))
        for sign, name in zip((1, -1), names, strict=True)
        if np.mean(sign * values[points] > 0) >= _MOST
    ]
    field = f"in the {' '.join(sides)} field" if sides else "in more than one quadrant"
    degrees = layout.eccentricity[points]
    if degrees.min() > _NEAR_FIXATION_DEGREES:
        return field
    fixation = f"{'beside' if degrees.min() <= BESIDE_FIXATION_DEGREES else 'near'} fixation"
    if degrees.mean() > _NEAR_FIXATION_DEGREES:
        return f"{field} and {fixation}"
    return f"{fixation} {field}" if sides else fixation


def defect_sentence(series: Series[FieldTest], local: LocalResult) -> str:
    """There must be a new defect."""
    defect = local.new_defect
    assert defect is not None
    tests = f"the last {defect.tests} tests" + ("" if _is_up_to_date(series) else " with points")
    return (
        f"A new defect {defect_place(local, series.key.eye)} shows in {tests}: "
        f"{count(len(defect.points), 'point')} fell by about {defect.depth_db:.0f} dB."
    )


def remarks(series: Series[FieldTest], local: LocalResult) -> list[Remark]:
    found = []
    if defect := local.new_defect:
        since = roughly(series.when_at(defect.years))
        text = f"Since {since}, {defect_place(local, series.key.eye)}"
        found.append(Remark("New defect", text, Concern.ALERT))
    label = "Points"
    if not _is_up_to_date(series):
        label += f" to {roughly(mapped_entries(series)[-1].test.when)}"
    named = local.layout.cluster_of[list(defect.points)] if defect else ()
    if local.finding in _FINDINGS and not set(local.worsening) <= set(named):
        words, concern = _FINDINGS[local.finding]
        found.append(Remark(label, f"{words} {where(local)}", concern))
    elif local.finding is Finding.NONE and not defect:
        found.append(Remark(label, "No clear local worsening"))
    if (lately := local.lately) and lately.cluster not in named:
        rate = f"{local.layout.clusters[lately.cluster].lower()} {signed(lately.rate)} dB/y"
        text = f"Faster in the last {lately.tests} tests: {rate}"
        found.append(Remark("Lately", text, Concern.WATCH))
    return found


def evidence(series: Series[FieldTest], local: LocalResult) -> list[Remark]:
    found = remarks(series, local)
    if local.p_value is not None and local.poplr_p is not None:
        shuffled = f"{_p(local.p_value)} for a trend, by shuffling the {local.tests} tests"
        found.append(Remark("By chance", shuffled, technical=True))
        poplr = f"{_p(local.poplr_p)}, by permutation of pointwise regression"
        found.append(Remark("PoPLR", poplr, technical=True))
    return found


def is_standard(series: Series[FieldTest], local: LocalResult) -> bool:
    """Whether the tests and points are of the sort on which the noise was measured."""
    return series.key.protocol in _HUMPHREY_PATTERNS and {*local.places} <= {*STANDARD_PLACES}


def assumptions(series: Series[FieldTest], local: LocalResult) -> str:
    """What the analysis of these points takes on trust. It is empty for the usual 24-2."""
    layout, found = local.layout, []
    patterns = sorted({entry.test.protocol for entry in mapped_entries(series)})
    if len(patterns) > 1:
        found.append(f"The {in_words(patterns)} tests are compared at {len(layout)} common points.")
    if not is_standard(series, local):
        offset = scale_offset_db(series)
        scale = f", on a scale {offset:.0f} dB lower" if offset else ""
        clusters = "quadrants" if layout.is_central else "those of the nearest 24-2 points"
        found.append(
            f"Noise is assumed to be as in a Humphrey 24-2 with size III{scale}. "
            f"The clusters are {clusters}."
        )
    return " ".join(found)


def key(series: Series[FieldTest], local: LocalResult) -> str:
    parts = (KEY if local.points else _NO_RATES, DEFECT_KEY if local.new_defect else "")
    return " ".join(filter(None, (*parts, assumptions(series, local))))


def why_none(*, pending: bool) -> str:
    if pending:
        return "The points are being analysed."
    return "No test of this eye that is in use has enough points to analyse."


def cluster_rows(local: LocalResult) -> list[tuple[str, ...]]:
    return [
        (name, *_cells(change)) if change else (name, "–", "at the floor", "–", "–")
        for name, change in zip(local.layout.clusters, local.clusters, strict=False)
    ]


def point_in_words(change: LocalChange | None) -> str:
    if change is None:
        return "No rate: at the floor, or not tested"
    return "{} dB/y (95%: {})\nLeast squares: {}\nChance of worsening: {}".format(*_cells(change))


def forecast_in_words(quantiles: tuple[float, float, float]) -> str:
    low, middle, high = (plain(db, 0) for db in quantiles)
    return f"Forecast {middle} dB; 9 tests in 10 fall from {low} to {high}"


def _is_up_to_date(series: Series[FieldTest]) -> bool:
    return mapped_entries(series)[-1].test is series.used[-1]


def _cells(change: LocalChange) -> tuple[str, str, str, str]:
    return (
        signed(change.rate, 2),
        span(change.low, change.high),
        signed(change.ols_rate, 2),
        chance(change.p_worsening),
    )


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"
