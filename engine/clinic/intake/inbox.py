"""Answering the files that wait, and undoing an import."""

import datetime as dt
import shutil
from dataclasses import dataclass
from pathlib import Path

from engine.clinic.clinic import Clinic
from engine.clinic.intake.importing import UNREAD, Batch, FileReport, Held
from engine.clinic.person_changes import revise_person
from engine.errors import SightcastError
from engine.kinds.registry import readers
from engine.reading.answers import Answers
from engine.records import charts, imports, inbox, patients
from engine.records import content as json
from engine.records.acts import Act
from engine.records.door import changing
from engine.summary import count
from engine.tasks import Progress, Task


@dataclass(frozen=True)
class Item:
    key: int
    name: str
    at: dt.datetime  # UTC
    held: Held


def waiting(clinic: Clinic, limit: int | None = None) -> list[Item]:
    with clinic.db.reading() as db:
        return [*map(_item, inbox.rows(db, limit))]


def open_item(clinic: Clinic, key: int) -> tuple[Item, bytes]:
    with clinic.db.reading() as db:
        row, content = inbox.get(db, key)
    return _item(row), content


def answer(clinic: Clinic, key: int, answers: Answers) -> Task[FileReport]:
    """Tries the file again. Answers that make it unreadable are dropped, so that it asks again."""
    yield Progress("Importing", 0.0)
    item, content = open_item(clinic, key)
    batch = Batch(clinic)
    report = batch.take(Path(item.name), content, answers)
    if not report.refusal and answers.over(item.held.answers).lasting(readers().options.values()):
        yield from _retry_others(batch)
    return report


def start_again(clinic: Clinic, key: int) -> FileReport:
    """Forgets the answers given so far."""
    item, content = open_item(clinic, key)
    with changing(clinic.db, Act.HOLD_FILE, file=key) as change:
        inbox.hold(change.db, item.name, content, json.dumps(UNREAD))
    return Batch(clinic).take(Path(item.name), content, Answers(), unattended=True)


def discard(clinic: Clinic, key: int) -> None:
    with changing(clinic.db, Act.DISCARD_FILE, file=key) as change:
        inbox.get(change.db, key)
        inbox.remove(change.db, key)


def forget_layouts(clinic: Clinic) -> int:
    with changing(clinic.db, Act.FORGET_LAYOUTS) as change:
        return inbox.forget_layouts(change.db)


def past_imports(clinic: Clinic, limit: int = 200) -> list[imports.Past]:
    with clinic.db.reading() as db:
        return imports.latest(db, limit)


def undo_import(clinic: Clinic, key: int) -> str:
    """Takes out its tests, the details it added and the patients it made. Returns what was done."""
    with changing(clinic.db, Act.UNDO_IMPORT, number=key) as change:
        db = change.db
        if not imports.exists(db, key):
            raise SightcastError(f"There is no import numbered {key}.")
        changes = imports.person_changes(db, key)
        removal = imports.remove(db, key)
        for patient_key in sorted(removal.patient_keys):
            charts.follow_tests(db, patient_key)
            change.record(Act.UNDO_IMPORT, patient_key, number=key)
        gone = []
        for patient_key, before, after in changes:
            patient = patients.get(db, patient_key)
            if patient is None or patient.person != after:
                continue
            if before:
                revise_person(change, patient, before)
            elif imports.is_bare(db, patient_key):
                patients.delete(db, patient_key)
                gone.append(patient_key)
        change.record(Act.UNDO_IMPORT, number=key)
    for patient_key in gone:
        shutil.rmtree(clinic.results_folder(patient_key), ignore_errors=True)
    done = f"Removed {count(removal.removed, 'test')} and {count(len(gone), 'patient')}."
    kept = f" Kept {count(removal.kept, 'test')} that changed since or that a later import holds."
    return done + kept if removal.kept else done


def _retry_others(batch: Batch) -> Task[None]:
    """Other files with the same headings no longer need to ask."""
    others = [
        item
        for item in waiting(batch.clinic)
        if item.held.question and item.held.question.line is None
    ]
    for index, item in enumerate(others):
        yield Progress("Importing", index / len(others))
        batch.take(Path(item.name), open_item(batch.clinic, item.key)[1], Answers())


def _item(row: inbox.Row) -> Item:
    return Item(row.key, row.name, row.at, json.loads(row.state, Held))
