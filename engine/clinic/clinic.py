"""A clinic: a folder of results and priors, with its database inside or on a server."""

import datetime as dt
from pathlib import Path
from types import TracebackType
from typing import Self

from engine.clinic import backup_file, locations
from engine.errors import SightcastError
from engine.files import private_folder, subfolder, sweep_scratch
from engine.records import schema
from engine.records.database import Database
from engine.records.postgres import Login, PostgresDatabase
from engine.records.sqlite import SqliteDatabase
from engine.tasks import run


class Clinic:
    db: Database

    def __init__(self, folder: Path, *, create: bool = False, login: Login | None = None) -> None:
        self.login = login or Login()
        try:
            self.folder = locations.follow(folder)
            self.server = locations.server_of(self.folder)
            # A fit's working files stay on this workstation.
            self.scratch = (
                locations.scratch_without_clinic() if self.server else self.folder / "work"
            )
            self.priors_folder = self.folder / "priors"
            self.studies_folder = self.folder / "studies"
            if self.server:
                self.db = PostgresDatabase(self.server, self.login)
            else:
                self.db = SqliteDatabase(self._database_file(create), self.scratch)
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise
        except OSError as error:
            raise SightcastError(f"Cannot open {folder}: {error.strerror}.") from error

    def results_folder(self, patient_key: int) -> Path:
        return self.folder / "results" / str(patient_key)

    def require_folder(self) -> None:
        """So that a lost share is not taken for damaged results."""
        try:
            (self.folder / (locations.SERVER if self.server else locations.DATABASE)).stat()
        except OSError as error:
            raise locations.out_of_reach(self.folder) from error

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.close()

    def _database_file(self, create: bool) -> Path:
        file = self.folder / locations.DATABASE
        if not file.is_file():
            if not create:
                raise SightcastError(
                    f"There is no clinic in {self.folder}. Importing a file creates one."
                )
            locations.make_private(self.folder)
            file.touch(mode=0o600)
        return file

    def _prepare(self) -> None:
        revision = self.db.revision()  # refuses a newer clinic before anything is touched
        if self.server and revision is None:
            raise SightcastError("The server's database is empty. Restore a backup into it.")
        for name in backup_file.FOLDERS:
            subfolder(self.folder / name)
        sweep_scratch(private_folder(self.scratch))
        if revision != schema.REVISION:
            if revision:
                name = f"before-upgrade-{revision}-{dt.datetime.now():%Y%m%d-%H%M%S}.zip"
                target = subfolder(self.folder / locations.BACKUPS) / name
                run(backup_file.write(self.db, self.folder, self.scratch, target))
            self.db.upgrade()
        if isinstance(self.db, PostgresDatabase):
            self.db.admit_staff()
            locations.note_shared(self.folder)
