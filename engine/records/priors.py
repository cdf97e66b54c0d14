"""Which priors a clinic keeps, and which it has chosen in place of the shipped ones."""

from engine.records.database import Connection
from engine.records.schema import chosen_priors, priors

_CHOSEN = chosen_priors.select()


def kept(db: Connection) -> dict[str, bool]:
    """Each prior's ID, oldest first, and whether it was fitted to any of this clinic's eyes."""
    rows = db.execute(priors.select().order_by(priors.c.recorded_at, priors.c.id))
    return {row.id: row.saw_clinic for row in rows}


def keep(db: Connection, prior_id: str, saw_clinic: bool) -> None:
    if prior_id not in kept(db):
        db.execute(priors.insert(), {"id": prior_id, "saw_clinic": saw_clinic})
    elif saw_clinic:
        db.execute(priors.update().filter_by(id=prior_id).values(saw_clinic=True))


def discard(db: Connection, prior_id: str) -> None:
    db.execute(priors.delete().filter_by(id=prior_id))


def chosen(db: Connection) -> dict[tuple[str, str], str]:
    return {(row.kind, row.protocol): row.prior_id for row in db.execute(_CHOSEN)}


def choose(db: Connection, kind: str, protocol: str, prior_id: str | None) -> None:
    """With None, the protocol goes back to what Sightcast ships."""
    db.execute(chosen_priors.delete().filter_by(kind=kind, protocol=protocol))
    if prior_id:
        row = {"kind": kind, "protocol": protocol, "prior_id": prior_id}
        db.execute(chosen_priors.insert(), row)
