"""The audit trail: noting what leaves no other mark, and reading it back."""

from engine.clinic.clinic import Clinic
from engine.records import audit
from engine.records.acts import Act, Action, Detail
from engine.records.audit import Line
from engine.records.door import catch_up, disclosing

COLUMNS = ("number", "time_utc", "user", "action", "patient", "detail")


def record(clinic: Clinic, act: Act, patient_key: int | None = None, **details: Detail) -> None:
    """Audits an act that changes nothing, such as looking at a record or exporting a table."""
    disclosing(clinic.db, act, patient_key, **details)


def lines(
    clinic: Clinic,
    limit: int | None,
    before: int | None = None,
    patient_key: int | None = None,
    action: Action | None = None,
) -> list[Line]:
    catch_up(clinic.db)
    with clinic.db.reading() as db:
        return audit.page(db, limit, before, patient_key, action)


def patient_of(line: Line) -> str:
    if line.patient_key is None:
        return ""
    return f"(erased record {line.patient_key})" if line.patient_id is None else line.patient_id


def row_of(line: Line) -> dict[str, object]:
    at = line.at.isoformat(timespec="seconds")
    values = (line.key, at, line.actor, line.action, patient_of(line), line.detail)
    return dict(zip(COLUMNS, values, strict=True))
