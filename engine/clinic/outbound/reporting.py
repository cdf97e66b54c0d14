"""Issuing reports: the clinic's name and logo on them, and the copy that is kept."""

from dataclasses import dataclass

from engine.clinic.clinic import Clinic
from engine.clinic.results.views import ChartView, require_current
from engine.errors import SightcastError
from engine.reading import cells
from engine.records import audit, reviews, settings
from engine.records.audit import Action
from engine.records.database import Connection


@dataclass(frozen=True)
class Letterhead:
    name: str = ""
    logo: bytes = b""  # a PNG


def letterhead_of(clinic: Clinic) -> Letterhead:
    with clinic.db.reading() as db:
        return _letterhead(db)


def _letterhead(db: Connection) -> Letterhead:
    return Letterhead(settings.get(db, "name").decode(), settings.get(db, "logo"))


def set_letterhead(clinic: Clinic, letterhead: Letterhead, seen: Letterhead) -> None:
    try:
        name = cells.text(letterhead.name)
    except cells.BadValueError as error:
        raise SightcastError(f"The clinic's name {error}.") from error
    with clinic.db.writing() as db:
        if _letterhead(db) != seen:
            raise SightcastError("The name or logo was changed elsewhere meanwhile. Look again.")
        settings.put(db, "name", name.encode())
        settings.put(db, "logo", letterhead.logo)
        audit.record(db, Action.CHANGED, detail="the clinic's name and logo")


def issue(clinic: Clinic, shown: list[ChartView], pdf: bytes, how: str = "saved") -> int:
    """Keeps a report, unless its results have gone stale since it was drawn. Returns its number."""
    patient = shown[0].patient
    with clinic.db.writing() as db:
        require_current(clinic, db, shown)
        number = reviews.issue(db, patient.key, pdf)
        audit.record(db, Action.EXPORTED, patient.key, f"report {number}, {how}")
    return number


def issued_copy(clinic: Clinic, patient_key: int, number: int) -> bytes:
    with clinic.db.writing() as db:
        pdf = reviews.issued_pdf(db, patient_key, number)
        audit.record(db, Action.EXPORTED, patient_key, f"a copy of report {number}")
    return pdf
