"""Saving write-ups and their tables from the window. Each file is audited once it is written."""

from collections.abc import Sequence
from pathlib import Path

from engine.clinic.outbound.exporting import as_csv
from engine.clinic.outbound.saving import save_audited
from engine.errors import SightcastError
from engine.records.acts import Act
from engine.writeups import Writeup
from gui.work.engine import on_window_thread
from gui.work.workspace import Workspace


def save_first_table(workspace: Workspace, subject: str, writeup: Writeup | None) -> None:
    """`subject` is a code for the audit trail, such as "population"."""
    if not writeup or not writeup.tables:
        raise SightcastError("There is no table here to export.")
    clinic, table = workspace.clinic, writeup.tables[0]

    def write(path: Path) -> None:
        content = as_csv(table.columns, table.rows).encode("utf-8-sig")
        save_audited(clinic, path, content, Act.EXPORT_TABLES, subject=subject, tables=[table.name])

    workspace.save_as("Export table", table.name, "csv", write)


def save_writeups(
    workspace: Workspace, subject: str, title: str, subtitle: str, writeups: Sequence[Writeup]
) -> None:
    from gui.paper.writeups import writeups_pdf

    clinic, paper = workspace.clinic, workspace.paper

    def write(path: Path) -> None:
        pdf = on_window_thread(writeups_pdf(title, subtitle, writeups, paper))
        save_audited(clinic, path, pdf, Act.EXPORT_WRITEUP, subject=subject)

    workspace.save_as("Save report", subject, "pdf", write)
