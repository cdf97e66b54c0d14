"""Analyses a file without storing anything."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from engine.clinic.analysis import outcome_of, refinement_of
from engine.clinic.library import ActivePriors
from engine.clinic.views import EyeView
from engine.contrast import analysis as contrast
from engine.contrast.norms import protocol_of
from engine.errors import SightcastError
from engine.fields import analysis as fields
from engine.importers.cells import PUPIL
from engine.importers.reading import Reading
from engine.inference.priors import Prior
from engine.measurements import (
    Entry,
    Eye,
    FieldTest,
    Kind,
    Series,
    Test,
    WavefrontTest,
    When,
    group_series,
)
from engine.summary import moment
from engine.tasks import Progress, Task, at_once, part
from engine.wavefront import analysis as wavefront
from engine.wavefront.verdict import verdict_on


def series_of(reading: Reading) -> list[tuple[str, Series[Any]]]:
    """Each series with its patient's ID, exactly as a clinic would hold it."""
    entries: dict[str, list[Entry[Test]]] = defaultdict(list)
    for found in reading.tests:
        entries[found.patient_id].append(Entry(found.test, found.test.default_exclusion))
    return [
        (patient_id, series)
        for patient_id, own in entries.items()
        for series in group_series(own, birth_date=reading.people[patient_id].birth_date)
    ]


def estimate(
    reading: Reading,
    scratch: Path,
    prior: Prior | None = None,
    visits: Mapping[tuple[str, Eye], When] | None = None,
    method: contrast.Method = "hierarchical",
    pupil_mm: float | None = None,
) -> Task[list[tuple[str, EyeView]]]:
    """Naming a prior asserts that the tests are of its protocol."""
    everything = series_of(reading)
    _check_request(reading.kind, everything, prior, visits, method)
    if pupil_mm is not None:
        _check_pupil(reading, pupil_mm)
    shipped = ActivePriors()
    views = []
    for index, (patient_id, series) in enumerate(everything):
        yield Progress("Analysing", index / len(everything))
        own = prior or shipped.for_series(reading.kind, series)
        task: Task[Any]
        if reading.kind is Kind.CONTRAST:
            task = contrast.analyse(series, own, scratch, method)
        elif reading.kind is Kind.WAVEFRONT:
            assert own is not None
            task = at_once(partial(wavefront.analyse, series, own, pupil_mm))
        else:
            assert own is not None
            visit = (visits or {}).get((patient_id, series.key.eye))
            next_years = _years_to(visit, series, patient_id) if visit else None
            task = at_once(partial(fields.analyse, series, own, next_years))
        outcome = yield from part(
            outcome_of(task, series, own), index, len(everything), "Analysing"
        )
        if refinement := refinement_of(reading.kind, series, outcome, own):
            outcome = yield from part(refinement, index, len(everything), "Analysing")
        views.append((patient_id, EyeView(reading.kind, series, outcome, own)))
    return views


def _check_request(
    kind: Kind,
    everything: list[tuple[str, Series[Any]]],
    prior: Prior | None,
    visits: Mapping[tuple[str, Eye], When] | None,
    method: str,
) -> None:
    tests = {Kind.FIELDS: "visual fields", Kind.CONTRAST: "contrast trials"}.get(kind, "wavefronts")
    if kind is not Kind.CONTRAST and method != "hierarchical":
        raise SightcastError(f"The {method} method is for contrast trials, not {tests}.")
    if kind is not Kind.FIELDS and visits:
        raise SightcastError(f"Next visits are forecast for visual fields, not {tests}.")
    if prior is None:
        return
    if prior.kind is not kind:
        raise SightcastError(f"The prior is for {prior.kind} tests, and the file holds {kind}.")
    prior.require_convergence()
    if kind is Kind.CONTRAST and not all(contrast.applies_to(prior, s) for _, s in everything):
        protocol = protocol_of(prior)
        raise SightcastError(
            f"The prior is for tests with {protocol.alternatives} alternatives at "
            f"{protocol.frequencies_cpd[0]:g} to {protocol.frequencies_cpd[-1]:g} cpd, "
            "and the file has others."
        )


def _check_pupil(reading: Reading, pupil_mm: float) -> None:
    tests = [found.test for found in reading.tests if isinstance(found.test, WavefrontTest)]
    if not tests:
        raise SightcastError("A pupil size is for wavefronts, and the file holds none.")
    if not pupil_mm >= PUPIL.low:
        raise SightcastError(f"The pupil must be at least {PUPIL.low} mm, not {pupil_mm:g}.")
    if (largest := max(test.pupil_mm for test in tests)) < pupil_mm:
        raise SightcastError(
            f"A wavefront is never extrapolated to a larger pupil. The largest in the file is "
            f"{largest:g} mm, and {pupil_mm:g} mm was asked for."
        )


def wavefront_notes(views: Sequence[tuple[str, EyeView]], pupil_mm: float | None) -> list[str]:
    """Why a test has no expected values, or has another pupil than was asked for."""
    notes = []
    for patient_id, view in views:
        who = f"Patient {patient_id}, {view.series.key.eye}"
        for index, test in enumerate(view.result.tests):
            if pupil_mm and (measured := test.wavefront.pupil_mm) < pupil_mm:
                notes.append(f"{who}: kept at its own {measured:g} mm, and not extrapolated.")
            if test.p_overall is None:
                words, sentence, _ = verdict_on(view.series, view.result, index)
                notes.append(f"{who}: {words.lower()}: {sentence}")
    return notes


def _years_to(visit: When, series: Series[FieldTest], patient_id: str) -> float:
    """Reckoned from the last test, by the first measure of time that the two share."""
    last = series.entries[-1].test.when
    if visit.date and last.date:
        gap = visit.position - last.position
    elif visit.years is not None:
        gap = visit.years - (series.years_at(last) if last.years is None else last.years)
    elif visit.age is not None and last.age is not None:
        gap = visit.age - last.age
    else:
        raise SightcastError(
            f"The next visit of patient {patient_id} has {visit.basis}, but the tests do not."
        )
    if gap < -1e-9:
        raise SightcastError(
            f"The next visit of patient {patient_id} ({moment(visit)}) is before the last test."
        )
    return series.years_at(last) + gap
