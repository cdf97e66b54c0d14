"""A patient's tests. Correcting or excluding one adds a row and destroys nothing."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import sqlalchemy as sa

from engine.errors import SightcastError
from engine.measurements import Entry, Kind, Test
from engine.records import charts, content
from engine.records.database import Connection
from engine.records.schema import exclusions, imports, test_versions, tests

_TYPES: dict[Kind, type[Test]] = {test_type.kind: test_type for test_type in get_args(Test)}


@dataclass(frozen=True)
class Version:
    test: Test
    origin: str
    source: str = ""
    import_key: int | None = None
    is_correction: bool = False


@dataclass(frozen=True)
class Change:
    """One step in a test's history: new values, an exclusion, or a return to use."""

    at: dt.datetime  # UTC
    version: Version | None = None
    exclusion: str | None = None


def begin_import(db: Connection) -> int:
    return db.execute(imports.insert().returning(imports.c.key)).scalar_one()


def add(db: Connection, patient_key: int, versions: Sequence[Version]) -> list[int]:
    """Adds tests of one kind, and returns their keys."""
    kind = versions[0].test.kind
    row = {"patient_key": patient_key, "kind": kind}
    keys = sorted(db.scalars(tests.insert().returning(tests.c.key), [row] * len(versions)))
    _append_versions(db, keys, versions)
    charts.touch(db, patient_key, kind)
    return keys


def revise(db: Connection, test_key: int, version: Version) -> None:
    _touch_owner(db, test_key)
    _append_versions(db, [test_key], [version])


def decide(db: Connection, test_key: int, exclusion: str | None) -> None:
    """Excludes a test for the given reason or, with None, puts it in use."""
    _touch_owner(db, test_key)
    db.execute(exclusions.insert(), {"test_key": test_key, "reason": exclusion})


_OF_CHART = (tests.c.patient_key == sa.bindparam("patient"), tests.c.kind == sa.bindparam("kind"))
_VERSIONS = (
    sa.select(tests.c.key, test_versions.c.content, test_versions.c.is_correction)
    .join_from(tests, test_versions)
    .where(*_OF_CHART)
    .order_by(test_versions.c.key)
)
_DECISIONS = (
    sa.select(tests.c.key, exclusions.c.reason)
    .join_from(tests, exclusions)
    .where(*_OF_CHART)
    .order_by(exclusions.c.key)
)


def every_version(db: Connection, patient_key: int, kind: Kind) -> list[Entry[Test]]:
    """Oldest first, so a test's key appears once for each version of it."""
    rows = db.execute(_VERSIONS, {"patient": patient_key, "kind": kind})
    return [
        Entry(content.loads(row.content, _TYPES[kind]), key=row.key, corrected=row.is_correction)
        for row in rows
    ]


def entries(db: Connection, patient_key: int, kind: Kind) -> list[Entry[Test]]:
    """Each test as it stands now."""
    latest = {entry.key: entry for entry in every_version(db, patient_key, kind)}
    rows = db.execute(_DECISIONS, {"patient": patient_key, "kind": kind})
    decisions = {row.key: row.reason for row in rows}
    return [
        Entry(entry.test, decisions.get(key, entry.test.default_exclusion), key, entry.corrected)
        for key, entry in latest.items()
    ]


def history(db: Connection, test_key: int, kind: Kind) -> list[Change]:
    changes = []
    for row in db.execute(test_versions.select().filter_by(test_key=test_key).order_by("key")):
        test = content.loads(row.content, _TYPES[kind])
        version = Version(test, row.origin, row.source, row.import_key, row.is_correction)
        changes.append(Change(row.recorded_at, version))
    for row in db.execute(exclusions.select().filter_by(test_key=test_key).order_by("key")):
        changes.append(Change(row.recorded_at, exclusion=row.reason))
    return sorted(changes, key=lambda change: change.at)


def _append_versions(db: Connection, keys: Sequence[int], versions: Sequence[Version]) -> None:
    rows = [
        {
            "test_key": key,
            "content": content.dumps(version.test),
            "origin": version.origin,
            "source": version.source,
            "import_key": version.import_key,
            "is_correction": version.is_correction,
        }
        for key, version in zip(keys, versions, strict=True)
    ]
    db.execute(test_versions.insert(), rows)


def _touch_owner(db: Connection, test_key: int) -> None:
    row = db.execute(tests.select().where(tests.c.key == test_key)).first()
    if row is None:
        raise SightcastError("This test is no longer in the clinic.")
    charts.touch(db, row.patient_key, Kind(row.kind))
