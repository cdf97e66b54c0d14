"""Finds the files that may hold tests."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import SightcastError
from engine.reading.readers import Readers
from engine.tasks import checkpoint

# So that a table in these forms is listed as unreadable, and not passed over in silence.
_OTHER_TABLES = (".xls", ".xlsm", ".ods")


def find_files(paths: Iterable[Path], readers: Readers) -> tuple[list[Path], list[Path]]:
    """Gives the files to read, which are those that are named and the tables and exports within
    folders, and then the rest of what those folders hold."""
    found: dict[Path, None] = {}
    others: dict[Path, None] = {}
    for path in paths:
        if not path.is_dir():
            found[path] = None
            continue
        for file in visible_files(path):
            checkpoint()
            is_link = file.is_symlink() and file.is_dir() and file != path
            (found if not is_link and is_export(file, readers) else others)[file] = None
    return list(found), [file for file in others if file not in found]


def visible_files(folder: Path) -> Iterator[Path]:
    """Leaves out hidden files and Excel's lock files. A folder that cannot be listed, or that is
    only linked to, is given itself."""
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, n) for n in sorted(names) if not n.startswith((".", "~$")))
        yield from (Path(parent, name) for name in folders if Path(parent, name).is_symlink())
    yield from (Path(error.filename) for error in unlisted)


def is_export(file: Path, readers: Readers) -> bool:
    if not file.is_file():
        return file.is_dir()
    if file.suffix.casefold() in (*readers.suffixes, *_OTHER_TABLES):
        return True
    if file.name == "DICOMDIR" or file.suffix.casefold() in (".tmp", ".part", ".partial"):
        return False
    with suppress(OSError), file.open("rb") as stream:
        return bool(readers.binary_suffix(stream.read(200)))
    return True


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name in front of any refusal."""
    try:
        yield
    except SightcastError as error:
        raise SightcastError(f"{path.name}: {error}") from error
