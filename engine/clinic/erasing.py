"""Erasing a patient from everything that the clinic holds but its backups."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress

from engine.clinic.folder import Clinic
from engine.errors import SightcastError
from engine.importers.files import read_tests
from engine.importers.reading import Answers
from engine.importers.table import parse_table
from engine.measurements import Person, fold
from engine.records import audit, inbox, merges, patients, settings, studies
from engine.records.audit import Action
from engine.records.patients import Patient

_UNFINISHED = "erasure unfinished"


def erase_patient(clinic: Clinic, patient: Patient) -> None:
    """With any duplicates merged into them. `finish_erasures` must follow, now or later.

    Results go first: interrupted halfway, they are only computed again.
    """
    clinic.require_folder()
    with clinic.db.writing() as db:
        everyone = [patients.require(db, patient.key), *merges.merged_into(db, patient.key)]
        for row in inbox.rows(db):
            if _names_any(row.name, inbox.get(db, row.key)[1], [one.person for one in everyone]):
                inbox.remove(db, row.key)
        for one in reversed(everyone):
            shutil.rmtree(clinic.results_folder(one.key), ignore_errors=True)
            for study in studies.holding(db, one.key):
                (clinic.studies_folder / study.file).unlink(missing_ok=True)
                studies.remove(db, study.key)
            patients.delete(db, one.key)
            audit.record(db, Action.DELETED, one.key, "the patient")
        settings.put(db, _UNFINISHED, b"yes")


def erasure_unfinished(clinic: Clinic) -> bool:
    with clinic.db.reading() as db:
        return bool(settings.get(db, _UNFINISHED))


def finish_erasures(clinic: Clinic) -> bool:
    """Clears what deleted rows leave in the database's files. On a server only its owner may."""
    if not erasure_unfinished(clinic):
        return True
    folders = [path for path in (clinic.folder / "results").glob("*") if path.name.isdecimal()]
    with clinic.db.reading() as db:
        present = patients.keys(db)
    for folder in folders:
        if int(folder.name) not in present:
            shutil.rmtree(folder, ignore_errors=True)
    if done := clinic.db.scrub():
        with clinic.db.writing() as db:
            settings.put(db, _UNFINISHED, b"")
    return done


def _names_any(name: str, content: bytes, people: Sequence[Person]) -> bool:
    """Whether a waiting file may hold one of these people: by ID, or by their whole name."""
    ids = {person.patient_id for person in people}
    texts = [content.decode("utf-8", "replace"), content.decode("latin-1")]
    with suppress(SightcastError):
        table = parse_table(content)
        texts = [" ".join(row.source) for row in table.rows]
        has_ids = "patient" in table.columns
        cells = ([row["patient"]] if has_ids else row.source for row in table.rows)
        if ids & {cell for row in cells for cell in row}:
            return True
        ids = set()
    with suppress(SightcastError):
        if ids & read_tests(content, Answers()).people.keys():
            return True
    # A short ID would be found in any file's numbers.
    wanted = [[fold(one)] for one in ids if len(one) > 4]
    wanted += [words for person in people if (words := re.findall(r"\w+", fold(person.name)))]
    return any(
        all(re.search(rf"(?<![a-z]){re.escape(word)}(?![a-z])", text) for word in words)
        for text in map(fold, [name, *texts])
        for words in wanted
    )
