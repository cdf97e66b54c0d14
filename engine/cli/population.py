"""The `population` commands: the Population page's analyses, as tables."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from engine.cli import common
from engine.cli.common import new_app, open_clinic, present, say, with_progress
from engine.errors import SightcastError
from engine.importers.reading import Answers
from engine.measurements import ABERROMETRY, Kind

if TYPE_CHECKING:
    from engine.clinic.aberrations import Survey
    from engine.clinic.fitting import Everyone
    from engine.clinic.population import Inquiry
    from engine.inference.priors import Prior

app = new_app("Examine the visual fields or wavefronts of the clinic, or of a file.")

Source = Annotated[
    Path | None, typer.Argument(help="A table of tests. Without it, the clinic's eyes.")
]
Priors = Annotated[
    list[str] | None,
    typer.Option(
        "--prior",
        help="An ID or a file; by default the prior in use. Give it again for those to compare.",
    ),
]

_HELP = {
    "checks": "Posterior predictive checks or, for wavefronts, the coverage of a reference.",
    "slopes": "Each eye's intercept and rate, beside least squares and another prior.",
    "risks": "Progression against baseline age, IOP and MD.",
    "compare": "PSIS-LOO of the priors that were fitted to these eyes.",
}
_WAVEFRONT_HELP = {
    "describe": "Wavefronts: descriptive statistics. Tables: modes, eyes.",
    "regressions": "Wavefronts: each mode on age, on refraction and on pupil size.",
    "clusters": "Wavefronts: clusters of modes. Tables: clusters, members, choice, permutation.",
    "quantiles": "Wavefronts: quantile regression. Tables: quantiles, spread.",
}


def _add_analysis(name: str) -> None:
    @app.command(name, help=_HELP[name])
    @common.answering
    def command(
        context: typer.Context,
        file: Source = None,
        prior: Priors = None,
        protocol: common.ProtocolName = None,
        *,
        answers: Answers,
    ) -> None:
        from engine.clinic.population import examine

        present(with_progress(examine(name, inquiry_for(context, file, prior, protocol, answers))))


def _add_wavefront_analysis(name: str) -> None:
    @app.command(name, help=_WAVEFRONT_HELP[name])
    @common.answering
    def command(
        context: typer.Context,
        file: Source = None,
        table: Annotated[str | None, typer.Option(help="Which to print, if not the first.")] = None,
        *,
        answers: Answers,
    ) -> None:
        from engine.clinic.population import examine

        asked = inquiry_for(context, file, None, ABERROMETRY, answers)
        exhibit = with_progress(examine(name, asked))
        if table not in (None, *(names := [one.name for one in exhibit.tables])):
            raise SightcastError(f"The table must be {' or '.join(names)}, not {table}.")
        present(exhibit, table)


for _name in _HELP:
    _add_analysis(_name)
for _name in _WAVEFRONT_HELP:
    _add_wavefront_analysis(_name)


@app.command()
@common.answering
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
    from engine.clinic import population
    from engine.fields.population.cohort import Cohort
    from engine.fields.population.fitting import slope_histogram
    from engine.fields.population.rate_distributions import compare_families
    from engine.inference.priors import save_prior

    if output:
        common.check_output(output, ".h5")
    histograms = [
        histogram
        for file in files or ()
        for histogram in population.file_histograms(file, answers, protocol)
    ]
    if not files:
        cohort = Cohort.of(*_everyone(context, None, answers, Kind.FIELDS), protocol)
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


def inquiry_for(
    context: typer.Context,
    file: Path | None,
    names: list[str] | None,
    pattern: str | None,
    answers: Answers,
) -> "Inquiry | Survey":
    """Of wavefronts where the file, the protocol or the prior says so."""
    from engine.clinic import library
    from engine.clinic.aberrations import Survey
    from engine.clinic.population import inquiry
    from engine.fields.population.cohort import Cohort
    from engine.wavefront.population.cohort import Eyes

    named = [common.find_prior(context, name) for name in names or ()]
    kinds = [Kind.FIELDS, Kind.WAVEFRONT]
    if ABERROMETRY in (pattern, *(prior.protocol for prior in named[:1])):
        kinds.remove(Kind.FIELDS)
    everyone, description = _everyone(context, file, answers, *kinds)
    kind = everyone[0][1].entries[0].test.kind if everyone else kinds[0]
    clinic = open_clinic(context) if context.obj.given or not file else None

    def prior_for(protocol: str) -> "Prior":
        prior = named[0] if named else library.active_priors(clinic).for_protocol(kind, protocol)
        assert prior is not None
        return prior

    if kind is Kind.WAVEFRONT:
        return Survey(prior_for(ABERROMETRY), Eyes.of(everyone, description))
    cohort = Cohort.of(everyone, description, pattern)
    known = library.shelf(clinic) if clinic else library.shipped_shelf()
    known += [library.Shelved(prior, shipped=False, active=False) for prior in named]
    return inquiry(known, prior_for(cohort.pattern), cohort, named[1] if len(named) > 1 else None)


def _everyone(
    context: typer.Context, file: Path | None, answers: Answers, *kinds: Kind
) -> tuple["Everyone", str]:
    """A file's tests, of any of `kinds`, or the clinic's of the first; and their description."""
    from engine.clinic.fitting import CLINIC_EYES, FILE_EYES, clinic_series
    from engine.clinic.population import file_series

    if file:
        return with_progress(file_series(file, answers, *kinds)), FILE_EYES
    return with_progress(clinic_series(open_clinic(context), kinds[0])), CLINIC_EYES
