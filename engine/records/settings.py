"""What a clinic says about itself, for every workstation."""

import sqlalchemy as sa

from engine.records.database import Connection
from engine.records.schema import settings


def get(db: Connection, name: str) -> bytes:
    return db.scalar(sa.select(settings.c.value).filter_by(name=name)) or b""


def put(db: Connection, name: str, value: bytes) -> None:
    db.execute(settings.delete().filter_by(name=name))
    db.execute(settings.insert(), {"name": name, "value": value})
