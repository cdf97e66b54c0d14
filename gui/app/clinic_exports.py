"""Saving a whole clinic's results, or its tests as a research set."""

from pathlib import Path

from engine.clinic.outbound import exporting, research
from engine.files import write_atomically
from engine.tasks import Task
from gui.work.workspace import Workspace


def export_for_research(workspace: Workspace) -> None:
    def start(folder: Path) -> None:
        task = research.export_for_research(workspace.clinic, folder)
        workspace.run("Exporting", task, lambda _: workspace.say(f"Saved {folder.name}"))

    workspace.files.ask_for_folder("Export for research", "research", start)


def export_results(workspace: Workspace, table: str) -> None:
    def write(path: Path) -> Task[str]:
        text = yield from exporting.export_results(workspace.clinic, table)
        write_atomically(path, text.encode("utf-8-sig"))  # The mark tells Excel the encoding.
        return f"Saved {path.name}"

    def start(path: Path) -> None:
        workspace.run("Exporting", write(path), workspace.say)

    workspace.files.ask_where("Export results", table, "csv", start)
