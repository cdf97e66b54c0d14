"""Reads stored tests, and finds those that are damaged."""

import datetime as dt
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sqlalchemy as sa

from engine.errors import DamagedRecordError
from engine.measurements import Entry, Measurement, Person
from engine.records import content, patients
from engine.records.database import Connection
from engine.records.schema import exclusions, originals, test_versions, tests
from engine.records.stored_tests.copies import (
    Decision,
    Displacement,
    Edition,
    StoredTest,
    entries_of,
)
from engine.records.stored_tests.writing import Origin, Version
from engine.summary import day, in_words


@dataclass(frozen=True)
class HistoryStep:
    """One step in a test's history: new values, an exclusion, or a return to use."""

    at: dt.datetime  # UTC
    version: Version | None = None
    exclusion: str | None = None


class Damaged(NamedTuple):
    patient_key: int
    test_key: int
    kind: str


_RAW = content.as_bytes(test_versions.c.content).label("raw")
_OF_CHART = (tests.c.patient_key == sa.bindparam("patient"), tests.c.kind == sa.bindparam("kind"))
_VERSIONS = (
    sa.select(tests.c.merged_from, tests.c.baseline, _RAW)
    .add_columns(*test_versions.c["key", "test_key", "edition", "origin", "checksum"])
    .join_from(tests, test_versions)
    .where(*_OF_CHART)
    .order_by(tests.c.key, test_versions.c.edition, test_versions.c.key)
)
_DECISIONS = (
    exclusions.select().join_from(exclusions, tests).where(*_OF_CHART).order_by(exclusions.c.key)
)
_WITH_UID = tests.select().where(tests.c.uid == sa.bindparam("uid"))
_CORRECTIONS = (Origin.CORRECTED.name, Origin.RECOMPUTED.name)


def entries(
    db: Connection, patient_key: int, test_type: type[Measurement]
) -> list[Entry[Measurement]]:
    """Each test as it stands now. One damaged test refuses them all, as it may be of either eye."""
    stored, damaged_keys = intact(db, patient_key, test_type)
    if not (stored or damaged_keys):
        return []
    person = patients.details_of(db, patient_key)
    if damaged_keys:
        raise _damage(db, person, damaged_keys)

    def person_of(one: StoredTest) -> Person:
        if person.birth_date or not one.merged_from:
            return person
        return replace(person, birth_date=patients.details_of(db, one.merged_from).birth_date)

    return entries_of(stored, person_of)


def intact(
    db: Connection, patient_key: int, test_type: type[Measurement]
) -> tuple[list[StoredTest], set[int]]:
    """A patient's undamaged tests with all their versions, and the keys of the damaged ones."""
    chart = {"patient": patient_key, "kind": test_type.kind}
    stored: dict[int, StoredTest] = {}
    damaged_keys = set()
    for row in db.execute(_VERSIONS, chart):
        if (one := stored.get(row.test_key)) is None:
            one = stored[row.test_key] = StoredTest(row.test_key, row.merged_from, row.baseline)
        if not one.editions or one.editions[-1].number != row.edition:
            one.editions.append(Edition(row.edition, row.origin in _CORRECTIONS))
        if test := content.unsealed(row.raw, row.checksum, test_type):
            one.editions[-1].versions[row.key] = test
        else:
            damaged_keys.add(one.key)
    for row in db.execute(_DECISIONS, chart) if stored else ():
        holds = row.cause != Displacement.REPLACED.name or row.displaced_by in stored
        if holds and row.test_key in stored:
            stored[row.test_key].decision = Decision(row.key, _reason(row), bool(row.cause))
    return [one for one in stored.values() if one.key not in damaged_keys], damaged_keys


def damaged(db: Connection) -> Iterator[Damaged]:
    """Checks every version of every test against its checksum."""
    query = sa.select(
        tests.c.patient_key, tests.c.key, tests.c.kind, test_versions.c.checksum, _RAW
    )
    found = set()
    for row in db.execute(query.join_from(tests, test_versions).execution_options(yield_per=2000)):
        if not content.is_intact(row.raw, row.checksum) and row.key not in found:
            found.add(row.key)
            yield Damaged(row.patient_key, row.key, row.kind)


def with_uid(db: Connection, uid: str) -> dict[int, int]:
    """The patient of each test that a device gave this UID."""
    return {row.key: row.patient_key for row in db.execute(_WITH_UID, {"uid": uid})}


def original(db: Connection, test_key: int) -> bytes | None:
    """The device's file that the test's values last came from."""
    query = sa.select(originals.c.content).join(test_versions).filter_by(test_key=test_key)
    order = (test_versions.c.edition.desc(), originals.c.key.desc())
    packed = db.scalars(query.order_by(*order)).first()
    return zlib.decompress(packed) if packed else None


def history(
    db: Connection, test_keys: Sequence[int], test_type: type[Measurement]
) -> list[HistoryStep]:
    """The history of a test's copies together. A step that was stored for each is given once."""
    steps = []
    versions = test_versions.select().where(test_versions.c.test_key.in_(test_keys))
    for row in db.execute(versions.order_by("key")):
        test, origin = content.loads(row.content, test_type), Origin[row.origin]
        version = Version(test, origin, row.file_name, row.line, row.source, row.import_key)
        steps.append(HistoryStep(row.recorded_at, version))
    decisions = exclusions.select().where(exclusions.c.test_key.in_(test_keys))
    for row in db.execute(decisions.order_by("key")):
        steps.append(HistoryStep(row.recorded_at, exclusion=_reason(row)))
    return sorted(dict.fromkeys(steps), key=lambda step: step.at)


def _reason(decision: sa.Row[Any]) -> str | None:
    return Displacement[decision.cause].value if decision.cause else decision.reason


def _damage(db: Connection, person: Person, test_keys: set[int]) -> DamagedRecordError:
    query = sa.select(tests.c.key, tests.c.tested_on, sa.func.max(test_versions.c.file_name))
    query = query.join_from(tests, test_versions).where(tests.c.key.in_(sorted(test_keys)[:5]))
    named = [
        f"test {key}" + (f" of {day(date)}" if date else "") + (f" from {file}" if file else "")
        for key, date, file in db.execute(query.group_by(tests.c.key).order_by(tests.c.key))
    ]
    return DamagedRecordError(person.patient_id, in_words(named))
