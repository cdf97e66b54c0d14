"""Where a clinic's parts are, and what this workstation remembers about clinics."""

from pathlib import Path

import platformdirs

from engine.errors import UnreachableError
from engine.files import private_folder, sync_folder, write_atomically

DATABASE = "records.sqlite"
SERVER = "server.txt"  # a shared clinic's address, with no user or password
BACKUPS = "backups"
FOLDERS = ("priors", "results", "studies")  # of HDF5 files
_POINTER = "moved-to.txt"


def default_folder(name: str = "clinic") -> Path:
    return platformdirs.user_data_path("sightcast", appauthor=False) / name


def scratch_without_clinic() -> Path:
    return platformdirs.user_cache_path("sightcast", appauthor=False) / "work"


def make_private(folder: Path) -> None:
    """Makes a folder private, unless it already holds something that others may need to reach."""
    if not any(private_folder(folder).iterdir()):
        folder.chmod(0o700)


def follow(folder: Path) -> Path:
    """Returns the folder itself, or the shared one that it stands for."""
    folder = folder.expanduser().resolve()
    if not (folder / _POINTER).is_file():
        return folder
    shared = Path(read_line(folder / _POINTER))
    if not (shared / SERVER).is_file():
        raise out_of_reach(shared)
    return shared


def holds_clinic(folder: Path) -> bool:
    """Whether there is a clinic in the folder, or anything that is left of one."""
    folder = follow(folder)
    return bool(server_of(folder)) or any((folder / n).exists() for n in (DATABASE, *FOLDERS))


def point(folder: Path, shared: Path) -> None:
    write_line(private_folder(folder) / _POINTER, str(shared))


def server_of(folder: Path) -> str | None:
    """A share that is not mounted looks like an empty folder, and must not become a new clinic."""
    if (folder / SERVER).is_file():
        return read_line(folder / SERVER)
    if str(folder) in _known_shared() and not (folder / DATABASE).is_file():
        raise out_of_reach(folder)
    return None


def note_shared(folder: Path) -> None:
    if str(folder) not in (known := _known_shared()):
        private_folder(_shared_list().parent)
        write_line(_shared_list(), "\n".join([*known, str(folder)]))


def out_of_reach(folder: Path) -> UnreachableError:
    return UnreachableError(f"The clinic's folder cannot be reached: {folder}. Nothing is lost.")


def write_line(file: Path, text: str) -> None:
    write_atomically(file, f"{text}\n".encode(), for_colleagues=True)
    sync_folder(file.parent)


def read_line(file: Path) -> str:
    return file.read_text("utf-8-sig").strip()


def _shared_list() -> Path:
    return platformdirs.user_config_path("sightcast", appauthor=False) / "shared-clinics.txt"


def _known_shared() -> list[str]:
    return read_line(_shared_list()).splitlines() if _shared_list().is_file() else []
