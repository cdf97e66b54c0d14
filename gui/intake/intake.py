"""Files on their way in: a preview, the import, and the questions that follow."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from engine.clinic.intake import inbox, undoing
from engine.clinic.intake.importing import Batch, FileReport, Status, overview, preview
from engine.clinic.patients.duplicates import LikelyPair, likely_duplicates
from engine.kinds.registry import readers
from engine.reading.answers import Answers
from engine.reading.reading import listed
from engine.summary import count
from engine.tasks import at_once
from gui.intake.preview import PreviewForm
from gui.intake.question_form import ask_about_file
from gui.widgets.messages import ConfirmForm, Message, show_text
from gui.work.workspace import Workspace

_FILTERS = f"All files (*);;Tables and perimeter exports (*{' *'.join(readers().suffixes)})"


class Intake(QObject):
    imported = Signal(object)  # the key of the one patient concerned, or None
    questions_waiting = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace, self._clinic, self._parent = workspace, workspace.clinic, workspace.window

    def choose_files(self) -> None:
        self._workspace.files.ask_for_files("Import tests", _FILTERS, self.offer)

    def choose_folder(self) -> None:
        self._workspace.files.ask_for_existing_folder(
            "Import a folder", lambda one: self.offer([one])
        )

    def offer(self, paths: Sequence[Path]) -> None:
        def show(foreseen: list[FileReport]) -> None:
            form = PreviewForm(self._workspace, foreseen)
            form.accepted.connect(partial(self._import, form.reports, form.answers))
            form.open()

        if paths:
            self._workspace.prepare(
                "Reading the files", preview(self._clinic, paths, Answers()), show
            )

    def ask(self, key: int) -> None:
        def answer(answers: Answers) -> None:
            task = inbox.answer(self._clinic, key, answers)
            self._workspace.run("Importing", task, self._answered)

        def show(item: inbox.Item, content: bytes) -> None:
            if question := item.held.question:
                given = item.held.answers
                ask_about_file(self._workspace, item.name, lambda: content, question, given, answer)
            else:
                self.start_again(key)

        opened = partial(inbox.open_item, self._clinic, key)
        self._workspace.engine.read(self, opened, lambda found: show(*found))

    def start_again(self, key: int) -> None:
        task = at_once(partial(inbox.start_again, self._clinic, key))
        self._workspace.run("Importing", task, self._answered)

    def discard(self, item: inbox.Item) -> None:
        text = f"{item.name}\nNothing in it is imported. "
        text += "A file on disk stays there, but one that came by DICOM is gone for good."
        remove = partial(inbox.discard, self._clinic, item.key)
        self._workspace.confirm(
            "Discard this file?", text, remove, lambda _: self.imported.emit(None), "Discard"
        )

    def undo(self, key: int, described: str) -> None:
        def start() -> None:
            task = at_once(partial(undoing.undo_import, self._clinic, key))
            self._workspace.run("Undoing the import", task, done)

        def done(outcome: str) -> None:
            self._workspace.say(outcome)
            self.imported.emit(None)

        text = (
            f"{described}\nIts tests and events are removed, with the patients whom it added. A "
            "test stays if it has been corrected since, or if another import holds it too."
        )
        form = ConfirmForm(self._parent, "Undo this import?", text, lambda: None, action="Undo")
        form.accepted.connect(start)
        form.open()

    def _import(self, previewed: Mapping[Path, FileReport], own: Mapping[Path, Answers]) -> None:
        """Takes just the files that were previewed, even if their folder has gained others."""
        batch = Batch(self._clinic)
        foreseen = [report for report in previewed.values() if not report.passed_over]
        unreadable = {report.path for report in foreseen if report.status is Status.UNREADABLE}

        def conclude(_: object = None) -> None:
            reports = batch.reports
            self._announce(reports)
            if any(report.question for report in reports):
                self.questions_waiting.emit()
            lines = [
                f"{report.path.name}: {report}"
                for report in reports
                if report.status is Status.UNREADABLE and report.path not in unreadable
            ]
            if len(reports) < len(foreseen):
                title = f"Stopped after {count(len(reports), 'file')}"
                Message(self._parent, title, f"Imported {overview(reports)}.").open()
            elif lines:
                show_text(self._parent, "Some files have changed", overview(reports), listed(lines))

        task = batch.take_paths([report.path for report in foreseen], Answers(), own)
        self._workspace.run("Importing", task, conclude, conclude)

    def _answered(self, report: FileReport) -> None:
        self._announce([report], open_patient=False)
        if report.question and report.inbox_key:
            self.ask(report.inbox_key)
        elif report.refusal:
            show_text(self._parent, "Not imported", report.path.name, report.refusal)
        elif report.tally.notes:
            show_text(self._parent, str(report), report.path.name, listed(report.tally.notes))

    def _announce(self, reports: Sequence[FileReport], *, open_patient: bool = True) -> None:
        keys = {key for report in reports for key in report.tally.patient_keys}
        said = f"Imported {overview(reports)}"
        self._workspace.say(said)

        def offer(pairs: list[LikelyPair]) -> None:
            if pairs:
                found = count(len(pairs), "likely duplicate")
                self._workspace.say(f"{said}. The worklist has {found} to compare")

        find = partial(likely_duplicates, self._clinic, set(keys))
        self._workspace.engine.read(self, find, offer, topic="duplicates")
        self.imported.emit(keys.pop() if open_patient and len(keys) == 1 else None)
