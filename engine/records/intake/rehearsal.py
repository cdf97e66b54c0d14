"""A stage for trying an import out: a database with just the patients concerned."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path

import sqlalchemy as sa

from engine.files import scratch_folder
from engine.records import counters, patients, schema, stored_tests
from engine.records.acts import Act
from engine.records.database import Connection
from engine.records.databases.sqlite import SqliteDatabase
from engine.records.door import changing

# The stage's own rows are numbered from here, so that none takes a key that a later copy needs.
_FIRST_KEY = 2**31


class Stage:
    def __init__(self, scratch: Path, *, on_disk: bool) -> None:
        """A stage for many files goes in the scratch folder, so that memory stays flat."""
        self._held = ExitStack()
        file = self._held.enter_context(scratch_folder(scratch)) / "stage" if on_disk else None
        self.db = self._held.enter_context(closing(SqliteDatabase(file, scratch)))
        self._copied: set[int] = set()
        with changing(self.db, Act.COPY_RECORDS) as change:
            schema.metadata.create_all(change.db, checkfirst=False)
            counters.start(change.db)
            rows = [{"table": name, "last": _FIRST_KEY} for name in schema.metadata.tables]
            change.db.execute(sa.text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), rows)

    def fetch(self, source: Connection, patient_ids: Iterable[str], uids: Iterable[str]) -> None:
        """Copies in the patients who have these IDs or test UIDs, under their own keys."""
        owners = [patients.find(source, patient_id) for patient_id in patient_ids]
        keys = {one.key for one in owners if one}
        keys.update(key for uid in uids for key in stored_tests.with_uid(source, uid).values())
        with changing(self.db, Act.COPY_RECORDS) as change:
            for key in keys - self._copied:
                _copy(source, change.db, key)
        self._copied |= keys

    def close(self) -> None:
        self._held.close()


def _copy(source: Connection, target: Connection, key: int) -> None:
    merged = sa.select(schema.merges.c.patient_key).filter_by(into_key=key)
    own = sa.select(schema.tests.c.key).filter_by(patient_key=key)
    for table, condition in (
        (schema.patients, schema.patients.c.key.in_([key, *source.scalars(merged)])),
        (schema.merges, schema.merges.c.into_key == key),
        (schema.events, schema.events.c.patient_key == key),
        (schema.tests, schema.tests.c.patient_key == key),
        (schema.test_versions, schema.test_versions.c.test_key.in_(own)),
        (schema.exclusions, schema.exclusions.c.test_key.in_(own)),
    ):
        rows = source.execute(table.select().where(condition)).mappings()
        if plain := [{n: v for n, v in row.items() if n != "import_key"} for row in rows]:
            target.execute(table.insert().prefix_with("OR IGNORE"), plain)
