"""The `prior` commands: fitting priors, and the clinic's library of them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.cli import common
from engine.cli.common import new_app, open_clinic, present, print_table, say, with_progress
from engine.cli.options import add
from engine.errors import SightcastError
from engine.kinds.population import Eyes, PriorRequest
from engine.kinds.registry import KINDS, kind_named
from engine.reading.answers import Answers

if TYPE_CHECKING:
    from engine.clinic.population.library import LibraryEntry


Output = Annotated[Path, typer.Option("--output", "-o", help="The HDF5 file to write.")]
PriorName = Annotated[str, typer.Argument(help="An ID from `prior list`, or an HDF5 file.")]


def prior_commands() -> typer.Typer:
    app = new_app("Fit population priors, and choose those that a clinic uses.")
    add(app, list_priors, "list")
    add(app, import_prior, "import")
    for command in (fit, show, export, remove, backtest, use):
        add(app, command)
    return app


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
        str | None,
        typer.Option(help="Where the kind of test has several. The first is the default."),
    ] = None,
    kind: Annotated[str, typer.Option(help="Which of the clinic's tests.")] = KINDS[0].name,
    protocol: common.ProtocolName = None,
    name: Annotated[str | None, typer.Option(help="What reports call the prior.")] = None,
    population: Annotated[str | None, typer.Option(help="Whom it describes, for reports.")] = None,
    *,
    fit_options: Answers,
    answers: Answers,
) -> None:
    """Fit a prior, and print its parameters as CSV."""
    from engine.cli.population import eyes_of
    from engine.clinic.locations import scratch_without_clinic
    from engine.clinic.population import fitting
    from engine.inference.convergence import parameter_table
    from engine.inference.priors import save_prior

    if output:
        common.check_output(output, ".h5")
    clinic = None if file and output else open_clinic(context)
    tested, eyes = eyes_of(context, file, answers, KINDS if file else [kind_named(kind)])
    eyes = Eyes(eyes.everyone, population or eyes.description, protocol)
    scratch = clinic.scratch if clinic else scratch_without_clinic()
    request = PriorRequest(name, model, fit_options)
    prior = with_progress(fitting.fit_prior(tested, eyes, request, scratch))
    if prior.diagnostics:
        prior.diagnostics.require_convergence()
    if output:
        save_prior(output, prior)
    if clinic:
        with_progress(fitting.keep_fitted(clinic, prior, eyes))
    print_table(parameter_table(prior))
    outcome = fitting.work_of(tested).fit_in_words(prior)
    say(f"Saved {output or f'prior {prior.id} in the library'}: {outcome}.")


def list_priors(context: typer.Context) -> None:
    """Print the library as CSV."""
    from engine.clinic.population.examining import library_table
    from engine.clinic.population.library import entries

    print_table(library_table(entries(open_clinic(context))))


def show(context: typer.Context, prior: PriorName) -> None:
    """Print a prior's parameters and diagnostics."""
    from engine.clinic.population.examining import describe

    present(describe(common.find_prior(context, prior)))


def import_prior(context: typer.Context, file: Annotated[Path, typer.Argument()]) -> None:
    """Add a prior's file to the library, without using it yet."""
    from engine.clinic.population.library import keep
    from engine.inference.priors import load_prior

    prior = load_prior(file)
    keep(open_clinic(context), prior)
    say(f"Added “{prior.name}” as {prior.id}.")


def export(context: typer.Context, prior: PriorName, output: Output) -> None:
    """Write a prior as one file, which holds no patient data."""
    from engine.inference.priors import save_prior

    common.check_output(output, ".h5")
    save_prior(output, _in_library(context, prior).prior)
    say(f"Wrote {output}.")


def remove(context: typer.Context, prior: PriorName) -> None:
    """Take a prior out of the library."""
    from engine.clinic.population import library

    item = _in_library(context, prior)
    library.remove(open_clinic(context), item)
    say(f"Removed “{item.prior.name}”.")


def backtest(context: typer.Context, prior: PriorName) -> None:
    """Compare a prior with the current one, on patients left out of the fit."""
    from engine.clinic.population.examining import backtest_switch

    present(
        with_progress(backtest_switch(open_clinic(context), _in_library(context, prior))).writeup
    )


def use(
    context: typer.Context,
    prior: PriorName,
    even_if_worse: Annotated[
        bool, typer.Option("--even-if-worse", help="Switch whatever the backtest finds.")
    ] = False,
) -> None:
    """Backtest a prior, then make it the clinic's own for its protocol."""
    from engine.clinic.population.examining import backtest_switch
    from engine.clinic.population.library import activate

    clinic, item = open_clinic(context), _in_library(context, prior)
    if not item.active:
        found = with_progress(backtest_switch(clinic, item))
        present(found.writeup)
        if found.clearly_worse and not even_if_worse:
            raise SightcastError("Not switched. To switch all the same, give --even-if-worse.")
        activate(clinic, item.prior)
    say(f"The clinic uses “{item.prior.name}” for {item.prior.protocol} tests.")


def _in_library(context: typer.Context, name: str) -> "LibraryEntry":
    from engine.clinic.population.library import find

    return find(open_clinic(context), name)
