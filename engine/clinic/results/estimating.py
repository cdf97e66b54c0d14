"""Analyses a file without storing anything."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from engine.clinic.results.priors_in_use import ActivePriors
from engine.errors import SightcastError, flag_of
from engine.inference.priors import Prior
from engine.kinds.interface import Kind, Views
from engine.kinds.registry import KINDS, kind_named, readers
from engine.reading.answers import Answers, Option
from engine.reading.files import naming
from engine.reading.reading import Reading, series_of
from engine.tasks import Progress, Task, part


def read_for_estimate(file: Path, prior: Prior | None, given: Answers, answers: Answers) -> Reading:
    for kind in KINDS:
        answers = answers.over(kind.implied_answers(prior, given))
    with naming(file):
        return replace(readers().read_file(file, answers), answers=answers)


def estimate(
    reading: Reading, scratch: Path, prior: Prior | None = None, given: Answers | None = None
) -> Task[Views]:
    """`given` holds the values of the kinds' options. Naming a prior asserts that the tests are
    of its protocol."""
    kind, given, shipped = kind_named(reading.kind), given or Answers(), ActivePriors()
    require_own_options(kind, given, lambda one: one.estimate_options)
    if prior and prior.kind != kind.name:
        raise SightcastError(
            f"The prior is for {prior.kind} tests, and the file holds {kind.name}."
        )
    if prior:
        prior.require_convergence()
    waiting: Views = [
        (patient_id, kind.view_type(series, prior or shipped.for_series(kind, series)))
        for patient_id, series in series_of(reading)
    ]
    waiting, views = kind.prepare_estimate(waiting, prior, given, reading.answers), []
    for index, (patient_id, view) in enumerate(waiting):
        yield Progress("Analysing", index / len(waiting))
        view = yield from part(view.analysed(scratch), index, len(waiting), "Analysing")
        if refinement := view.refined():
            view = yield from part(refinement, index, len(waiting), "Analysing")
        views.append((patient_id, view))
    return views


def require_own_options(
    kind: Kind, given: Answers, options_of: Callable[[Kind], Sequence[Option]]
) -> None:
    """Refuses an option that only other kinds of test have."""
    own = {option.name for option in options_of(kind)}
    for other in KINDS:
        for option in options_of(other):
            if option.name not in own and given.given.get(option.name) not in (
                None,
                option.default,
            ):
                raise SightcastError(
                    f"{flag_of(option.name)} is for {other.noun}, not {kind.noun}."
                )
