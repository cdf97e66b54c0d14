"""Backing a clinic up, restoring it, and moving it to a server."""

import datetime as dt
import shutil
from contextlib import closing, suppress
from pathlib import Path

from engine.clinic import audit_trail, backup_file, locations
from engine.clinic.clinic import Clinic
from engine.errors import SightcastError
from engine.files import private_folder, scratch_folder, subfolder, sync_folder
from engine.records import audit, inbox, patients, settings
from engine.records.acts import Act
from engine.records.copying import copy_records
from engine.records.database import Database
from engine.records.door import changing
from engine.records.postgres import Login, PostgresDatabase
from engine.records.sqlite import SqliteDatabase, require_unused
from engine.tasks import Progress, Task, part

LAST_BACKUP = "last backup"
_DATABASE_FILES = [locations.DATABASE + ending for ending in ("", "-wal", "-shm")]


def back_up(clinic: Clinic, target: Path) -> Task[None]:
    clinic.require_folder()
    with suppress(SightcastError):  # a full disk must not prevent it
        audit_trail.record(clinic, Act.BACK_UP)
    yield from backup_file.write(clinic.db, clinic.folder, clinic.scratch, target)
    with suppress(SightcastError), changing(clinic.db, Act.NOTE_BACKUP) as change:
        settings.put(change.db, LAST_BACKUP, dt.date.today().isoformat().encode())


def restore(
    file: Path, folder: Path, *, replace: bool = False, server: str | None = None, login: Login
) -> Task[Path | None]:
    """Into the server's empty database if one is given or the folder is shared, else as SQLite.

    Returns where the clinic that it replaced was put.
    """
    folder = locations.follow(folder)
    if (folder / locations.SERVER).is_file():
        server = server or locations.server_of(folder)
    if (folder / locations.DATABASE).is_file():
        require_unused(folder / locations.DATABASE)
        if not (replace or _is_blank(folder)):
            raise SightcastError(
                f"{folder} already holds a clinic. Restore into a new folder, or give --replace "
                "to put this one aside."
            )
    with scratch_folder(locations.scratch_without_clinic() if server else _work(folder)) as work:
        yield from part(backup_file.unpack(file, work), 0, 2 if server else 1)
        with Clinic(work) as restored:  # which also brings an older one up to date
            backup_file.require_sound(restored.db)
            audit_trail.record(restored, Act.RESTORE)
            if server:
                yield from part(_copy_to_server(restored, server, login, folder), 1, 2)
        aside = _put_aside(
            folder, "replaced", [*_DATABASE_FILES, *backup_file.FOLDERS * (not server)]
        )
        if not server:
            (work / locations.DATABASE).chmod(0o600)
            for name in (*backup_file.FOLDERS, locations.DATABASE):
                (work / name).rename(folder / name)
            sync_folder(folder)
    return aside


def share(folder: Path, server: str, shared: Path | None, login: Login) -> Task[Path | None]:
    """Moves a clinic to a server's empty database, and its files to `shared` if that is given.

    Returns where the SQLite file was put.
    """
    with Clinic(folder, login=login) as clinic:
        if clinic.server:
            raise SightcastError("This clinic is on a server already.")
    folder, shared = clinic.folder, (shared or clinic.folder).expanduser().resolve()
    if shared != folder and any(
        (shared / n).exists() for n in (locations.SERVER, locations.DATABASE)
    ):
        raise SightcastError(f"{shared} already holds a clinic.")
    require_unused(folder / locations.DATABASE)
    with Clinic(folder) as clinic:
        yield from _copy_to_server(clinic, server, login, shared)
    if shared != folder:
        locations.point(folder, shared)
    moved = [*_DATABASE_FILES, *backup_file.FOLDERS * (shared != folder)]
    return _put_aside(folder, "before-sharing", moved)


def join(shared: Path) -> None:
    """Makes a shared clinic the one that this workstation opens by default."""
    shared, usual = shared.expanduser().resolve(), locations.default_folder()
    if not (shared / locations.SERVER).is_file():
        raise SightcastError(f"{shared} is not a shared clinic's folder.")
    if (usual / locations.DATABASE).is_file() and not _is_blank(usual):
        raise SightcastError(f"This workstation has a clinic of its own in {usual}. Move it first.")
    locations.point(usual, shared)


def _copy_to_server(clinic: Clinic, server: str, login: Login, shared: Path) -> Task[None]:
    """The folder names the server only once everything is there. Meanwhile nobody can write."""
    with closing(PostgresDatabase(server, login)) as target:
        with (
            changing(target, Act.MOVE_TO_SERVER) as copy,
            changing(clinic.db, Act.COPY_RECORDS) as source,
        ):
            yield from copy_records(source.db, copy.db, "Copying the records")
            if shared != clinic.folder:
                yield from _copy_files(clinic.folder, subfolder(shared))
        target.admit_staff()
    locations.write_line(shared / locations.SERVER, server)


def _copy_files(folder: Path, shared: Path) -> Task[None]:
    for name in backup_file.FOLDERS:
        subfolder(shared / name)
        for file in (folder / name).rglob("*.h5"):
            yield Progress("Copying the files", 1.0)
            copy = shared / file.relative_to(folder)
            shutil.copyfile(file, subfolder(copy.parent) / copy.name)


def _work(folder: Path) -> Path:
    locations.make_private(folder)
    return folder / "work"


def _is_blank(folder: Path) -> bool:
    """As the window leaves a clinic that nobody has used."""
    database: Database = SqliteDatabase(folder / locations.DATABASE, folder)
    with suppress(SightcastError), closing(database), database.reading() as db:
        return not (patients.count(db) or inbox.count(db) or audit.page(db, 1))
    return False


def _put_aside(folder: Path, why: str, names: list[str]) -> Path | None:
    """Returns where, if there was a database."""
    present = [name for name in names if (folder / name).exists()]
    if not present:
        return None
    aside = subfolder(folder / locations.BACKUPS) / f"{why}-{dt.datetime.now():%Y%m%d-%H%M%S-%f}"
    for name in present:
        (folder / name).rename(private_folder(aside) / name)
    return aside if locations.DATABASE in present else None
