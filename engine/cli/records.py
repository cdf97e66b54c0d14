"""Commands on a clinic's records: import, analyse, export."""

from pathlib import Path
from typing import Annotated

import typer

from engine.cli import common
from engine.cli.common import open_clinic, print_csv, say, with_progress
from engine.errors import SightcastError
from engine.measurements import Kind
from engine.summary import count


def import_files(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(help="CSV, TSV or XLSX files, or folders.")],
    date_order: common.DateOrder = None,
    eye_codes: common.EyeCodes = None,
    contrast_unit: common.ContrastUnit = None,
    md_loss: common.MdLoss = None,
    same_day: common.SameDay = None,
    other_name: common.OtherName = None,
) -> None:
    """Store the tests in files or folders, creating the clinic if need be."""
    from engine.clinic.importing import import_paths
    from engine.importers.reading import Answers, listed

    answers = Answers(date_order, eye_codes, contrast_unit, md_loss, same_day, other_name)
    reports = with_progress(import_paths(open_clinic(context, create=True), paths, answers))
    for report in reports:
        if not report.refusal:
            say(f"{report.path.name}: {report}\n{listed(report.notes)}".rstrip())
    if refused := [f"{report.path.name}: {report}" for report in reports if report.refusal]:
        raise SightcastError("\n".join(refused))


def analyse(context: typer.Context) -> None:
    """Bring every stale result up to date, and try failed fits again."""
    from engine.clinic.analysis import analyse_charts, retry_failed, stale_charts
    from engine.clinic.views import withdraw_damaged

    clinic = open_clinic(context)
    retry_failed(clinic)
    with_progress(withdraw_damaged(clinic))
    stale = stale_charts(clinic)
    if failures := with_progress(analyse_charts(clinic, stale)):
        raise SightcastError(
            f"{failures:,} of {count(len(stale), 'result')} failed. The export marks which."
        )
    say(f"Brought {count(len(stale), 'result')} up to date." if stale else "All is up to date.")


def export(context: typer.Context, kind: Annotated[Kind, typer.Argument()]) -> None:
    """Print every result of one kind as CSV, analysing first whatever is stale."""
    from engine.clinic.exporting import export_results

    print_csv(with_progress(export_results(open_clinic(context), kind)))
