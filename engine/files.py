"""Writing files whole or not at all, and for the right people."""

import os
import shutil
import stat
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from engine.errors import SightcastError, UnreachableError

_RENAME_ATTEMPTS, _RENAME_PAUSE_SECONDS = 10, 0.1


def write_atomically(path: Path, content: bytes, *, for_colleagues: bool = False) -> None:
    """Leaves the old file or the new one after a crash. A clinic's own are `for_colleagues`."""
    temporary = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        with temporary.open("xb") as file:
            if for_colleagues:
                match_folder(temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename(temporary, path)
    except OSError as error:
        with suppress(OSError):
            temporary.unlink()
        raise UnreachableError(f"Cannot write {path}: {error.strerror}.") from error


def rename(path: Path, target: Path) -> None:
    """Replaces the target. Windows refuses while a virus scanner has either, so it tries again."""
    for _ in range(_RENAME_ATTEMPTS if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            path.replace(target)
            return
        time.sleep(_RENAME_PAUSE_SECONDS)
    path.replace(target)


def match_folder(path: Path) -> None:
    """Opens a file or folder to those who may write in its parent, and to nobody else.

    The user's umask has no say, since a strict one would lock colleagues out of a shared clinic.
    Windows passes a folder's access on by itself, and some shares refuse any change to it.
    """
    if sys.platform == "win32":
        return
    parent = path.parent.stat()
    mode = _mode_under(parent.st_mode, is_folder=path.is_dir())
    if mode & stat.S_IWGRP:
        with suppress(PermissionError):
            os.chown(path, -1, parent.st_gid)
    with suppress(PermissionError):
        path.chmod(mode)


def shuts_out_colleagues(path: Path, top: Path) -> bool:
    """Whether some who may write in the folder `top` cannot use this file or folder inside it."""
    own, above = path.stat(), top.stat()
    needed = 0o077 if path.is_dir() else 0o044  # a file is replaced whole, and never written to
    wanted = _mode_under(above.st_mode, is_folder=path.is_dir()) & needed
    other_group = wanted & 0o070 and not wanted & 0o007 and own.st_gid != above.st_gid
    return sys.platform != "win32" and bool(wanted & ~own.st_mode or other_group)


def _mode_under(parent_mode: int, *, is_folder: bool) -> int:
    mode = stat.S_IRWXU
    if not parent_mode & stat.S_ISVTX:  # a folder such as /tmp is open to all, but is not shared
        if parent_mode & stat.S_IWGRP:
            mode |= stat.S_IRWXG | stat.S_ISGID
        if parent_mode & stat.S_IWOTH:
            mode |= stat.S_IRWXO
    return mode if is_folder else mode & 0o666


def discard(file: Path) -> None:
    """Deletes a file that is harmless to leave, as Windows does while another process has it."""
    with suppress(PermissionError):
        file.unlink(missing_ok=True)


def delete(file: Path) -> None:
    """Deletes a file that must not outlive its record."""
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
    """Makes a folder for several files, none of which may overwrite another."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise SightcastError(f"{path} is not empty. Give a new folder.")
    return private_folder(path)


def subfolder(path: Path) -> Path:
    """Makes a folder for those who share its parent.

    The parent must exist, so that a lost share is not made again on the local disk.
    """
    try:
        with suppress(FileExistsError):
            # On Windows, 0o700 would cut the folder off from its parent's access for good.
            path.mkdir(mode=0o777 if sys.platform == "win32" else 0o700)
            match_folder(path)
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
