"""Imports files: each whole or not at all, and nothing twice. One in doubt waits in the inbox."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from engine.clinic.clinic import Clinic
from engine.clinic.intake.storing import Storing, Tally
from engine.errors import AmbiguousError, Question, SightcastError, UnreachableError
from engine.kinds.registry import readers
from engine.reading.answers import Answers
from engine.reading.files import find_files
from engine.reading.reading import Reading
from engine.reading.table import read_bytes
from engine.records import content as json
from engine.records import imports, inbox
from engine.records.acts import Act
from engine.records.copying import copy_patients
from engine.records.database import Database
from engine.records.door import changing
from engine.records.sqlite import SqliteDatabase
from engine.summary import count
from engine.tasks import Progress, Task


class Status(StrEnum):
    """What most needs reading comes first."""

    UNREADABLE = "Unreadable"
    QUESTION = "Needs a decision"
    NEW = "New"
    PRESENT = "Already present"


@dataclass(frozen=True)
class Held:
    """Why a file waits: a question, or the fault of one that nobody saw arrive."""

    reason: str
    question: Question | None
    answers: Answers


UNREAD = Held("It needs to be read again.", None, Answers())


@dataclass
class FileReport:
    path: Path
    tally: Tally = field(default_factory=Tally)
    refusal: str | None = None
    question: Question | None = None
    inbox_key: int | None = None

    @property
    def status(self) -> Status:
        if self.refusal:
            return Status.QUESTION if self.question else Status.UNREADABLE
        return Status.NEW if self.tally.new_tests or self.tally.changed_tests else Status.PRESENT

    def __str__(self) -> str:
        if self.refusal:
            waits = f"Waits in the inbox as number {self.inbox_key}."
            return f"{waits if self.inbox_key else 'Not imported.'} {self.refusal}"
        tally = self.tally
        parts = [count(tally.new_tests, "new test")]
        if tally.new_patients:
            parts.append(count(tally.new_patients, "new patient"))
        if tally.known_tests:
            parts.append(f"{tally.known_tests:,} already present")
        if tally.changed_tests:
            parts.append(f"{tally.changed_tests:,} updated")
        return ", ".join(parts) + "."


class Batch:
    """The files of one import, which is undone as one."""

    def __init__(self, clinic: Clinic) -> None:
        self.clinic = clinic
        self.reports: list[FileReport] = []  # grows file by file, for a caller who cancels
        self.import_key: int | None = None
        self._repeated: set[int] = set()  # tests met again before there was an import to note it in

    def take_paths(self, paths: Sequence[Path], answers: Answers) -> Task[list[FileReport]]:
        if not (files := find_files(paths, readers())):
            raise SightcastError("There are no tables or perimeter exports there.")
        if answers.by_line and len(files) > 1:
            raise SightcastError("An answer about one line is for one file. Import it on its own.")
        for index, path in enumerate(files):
            yield Progress("Reading the files", index / len(files))
            try:
                content = read_bytes(path)
            except SightcastError as error:
                self.reports.append(FileReport(path, refusal=str(error)))
            else:
                self.reports.append(self.take(path, content, answers))
        return self.reports

    def take(
        self, path: Path, content: bytes, answers: Answers, *, unattended: bool = False
    ) -> FileReport:
        """If the file waits in the inbox already, the answers given there count too."""
        with self.clinic.db.reading() as db:
            if state := inbox.state_of(db, content):
                answers = answers.over(json.loads(state, Held).answers)
        recalled = []

        def recall(layout: str) -> Answers | None:
            recalled.append(remembered(self.clinic, layout))
            return recalled[0]

        try:
            reading = readers().read(content, answers, recall)
            return FileReport(path, self._store(path, content, reading, answers))
        except UnreachableError:
            raise
        except SightcastError as error:
            question = error.question if isinstance(error, AmbiguousError) else None
            report = FileReport(path, refusal=str(error), question=question)
        except Exception as error:  # one file that nobody foresaw must not stop the rest
            report = FileReport(path, refusal=f"It could not be read ({type(error).__name__}).")
        if report.question or unattended:
            known = answers.over(next(filter(None, recalled), Answers()))
            report.inbox_key = self._hold(report, content, known)
        return report

    def _store(self, path: Path, content: bytes, reading: Reading, answers: Answers) -> Tally:
        with changing(self.clinic.db, Act.IMPORT) as change:
            db = change.db
            storing = Storing(change, path, reading, answers, self.import_key, content)
            tally = storing.store()
            inbox.release(db, content)
            lasting = reading.lasting
            if lasting and (text := json.dumps(lasting)) != inbox.recall(db, reading.layout):
                inbox.remember(db, reading.layout, text, storing.begun())
            if storing.import_key:
                imports.note_repeats(db, storing.import_key, self._repeated | storing.repeated)
        self.import_key = storing.import_key
        if self.import_key:
            self._repeated.clear()
        else:
            self._repeated |= storing.repeated
        return tally

    def _hold(self, report: FileReport, content: bytes, answers: Answers) -> int | None:
        reason = report.question.text if report.question else str(report.refusal)
        name = report.path.name.encode(errors="replace").decode()
        state = json.dumps(Held(reason, report.question, answers))
        with changing(self.clinic.db, Act.HOLD_FILE) as change:
            key = change.details["file"] = inbox.hold(change.db, name, content, state)
        return key


def remembered(clinic: Clinic, layout: str) -> Answers | None:
    with clinic.db.reading() as db:
        text = inbox.recall(db, layout)
    return json.loads(text, Answers) if text else None


class _Rehearsal(Batch):
    """The same import, into a copy in memory of just the patients whom the files concern."""

    def __init__(self, clinic: Clinic, stage: Database) -> None:
        super().__init__(clinic)
        self._stage = stage
        self._copied: set[int] = set()

    def _store(self, path: Path, content: bytes, reading: Reading, answers: Answers) -> Tally:
        uids = [uid for found in reading.tests if (uid := found.test.uid)]
        with self.clinic.db.reading() as real, changing(self._stage, Act.COPY_RECORDS) as stage:
            copy_patients(real, stage.db, reading.people, uids, self._copied)
        with changing(self._stage, Act.IMPORT) as stage:
            return Storing(stage, path, reading, answers, None, None).store()

    def _hold(self, report: FileReport, content: bytes, answers: Answers) -> None:
        return None


def preview(clinic: Clinic, paths: Sequence[Path], answers: Answers) -> Task[list[FileReport]]:
    """What importing would do. The clinic is not changed."""
    with closing(SqliteDatabase(None, clinic.scratch)) as stage:
        stage.upgrade()
        return (yield from _Rehearsal(clinic, stage).take_paths(paths, answers))


def overview(reports: Sequence[FileReport]) -> str:
    tallies = [report.tally for report in reports]
    statuses = [report.status for report in reports]
    parts = {
        count(sum(tally.new_tests for tally in tallies), "new test"): True,
        f"{(n := sum(tally.changed_tests for tally in tallies)):,} updated": n,
        f"{(n := sum(tally.known_tests for tally in tallies)):,} already present": n,
        f"{count(n := statuses.count(Status.QUESTION), 'file')} in need of a decision": n,
        f"{count(n := statuses.count(Status.UNREADABLE), 'file')} unreadable": n,
    }
    return ", ".join(text for text, shown in parts.items() if shown)
