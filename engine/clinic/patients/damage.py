"""Names the stored tests and events that are damaged, and discards them when asked."""

from engine.clinic.clinic import Clinic
from engine.errors import DamagedRecordError
from engine.kinds.registry import KINDS
from engine.records import events, stored_tests
from engine.records.acts import Act
from engine.records.door import changing


def damage_of(clinic: Clinic, patient_key: int) -> str:
    """Says what is damaged in one patient's record. It is empty if nothing is."""
    with clinic.db.reading() as db:
        try:
            events.of_patient(db, patient_key)
            for kind in KINDS:
                stored_tests.entries(db, patient_key, kind.test_type)
        except DamagedRecordError as error:
            return str(error)
    return ""


def all_damage(clinic: Clinic) -> list[str]:
    with clinic.db.reading() as db:
        keys = {one.patient_key for one in stored_tests.damaged(db)}
        keys.update(patient_key for patient_key, _ in events.damaged(db))
    return [damage_of(clinic, key) for key in sorted(keys)]


def discard_damaged(clinic: Clinic, patient_key: int) -> int:
    """Deletes each damaged test, with its corrections, and each damaged event. Returns how many."""
    with changing(clinic.db, Act.DISCARD_DAMAGED) as change:
        db = change.db
        for kind in KINDS:
            if keys := stored_tests.intact(db, patient_key, kind.test_type)[1]:
                stored_tests.remove(db, patient_key, keys)
            for key in sorted(keys):
                change.record(Act.DISCARD_DAMAGED, patient_key, test=key)
        for key in sorted(events.intact(db, patient_key)[1]):
            events.delete(db, patient_key, key)
            change.record(Act.DISCARD_DAMAGED, patient_key, event=key)
    return len(change.rows)
