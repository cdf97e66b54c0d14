"""Commands for whoever looks after a clinic: backups, the server, the audit trail and checks."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from engine.cli.common import Target, open_clinic, print_csv, say, signed_in, with_progress
from engine.errors import SightcastError

_ADDRESS = "Such as postgresql://user@host/database. The database must be empty."


def backup(context: typer.Context, file: Path) -> None:
    """Write the whole clinic to one file, and check it."""
    from engine.clinic.backup_file import is_backup
    from engine.clinic.storage.backups import back_up

    if not file.parent.is_dir() or (file.exists() and not is_backup(file)):
        raise SightcastError(f"Cannot write {file}: give a new file name in a folder that exists.")
    with_progress(back_up(open_clinic(context), file))
    say(f"Wrote {file}, and read it back whole.")


def restore(
    context: typer.Context,
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Put aside the clinic that is in the folder.")
    ] = False,
    server: Annotated[str | None, typer.Option(metavar="ADDRESS", help=_ADDRESS)] = None,
) -> None:
    """Make the clinic's folder from a backup."""
    from engine.clinic.storage import backups
    from engine.records.postgres import parse_address

    target: Target = context.obj
    address, user = parse_address(server) if server else (None, None)
    aside = signed_in(
        user or target.user,
        lambda login: with_progress(
            backups.restore(file, target.folder, replace=replace, server=address, login=login)
        ),
    )
    say(f"Restored {target.folder}." + (f" What it held is in {aside}." if aside else ""))


def share(
    context: typer.Context,
    address: Annotated[str, typer.Argument(help=_ADDRESS)],
    folder: Annotated[
        Path | None, typer.Option(help="A shared folder for the files, if the clinic's is not one.")
    ] = None,
) -> None:
    """Move the clinic from SQLite to a PostgreSQL server, for several workstations."""
    from engine.clinic.storage import backups
    from engine.records.postgres import parse_address

    target: Target = context.obj
    server, user = parse_address(address)
    aside = signed_in(
        user or target.user,
        lambda login: with_progress(backups.share(target.folder, server, folder, login)),
    )
    say(
        f"Moved. On each other workstation, run: sightcast join {folder or target.folder}\n"
        f"The SQLite file is in {aside}. Delete it once all is well."
    )


def join(folder: Annotated[Path, typer.Argument(help="The shared clinic's folder.")]) -> None:
    """Make a shared clinic the one that this workstation opens."""
    from engine.clinic.storage import backups

    backups.join(folder)
    say("Sightcast now opens the shared clinic here.")


def audit(
    context: typer.Context,
    patient: Annotated[str | None, typer.Option(metavar="ID", help="Only this patient's.")] = None,
) -> None:
    """Print the audit trail, the newest first."""
    from engine.clinic import audit_trail
    from engine.clinic.outbound.exporting import export_list
    from engine.clinic.results.views import find_patient

    clinic = open_clinic(context)
    key = find_patient(clinic, patient).key if patient else None
    rows = map(audit_trail.row_of, audit_trail.lines(clinic, None, patient_key=key))
    print_csv(export_list(clinic, "audit trail", audit_trail.COLUMNS, rows))


def compact(context: typer.Context) -> None:
    """Finish erasures, by rewriting the database's files."""
    from engine.clinic.patients.erasing import finish_erasures

    if not finish_erasures(open_clinic(context)):
        raise SightcastError(
            "Not finished. It takes the database's owner, no backup under way, and no erased "
            "result open in another program."
        )
    say("No erasure is unfinished.")


def doctor_command(check_qt: Callable[[], str]) -> Callable[..., None]:
    def doctor(context: typer.Context) -> None:
        """Check the installation and the clinic, and print a report free of patient data."""
        from engine.clinic.storage.doctor import Check, examine_clinic, examine_installation

        target: Target = context.obj
        found = list(examine_installation())

        def add(subject: str, examine: Callable[[], list[Check]]) -> None:
            try:
                found.extend(examine())
            except SightcastError as error:
                say(str(error))  # it may name a folder, so it stays out of the report
                found.append(Check(subject, f"failed ({type(error).__name__})", sound=False))

        add("Drawing", lambda: [Check("Drawing", check_qt())])
        if target.given or target.folder.exists():
            add("Clinic", lambda: with_progress(examine_clinic(open_clinic(context))))
        print("\n".join(map(str, found)))
        if problems := sum(not finding.sound for finding in found):
            raise SightcastError(f"{problems} of {len(found)} checks found a problem.")

    return doctor
