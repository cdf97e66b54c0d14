"""Opens a clinic's database, brings its schema up to date, and hands out transactions."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from engine.errors import SightcastError
from engine.records import schema

__all__ = ["Connection", "Database"]

_MIGRATIONS = Path(__file__).with_name("migrations")
_PRAGMAS = (
    "foreign_keys = ON",
    "journal_mode = WAL",  # the window reads while the engine writes
    "synchronous = FULL",
    "secure_delete = ON",  # a deleted patient is overwritten, not just unlinked
    "temp_store = MEMORY",  # nothing spills into the system's temporary folder
)


class Database:
    def __init__(self, file: Path) -> None:
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(file)),
            connect_args={"timeout": 30},
            hide_parameters=True,  # keeps patient data out of error messages
        )
        sa.event.listen(self._engine, "connect", _configure)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view of the records."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Connection]:
        """Takes the write lock at once, so what is read inside still holds at the commit."""
        return self._transaction("BEGIN IMMEDIATE")

    def scrub(self) -> None:
        """Empties the write-ahead log, which would otherwise keep deleted rows."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except sa.exc.DatabaseError as error:
            raise SightcastError(
                f"The clinic's database could not be used ({error.orig}). Nothing was changed."
            ) from error

    def _migrate(self) -> None:
        with self.reading() as connection:
            found = None
            if sa.inspect(connection).has_table("alembic_version"):
                found = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        if found == schema.REVISION:
            return
        if found and found > schema.REVISION:
            raise SightcastError("This clinic was saved by a newer Sightcast. Update to open it.")
        from alembic import command
        from alembic.config import Config

        with self.writing() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")


def _configure(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # `_transaction` begins transactions, not the driver
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
