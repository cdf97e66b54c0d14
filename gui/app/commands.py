"""Completes the command line with the commands that need Qt."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from engine import __version__
from engine.cli import common, population
from engine.cli.admin import doctor_command
from engine.cli.commands import command_groups
from engine.cli.common import Paper, check_output, open_clinic, say, with_progress
from engine.cli.options import add
from engine.kinds.registry import KINDS, kind_named
from engine.reading.answers import Answers
from gui.app.launching import open_own_clinic, open_window
from gui.kinds.registry import KIND_UIS
from gui.kinds.shared.pdf_command import write_pdf
from gui.widgets import desktop

Pdf = Annotated[Path, typer.Option("--output", "-o", help="The PDF to write.")]


def command_line() -> typer.Typer:
    groups = command_groups()
    groups[""].callback(invoke_without_command=True)(start)
    own: dict[str, Callable[..., None]] = {
        "demo": demo,
        "report": report,
        "reports": reports,
        "letterhead": letterhead,
        "population report": population_report,
        "doctor": doctor_command(desktop.describe),
    }
    for commands in (own, *(ui.commands() for ui in KIND_UIS)):
        for words, command in commands.items():
            group, _, name = words.rpartition(" ")
            add(groups[group], command, name)
    return groups[""]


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


def demo(context: typer.Context) -> None:
    """Open a simulated clinic, apart from real records. With no display, write a report."""
    from engine.clinic.demo import open_demo
    from engine.clinic.outbound.reporting import report_of
    from engine.clinic.results.analysis import analyse_charts, stale_charts
    from engine.clinic.results.listings import list_patients
    from engine.clinic.results.views import report_views

    if desktop.has_display():
        from_menu = context.find_root().params["from_menu"]
        return open_window(lambda _: open_demo(context.obj.given), None, from_menu=from_menu)
    desktop.start_qt(windows=False)
    clinic = context.with_resource(open_demo(context.obj.given))
    from gui.report.issuing import save_report

    with_progress(analyse_charts(clinic, stale_charts(clinic)))
    first = next(listing.patient for listing in list_patients(clinic, "", 100) if listing.headlines)
    output = clinic.folder / "demo-report.pdf"
    views = with_progress(report_views(clinic, first.key))
    save_report(clinic, report_of(clinic, views), output, None)
    return say(f"There is no display, so the demo was analysed without one. Its report: {output}")


def report(
    context: typer.Context,
    patient: Annotated[str, typer.Argument(help="The patient's ID.")],
    output: Pdf,
    kind: Annotated[str | None, typer.Option(help="Only this kind of test.")] = None,
    paper: Paper = None,
    issued: Annotated[
        int | None, typer.Option(min=1, max=2**31 - 1, help="Write this earlier report, unchanged.")
    ] = None,
    *,
    report_options: Answers,
) -> None:
    """Write a patient's report, and keep it in their record."""
    from engine.clinic.outbound.reporting import issued_copy, report_of
    from engine.clinic.results.views import find_patient, report_views
    from engine.files import write_atomically

    check_output(output, ".pdf")
    kinds = [kind_named(kind)] if kind else KINDS
    viewpoints = {one: one.report_viewpoint(report_options) for one in KINDS}
    clinic = open_clinic(context)
    key = find_patient(clinic, patient).key
    if issued:
        return write_atomically(output, issued_copy(clinic, key, issued))
    views = with_progress(report_views(clinic, key, kinds))
    desktop.start_qt(windows=False)
    from gui.report.issuing import save_report

    views = [view.seen_from(viewpoints[view.kind]) for view in views]
    number = save_report(clinic, report_of(clinic, views), output, paper)
    return say(f"Wrote {output}, as report {number}.")


def reports(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder.")],
    patients: Annotated[
        list[str] | None, typer.Argument(help="Their IDs. By default, everyone on the worklist.")
    ] = None,
    paper: Paper = None,
) -> None:
    """Write the reports of several patients, with an index of whose each is."""
    from engine.clinic.patients.queues import waiting_keys
    from engine.clinic.results.views import find_patient
    from engine.records.worklist import Filter

    clinic = open_clinic(context)
    chosen = [find_patient(clinic, patient).key for patient in patients or ()]
    chosen = chosen or waiting_keys(clinic, Filter())
    desktop.start_qt(windows=False)
    from gui.report.issuing import ReportBatch

    batch = ReportBatch(clinic, output, paper)
    with_progress(batch.save(chosen))
    say(f"Wrote {len(batch.rows):,} of them in {output}.")


def letterhead(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The clinic's name.")],
    logo: Annotated[Path | None, typer.Option(help="A PNG, JPEG or SVG picture.")] = None,
    no_logo: Annotated[bool, typer.Option("--no-logo", help="Remove the present logo.")] = False,
) -> None:
    """Set the name and logo that head every report."""
    from engine.clinic.outbound.reporting import Letterhead, letterhead_of, set_letterhead

    clinic = open_clinic(context)
    desktop.start_qt(windows=False)
    from gui.report.logo import read_logo

    before = letterhead_of(clinic)
    picture = read_logo(logo) if logo else b"" if no_logo else before.logo
    set_letterhead(clinic, Letterhead(name, picture), before)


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
    from engine.clinic.population.examining import every_writeup, report_subject

    check_output(output, ".pdf")
    kind, inquiry = population.inquiry_for(context, file, prior, protocol, answers)
    writeups = with_progress(every_writeup(kind, inquiry))
    subject = report_subject(inquiry.prior, inquiry.eyes.description)
    clinic = None if file else open_clinic(context)
    write_pdf(
        "Population report", subject, writeups, output, paper, clinic=clinic, subject="population"
    )
