"""The `population` commands: the Population page's analyses, as tables."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from engine.cli import common
from engine.cli.common import new_app, open_clinic, present, say, with_progress
from engine.measurements import Kind

if TYPE_CHECKING:
    from engine.clinic.population import Inquiry
    from engine.fields.population.cohort import Cohort

app = new_app("Examine a visual field prior on the clinic's eyes, or on a file's.")

Source = Annotated[
    Path | None, typer.Argument(help="A table of visual fields. Without it, the clinic's eyes.")
]
Priors = Annotated[
    list[str] | None,
    typer.Option(
        "--prior",
        help="An ID or a file; by default the prior in use. Give it again for those to compare.",
    ),
]

_HELP = {
    "checks": "Posterior predictive checks.",
    "slopes": "Each eye's intercept and rate, beside least squares and another prior.",
    "risks": "Progression against baseline age, IOP and MD.",
    "compare": "PSIS-LOO of the priors that were fitted to these eyes.",
}


def _add_analysis(name: str) -> None:
    @app.command(name, help=_HELP[name])
    def command(
        context: typer.Context,
        file: Source = None,
        prior: Priors = None,
        protocol: common.ProtocolName = None,
        date_order: common.DateOrder = None,
    ) -> None:
        from engine.clinic.population import ANALYSES

        present(
            with_progress(ANALYSES[name](inquiry_of(context, file, prior, protocol, date_order)))
        )


for _name in _HELP:
    _add_analysis(_name)


@app.command()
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
    date_order: common.DateOrder = None,
) -> None:
    """Fit Anderson's three families to distributions of least-squares rates."""
    from engine.clinic import population
    from engine.fields.population.fitting import slope_histogram
    from engine.fields.population.rate_distributions import compare_families
    from engine.importers.reading import Answers
    from engine.inference.priors import save_prior

    if output:
        common.check_output(output, ".h5")
    histograms = [
        histogram
        for file in files or ()
        for histogram in population.file_histograms(file, Answers(date_order), protocol)
    ]
    if not files:
        cohort = _cohort(context, None, protocol, date_order)
        histograms, protocol = [slope_histogram(cohort)], cohort.pattern
    found = with_progress(compare_families(histograms, protocol))
    present(found.exhibit, table)
    if save or output:
        family = save if save and save != "best" else next(iter(found.shapes))
        prior = population.rates_as_prior(found, family)
        if output:
            save_prior(output, prior)
        else:
            with_progress(population.keep_rates(open_clinic(context), prior, found))
        say(f"Saved “{prior.name}” as {output or prior.id}.")


def inquiry_of(
    context: typer.Context,
    file: Path | None,
    names: list[str] | None,
    pattern: str | None,
    date_order: common.DateOrder,
) -> "Inquiry":
    from engine.clinic.library import Shelved, shelf, shipped_shelf
    from engine.clinic.population import inquiry, prior_in_use

    cohort = _cohort(context, file, pattern, date_order)
    known = shelf(open_clinic(context)) if context.obj or not file else shipped_shelf()
    named = [common.find_prior(context, name) for name in names or ()]
    known += [Shelved(prior, shipped=False, active=False) for prior in named]
    first = named[0] if named else prior_in_use(known, cohort.pattern)
    return inquiry(known, first, cohort, named[1] if len(named) > 1 else None)


def _cohort(
    context: typer.Context, file: Path | None, pattern: str | None, date_order: common.DateOrder
) -> "Cohort":
    from engine.clinic.fitting import CLINIC_EYES, FILE_EYES, clinic_series
    from engine.clinic.population import file_series
    from engine.fields.population.cohort import Cohort
    from engine.importers.reading import Answers

    if file:
        return Cohort.of(with_progress(file_series(file, Answers(date_order))), FILE_EYES, pattern)
    everyone = with_progress(clinic_series(open_clinic(context), Kind.FIELDS))
    return Cohort.of(everyone, CLINIC_EYES, pattern)
