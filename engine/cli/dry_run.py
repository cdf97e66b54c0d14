"""What `import --dry-run` adds to an import: no clinic is made, and each table is laid open."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from engine.cli.common import open_clinic, say

if TYPE_CHECKING:
    from engine.clinic.clinic import Clinic
    from engine.clinic.intake.importing import FileReport

_MOST_SHOWN = 20


def clinic_to_rehearse_in(context: typer.Context) -> "Clinic":
    """The clinic itself or, where there is none yet, an empty one that goes with the command."""
    from engine.clinic import locations
    from engine.clinic.clinic import Clinic
    from engine.files import scratch_folder

    if locations.holds_clinic(context.obj.folder):
        return open_clinic(context)
    folder = context.with_resource(scratch_folder(locations.scratch_without_clinic()))
    return context.with_resource(Clinic(folder, create=True))


def show_accounts(reports: Sequence["FileReport"]) -> None:
    """Among many files, a table is shown only if none before it had its columns."""
    seen = set()
    for report in reports:
        if not (account := report.account):
            continue
        columns = tuple((c.heading, c.meaning) for sheet in account.sheets for c in sheet.columns)
        lines = [*account.lines(), *([] if report.refusal else account.contents)]
        if lines and (len(reports) <= _MOST_SHOWN or (columns and columns not in seen)):
            say("\n  ".join([f"{report.path.name}:", *lines]))
        seen.add(columns)
    if seen - {()}:
        say("To change how a table is read, give --column, --ignore-column or --skip-sheet.")
    say("Nothing is stored. An import would give:")
