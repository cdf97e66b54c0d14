"""The command that analyses a file without a clinic."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.cli import common
from engine.cli.common import print_csv, say, with_progress
from engine.errors import SightcastError
from engine.importers.reading import Answers
from engine.measurements import LETTER_ALTERNATIVES, Kind


@common.answering
def estimate(
    file: Annotated[Path, typer.Argument(help="A table of fields, contrast trials or wavefronts.")],
    prior: Annotated[
        Path | None, typer.Option(help="A prior, in place of the shipped one.")
    ] = None,
    visits: Annotated[Path | None, typer.Option(help="A table of each eye's next visit.")] = None,
    method: Annotated[
        Literal["hierarchical", "independent", "parametric"],
        typer.Option(help="For contrast trials."),
    ] = "hierarchical",
    pupil: Annotated[
        float | None,
        typer.Option(
            metavar="MM",
            help="For wavefronts: the pupil to rescale to; by default, the reference's.",
        ),
    ] = None,
    *,
    answers: Answers,
) -> None:
    """Analyse a file and print the results as CSV. Nothing is stored."""
    from engine.clinic import estimating
    from engine.clinic.exporting import as_csv, result_columns, result_rows
    from engine.clinic.places import scratch_without_clinic
    from engine.contrast.norms import protocol_of
    from engine.importers.files import naming, read_file, read_visits
    from engine.importers.reading import listed
    from engine.inference.priors import load_prior

    answers = replace(answers, pupil_mm=answers.pupil_mm or pupil)
    named = load_prior(prior) if prior else None
    alternatives = LETTER_ALTERNATIVES
    if named and named.kind is Kind.CONTRAST:
        alternatives = protocol_of(named).alternatives or alternatives
    with naming(file):
        reading = read_file(file, answers, alternatives)
    next_visits = None
    if visits:
        with naming(visits):
            next_visits = read_visits(visits, answers)
    if reading.notes:
        say(listed(reading.notes))
    task = estimating.estimate(reading, scratch_without_clinic(), named, next_visits, method, pupil)
    views = with_progress(task)
    if reading.kind is Kind.WAVEFRONT and (notes := estimating.wavefront_notes(views, pupil)):
        say(listed(notes))
    rows = [row for patient_id, view in views for row in result_rows(patient_id, view)]
    print_csv(as_csv(result_columns(reading.kind), rows))
    if failures := [view.summary.sentence for _, view in views if view.result is None]:
        raise SightcastError(f"{len(failures):,} of {len(views):,} series failed. {failures[0]}")
