"""Sightcast's entry point: with no command it opens the window."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine import __version__
from engine.cli import common, population
from engine.cli.commands import app, run_app
from engine.cli.common import Paper, PaperSize, check_output, open_clinic, say, with_progress
from engine.cli.study import study_command
from engine.errors import SightcastError
from engine.measurements import Kind
from gui import desktop

if TYPE_CHECKING:
    from engine.exhibits import Exhibit

Pdf = Annotated[Path, typer.Option("--output", "-o", help="The PDF to write.")]


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    clinic: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The clinic's folder, if not the default.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    context.obj = clinic
    if version:
        print(f"Sightcast {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        if not desktop.has_display():
            raise SightcastError(
                "There is no display for the window. See `sightcast --help` for the commands that "
                "need none, or try `sightcast demo`."
            )
        desktop.start_qt(windows=True)
        from gui.application import run_window

        run_window(open_clinic(context, create=True))


@app.command()
def demo(context: typer.Context) -> None:
    """Open a simulated clinic, apart from real records. With no display, write a report."""
    from engine.clinic.analysis import analyse_charts, stale_charts
    from engine.clinic.demo import open_demo
    from engine.clinic.views import list_patients

    desktop.start_qt(windows=desktop.has_display())
    clinic = context.with_resource(open_demo(context.obj))
    if desktop.has_display():
        from gui.application import run_window

        return run_window(clinic)
    from engine.clinic.views import report_views
    from gui.report.document import write_report

    with_progress(analyse_charts(clinic, stale_charts(clinic)))
    first = next(listing.patient for listing in list_patients(clinic, "", 100) if listing.charts)
    output = clinic.folder / "demo-report.pdf"
    write_report(with_progress(report_views(clinic, first.key, list(Kind))), output)
    return say(f"There is no display, so the demo was analysed without one. Its report: {output}")


@app.command()
def report(
    context: typer.Context,
    patient: Annotated[str, typer.Argument(help="The patient's ID.")],
    output: Pdf,
    kind: Annotated[Kind | None, typer.Option(help="Only this kind of test.")] = None,
    outlook: Annotated[
        str, typer.Option(help="How far the outlook runs: years after the last test, or a date.")
    ] = "5",
    paper: Paper = None,
) -> None:
    """Write a patient's report: one page for each kind of test."""
    from engine.clinic.kinds import Viewpoint
    from engine.clinic.views import find_patient, report_views

    check_output(output, ".pdf")
    viewpoint = Viewpoint(common.parse_horizon(outlook))
    clinic = open_clinic(context)
    key = find_patient(clinic, patient).key
    views = with_progress(report_views(clinic, key, [kind] if kind else list(Kind)))
    desktop.start_qt(windows=False)
    from gui.report.document import write_report

    write_report([view.seen_from(viewpoint) for view in views], output, paper)
    say(f"Wrote {output}.")


@population.app.command("report")
def population_report(
    context: typer.Context,
    output: Pdf,
    file: population.Source = None,
    prior: population.Priors = None,
    protocol: common.ProtocolName = None,
    date_order: common.DateOrder = None,
    paper: Paper = None,
) -> None:
    """Write all of these analyses, with their charts, as a PDF."""
    from engine.clinic.population import every_exhibit, report_subject

    check_output(output, ".pdf")
    inquiry = population.inquiry_of(context, file, prior, protocol, date_order)
    exhibits = with_progress(every_exhibit(inquiry))
    subject = report_subject(inquiry.prior, inquiry.cohort.description)
    _write_pdf("Population report", subject, exhibits, output, paper)


def _write_pdf(
    title: str, subject: str, exhibits: Sequence["Exhibit"], path: Path, paper: PaperSize | None
) -> None:
    desktop.start_qt(windows=False)
    from gui.report.exhibits import write_exhibits

    write_exhibits(title, subject, exhibits, path, paper)
    say(f"Wrote {path}.")


app.command()(study_command(_write_pdf))


def main() -> None:
    run_app(app)


if __name__ == "__main__":
    main()
