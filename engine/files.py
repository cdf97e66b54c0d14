"""Writing files so that a crash leaves the old one or the new one, never half of either."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from engine.errors import SightcastError, UnreachableError


def write_atomically(path: Path, content: bytes) -> None:
    temporary = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary.unlink()
        raise UnreachableError(f"Cannot write {path}: {error.strerror}.") from error


def discard(file: Path) -> None:
    """For a file that is harmless to leave: Windows keeps one that another process has open."""
    with suppress(PermissionError):
        file.unlink(missing_ok=True)


def delete(file: Path) -> None:
    """For a file that must not outlive its record."""
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise UnreachableError(f"Cannot delete {file}: {error.strerror}. Try again.") from error


def private_folder(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SightcastError(f"Cannot create the folder {path}: {error.strerror}.") from error
    return path


def new_folder(path: Path) -> Path:
    """For several files, none of which may overwrite another."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise SightcastError(f"{path} is not empty. Give a new folder.")
    return private_folder(path)


def subfolder(path: Path) -> Path:
    """As open as its parent, which must exist: a lost share is not made again on the local disk."""
    try:
        with suppress(FileExistsError):
            path.mkdir(mode=0o700)
            with suppress(PermissionError):  # some shares set their own
                path.chmod(path.parent.stat().st_mode & 0o2777)
    except OSError as error:
        raise UnreachableError(f"Cannot create the folder {path}: {error.strerror}.") from error
    return path


def sync_folder(path: Path) -> None:
    """Makes a rename survive a power cut, where the system can."""
    with suppress(OSError):
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


@contextmanager
def scratch_folder(root: Path) -> Iterator[Path]:
    """A folder for one run's working files, under `root` rather than the system's temporary one.

    Its lock ends with the process, which is how the next run tells leftovers from live work.
    """
    sweep_scratch(private_folder(root))
    folder = root / uuid.uuid4().hex
    lock = folder.with_suffix(".lock")
    try:
        with FileLock(lock):
            try:
                yield private_folder(folder)
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    finally:
        discard(lock)


def sweep_scratch(root: Path) -> None:
    """Removes the scratch folders of processes that have died."""
    for folder in (path for path in root.glob("*") if path.is_dir()):
        lock = folder.with_suffix(".lock")
        with suppress(Timeout):
            with FileLock(lock, blocking=False):
                shutil.rmtree(folder, ignore_errors=True)
            discard(lock)
