"""The `prior` commands."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from engine.cli import common
from engine.cli.common import new_app, open_clinic, print_table, say, with_progress
from engine.errors import SightcastError

app = new_app("Fit population priors, and choose those that a clinic uses.")

Output = Annotated[Path, typer.Option("--output", "-o", help="The HDF5 file to write.")]


@app.command()
def fit(
    file: Annotated[Path, typer.Argument(help="A table of visual fields or contrast trials.")],
    output: Output,
    model: Annotated[str | None, typer.Option(help="For fields: gaussian.")] = None,
    frequencies: Annotated[
        str | None, typer.Option(help="For contrast: cycles per degree, such as 1,2,4,8.")
    ] = None,
    slope: Annotated[
        float | None, typer.Option(min=0.5, max=10, help="For contrast: the psychometric slope.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="What reports call the prior.")] = None,
    population: Annotated[
        str, typer.Option(help="Whom it describes, for reports.")
    ] = "Patients of an imported table",
    date_order: common.DateOrder = None,
    eye_codes: common.EyeCodes = None,
    contrast_unit: common.ContrastUnit = None,
    md_loss: common.MdLoss = None,
) -> None:
    """Fit a prior to a file, and print its parameters as CSV."""
    from engine.clinic.estimating import series_of
    from engine.clinic.exporting import as_csv
    from engine.clinic.fitting import PriorRequest, fit_prior
    from engine.clinic.folder import scratch_without_clinic
    from engine.importers.files import naming, read_file
    from engine.importers.reading import Answers
    from engine.inference.priors import save_prior

    common.check_output(output, ".h5")
    request = PriorRequest(name, population, model, _frequencies(frequencies), slope)
    with naming(file):
        reading = read_file(file, Answers(date_order, eye_codes, contrast_unit, md_loss))
    prior = with_progress(
        fit_prior(reading.kind, series_of(reading), request, scratch_without_clinic())
    )
    assert prior.diagnostics is not None
    prior.diagnostics.require_convergence()
    save_prior(output, prior)
    rows = [{"parameter": parameter.name, **asdict(parameter)} for parameter in prior.parameters]
    print_table(as_csv(("parameter", "mean", "sd", "r_hat", "ess"), rows))
    say(f"Wrote {output}: {prior.diagnostics}.")


@app.command()
def letters(output: Output) -> None:
    """Write the letter-test prior that is built from published norms."""
    from engine.contrast.norms import letter_prior
    from engine.inference.priors import save_prior

    common.check_output(output, ".h5")
    prior = letter_prior()
    save_prior(output, prior)
    say("\n  ".join([f"Wrote {output}. Assumed:", *prior.assumptions]))


@app.command()
def use(context: typer.Context, file: Annotated[Path, typer.Argument()]) -> None:
    """Make a prior the clinic's own for that prior's protocol."""
    from engine.clinic.library import activate
    from engine.inference.priors import load_prior

    prior = load_prior(file)
    activate(open_clinic(context), prior)
    say(f"The clinic now uses “{prior.name}” for {prior.protocol} tests.")


def _frequencies(listed: str | None) -> tuple[float, ...]:
    from engine.importers.cells import FREQUENCY, BadValueError

    try:
        return tuple(FREQUENCY(part) for part in (listed or "").replace(",", " ").split())
    except BadValueError as error:
        raise SightcastError(f"One of the frequencies “{listed}” {error}.") from error
