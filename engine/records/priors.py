"""Which priors a clinic keeps, and which it has chosen in place of the shipped ones."""

import sqlalchemy as sa

from engine.measurements import Kind
from engine.records.database import Connection
from engine.records.schema import chosen_priors, priors

_CHOSEN = chosen_priors.select()


def kept(db: Connection) -> list[str]:
    return list(db.scalars(sa.select(priors.c.id).order_by(priors.c.recorded_at, priors.c.id)))


def keep(db: Connection, prior_id: str) -> None:
    if prior_id not in kept(db):
        db.execute(priors.insert(), {"id": prior_id})


def discard(db: Connection, prior_id: str) -> None:
    db.execute(priors.delete().filter_by(id=prior_id))


def chosen(db: Connection) -> dict[tuple[Kind, str], str]:
    return {(Kind(row.kind), row.protocol): row.prior_id for row in db.execute(_CHOSEN)}


def choose(db: Connection, kind: Kind, protocol: str, prior_id: str | None) -> None:
    """With None, the protocol goes back to what Sightcast ships."""
    db.execute(chosen_priors.delete().filter_by(kind=kind, protocol=protocol))
    if prior_id:
        row = {"kind": kind, "protocol": protocol, "prior_id": prior_id}
        db.execute(chosen_priors.insert(), row)
