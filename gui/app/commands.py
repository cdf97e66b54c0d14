"""Completes the command line with the commands that need Qt."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine import __version__
from engine.cli import common, population
from engine.cli.admin import doctor_command
from engine.cli.commands import app
from engine.cli.common import Paper, PaperSize, check_output, open_clinic, say, with_progress
from engine.cli.study import study_command
from engine.importers.reading import Answers
from engine.measurements import Kind
from gui import desktop
from gui.launching import open_own_clinic, open_window

if TYPE_CHECKING:
    from engine.exhibits import Exhibit

__all__ = ["app"]

Pdf = Annotated[Path, typer.Option("--output", "-o", help="The PDF to write.")]


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    clinic: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The clinic's folder, if not the default.")
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Your database role, for a shared clinic.")
    ] = None,
    from_menu: Annotated[bool, typer.Option("--from-menu", hidden=True)] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    context.obj = common.Target(clinic, user)
    if version:
        print(f"Sightcast {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        open_own_clinic(clinic, user, from_menu=from_menu)


@app.command()
def demo(context: typer.Context) -> None:
    """Open a simulated clinic, apart from real records. With no display, write a report."""
    from engine.clinic.analysis import analyse_charts, stale_charts
    from engine.clinic.demo import open_demo
    from engine.clinic.views import list_patients, report_views

    if desktop.has_display():
        from_menu = context.find_root().params["from_menu"]
        return open_window(lambda _: open_demo(context.obj.given), None, from_menu=from_menu)
    desktop.start_qt(windows=False)
    clinic = context.with_resource(open_demo(context.obj.given))
    from gui.report.issuing import save_report

    with_progress(analyse_charts(clinic, stale_charts(clinic)))
    first = next(listing.patient for listing in list_patients(clinic, "", 100) if listing.charts)
    output = clinic.folder / "demo-report.pdf"
    save_report(clinic, with_progress(report_views(clinic, first.key, list(Kind))), output, None)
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
    issued: Annotated[
        int | None, typer.Option(min=1, max=2**31 - 1, help="Write this earlier report, unchanged.")
    ] = None,
) -> None:
    """Write a patient's report, and keep it in their record."""
    from engine.clinic.kinds import Viewpoint
    from engine.clinic.reporting import issued_copy
    from engine.clinic.views import find_patient, report_views
    from engine.files import write_atomically

    check_output(output, ".pdf")
    viewpoint = Viewpoint(common.parse_horizon(outlook))
    clinic = open_clinic(context)
    key = find_patient(clinic, patient).key
    if issued:
        return write_atomically(output, issued_copy(clinic, key, issued))
    views = with_progress(report_views(clinic, key, [kind] if kind else list(Kind)))
    desktop.start_qt(windows=False)
    from gui.report.issuing import save_report

    save_report(clinic, [view.seen_from(viewpoint) for view in views], output, paper)
    return say(f"Wrote {output}.")


@app.command()
def reports(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder.")],
    patients: Annotated[
        list[str] | None, typer.Argument(help="Their IDs. By default, everyone on the worklist.")
    ] = None,
    paper: Paper = None,
) -> None:
    """Write the reports of several patients, with an index of whose each is."""
    from engine.clinic.reviewing import work_items
    from engine.clinic.views import find_patient, report_views
    from engine.records.worklist import Filter

    clinic = open_clinic(context)
    chosen = [find_patient(clinic, patient) for patient in patients or ()]
    chosen = chosen or [item.listing.patient for item in work_items(clinic, Filter(), None)]
    desktop.start_qt(windows=False)
    from gui.report.issuing import ReportBatch

    batch = ReportBatch(clinic, output, paper)
    try:
        for patient in chosen:
            batch.add(with_progress(report_views(clinic, patient.key, list(Kind))))
    finally:
        batch.finish()
    say(f"Wrote {len(batch.rows):,} of them in {output}.")


@app.command()
def letterhead(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The clinic's name.")],
    logo: Annotated[Path | None, typer.Option(help="A PNG, JPEG or SVG picture.")] = None,
) -> None:
    """Set the name and logo that head every report."""
    from engine.clinic.reporting import Letterhead, letterhead_of, set_letterhead

    clinic = open_clinic(context)
    desktop.start_qt(windows=False)
    from gui.report.logo import read_logo

    set_letterhead(
        clinic, Letterhead(name, read_logo(logo) if logo else b""), letterhead_of(clinic)
    )


@population.app.command("report")
@common.answering
def population_report(
    context: typer.Context,
    output: Pdf,
    file: population.Source = None,
    prior: population.Priors = None,
    protocol: common.ProtocolName = None,
    paper: Paper = None,
    *,
    answers: Answers,
) -> None:
    """Write all of these analyses, with their charts, as a PDF."""
    from engine.clinic.population import every_exhibit, report_subject

    check_output(output, ".pdf")
    inquiry = population.inquiry_for(context, file, prior, protocol, answers)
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
app.command()(doctor_command(desktop.describe))
