"""A clinic's database on a PostgreSQL server, for several workstations."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from engine.errors import SightcastError, SignInError, UnreachableError
from engine.records import schema, scrubbing
from engine.records.database import NEWER, Connection, Database, revision_in

STAFF_ROLE = "sightcast_staff"
_WRITERS, _JOBS = 1, 2  # classes of advisory lock
_URL_OPTIONS = {"sslmode", "sslrootcert"}
# So that a dead server, or a dead workstation's locks, are noticed within seconds.
_PATIENCE = {
    "connect_timeout": 4,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
    "options": "-c timezone=UTC -c lock_timeout=30s -c tcp_keepalives_idle=10 "
    "-c tcp_keepalives_interval=5 -c tcp_keepalives_count=3",
}


@dataclass(frozen=True)
class Login:
    """Held in memory only. What is left out comes from PostgreSQL's own variables."""

    user: str | None = None
    password: str | None = field(default=None, repr=False)


def parse_address(text: str) -> tuple[str, str | None]:
    """The address without its user, and the user."""
    with suppress(sa.exc.ArgumentError, ValueError):
        url = sa.make_url(text.strip())
        if url.password or url.query.keys() - _URL_OPTIONS:
            raise SightcastError(
                "Leave the password out of the address: Sightcast asks for it, and never stores "
                "it. The only options are sslmode and sslrootcert."
            )
        if url.drivername in ("postgresql", "postgres") and url.host and url.database:
            bare = sa.URL.create(
                "postgresql", None, None, url.host, url.port, url.database, url.query
            )
            return bare.render_as_string(), url.username
    raise SightcastError("Write the server's address like postgresql://user@host:5432/database.")


class PostgresDatabase(Database):
    def __init__(self, address: str, login: Login) -> None:
        user = login.user or os.environ.get("PGUSER") or getpass.getuser()
        url = sa.make_url(parse_address(address)[0]).set(
            drivername="postgresql+psycopg", username=user, password=login.password
        )
        try:
            engine = sa.create_engine(
                url, connect_args=_PATIENCE, hide_parameters=True, pool_pre_ping=True
            )
        except ImportError as error:
            raise SightcastError(
                "A shared clinic needs PostgreSQL's driver. Install sightcast[postgresql]."
            ) from error
        super().__init__(engine, user)
        self._is_current = False

    def revision(self) -> str | None:
        found = super().revision()
        self._is_current = found == schema.REVISION
        return found

    def admit_staff(self) -> bool:
        """Lets the staff role use the tables, if it exists and this user owns them."""
        with self.reading() as db:
            exists = db.scalar(sa.text(f"SELECT to_regrole('{STAFF_ROLE}') IS NOT NULL"))
            if not (exists and _owns(db)):
                return False
        others = ", ".join(name for name in schema.metadata.tables if name != "audit")
        with self.writing() as db:
            for rights in (
                f"SELECT, INSERT, UPDATE, DELETE ON {others}",
                "SELECT ON audit, alembic_version",
                "INSERT (action, patient_key, detail) ON audit",
                f"USAGE ON ALL SEQUENCES IN SCHEMA {db.scalar(sa.text(_SCHEMA))}",
            ):
                db.exec_driver_sql(f"GRANT {rights} TO {STAFF_ROLE}")
        return True

    @contextmanager
    def claim(self, job: int) -> Iterator[bool]:
        with self._connection() as db:
            granted = bool(db.scalar(sa.select(sa.func.pg_try_advisory_lock(_JOBS, job))))
            db.commit()
            try:
                yield granted
            finally:
                with suppress(sa.exc.DBAPIError):  # a lost connection has lost its locks too
                    db.execute(sa.select(sa.func.pg_advisory_unlock_all()))

    def scrub(self) -> bool:
        with self.reading() as db:
            if not _owns(db):
                return False
        with self._connection() as db:
            db.execution_options(isolation_level="AUTOCOMMIT")
            return scrubbing.scrub(db)

    def describe(self) -> str:
        with self.reading() as db:
            return f"PostgreSQL {str(db.scalar(sa.text('SHOW server_version'))).split()[0]}"

    def faults(self) -> list[str]:
        guards = "SELECT count(*) FROM pg_trigger WHERE tgname ~ '_guard$' AND tgenabled <> 'D'"
        with self.reading() as db:
            intact = db.execute(sa.text(guards)).scalar_one() >= 2
        return [] if intact else ["the audit trail's guards are missing"]

    def _begin(self, db: Connection, *, writes: bool) -> None:
        if not writes:
            db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            return
        db.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITERS, 0)))
        if self._is_current and revision_in(db) != schema.REVISION:
            raise SightcastError(NEWER)

    def _explain(self, error: sa.exc.DBAPIError) -> SightcastError:
        cause: Any = error.orig
        state, said = getattr(cause, "sqlstate", None) or "", str(cause)
        attempt = getattr(cause, "pgconn", None)
        if (
            not state
            and (
                (attempt and (attempt.needs_password or attempt.used_password))
                or any(
                    words in said for words in ("authentication", "pg_hba", "role", "permission")
                )
            )
            and not any(
                words in said for words in ("starting", "shutting", "recovery", 'database "')
            )
        ):
            return SignInError(f"The server did not accept the user “{self.actor}” and password.")
        if not state and "does not exist" in said:
            return SightcastError("The server has no database of that name.")
        if state == "42501":
            return SightcastError(
                f"The user “{self.actor}” may not do that. Staff need the role {STAFF_ROLE}, and "
                "only the database's owner may set it up or upgrade it."
            )
        if (not state and not isinstance(error, sa.exc.DataError)) or state[:2] in ("08", "57"):
            return UnreachableError(
                "The clinic's server cannot be reached. Everything saved so far is safe; "
                "check the last change once it is back."
            )
        passing = state[:2] in ("40", "53", "55", "58")  # busy, or out of room
        return (UnreachableError if passing else SightcastError)(
            f"The clinic's database could not be used ({type(cause).__name__}). "
            "Nothing was changed."
        )


_SCHEMA = "SELECT quote_ident(current_schema())"


def _owns(db: Connection) -> bool:
    query = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass('audit')"
    return bool(db.scalar(sa.text(query)))
