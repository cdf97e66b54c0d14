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
    digest: str


_ROWS = sa.select(*inbox.c["key", "name", "state", "recorded_at", "digest"]).order_by("key")
_ITEMS = (
    sa.select(sa.func.min(inbox.c.key).label("first"), sa.func.count().label("files"))
    .group_by(sa.func.coalesce(inbox.c.sort, inbox.c.digest))
    .subquery()
)
_DIGESTS = inbox.c.digest.in_(sa.bindparam("which", expanding=True))
_STATES = sa.select(inbox.c.state).where(_DIGESTS)
_RELEASE = inbox.delete().where(_DIGESTS)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hold(db: Connection, digest: str, name: str, content: bytes, state: str, sort: str = "") -> int:
    """A file waits only once under each digest. Files of one `sort` are listed as one item."""
    values = {"state": state, "sort": sort or None}
    update = inbox.update().filter_by(digest=digest).values(values).returning(inbox.c.key)
    row = {"digest": digest, "name": name, "content": content, **values}
    return db.scalar(update) or db.execute(inbox.insert().returning(inbox.c.key), row).scalar_one()


def restate(db: Connection, key: int, state: str) -> None:
    db.execute(inbox.update().filter_by(key=key).values(state=state))


def rewrite(db: Connection, key: int, name: str, content: bytes) -> None:
    """Replaces a waiting file. If the same content waits already, that one stands for both."""
    digest = digest_of(content)
    db.execute(inbox.delete().filter_by(digest=digest).where(inbox.c.key != key))
    db.execute(inbox.update().filter_by(key=key).values(digest=digest, name=name, content=content))


def release(db: Connection, digests: list[str]) -> None:
    db.execute(_RELEASE, {"which": digests})


def digests(db: Connection) -> set[str]:
    return set(db.scalars(sa.select(inbox.c.digest)))


def states(db: Connection, digests: list[str]) -> list[str]:
    return list(db.scalars(_STATES, {"which": digests}))


def remove(db: Connection, key: int) -> None:
    db.execute(inbox.delete().filter_by(key=key))


def count(db: Connection) -> int:
    """The number of items, of which each sort makes one."""
    return db.execute(sa.select(sa.func.count()).select_from(_ITEMS)).scalar_one()


def items(db: Connection, limit: int | None = None) -> list[tuple[Row, int]]:
    """The first file of each item, with the number of its files."""
    query = _ROWS.add_columns(_ITEMS.c.files).join_from(
        inbox, _ITEMS, inbox.c.key == _ITEMS.c.first
    )
    return [(Row(*row[:-1]), row.files) for row in db.execute(query.limit(limit))]


def files_of(db: Connection, key: int) -> list[int]:
    """The keys of a file and of all others of its sort."""
    sort = sa.select(inbox.c.sort).filter_by(key=key).scalar_subquery()
    query = sa.select(inbox.c.key).where((inbox.c.key == key) | (inbox.c.sort == sort))
    return list(db.scalars(query.order_by(inbox.c.key)))


def rows(db: Connection) -> list[Row]:
    return [Row(*row) for row in db.execute(_ROWS)]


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
