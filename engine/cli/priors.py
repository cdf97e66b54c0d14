"""The `prior` commands: fitting priors, and the clinic's library of them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from engine.cli import common
from engine.cli.common import new_app, open_clinic, present, print_table, say, with_progress
from engine.errors import SightcastError
from engine.importers.reading import Answers
from engine.measurements import Kind

if TYPE_CHECKING:
    from engine.clinic.library import Shelved

app = new_app("Fit population priors, and choose those that a clinic uses.")

Output = Annotated[Path, typer.Option("--output", "-o", help="The HDF5 file to write.")]
PriorName = Annotated[str, typer.Argument(help="An ID from `prior list`, or an HDF5 file.")]


@app.command()
@common.answering
def fit(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(help="A table of tests. Without it, the clinic's own eyes.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file to write. Without it, the clinic's library."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="For fields: mixture (the default), gaussian or student-t.")
    ] = None,
    frequencies: common.Frequencies = None,
    slope: common.Slope = None,
    kind: Annotated[Kind, typer.Option(help="Which of the clinic's tests.")] = Kind.FIELDS,
    protocol: common.ProtocolName = None,
    name: Annotated[str | None, typer.Option(help="What reports call the prior.")] = None,
    population: Annotated[str | None, typer.Option(help="Whom it describes, for reports.")] = None,
    *,
    answers: Answers,
) -> None:
    """Fit a prior, and print its parameters as CSV."""
    from engine.clinic import fitting
    from engine.clinic.estimating import series_of
    from engine.clinic.places import scratch_without_clinic
    from engine.fields.population.cohort import Cohort
    from engine.importers.files import naming, read_file
    from engine.inference.convergence import parameter_table
    from engine.inference.priors import save_prior
    from engine.wavefront.population.overview import coverage_in_words

    if output:
        common.check_output(output, ".h5")
    clinic = None if file and output else open_clinic(context)
    everyone: fitting.Everyone
    if file:
        with naming(file):
            reading = read_file(file, answers)
        kind, everyone = reading.kind, series_of(reading)
    elif clinic:
        everyone = with_progress(fitting.clinic_series(clinic, kind))
    population = population or (fitting.FILE_EYES if file else fitting.CLINIC_EYES)
    listed = common.parse_frequencies(frequencies)
    request = fitting.PriorRequest(name, population, model, listed, slope, protocol)
    scratch = clinic.scratch if clinic else scratch_without_clinic()
    prior = with_progress(fitting.fit_prior(kind, everyone, request, scratch))
    if prior.diagnostics:
        prior.diagnostics.require_convergence()
    if output:
        save_prior(output, prior)
    if clinic:
        cohort = Cohort.of(everyone, population, prior.protocol) if kind is Kind.FIELDS else None
        with_progress(fitting.keep_fitted(clinic, prior, cohort))
    print_table(parameter_table(prior))
    outcome = (
        prior.diagnostics or f"{prior.population.eyes:,} eyes. {coverage_in_words(prior)[:-1]}"
    )
    say(f"Saved {output or f'prior {prior.id} in the library'}: {outcome}.")


@app.command()
def published(
    test: Annotated[Literal["letters", "qcsf", "csv1000"], typer.Argument()], output: Output
) -> None:
    """Write a contrast prior that is built from published norms."""
    from engine.contrast.published import BUILDERS
    from engine.inference.priors import save_prior

    common.check_output(output, ".h5")
    prior = BUILDERS[test]()
    save_prior(output, prior)
    say("\n  ".join([f"Wrote {output}. Assumed:", *prior.assumptions]))


@app.command("list")
def list_priors(context: typer.Context) -> None:
    """Print the library as CSV."""
    from engine.clinic.library import shelf
    from engine.clinic.population import library_table

    print_table(library_table(shelf(open_clinic(context))))


@app.command()
def show(context: typer.Context, prior: PriorName) -> None:
    """Print a prior's parameters and diagnostics."""
    from engine.clinic.population import fit_exhibit

    present(fit_exhibit(common.find_prior(context, prior)))


@app.command("import")
def import_prior(context: typer.Context, file: Annotated[Path, typer.Argument()]) -> None:
    """Add a prior's file to the library, without using it yet."""
    from engine.clinic.library import keep
    from engine.inference.priors import load_prior

    prior = load_prior(file)
    keep(open_clinic(context), prior)
    say(f"Added “{prior.name}” as {prior.id}.")


@app.command()
def export(context: typer.Context, prior: PriorName, output: Output) -> None:
    """Write a prior as one file, which holds no patient data."""
    from engine.inference.priors import save_prior

    common.check_output(output, ".h5")
    save_prior(output, _shelved(context, prior).prior)
    say(f"Wrote {output}.")


@app.command()
def remove(context: typer.Context, prior: PriorName) -> None:
    """Take a prior out of the library."""
    from engine.clinic import library

    item = _shelved(context, prior)
    library.remove(open_clinic(context), item)
    say(f"Removed “{item.prior.name}”.")


@app.command()
def backtest(context: typer.Context, prior: PriorName) -> None:
    """Compare a prior with the current one, on patients left out of the fit."""
    from engine.clinic.population import backtest_switch

    present(with_progress(backtest_switch(open_clinic(context), _shelved(context, prior))).exhibit)


@app.command()
def use(
    context: typer.Context,
    prior: PriorName,
    even_if_worse: Annotated[
        bool, typer.Option("--even-if-worse", help="Switch whatever the backtest finds.")
    ] = False,
) -> None:
    """Backtest a prior, then make it the clinic's own for its protocol."""
    from engine.clinic.library import activate
    from engine.clinic.population import backtest_switch

    clinic, item = open_clinic(context), _shelved(context, prior)
    if not item.active:
        found = with_progress(backtest_switch(clinic, item))
        present(found.exhibit)
        if found.clearly_worse and not even_if_worse:
            raise SightcastError("Not switched. To switch all the same, give --even-if-worse.")
        activate(clinic, item.prior)
    say(f"The clinic uses “{item.prior.name}” for {item.prior.protocol} tests.")


def _shelved(context: typer.Context, name: str) -> "Shelved":
    from engine.clinic.library import find

    return find(open_clinic(context), name)
