"""A clinic's database as one file, for one workstation."""

import getpass
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from engine.errors import SightcastError, UnreachableError
from engine.files import subfolder
from engine.records.database import Connection, Database

_PRAGMAS = (
    "foreign_keys = ON",
    "journal_mode = WAL",  # the window reads while the engine writes
    "synchronous = FULL",
    "secure_delete = ON",  # a deleted patient is overwritten, not just unlinked
    "temp_store = MEMORY",  # nothing spills into the system's temporary folder
)
_CLAIM_FILES = 61  # jobs that share one only wait for each other
_GUARDS = {"audit_no_update", "audit_no_delete", "reports_no_update"}


class SqliteDatabase(Database):
    def __init__(self, file: Path | None, scratch: Path) -> None:
        """With no file, the database is in memory and belongs to one thread at a time."""
        self._scratch = scratch
        engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(file or ":memory:")),
            connect_args={"timeout": 30, "check_same_thread": False},
            hide_parameters=True,  # keeps patient data out of error messages
            poolclass=sa.QueuePool if file else sa.StaticPool,
        )
        sa.event.listen(engine, "connect", _configure)
        super().__init__(engine, _user_name())

    @contextmanager
    def claim(self, job: int) -> Iterator[bool]:
        with ExitStack() as held:
            try:
                file = subfolder(self._scratch.with_name("claims")) / str(job % _CLAIM_FILES)
                held.enter_context(FileLock(file, blocking=False, thread_local=False))
                granted = True
            except Timeout:
                granted = False
            yield granted

    def scrub(self) -> bool:
        """Overwriting misses the copies that moving rows between pages leaves behind."""
        folder = str(self._scratch).replace("'", "''")
        with self._connection() as db:
            try:
                db.exec_driver_sql(f"PRAGMA temp_store_directory = '{folder}'")
                db.exec_driver_sql("PRAGMA temp_store = FILE")
                db.exec_driver_sql("VACUUM")
            finally:
                db.exec_driver_sql("PRAGMA temp_store = MEMORY")
                db.exec_driver_sql("PRAGMA temp_store_directory = ''")
            blocked, *_ = db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
        return not blocked

    def describe(self) -> str:
        return f"SQLite {sqlite3.sqlite_version}"

    def faults(self) -> list[str]:
        with self.reading() as db:
            ask = db.exec_driver_sql
            triggers = ask("SELECT name FROM sqlite_master WHERE type = 'trigger'").scalars()
            unguarded = not _GUARDS.issubset(triggers) and sa.inspect(db).has_table("audit")
            found = {
                "the audit trail's guards are missing": unguarded,
                "the file is damaged": ask("PRAGMA integrity_check(1)").scalar() != "ok",
                "some rows have lost their owner": ask("PRAGMA foreign_key_check").first(),
            }
        return [fault for fault, holds in found.items() if holds]

    def _begin(self, db: Connection, *, writes: bool) -> None:
        db.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    def _explain(self, error: sa.exc.DBAPIError) -> SightcastError:
        passing = isinstance(error, sa.exc.OperationalError)  # locked, full, or out of reach
        return (UnreachableError if passing else SightcastError)(
            f"The clinic's database could not be used ({error.orig}). Nothing was changed."
        )


def require_unused(file: Path) -> None:
    """Before the file is put aside, since another program would go on writing to it there."""
    try:
        with closing(sqlite3.connect(file, timeout=0)) as db:
            db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise SightcastError("This clinic is open elsewhere. Close it there first.") from None


def _user_name() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "unknown"


def _configure(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # `_begin` begins transactions, not the driver
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
