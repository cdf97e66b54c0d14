"""What the importer keeps between files: those that wait, remembered answers, and files seen."""

import datetime as dt
import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from engine.errors import SightcastError
from engine.records.database import Connection
from engine.records.schema import inbox, layouts, watched_files


class Row(NamedTuple):
    key: int
    name: str
    state: str
    at: dt.datetime  # UTC


_ROWS = sa.select(inbox.c.key, inbox.c.name, inbox.c.state, inbox.c.recorded_at).order_by("key")
_STATE = sa.select(inbox.c.state).where(inbox.c.digest == sa.bindparam("which"))
_RELEASE = inbox.delete().where(inbox.c.digest == sa.bindparam("which"))


def hold(db: Connection, name: str, content: bytes, state: str) -> int:
    """The same content waits only once."""
    digest = hashlib.sha256(content).hexdigest()
    update = inbox.update().filter_by(digest=digest).values(state=state).returning(inbox.c.key)
    row = {"digest": digest, "name": name, "state": state, "content": content}
    return db.scalar(update) or db.execute(inbox.insert().returning(inbox.c.key), row).scalar_one()


def release(db: Connection, content: bytes) -> None:
    db.execute(_RELEASE, {"which": hashlib.sha256(content).hexdigest()})


def state_of(db: Connection, content: bytes) -> str | None:
    return db.scalar(_STATE, {"which": hashlib.sha256(content).hexdigest()})


def remove(db: Connection, key: int) -> None:
    db.execute(inbox.delete().filter_by(key=key))


def count(db: Connection) -> int:
    return db.execute(sa.select(sa.func.count()).select_from(inbox)).scalar_one()


def rows(db: Connection, limit: int | None = None) -> list[Row]:
    return [Row(*row) for row in db.execute(_ROWS.limit(limit))]


def get(db: Connection, key: int) -> tuple[Row, bytes]:
    row = db.execute(_ROWS.add_columns(inbox.c.content).where(inbox.c.key == key)).first()
    if row is None:
        raise SightcastError(f"No file numbered {key} waits in the inbox.")
    return Row(*row[:-1]), row.content


def recall(db: Connection, layout: str) -> str | None:
    return db.scalar(sa.select(layouts.c.answers).filter_by(digest=layout))


def remember(db: Connection, layout: str, answers: str, import_key: int) -> None:
    db.execute(layouts.delete().filter_by(digest=layout))
    db.execute(layouts.insert(), {"digest": layout, "answers": answers, "import_key": import_key})


def forget_layouts(db: Connection) -> int:
    return db.execute(layouts.delete()).rowcount


def seen(db: Connection, digests: Iterable[str]) -> set[str]:
    return set(db.scalars(watched_files.select().where(watched_files.c.digest.in_(digests))))


def mark_seen(db: Connection, digest: str) -> None:
    if not seen(db, [digest]):
        db.execute(watched_files.insert(), {"digest": digest})
