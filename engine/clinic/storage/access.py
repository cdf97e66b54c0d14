"""Who may use a shared clinic: each person's role, and the lock on an idle workstation."""

from contextlib import closing

from engine.clinic.clinic import Clinic
from engine.errors import SightcastError, SignInError
from engine.records import settings
from engine.records.acts import Act
from engine.records.database import Database
from engine.records.databases import grants
from engine.records.databases.grants import NO_ROLE, Account
from engine.records.databases.postgres import Login, PostgresDatabase
from engine.records.door import changing
from engine.records.roles import Role

READERS_CAN_COPY = (
    "Every role can read every record, and anyone who may read can copy. Roles limit what a "
    "person can change."
)
USUAL_IDLE_MINUTES, LONGEST_IDLE_MINUTES = 10, 24 * 60
_IDLE = "idle minutes"


def is_owner(clinic: Clinic) -> bool:
    """Whether the user may change roles. It answers from memory."""
    return isinstance(clinic.db, PostgresDatabase) and clinic.db.is_owner


def staff_of(clinic: Clinic) -> list[Account]:
    """Returns the server's accounts, with no role for those that have none in this clinic."""
    _require_shared(clinic)
    with clinic.db.reading() as db:
        return grants.accounts(db)


def set_roles(clinic: Clinic, roles: dict[str, Role | None]) -> None:
    """Makes all of the changes or none. They hold at once, also for someone who is signed in."""
    _require_shared(clinic)
    with changing(clinic.db, Act.SET_ROLE) as change:
        for name, role in roles.items():
            grants.set_role(change.db, name, role)
            change.record(Act.SET_ROLE, user=name, role=role or NO_ROLE)


def idle_minutes(clinic: Clinic) -> int:
    """Returns how long a window may be idle before it locks. Zero means that it never does."""
    if not clinic.server:
        return 0
    with clinic.db.reading() as db:
        return int(settings.get(db, _IDLE) or USUAL_IDLE_MINUTES)


def set_idle_minutes(clinic: Clinic, minutes: int) -> None:
    _require_shared(clinic)
    if not 0 <= minutes <= LONGEST_IDLE_MINUTES:
        raise SightcastError(f"The idle time must be from 0 to {LONGEST_IDLE_MINUTES:,} minutes.")
    with changing(clinic.db, Act.SET_IDLE_LOCK, minutes=minutes) as change:
        settings.put(change.db, _IDLE, str(minutes).encode())


def role_on_signing_in(clinic: Clinic, login: Login) -> Role:
    """Has the server check a typed password, since a saved one proves nothing of who is there."""
    assert clinic.server
    if not (login.user and login.password):
        raise SignInError("Type your user name and password.")
    with closing(PostgresDatabase(clinic.server, login)) as database:
        database.revision()  # which refuses anyone who has no role
        database.read_role()
        require_person(database)
        return database.role


def require_person(database: Database) -> None:
    """Keeps the saved password of an unattended account from opening a window for anyone."""
    if database.role is Role.UNATTENDED:
        raise SignInError(f"“{database.actor}” is for unattended work. Sign in as yourself.")


def _require_shared(clinic: Clinic) -> None:
    if not clinic.server:
        raise SightcastError(
            "Only a shared clinic has roles and an idle lock. `sightcast share` makes it one."
        )
