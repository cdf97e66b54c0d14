"""Reads patients' standings, and keeps their index true without analysing anything."""

import datetime as dt
from collections.abc import Mapping
from contextlib import suppress

from engine.clinic.clinic import Clinic
from engine.clinic.results.priors_in_use import ActivePriors
from engine.errors import BusyError
from engine.kinds.registry import KINDS
from engine.records import charts, content, patients, reviews, standings
from engine.records.acts import Act
from engine.records.charts import Digest, Methods
from engine.records.database import Connection
from engine.records.door import changing
from engine.triage.assessment import Assessment
from engine.triage.plans import Decision
from engine.triage.standing import Standing

_AT_ONCE = 200


def standing_from(own: Mapping[str, Digest], decision: Decision | None) -> Standing:
    """`own` has the patient's charts, by the name of their kind."""
    assessments = {
        kind: content.loads(digest.assessment, Assessment)
        for kind, digest in own.items()
        if digest.assessment
    }
    stale = not all(digest.current for digest in own.values())
    return Standing(KINDS, assessments, dt.date.today(), decision, stale)


def read_standing(clinic: Clinic, db: Connection, patient_key: int) -> Standing:
    return _standing_of(db, patient_key, ActivePriors.of(clinic, db).methods)


def reindex(db: Connection, patient_key: int) -> Standing | None:
    """Call it inside the door, after anything that a standing rests on has changed.

    Returns the standing, unless the patient has been erased or merged away.
    """
    if patients.get(db, patient_key) is None:
        standings.forget(db, patient_key)
        return None
    # A stale result keeps its place until it is replaced, since it may become current again.
    standings.store(db, patient_key, standing := _standing_of(db, patient_key, None))
    return standing


def catch_up(clinic: Clinic) -> None:
    """Brings the index to today's date. While another writer is busy, it leaves that to a later
    reader: only the order among old findings can then lag, and never who is due."""
    with suppress(BusyError):
        while True:
            with clinic.db.reading() as db:
                keys = standings.outdated(db, dt.date.today(), _AT_ONCE)
            if not keys:
                return
            with changing(clinic.db, Act.UPDATE_RESULTS, wait=False) as change:
                for key in keys:
                    reindex(change.db, key)


def _standing_of(db: Connection, patient_key: int, methods: Methods | None) -> Standing:
    own = charts.digests(db, [patient_key], methods)[patient_key]
    return standing_from(own, reviews.decisions(db, [patient_key]).get(patient_key))
