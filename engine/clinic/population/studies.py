"""The studies that a clinic has saved. What a study means is for its kind of test to say."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.clinic.clinic import Clinic
from engine.errors import DamagedFileError, SightcastError
from engine.files import delete
from engine.inference import store
from engine.records import content, studies
from engine.records.acts import Act
from engine.records.door import changing

D = TypeVar("D")
F = TypeVar("F")


@dataclass(frozen=True)
class Saved(Generic[D]):
    key: int
    description: D
    file: str


def saved_studies(clinic: Clinic, description_type: type[D]) -> list[Saved[D]]:
    """The newest comes first."""
    with clinic.db.reading() as db:
        rows = studies.every(db)
    return [Saved(row.key, content.loads(row.content, description_type), row.file) for row in rows]


def save(clinic: Clinic, description: D, fit: object, patient_ids: Iterable[str]) -> Saved[D]:
    file = f"{uuid.uuid4().hex}.h5"
    # The row comes first: a file without one would outlive the deletion of its patients.
    with changing(clinic.db, Act.SAVE_STUDY) as change:
        key = studies.add(change.db, content.dumps(description), file, patient_ids)
        change.details["study"] = key
    store.save(clinic.studies_folder / file, "study", fit)
    return Saved(key, description, file)


def load_fit(clinic: Clinic, saved: Saved[D], fit_type: type[F]) -> F:
    try:
        return store.load(clinic.studies_folder / saved.file, "study", fit_type).content
    except DamagedFileError as error:
        raise SightcastError("This study's fit is lost or damaged. Fit it again.") from error


def remove(clinic: Clinic, saved: Saved[D]) -> None:
    clinic.db.require(Act.REMOVE_STUDY)
    delete(clinic.studies_folder / saved.file)
    with changing(clinic.db, Act.REMOVE_STUDY, study=saved.key) as change:
        studies.remove(change.db, saved.key)
