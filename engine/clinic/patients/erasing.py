"""Erasing a patient from everything that the clinic holds but its backups."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress

from engine.clinic.clinic import Clinic
from engine.clinic.intake.importing import UNREAD, Held
from engine.errors import SightcastError
from engine.files import delete
from engine.kinds.registry import readers
from engine.measurements import Person, fold
from engine.reading.answers import Answers
from engine.reading.table import parse_table
from engine.records import content as json
from engine.records import inbox, merges, patients, settings, studies
from engine.records.acts import Act
from engine.records.door import changing
from engine.records.patients import Patient
from engine.summary import in_words

_UNFINISHED = "erasure unfinished"


def consequences(clinic: Clinic, patient: Patient) -> str:
    text = (
        "Their tests, results, original files, comments and issued reports go too, with any study "
        "fit that holds them. Earlier backups keep them, and a file that holds them brings them "
        "back if it is imported or changes in a watched folder. This cannot be undone."
    )
    if files := _inbox_files_of(clinic, patient):
        text += f" These leave the inbox, with any other patients in them: {in_words(files)}."
    return text


def erase_patient(clinic: Clinic, patient: Patient) -> None:
    """With any duplicates merged into them. `finish_erasures` must follow, now or later.

    Results go first: interrupted halfway, they are only computed again.
    """
    clinic.require_folder()
    with changing(clinic.db, Act.ERASE, seen=patients.unchanged(patient)) as change:
        db = change.db
        everyone = [patient, *merges.merged_into(db, patient.key)]
        people = [one.person for one in everyone]
        for row in inbox.rows(db):
            content = inbox.get(db, row.key)[1]
            if _holds_any(row.name, content, people):
                inbox.remove(db, row.key)
                change.record(Act.DISCARD_FILE, file=row.key)
            elif _mentions(json.loads(row.state, Held).reason, [[p.patient_id] for p in people]):
                inbox.hold(db, row.name, content, json.dumps(UNREAD))
        for one in reversed(everyone):
            shutil.rmtree(clinic.results_folder(one.key), ignore_errors=True)
            for study in studies.holding(db, one.key):
                delete(clinic.studies_folder / study.file)
                studies.remove(db, study.key)
                change.record(Act.REMOVE_STUDY, study=study.key)
            patients.delete(db, one.key)
            change.record(Act.ERASE, one.key)
        settings.put(db, _UNFINISHED, b"yes")


def _inbox_files_of(clinic: Clinic, patient: Patient) -> list[str]:
    with clinic.db.reading() as db:
        people = [one.person for one in (patient, *merges.merged_into(db, patient.key))]
        rows = inbox.rows(db)
        return [row.name for row in rows if _holds_any(row.name, inbox.get(db, row.key)[1], people)]


def erasure_unfinished(clinic: Clinic) -> bool:
    with clinic.db.reading() as db:
        return bool(settings.get(db, _UNFINISHED))


def finish_erasures(clinic: Clinic) -> bool:
    """Clears what deleted rows leave in the database's files. On a server only its owner may."""
    if not erasure_unfinished(clinic):
        return True
    clinic.require_folder()
    folders = [path for path in (clinic.folder / "results").glob("*") if path.name.isdecimal()]
    with clinic.db.reading() as db:
        present = patients.keys(db)
    orphans = [folder for folder in folders if int(folder.name) not in present]
    for folder in orphans:
        shutil.rmtree(folder, ignore_errors=True)
    if any(folder.exists() for folder in orphans):
        return False
    if done := clinic.db.scrub():
        with changing(clinic.db, Act.FINISH_ERASURES) as change:
            settings.put(change.db, _UNFINISHED, b"")
    return done


def _holds_any(name: str, content: bytes, people: Sequence[Person]) -> bool:
    """By ID where the file's IDs can be told, and otherwise by a long ID or a whole name."""
    ids = {person.patient_id for person in people}
    with suppress(SightcastError):
        found = readers().read(content, Answers()).people
        return bool(ids & found.keys())
    with suppress(SightcastError):
        table = parse_table(content, readers().vocabulary)
        content = " ".join(cell for row in table.rows for cell in row.source).encode()
        if "patient" in table.columns and ids & {row["patient"] for row in table.rows}:
            return True
    # A short ID would be found among any file's numbers.
    marks = [[one] for one in ids if len(one) > 4]
    return _named(name, content, marks + [re.findall(r"\w+", person.name) for person in people])


def _named(name: str, content: bytes, marks: list[list[str]]) -> bool:
    texts = (name, content.decode("utf-8", "replace"), content.decode("latin-1"))
    return any(_mentions(text, marks) for text in texts)


def _mentions(text: str, marks: list[list[str]]) -> bool:
    """Whether the text has every word of one of the marks."""
    text = fold(text)
    return any(
        all(re.search(rf"(?<![a-z\d]){re.escape(fold(word))}(?![a-z\d])", text) for word in words)
        for words in filter(None, marks)
    )
