"""What each import stored, so that it can be taken out again."""

import datetime as dt
import re
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from engine.measurements import Person
from engine.records import content, stored_tests
from engine.records.database import Connection, actor_of
from engine.records.schema import (
    events,
    import_changes,
    imports,
    layouts,
    merges,
    repeats,
    reports,
    reviews,
    study_members,
    test_versions,
)
from engine.records.schema import tests as test_rows

_BY = sa.bindparam("by", type_=sa.Integer)
_LATEST = (
    sa.select(sa.func.max(test_versions.c.key).label("key"))
    .where(test_versions.c.test_key == sa.bindparam("test"))
    .subquery()
)
_REPEAT = repeats.insert().from_select(
    ["import_key", "version_key"],
    sa.select(_BY, _LATEST.c.key).where(
        _LATEST.c.key.is_not(None),
        ~sa.exists().where(repeats.c.import_key == _BY, repeats.c.version_key == _LATEST.c.key),
    ),
)


@dataclass(frozen=True)
class Past:
    key: int
    at: dt.datetime  # UTC
    actor: str
    tests: int
    first_file: str


@dataclass(frozen=True)
class Removal:
    removed: int
    kept: int  # since corrected, or held or added to by another import
    patient_keys: set[int]


def begin(db: Connection) -> int:
    row = {"actor": actor_of(db)}
    return db.execute(imports.insert().returning(imports.c.key), row).scalar_one()


def exists(db: Connection, key: int) -> bool:
    return db.execute(imports.select().filter_by(key=key)).first() is not None


def latest(db: Connection, limit: int) -> list[Past]:
    own = test_versions.c.import_key == imports.c.key
    size = sa.select(sa.func.count()).where(own).scalar_subquery()
    first = sa.select(test_versions.c.origin).where(own).order_by(test_versions.c.key).limit(1)
    query = sa.select(imports, size.label("tests"), first.scalar_subquery().label("origin"))
    return [
        Past(
            row.key,
            row.recorded_at,
            row.actor or "",
            row.tests,
            re.sub(r", line \d+$", "", row.origin or ""),
        )
        for row in db.execute(query.order_by(imports.c.key.desc()).limit(limit))
    ]


def note_person(
    db: Connection, import_key: int, patient_key: int, before: Person | None, after: Person
) -> None:
    row = {"import_key": import_key, "patient_key": patient_key, "after": content.dumps(after)}
    db.execute(import_changes.insert(), row | {"before": before and content.dumps(before)})


def note_repeats(db: Connection, import_key: int, test_keys: Collection[int]) -> None:
    """Of stored tests that this import's files held too."""
    if test_keys:
        db.execute(_REPEAT, [{"by": import_key, "test": key} for key in test_keys])


def person_changes(db: Connection, key: int) -> list[tuple[int, Person | None, Person]]:
    """The last first: each patient's key, with their details before and after."""
    query = import_changes.select().filter_by(import_key=key).order_by(import_changes.c.key.desc())
    return [
        (
            r.patient_key,
            r.before and content.loads(r.before, Person),
            content.loads(r.after, Person),
        )
        for r in db.execute(query)
    ]


def remove(db: Connection, key: int) -> Removal:
    """Takes out the import's values, but hands on those that a later one held or built on."""
    later = test_versions.alias()
    heirs = sa.select(later.c.import_key).where(
        later.c.test_key == test_versions.c.test_key,
        later.c.key > test_versions.c.key,
        later.c.import_key.is_distinct_from(key),
    )
    holders = sa.select(repeats.c.import_key).where(
        repeats.c.version_key == test_versions.c.key, repeats.c.import_key != key
    )
    stored_tests.withdraw_decisions(db, f"import {key}")
    own = test_versions.c.import_key == key
    query = sa.select(test_rows.c.key, test_rows.c.patient_key).join(test_versions).where(own)
    touched = {row.key: row.patient_key for row in db.execute(query)}
    for successors in (holders.order_by(repeats.c.import_key), heirs.order_by(later.c.key)):
        first = successors.limit(1).scalar_subquery()
        db.execute(test_versions.update().where(own, successors.exists()).values(import_key=first))
    losing = {row.key for row in db.execute(query)}
    db.execute(test_versions.delete().where(own))
    for test_key in losing:
        empty = ~sa.exists().where(test_versions.c.test_key == test_key)
        if not db.execute(test_rows.delete().where(test_rows.c.key == test_key, empty)).rowcount:
            stored_tests.restate(db, test_key)
    db.execute(layouts.delete().filter_by(import_key=key))
    db.execute(imports.delete().filter_by(key=key))
    return Removal(len(losing), len(touched) - len(losing), {touched[key] for key in losing})


def is_bare(db: Connection, patient_key: int) -> bool:
    """Whether nothing but their own details hangs on a patient."""
    owners = [table.c.patient_key for table in (test_rows, events, reviews, reports, study_members)]
    return not any(
        db.scalar(sa.select(sa.exists().where(owner == patient_key)))
        for owner in (*owners, merges.c.patient_key, merges.c.into_key)
    )
