"""Two numbers that only rise, by which any process sees at a glance that something has changed."""

from typing import Literal, NamedTuple

import sqlalchemy as sa

from engine.records.database import Connection
from engine.records.schema import counters


class Stamp(NamedTuple):
    inputs: int  # patients and their tests
    other: int  # results, priors, the inbox and the rest


_BUMP = (
    counters.update()
    .where(counters.c.name == sa.bindparam("which"))
    .values(value=counters.c.value + 1)
)


# A number that no earlier change has had, because the door raises a counter after each.
THIS_CHANGE = sa.select(sa.func.sum(counters.c.value) + 1).scalar_subquery()


def start(db: Connection) -> None:
    """Fills the table in a database that no migration has made."""
    db.execute(counters.insert(), [{"name": name, "value": 0} for name in Stamp._fields])


def bump(db: Connection, which: Literal["inputs", "other"]) -> None:
    """Only the door calls this."""
    db.execute(_BUMP, {"which": which})


def stamp(db: Connection) -> Stamp:
    return Stamp(**{row.name: row.value for row in db.execute(counters.select())})
