"""Lets a command write its findings as a PDF. Qt is loaded only when it does."""

from collections.abc import Sequence
from pathlib import Path

from engine.cli.common import PaperSize, say
from engine.writeups import Writeup
from gui.widgets import desktop


def write_pdf(
    title: str, subject: str, writeups: Sequence[Writeup], path: Path, paper: PaperSize | None
) -> None:
    desktop.start_qt(windows=False)
    from gui.paper.writeups import write_as_pdf

    write_as_pdf(title, subject, writeups, path, paper)
    say(f"Wrote {path}.")
