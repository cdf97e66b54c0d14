"""Records that may be one patient's, although their IDs differ.

Three stored keys find them: the spelling of an ID, a name with a birth date, and a test's
signature. Each is stored, so a change to how one is computed needs a migration.
"""

import datetime as dt
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from engine.digest import digest_of
from engine.measurements import fold
from engine.records.database import Connection
from engine.records.schema import distinct_patients, merges, patients, tests

_AT_ONCE = 500
_LARGEST_GROUP = 20  # a key that more records share is a placeholder, and shows nothing


class Likeness(NamedTuple):
    same_spelling: bool
    same_name_and_birth: bool
    shared_tests: int


def id_spelling(patient_id: str) -> str:
    """An ID without case, width, spaces, punctuation, leading zeros or a spreadsheet's ".0"."""
    bare = re.sub(r"[\W_]+", "", re.sub(r"^(\d+)[.,]0$", r"\1", fold(patient_id)))
    return re.sub(r"(?<!\d)0+(?=\d)", "", bare) or patient_id


def name_and_birth(name: str, birth_date: dt.date | str | None) -> str | None:
    words = sorted(re.findall(r"\w+", fold(name)))
    return f"{birth_date} {' '.join(words)}" if words and birth_date else None


def signature_in(test: Mapping[str, Any], signature_fields: Sequence[str]) -> int | None:
    """A hash of the date, the eye and the telling values of a test, which is given as its JSON."""
    values, date = [test.get(name) for name in signature_fields], test.get("when", {}).get("date")
    if not (date and values) or any(value in (None, []) for value in values):
        return None
    return int(digest_of((date, test.get("eye"), values))[:15], 16)


def alike(
    db: Connection, patient_keys: Collection[int] | None = None
) -> dict[tuple[int, int], Likeness]:
    """Each pair of listed patients who share a key, with the older record first.

    A merged record counts for the patient who was kept. Given keys, only their pairs are found.
    """
    kept = {row.patient_key: row.into_key for row in db.execute(merges.select())}
    if patient_keys is not None:
        patient_keys = {*patient_keys, *(one for one in kept if kept[one] in patient_keys)}

    def pair(one: int, other: int) -> tuple[int, int]:
        first, second = sorted((kept.get(one, one), kept.get(other, other)))
        return first, second

    def pairs(owner: sa.Column[int], shared: sa.Column[Any]) -> Counter[tuple[int, int]]:
        found: Counter[tuple[int, int]] = Counter()
        for owners in _sharing(db, owner, shared, patient_keys):
            if len(owners) <= _LARGEST_GROUP:
                found.update({pair(one, other) for one in owners for other in owners})
        return found

    spelled = pairs(patients.c.key, patients.c.id_spelling)
    named = pairs(patients.c.key, patients.c.name_and_birth)
    tested = pairs(tests.c.patient_key, tests.c.signature)
    distinct = {pair(*row) for row in db.execute(distinct_patients.select())}
    return {
        two: Likeness(two in spelled, two in named, tested[two])
        for two in sorted({*spelled, *named, *tested} - distinct)
        if two[0] != two[1] and (patient_keys is None or any(key in patient_keys for key in two))
    }


def mark_distinct(db: Connection, one: int, other: int) -> None:
    row = {"patient_key": min(one, other), "other_key": max(one, other)}
    if not db.execute(distinct_patients.select().filter_by(**row)).first():
        db.execute(distinct_patients.insert(), row)


def _sharing(
    db: Connection, owner: sa.Column[int], shared: sa.Column[Any], keys: Collection[int] | None
) -> list[set[int]]:
    """The owners of each value that more than one row has."""
    wanted = sa.select(shared).group_by(shared).having(sa.func.count() > 1).correlate(None)
    if keys is not None and len(keys) <= _AT_ONCE:
        wanted = sa.select(shared).where(owner.in_(keys)).correlate(None)
    groups: dict[object, set[int]] = {}
    for value, key in db.execute(sa.select(shared, owner).where(shared.in_(wanted))):
        groups.setdefault(value, set()).add(key)
    return [owners for owners in groups.values() if len(owners) > 1]
