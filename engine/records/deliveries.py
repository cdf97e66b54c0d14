"""What sending reports to the archive reads. The audit trail says which of them have arrived."""

import zlib

import sqlalchemy as sa

from engine.records import audit
from engine.records.acts import Act
from engine.records.database import Connection
from engine.records.schema import originals, reports, test_versions, tests


def accepted(db: Connection, patient_key: int | None = None) -> dict[int, bool]:
    """For each report that was ever sent, whether the archive accepted it on the latest try."""
    rows = audit.details_of(db, (Act.SEND_REPORT, Act.ARCHIVE_REPORT), patient_key)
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
