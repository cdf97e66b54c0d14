"""Creating, finding, editing and deleting patients."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import sqlalchemy as sa

from engine.errors import SightcastError
from engine.measurements import Person, fold, natural_order
from engine.records.database import Connection
from engine.records.schema import patients
from engine.summary import day


@dataclass(frozen=True)
class Patient:
    key: int
    person: Person
    simulated: bool
    revision: int  # an edit applies only to the revision that it was made from


def add(db: Connection, person: Person, *, simulated: bool = False) -> Patient:
    _require_free(db, person.patient_id)
    values = {**_values(person), "simulated": simulated, "revision": 1}
    key = db.execute(patients.insert().returning(patients.c.key), values).scalar_one()
    return Patient(key, person, simulated, 1)


def update(db: Connection, patient: Patient, person: Person) -> None:
    if person.patient_id != patient.person.patient_id:
        _require_free(db, person.patient_id)
    changed = db.execute(
        patients.update()
        .where(patients.c.key == patient.key, patients.c.revision == patient.revision)
        .values(**_values(person), revision=patient.revision + 1)
    )
    if not changed.rowcount:
        raise SightcastError("This patient was changed elsewhere meanwhile. Open them again.")


def delete(db: Connection, key: int) -> None:
    db.execute(patients.delete().where(patients.c.key == key))


_BY_KEY = patients.select().where(patients.c.key == sa.bindparam("key"))
_BY_ID = patients.select().where(patients.c.patient_id == sa.bindparam("id"))


def get(db: Connection, key: int) -> Patient | None:
    row = db.execute(_BY_KEY, {"key": key}).first()
    return _patient(row) if row else None


def find(db: Connection, patient_id: str) -> Patient | None:
    row = db.execute(_BY_ID, {"id": patient_id}).first()
    return _patient(row) if row else None


def search(
    db: Connection, text: str = "", limit: int | None = None, offset: int = 0
) -> list[Patient]:
    """Patients whose ID, name, birth date or diagnosis hold every word; an exact ID comes first."""
    query = patients.select().where(*_matching(text)).order_by(*_order(text))
    return [_patient(row) for row in db.execute(query.limit(limit).offset(offset))]


def place_in_search(db: Connection, text: str, key: int) -> int | None:
    place = sa.func.row_number().over(order_by=_order(text)).label("place")
    ranked = sa.select(patients.c.key, place).where(*_matching(text)).subquery()
    return db.scalar(sa.select(ranked.c.place - 1).where(ranked.c.key == key))


def count(db: Connection, text: str = "") -> int:
    query = sa.select(sa.func.count()).select_from(patients).where(*_matching(text))
    return db.execute(query).scalar_one()


def _matching(text: str) -> Sequence[sa.ColumnElement[bool]]:
    words = fold(text).replace(",", " ").split()[:20]
    return [patients.c.search_text.contains(word[:200], autoescape=True) for word in words]


def _order(text: str) -> list[sa.ColumnElement[Any]]:
    exact_first = [patients.c.patient_id != text.strip()] if text.strip() else []
    return [*exact_first, patients.c.sort_text, patients.c.key]


def _require_free(db: Connection, patient_id: str) -> None:
    if find(db, patient_id):
        raise SightcastError(f"Another patient already has the ID {patient_id}.")


def _values(person: Person) -> dict[str, Any]:
    born = f"{person.birth_date} {day(person.birth_date)}" if person.birth_date else ""
    # Named patients sort first.
    order = f"a {person.name}" if person.name else f"b {person.patient_id}"
    return {
        **asdict(person),
        "search_text": fold(f"{person.patient_id} {person.name} {born} {person.diagnosis}"),
        "sort_text": natural_order(order),
    }


def _patient(row: sa.Row[Any]) -> Patient:
    person = Person(**{field.name: getattr(row, field.name) for field in fields(Person)})
    return Patient(row.key, person, row.simulated, row.revision)
