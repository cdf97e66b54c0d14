"""The command that analyses a file without a clinic."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from engine.cli.common import print_csv, say, with_progress
from engine.errors import SightcastError
from engine.inference.priors import load_prior
from engine.kinds.registry import kind_named, kind_with_table
from engine.reading.answers import Answers
from engine.reading.reading import listed


def estimate(
    file: Annotated[Path, typer.Argument(help="A table of tests, or a device's export.")],
    prior: Annotated[
        Path | None, typer.Option(help="A prior, in place of the shipped one.")
    ] = None,
    events: Annotated[
        Path | None, typer.Option(help="A table of events, such as surgery, for these eyes.")
    ] = None,
    *,
    estimate_options: Answers,
    table_options: Answers,
    answers: Answers,
) -> None:
    """Analyse a file and print the results as CSV. Nothing is stored."""
    from engine.clinic.locations import scratch_without_clinic
    from engine.clinic.outbound.exporting import as_csv, result_columns
    from engine.clinic.results import estimating

    if len(table_options.given) > 1:
        raise SightcastError(f"Give one of --{' and --'.join(table_options.given)} at a time.")
    named = load_prior(prior) if prior else None
    if events or estimating.names_a_table(estimate_options):
        # A column that is named may be the other table's.
        answers = answers.but(shared=["columns"])
    reading = estimating.read_for_estimate(file, named, estimate_options, answers)
    kind, table = kind_named(reading.kind), next(iter(table_options.given), reading.kind)
    if table not in kind.tables:
        raise SightcastError(f"--{table} is for {kind_with_table(table).noun}, not {kind.noun}.")
    if reading.notes:
        say(listed(reading.notes))
    timeline = list(reading.events)
    if events:
        found = estimating.read_event_file(events, answers)
        timeline += found.events
        strangers = sorted(found.people.keys() - reading.people.keys())
        if notes := [*found.notes, *(f"Patient {one} has no tests." for one in strangers)]:
            say(listed([f"{events.name}: {note}" for note in notes]))
    views = with_progress(
        estimating.estimate(reading, scratch_without_clinic(), named, estimate_options, timeline)
    )
    notes = [
        f"Patient {patient_id}, {view.series.key.eye}: {note}"
        for patient_id, view in views
        for note in view.notes()
    ]
    if notes:
        say(listed(notes))
    rows = [
        row
        for patient_id, own in itertools.groupby(views, key=lambda pair: pair[0])
        for row in kind.rows_of(table, [view for _, view in own], reading.people[patient_id])
    ]
    print_csv(as_csv(result_columns(table), rows))
    if failures := [view.summary.sentence for _, view in views if view.result is None]:
        raise SightcastError(f"{len(failures):,} of {len(views):,} series failed. {failures[0]}")
