"""Finds damage that cannot be computed away: in a test, an event or a prior that is in use."""

from dataclasses import dataclass

from engine.clinic.clinic import Clinic
from engine.errors import DamagedFileError
from engine.inference.priors import load_prior
from engine.kinds.registry import kind_named
from engine.records import events, patients, priors, stored_tests
from engine.summary import in_words
from engine.tasks import Progress, Task

_MOST_NAMED = 10


@dataclass(frozen=True)
class DamagedRow:
    name: str  # such as "event 3"
    patient_key: int
    patient_id: str


@dataclass(frozen=True)
class Damage:
    rows: tuple[DamagedRow, ...]
    prior_ids: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.rows or self.prior_ids)

    def in_words(self, *, with_ids: bool) -> str:
        """Without IDs it gives only internal numbers, and may go into a log or a support report."""
        names = [
            f"{row.name} of patient {row.patient_id}"
            if with_ids
            else f"{row.name} of record {row.patient_key}"
            for row in self.rows[:_MOST_NAMED]
        ]
        if len(self.rows) > _MOST_NAMED:
            names.append(f"{len(self.rows) - _MOST_NAMED:,} more")
        names += [f"the prior {prior_id}" for prior_id in self.prior_ids]
        advice = ["Restore a backup from before the damage."]
        if self.rows:
            advice.append("Or run `sightcast discard-damaged ID`, and import those files again.")
        if self.prior_ids:
            advice.append("Or import that prior again, or switch to another.")
        return f"Damaged in storage: {in_words(names)}. {' '.join(advice)}"


def find_damage(clinic: Clinic) -> Task[Damage]:
    yield Progress("Checking the records", 0.0)
    with clinic.db.reading() as db:
        found = [
            (f"test {one.test_key} ({kind_named(one.kind).label.lower()})", one.patient_key)
            for one in stored_tests.damaged(db)
        ]
        found += [(f"event {key}", patient_key) for patient_key, key in events.damaged(db)]
        rows = [
            DamagedRow(name, key, patients.details_of(db, key).patient_id) for name, key in found
        ]
        in_use = sorted(priors.chosen(db).values())
    return Damage(tuple(rows), tuple(one for one in in_use if is_lost_prior(clinic, one)))


def is_lost_prior(clinic: Clinic, prior_id: str) -> bool:
    try:
        load_prior(clinic.priors_folder / f"{prior_id}.h5")
    except DamagedFileError:
        return True
    return False
