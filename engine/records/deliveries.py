"""What sending reports to the archive reads. The audit trail says which of them have arrived."""

import json
import zlib

import sqlalchemy as sa

from engine.records.acts import Act
from engine.records.database import Connection
from engine.records.schema import audit, merges, originals, reports, test_versions, tests

_ACTS = (Act.SEND_REPORT, Act.ARCHIVE_REPORT)


def accepted(db: Connection, patient_key: int | None = None) -> dict[int, bool]:
    """For each report that was ever sent, whether the archive accepted it on the latest try."""
    query = sa.select(audit.c.detail).where(
        sa.or_(*(audit.c.detail.contains(f'"{act.name}"', autoescape=True) for act in _ACTS))
    )
    if patient_key:
        merged = db.scalars(sa.select(merges.c.patient_key).filter_by(into_key=patient_key))
        query = query.where(audit.c.patient_key.in_([patient_key, *merged]))
    rows = map(json.loads, db.scalars(query.order_by(audit.c.key)))
    return {row["report"]: row["act"] == Act.ARCHIVE_REPORT.name for row in rows}


def failed(db: Connection) -> dict[int, int]:
    """The patient of each report that was sent and not accepted, unless they have been erased."""
    numbers = [number for number, is_accepted in accepted(db).items() if not is_accepted]
    query = sa.select(reports.c.key, reports.c.patient_key).where(reports.c.key.in_(numbers))
    return {row.key: row.patient_key for row in db.execute(query.order_by(reports.c.key))}


def latest_originals(db: Connection, patient_key: int) -> list[bytes]:
    """A few of the files that devices wrote about a patient, the newest first."""
    query = sa.select(originals.c.content).select_from(originals.join(test_versions).join(tests))
    query = query.where(tests.c.patient_key == patient_key).order_by(originals.c.key.desc())
    return [zlib.decompress(packed) for packed in db.scalars(query.limit(5))]
