"""The commands that only visual fields have."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.cli import common
from engine.cli.common import open_clinic, present, say, with_progress
from engine.cli.population import eyes_of
from engine.kinds.fields.kind import FIELDS
from engine.kinds.registry import readers
from engine.reading.answers import Answers


def rates(
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Histograms, or tables of fields. Without any, the clinic's eyes."),
    ] = None,
    table: Annotated[
        Literal["families", "limits", "bins"], typer.Option(help="Which table to print.")
    ] = "families",
    save: Annotated[
        Literal["best", "gaussian", "cauchy", "secant"] | None,
        typer.Option(help="Make this family's fit a prior, in the library or in --output."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="An HDF5 file.")] = None,
    protocol: common.ProtocolName = None,
    *,
    answers: Answers,
) -> None:
    """Fit Anderson's three families to distributions of least-squares rates."""
    from engine.clinic.population.fitting import keep_prior
    from engine.inference.priors import save_prior
    from engine.kinds.fields.population import rate_priors
    from engine.kinds.fields.population.fitting import slope_histogram
    from engine.kinds.fields.population.rate_distributions import compare_families
    from engine.kinds.fields.population.work import cohort_of

    if output:
        common.check_output(output, ".h5")
    histograms = [
        histogram
        for file in files or ()
        for histogram in rate_priors.file_histograms(file, readers(), answers, protocol)
    ]
    if not files:
        cohort = cohort_of(replace(eyes_of(context, None, answers, [FIELDS])[1], protocol=protocol))
        histograms, protocol = [slope_histogram(cohort)], cohort.pattern
    found = with_progress(compare_families(histograms, protocol))
    present(found.writeup, table)
    if save or output:
        family = save if save and save != "best" else next(iter(found.shapes))
        prior = rate_priors.rates_as_prior(found, family)
        if output:
            save_prior(output, prior)
        else:
            with_progress(
                keep_prior(open_clinic(context), prior, partial(rate_priors.are_rates_of, found))
            )
        say(f"Saved “{prior.name}” as {output or prior.id}.")
