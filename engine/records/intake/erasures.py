"""All that is kept of an erased patient: a keyed hash of their ID."""

import hmac
import secrets
from collections.abc import Iterable

import sqlalchemy as sa

from engine.records import likeness, settings
from engine.records.database import Connection
from engine.records.schema import erased

KEY_SETTING = "erasure key"


class ErasedIds:
    """Says whether an ID, in any of its spellings, is that of an erased patient."""

    def __init__(self, db: Connection) -> None:
        self._digests = set(db.scalars(sa.select(erased.c.digest)))
        self._key = settings.get(db, KEY_SETTING) if self._digests else b""

    def __bool__(self) -> bool:
        return bool(self._digests)

    def __contains__(self, patient_id: str) -> bool:
        return bool(self._digests) and _digest(self._key, patient_id) in self._digests


def remember(db: Connection, patient_ids: Iterable[str]) -> None:
    if not (key := settings.get(db, KEY_SETTING)):
        settings.put(db, KEY_SETTING, key := secrets.token_bytes(32))
    known = set(db.scalars(sa.select(erased.c.digest)))
    for digest in {_digest(key, patient_id) for patient_id in patient_ids} - known:
        db.execute(erased.insert(), {"digest": digest})


def _digest(key: bytes, patient_id: str) -> str:
    spelling = likeness.id_spelling(patient_id).encode(errors="replace")
    return hmac.digest(key, spelling, "sha256").hex()
