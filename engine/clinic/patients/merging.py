"""Joining two records of one patient, in a way that can be undone."""

from engine.clinic.clinic import Clinic
from engine.errors import SightcastError
from engine.kinds.interface import Kind
from engine.kinds.registry import KINDS
from engine.measurements import completed
from engine.reading.cells import BadValueError
from engine.reading.identity import Match, check_comparable, match
from engine.reading.rows import check_born
from engine.records import merges, patients, stored_tests
from engine.records.acts import Act
from engine.records.database import Connection
from engine.records.door import changing
from engine.records.patients import Patient
from engine.summary import moment


def merge_patients(clinic: Clinic, duplicate: Patient, kept: Patient) -> None:
    """The kept patient's details stand. Tests that arrive under the duplicate's ID go to them."""
    if duplicate.key == kept.key or duplicate.simulated != kept.simulated:
        raise SightcastError("Choose two different patients, both real or both simulated.")
    with changing(clinic.db, Act.MERGE, seen=patients.unchanged(duplicate, kept)) as change:
        db = change.db
        if merges.merged_into(db, duplicate.key):
            raise SightcastError(
                "The duplicate already has a record merged into it. Undo that, or keep this one."
            )
        try:
            repeated = [key for kind in KINDS for key in _repeated(db, duplicate, kept, kind)]
        except BadValueError as error:
            raise SightcastError(f"Not merged: {error}.") from error
        merges.merge(db, duplicate.key, kept.key, repeated)
        change.record(Act.MERGE, kept.key, duplicate=duplicate.key)
        change.record(Act.MERGE, duplicate.key, kept=kept.key)


def undo_merge(clinic: Clinic, duplicate: Patient, kept: Patient) -> None:
    with changing(clinic.db, Act.UNDO_MERGE) as change:
        db = change.db
        if duplicate.key not in {one.key for one in merges.merged_into(db, kept.key)}:
            raise SightcastError("These two records are not merged.")
        merges.unmerge(db, duplicate.key, kept.key)
        for one, other in ((kept, duplicate), (duplicate, kept)):
            change.record(Act.UNDO_MERGE, one.key, other=other.key)


def merged_into(clinic: Clinic, patient_key: int) -> list[Patient]:
    with clinic.db.reading() as db:
        return merges.merged_into(db, patient_key)


def differences(duplicate: Patient, kept: Patient) -> list[str]:
    """The details in which two records disagree, and which may mean that they are two people."""
    one, other = completed(duplicate.person, kept.person), completed(kept.person, duplicate.person)
    names = ("name", "birth_date", "sex")
    return [n.replace("_", " ") for n in names if getattr(one, n) != getattr(other, n)]


def _repeated(db: Connection, duplicate: Patient, kept: Patient, kind: Kind) -> list[int]:
    """The tests to exclude, so that none counts twice and one that was excluded stays so."""
    theirs, found = stored_tests.entries(db, kept.key, kind.test_type), []
    for entry in stored_tests.entries(db, duplicate.key, kind.test_type):
        check_born(entry.test.when, kept.person.birth_date)
        for other in (other for other in theirs if other.test.setup == entry.test.setup):
            check_comparable(entry.test, other.test)
            outcome, used = match(other.test, entry.test), [e for e in (entry, other) if e.used]
            if outcome is Match.SAME and used:
                # Of two in use, the one that says less.
                found.append(min(used, key=lambda e: e.test.richness).key)
            elif outcome is Match.CONFLICT and len(used) == 2:
                raise BadValueError(
                    f"both have the {entry.test.eye} test of {moment(entry.test.when)}, with "
                    "different values; correct or exclude one first"
                )
    return found
