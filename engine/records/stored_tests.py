"""A patient's tests. Correcting or excluding one adds a row and destroys nothing."""

import datetime as dt
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from engine.errors import SightcastError
from engine.measurements import Entry, Measurement, When
from engine.records import charts, content, worklist
from engine.records.database import Connection
from engine.records.schema import exclusions, originals, test_versions, tests


@dataclass(frozen=True)
class Version:
    test: Measurement
    origin: str
    source: str = ""
    import_key: int | None = None
    is_correction: bool = False
    original: bytes | None = None  # the device's file; written, and not read back here


@dataclass(frozen=True)
class HistoryStep:
    """One step in a test's history: new values, an exclusion, or a return to use."""

    at: dt.datetime  # UTC
    version: Version | None = None
    exclusion: str | None = None


@dataclass(frozen=True)
class _Marked:
    """The part of a stored test of any kind that it is looked up by."""

    when: When
    uid: str | None = None


def add(
    db: Connection, patient_key: int, versions: Sequence[Version], merged_from: int | None = None
) -> list[int]:
    """Adds tests of one kind, and returns their keys."""
    kind = versions[0].test.kind
    shared = {"patient_key": patient_key, "kind": kind, "merged_from": merged_from}
    keys = list(db.scalars(_INSERT, [shared | _marks(version.test) for version in versions]))
    _append_versions(db, keys, versions)
    charts.touch(db, patient_key, kind)
    worklist.recount(db, patient_key)
    return keys


def revise(db: Connection, test_key: int, version: Version) -> None:
    """What a file changes is new to the reviewer; what they correct themselves is not."""
    patient_key = _touch_owner(db, test_key)
    _append_versions(db, [test_key], [version])
    unseen = {} if version.is_correction else {"reviewed": False}
    db.execute(tests.update().filter_by(key=test_key).values(_marks(version.test) | unseen))
    worklist.recount(db, patient_key)


def restate(db: Connection, test_key: int) -> None:
    """After a version has been removed."""
    versions = sa.select(test_versions.c.content).filter_by(test_key=test_key)
    latest = db.scalars(versions.order_by(test_versions.c.key.desc()).limit(1)).one()
    marks = _marks(content.loads(latest, _Marked))
    db.execute(tests.update().filter_by(key=test_key).values(marks))


def decide(db: Connection, test_key: int, exclusion: str | None, cause: str | None = None) -> None:
    """Excludes a test for the given reason or, with None, puts it in use."""
    _touch_owner(db, test_key)
    db.execute(exclusions.insert(), {"test_key": test_key, "reason": exclusion, "cause": cause})


def withdraw_decisions(db: Connection, cause: str) -> None:
    removed = exclusions.delete().filter_by(cause=cause).returning(exclusions.c.test_key)
    for test_key in db.scalars(removed).all():
        _touch_owner(db, test_key)


def with_uid(db: Connection, uid: str) -> dict[int, int]:
    """The patient of each test that a device gave this UID."""
    return {row.key: row.patient_key for row in db.execute(_WITH_UID, {"uid": uid})}


def original(db: Connection, test_key: int) -> bytes | None:
    """The device's file that the test last came from."""
    query = sa.select(originals.c.content).join(test_versions).filter_by(test_key=test_key)
    packed = db.scalars(query.order_by(originals.c.key.desc())).first()
    return zlib.decompress(packed) if packed else None


_INSERT = tests.insert().returning(tests.c.key, sort_by_parameter_order=True)
_INSERT_VERSION = test_versions.insert().returning(test_versions.c.key)
_WITH_UID = tests.select().where(tests.c.uid == sa.bindparam("uid"))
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


def every_version(
    db: Connection, patient_key: int, test_type: type[Measurement]
) -> list[Entry[Measurement]]:
    """Oldest first, so a test's key appears once for each version of it."""
    rows = db.execute(_VERSIONS, {"patient": patient_key, "kind": test_type.kind})
    return [
        Entry(content.loads(row.content, test_type), key=row.key, corrected=row.is_correction)
        for row in rows
    ]


def entries(
    db: Connection, patient_key: int, test_type: type[Measurement]
) -> list[Entry[Measurement]]:
    """Each test as it stands now."""
    latest = {entry.key: entry for entry in every_version(db, patient_key, test_type)}
    rows = db.execute(_DECISIONS, {"patient": patient_key, "kind": test_type.kind})
    decisions = {row.key: row.reason for row in rows}
    return [
        Entry(entry.test, decisions.get(key, entry.test.default_exclusion), key, entry.corrected)
        for key, entry in latest.items()
    ]


def history(db: Connection, test_key: int, test_type: type[Measurement]) -> list[HistoryStep]:
    changes = []
    for row in db.execute(test_versions.select().filter_by(test_key=test_key).order_by("key")):
        test = content.loads(row.content, test_type)
        version = Version(test, row.origin, row.source, row.import_key, row.is_correction)
        changes.append(HistoryStep(row.recorded_at, version))
    for row in db.execute(exclusions.select().filter_by(test_key=test_key).order_by("key")):
        changes.append(HistoryStep(row.recorded_at, exclusion=row.reason))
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
    if not any(version.original for version in versions):
        db.execute(test_versions.insert(), rows)
        return
    for row, version in zip(rows, versions, strict=True):
        key = db.execute(_INSERT_VERSION, row).scalar_one()
        packed = zlib.compress(version.original or b"", 1)
        db.execute(originals.insert(), {"version_key": key, "content": packed})


def _marks(test: Measurement | _Marked) -> dict[str, object]:
    """What a test is looked up by."""
    return {"uid": test.uid, "tested_on": test.when.date}


def _touch_owner(db: Connection, test_key: int) -> int:
    row = db.execute(tests.select().where(tests.c.key == test_key)).first()
    if row is None:
        raise SightcastError("This test is no longer in the clinic.")
    charts.touch(db, row.patient_key, row.kind)
    return row.patient_key
