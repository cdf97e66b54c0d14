"""Transactions and migrations, the same on SQLite and on PostgreSQL.

Writers take turns on both, so whatever a write transaction reads still holds at its commit.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import Connection

from engine.errors import BusyError, SightcastError
from engine.records import schema
from engine.records.acts import Act
from engine.records.roles import Role
from engine.tasks import POLL_SECONDS, checkpoint

__all__ = ["Connection", "Database", "actor_of"]

NEWER = "This clinic was saved by a newer Sightcast. Update to open it."
RESTORE_ADVICE = (
    "Restore the last backup with `sightcast restore FILE --replace`, or start Sightcast and "
    "choose it there."
)
_MIGRATIONS = Path(__file__).with_name("migrations")
_LONG_WAIT_SECONDS = 2.0


def actor_of(db: Connection) -> str:
    return db.get_execution_options()["actor"]


class Database:
    # Where a write that was put off is kept meanwhile, if the database ever has to put one off.
    waiting_room: Path | None = None

    def __init__(self, engine: sa.Engine, actor: str) -> None:
        self._engine, self.actor = engine, actor
        self.role = Role.ADMINISTRATOR  # only a server has others
        self.patience_seconds = 30.0  # for the writers' turn
        self._on_long_wait: Callable[[], object] = lambda: None
        engine.update_execution_options(actor=actor)

    def may(self, act: Act) -> bool:
        """Whether the user's role allows an act. It answers from memory, so a window may ask."""
        return self.role.may(act)

    def require(self, act: Act) -> None:
        """Refuses an act that the user's role does not allow."""
        if not all(role.may(act) for role in Role):
            self.read_role()
        if not self.may(act):
            raise SightcastError(self.role.refusal(self.actor, act))

    def require_owner(self) -> None:
        """Refuses a user who could not upgrade the database."""

    def read_role(self) -> None:
        """Brings `role` up to date."""

    def wait_without_limit(self, on_long_wait: Callable[[], object]) -> None:
        """Has writes wait as long as it takes, which suits a command but not a window."""
        self.patience_seconds, self._on_long_wait = math.inf, on_long_wait

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Gives one consistent view of the records, and never waits for a writer."""
        with self._connection() as db, db.begin():
            self._begin_reading(db)
            yield db

    @contextmanager
    def writing(self, *, wait: bool = True) -> Iterator[Connection]:
        """The writers' turn. Changes to the records take it through `door.changing`."""
        began, told = time.monotonic(), False
        with self._connection() as db:
            while True:
                with self._try_turn(db) as granted:
                    if granted:
                        yield db
                        return
                waited = time.monotonic() - began
                if not wait or waited > self.patience_seconds:
                    raise BusyError(
                        "A long change, such as a large import, is under way elsewhere. Nothing "
                        "was changed here. Try again when it has finished."
                    )
                if waited > _LONG_WAIT_SECONDS and not told:
                    told = True
                    self._on_long_wait()
                checkpoint()
                time.sleep(POLL_SECONDS)

    def is_busy(self) -> bool:
        """Whether a write would have to wait just now."""
        with self._connection() as db, self._try_turn(db) as granted:
            return not granted

    def appending(self) -> AbstractContextManager[Connection]:
        """Gives a transaction that only adds audit rows. It raises `BusyError` rather than wait."""
        return self.writing(wait=False)

    def revision(self) -> str | None:
        """Returns None for an empty database, and refuses one from a newer release."""
        with self.reading() as db:
            found = revision_in(db)
        if found and found > schema.REVISION:
            raise SightcastError(NEWER)
        return found

    def upgrade(self) -> None:
        with self.writing() as db:
            migrate(db, schema.REVISION)

    def claim(self, job: int) -> AbstractContextManager[bool]:
        """Says whether this process alone may do a job. The claim ends with its owner.

        Analyses have numbers from zero up, and the clinic's other jobs have negative ones.
        """
        raise NotImplementedError

    def scrub(self) -> bool:
        """Rewrites the files without what was deleted. Returns false where it may not."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def faults(self) -> list[str]:
        """Returns what the database's own checks find, in words that hold no record."""
        raise NotImplementedError

    def close(self) -> None:
        self._engine.dispose()

    def _begin_reading(self, db: Connection) -> None:
        raise NotImplementedError

    def _try_turn(self, db: Connection) -> AbstractContextManager[bool]:
        """Holds the writers' turn in a transaction, or gives false at once if another has it."""
        raise NotImplementedError

    def _explain(self, error: sa.exc.DBAPIError) -> SightcastError:
        raise NotImplementedError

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
