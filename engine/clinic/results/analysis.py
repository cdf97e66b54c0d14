"""Brings stale results up to date."""

import shutil
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from engine.clinic.folder import Clinic
from engine.clinic.kinds import ANALYSTS
from engine.clinic.library import ActivePriors
from engine.clinic.results import (
    ChartResult,
    Outcome,
    input_hash,
    read_result,
    read_series,
    write_result,
)
from engine.errors import DamagedFileError, FitError
from engine.files import discard
from engine.inference.priors import Prior
from engine.measurements import Kind, Series
from engine.records import charts, patients
from engine.records.charts import ChartKey, Publication
from engine.summary import FAILED, Concern, Headline
from engine.tasks import Progress, Task, part

_COURSE_TESTS = 20


def stale_charts(clinic: Clinic, patient_key: int | None = None) -> list[ChartKey]:
    with clinic.db.reading() as db:
        return charts.stale(db, ActivePriors.of(clinic, db).methods, patient_key)


def retry_failed(clinic: Clinic) -> None:
    with clinic.db.writing() as db:
        charts.withdraw_failed(db)


def analyse_charts(clinic: Clinic, keys: Sequence[ChartKey]) -> Task[int]:
    """Returns how many charts hold a failed fit. One that another process is on is waited for."""
    waiting, failures, turned_away = deque(keys), 0, 0
    while waiting:
        done, chart = len(keys) - len(waiting), waiting.popleft()
        yield Progress("Analysing", done / len(keys), waiting=turned_away > len(waiting))
        succeeded = yield from part(analyse_chart(clinic, chart), done, len(keys), "Analysing")
        turned_away = turned_away + 1 if succeeded is None else 0
        if succeeded is None:
            waiting.append(chart)
        failures += succeeded is False
    return failures


def analyse_chart(clinic: Clinic, chart: ChartKey) -> Task[bool | None]:
    """Returns false if a fit failed, and None if another process is on this chart."""
    job = chart.patient_key * len(Kind) + list(Kind).index(chart.kind)
    with clinic.db.claim(job) as granted:
        return (yield from _analyse(clinic, chart)) if granted else None


def _analyse(clinic: Clinic, chart: ChartKey) -> Task[bool]:
    """A result overtaken by an edit is dropped, not published."""
    with clinic.db.reading() as db:
        priors = ActivePriors.of(clinic, db)
        patient = patients.get(db, chart.patient_key)
        state = charts.state(db, chart, priors.methods)
        if patient is None or state is None or state.current:
            return True
        series = read_series(db, patient, chart.kind)
    clinic.require_folder()
    analyst, method = ANALYSTS[chart.kind], priors.methods[chart.kind]
    earlier = _earlier_outcomes(clinic, chart, state.file)
    outcomes, refinements = [], {}
    for index, one in enumerate(series):
        prior = priors.for_series(chart.kind, one)
        outcome = earlier.get((one.fingerprint, prior.id if prior else None))
        if outcome is None:
            task = outcome_of(analyst.analyse(one, prior, clinic.scratch), one, prior)
            outcome = yield from part(task, index, len(series))
        outcomes.append(outcome)
        if refinement := refinement_of(chart.kind, one, outcome, prior):
            refinements[index] = refinement

    def publish(*, interim: bool) -> None:
        digest = input_hash(series, method)
        result = ChartResult(chart.kind, analyst.model_version, digest, tuple(outcomes))
        pairs = zip(series, outcomes, strict=True)
        publication = Publication(
            chart=chart,
            revision=state.revision,
            method=method,
            input_hash=digest,
            file=write_result(clinic, chart, result),
            failed=any(outcome.failure for outcome in outcomes),
            headlines=tuple(headline_of(chart.kind, *pair) for pair in pairs),
            interim=interim,
        )
        _publish(clinic, publication)

    if refinements:
        publish(interim=True)
        yield Progress("Analysing", 0.0, milestone=True)
    for place, (index, refinement) in enumerate(refinements.items()):
        outcomes[index] = yield from part(refinement, place, len(refinements))
    publish(interim=False)
    return not any(outcome.failure for outcome in outcomes)


def outcome_of(task: Task[Any], series: Series[Any], prior: Prior | None) -> Task[Outcome[Any]]:
    result = failure = None
    try:
        result = yield from task
    except FitError as error:
        failure = str(error)
    label = prior.label if prior else None
    return Outcome(series.key.eye, series.key.protocol, series.fingerprint, label, result, failure)


def refinement_of(
    kind: Kind, series: Series[Any], outcome: Outcome[Any], prior: Prior | None
) -> Task[Outcome[Any]] | None:
    task = outcome.result and ANALYSTS[kind].refinement(series, outcome.result)
    return outcome_of(task, series, prior) if task else None


def headline_of(kind: Kind, series: Series[Any], outcome: Outcome[Any]) -> Headline:
    if outcome.result is None:
        return Headline(series.key.eye, FAILED, Concern.WATCH)
    course = list(ANALYSTS[kind].course(series, outcome.result))[-_COURSE_TESTS:]
    places = [
        (index if test.basis == "test" else round(series.years_at(test.when), 2), round(value, 3))
        for index, (test, value) in enumerate(course)
    ]
    return replace(ANALYSTS[kind].headline(series, outcome.result), course=tuple(places))


def _earlier_outcomes(
    clinic: Clinic, chart: ChartKey, file: str | None
) -> dict[tuple[str, str | None], Outcome[Any]]:
    """What need not be fitted again: editing one eye leaves the other's result as it was."""
    with suppress(DamagedFileError):
        earlier = read_result(clinic, chart, file).content if file else None
        if earlier and earlier.model_version == ANALYSTS[chart.kind].model_version:
            return {
                (outcome.fingerprint, outcome.prior.id if outcome.prior else None): outcome
                for outcome in earlier.outcomes
                if not outcome.failure
            }
    return {}


def _publish(clinic: Clinic, publication: Publication) -> None:
    patient_key = publication.chart.patient_key
    with clinic.db.writing() as db:
        # Under a prior that was replaced meanwhile, it would overwrite the right result.
        in_force = ActivePriors.of(clinic, db).methods[publication.chart.kind] == publication.method
        unused = charts.publish(db, publication) if in_force else publication.file
        erased = patients.get(db, patient_key) is None
    folder = clinic.results_folder(patient_key)
    if erased:
        shutil.rmtree(folder, ignore_errors=True)
    elif unused:
        discard(folder / unused)
