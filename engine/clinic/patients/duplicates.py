"""Offers pairs of records that are likely to be one patient's."""

from collections.abc import Collection
from dataclasses import dataclass

from engine.clinic.clinic import Clinic
from engine.errors import SightcastError
from engine.reading.people import disagreements
from engine.records import likeness, patients
from engine.records.acts import Act
from engine.records.door import changing
from engine.records.likeness import Likeness
from engine.records.patients import Patient
from engine.summary import count, raised


@dataclass(frozen=True)
class LikelyPair:
    older: Patient
    newer: Patient
    likeness: Likeness

    @property
    def reason(self) -> str:
        tests = self.likeness.shared_tests
        reasons = {
            "similar ID": self.likeness.same_spelling,
            "same name and birth date": self.likeness.same_name_and_birth,
            count(tests, "identical test"): tests,
        }
        return raised(", ".join(text for text, holds in reasons.items() if holds))

    def other_than(self, patient_key: int) -> Patient:
        return self.newer if self.older.key == patient_key else self.older


def likely_duplicates(
    clinic: Clinic, patient_keys: Collection[int] | None = None
) -> list[LikelyPair]:
    """All such pairs, or those with one of these patients in them.

    An alike ID or one alike test can be chance, so it counts only if no other detail disagrees.
    """
    with clinic.db.reading() as db:
        pairs = [
            LikelyPair(patients.record_of(db, older), patients.record_of(db, newer), how)
            for (older, newer), how in likeness.alike(db, patient_keys).items()
        ]
    return [
        pair
        for pair in pairs
        if not (pair.older.simulated or pair.newer.simulated)
        and (
            pair.likeness.same_name_and_birth
            or pair.likeness.shared_tests > 1
            or not disagreements(pair.older.person, pair.newer.person)
        )
    ]


def mark_distinct(clinic: Clinic, one: Patient, other: Patient) -> None:
    """Notes that two records are two people's, so that they are not offered again."""
    if one.key == other.key:
        raise SightcastError("Choose two different patients.")
    with changing(clinic.db, Act.MARK_DISTINCT, one.key, other=other.key) as change:
        keys = [patients.require(change.db, patient.key).key for patient in (one, other)]
        likeness.mark_distinct(change.db, *keys)
