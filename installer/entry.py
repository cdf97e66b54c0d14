"""Starts Sightcast in the bundle, once the process looks as it does under an ordinary Python."""

import os
import sys


def restore_library_path() -> None:
    """PyInstaller points it at the bundle, whose libraries are not for child processes."""
    original = os.environ.pop("LD_LIBRARY_PATH_ORIG", None)
    if original is None:
        os.environ.pop("LD_LIBRARY_PATH", None)
    else:
        os.environ["LD_LIBRARY_PATH"] = original


def supply_streams() -> None:
    """A windowed executable on Windows has none, and printing or a progress bar would fail."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115, PTH123


if __name__ == "__main__":
    restore_library_path()
    supply_streams()
    from main import main

    main()
