"""Lets a command write its findings as a PDF. Qt is loaded only when it does."""

from collections.abc import Sequence
from pathlib import Path

from engine.cli.common import PaperSize, say
from engine.files import write_atomically
from engine.tasks import run
from engine.writeups import Writeup
from gui.widgets import desktop


def write_pdf(
    title: str, subject: str, writeups: Sequence[Writeup], path: Path, paper: PaperSize | None
) -> None:
    desktop.start_qt(windows=False)
    from gui.paper.writeups import writeups_pdf

    write_atomically(path, run(writeups_pdf(title, subject, writeups, paper)))
    say(f"Wrote {path}.")
