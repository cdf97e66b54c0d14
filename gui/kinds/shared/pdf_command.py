"""Lets a command write its findings as a PDF. Qt is loaded only when it does."""

from collections.abc import Sequence
from pathlib import Path

from engine.cli.common import PaperSize, say
from engine.clinic.clinic import Clinic
from engine.clinic.outbound.saving import save_audited
from engine.files import write_atomically
from engine.records.acts import Act
from engine.tasks import run
from engine.writeups import Writeup
from gui.widgets import desktop


def write_pdf(
    title: str,
    subtitle: str,
    writeups: Sequence[Writeup],
    path: Path,
    paper: PaperSize | None,
    *,
    clinic: Clinic | None,
    subject: str,
) -> None:
    """Findings about a clinic's own patients are audited there, under the code `subject`."""
    desktop.start_qt(windows=False)
    from gui.paper.writeups import writeups_pdf

    pdf = run(writeups_pdf(title, subtitle, writeups, paper))
    if clinic:
        save_audited(clinic, path, pdf, Act.EXPORT_WRITEUP, subject=subject)
    else:
        write_atomically(path, pdf)
    say(f"Wrote {path}.")
