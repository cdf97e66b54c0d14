"""A clinic: a private folder with a database, result files and priors."""

from pathlib import Path
from types import TracebackType
from typing import Self

import platformdirs

from engine.errors import SightcastError
from engine.files import private_folder, sweep_scratch
from engine.records.database import Database

_DATABASE = "records.sqlite"


def default_folder(name: str = "clinic") -> Path:
    return platformdirs.user_data_path("sightcast", appauthor=False) / name


def scratch_without_clinic() -> Path:
    return platformdirs.user_cache_path("sightcast", appauthor=False) / "work"


class Clinic:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder.expanduser().resolve()
        self.scratch = self.folder / "work"
        self.priors_folder = self.folder / "priors"
        self.studies_folder = self.folder / "studies"
        file = self.folder / _DATABASE
        try:
            if not file.is_file():
                if not create:
                    raise SightcastError(
                        f"There is no clinic in {self.folder}. Importing a file creates one."
                    )
                if not any(private_folder(self.folder).iterdir()):
                    self.folder.chmod(0o700)
                file.touch(mode=0o600)
            for name in ("work", "priors", "results", "studies"):
                private_folder(self.folder / name)
            sweep_scratch(self.scratch)
        except OSError as error:
            raise SightcastError(f"Cannot open {self.folder}: {error.strerror}.") from error
        self.db = Database(file)

    def results_folder(self, patient_key: int) -> Path:
        return self.folder / "results" / str(patient_key)

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.close()
