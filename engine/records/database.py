"""Transactions and migrations, the same on SQLite and on PostgreSQL.

Writers take turns on both, so whatever a write transaction reads still holds at its commit.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import Connection

from engine.errors import SightcastError
from engine.records import schema

__all__ = ["Connection", "Database", "actor_of"]

NEWER = "This clinic was saved by a newer Sightcast. Update to open it."
_MIGRATIONS = Path(__file__).with_name("migrations")


def actor_of(db: Connection) -> str:
    return db.get_execution_options()["actor"]


class Database:
    def __init__(self, engine: sa.Engine, actor: str) -> None:
        self._engine, self.actor = engine, actor
        engine.update_execution_options(actor=actor)

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view of the records."""
        return self._transaction(writes=False)

    def writing(self) -> AbstractContextManager[Connection]:
        """The writers' turn. Changes to the records take it through `door.changing`."""
        return self._transaction(writes=True)

    def revision(self) -> str | None:
        """None for an empty database. One from a newer release is refused."""
        with self.reading() as db:
            found = revision_in(db)
        if found and found > schema.REVISION:
            raise SightcastError(NEWER)
        return found

    def upgrade(self) -> None:
        with self.writing() as db:
            migrate(db, schema.REVISION)

    def claim(self, job: int) -> AbstractContextManager[bool]:
        """Whether this process alone may do a job. The claim ends with its owner."""
        raise NotImplementedError

    def scrub(self) -> bool:
        """Rewrites the files without what was deleted. Returns false where it may not."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def faults(self) -> list[str]:
        """What the database's own checks find, in words that hold no record."""
        raise NotImplementedError

    def close(self) -> None:
        self._engine.dispose()

    def _begin(self, db: Connection, *, writes: bool) -> None:
        raise NotImplementedError

    def _explain(self, error: sa.exc.DBAPIError) -> SightcastError:
        raise NotImplementedError

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[Connection]:
        with self._connection() as db, db.begin():
            self._begin(db, writes=writes)
            yield db

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as db:
                yield db
        except sa.exc.DBAPIError as error:
            raise self._explain(error) from None  # a driver's message can quote a record


def revision_in(db: Connection) -> str | None:
    if not sa.inspect(db).has_table("alembic_version"):
        return None
    return db.scalar(sa.text("SELECT version_num FROM alembic_version"))


def migrate(db: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)
