"""Issuing reports: the clinic's name and logo on them, and the copy that is kept."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.clinic.clinic import Clinic
from engine.clinic.results.views import ChartView, as_shown
from engine.errors import SightcastError
from engine.reading import cells
from engine.records import patients, reviews, settings
from engine.records.acts import Act
from engine.records.database import Connection
from engine.records.door import changing, disclosing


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
    with changing(clinic.db, Act.SET_LETTERHEAD, seen=lambda db: _letterhead(db) == seen) as change:
        settings.put(change.db, "name", name.encode())
        settings.put(change.db, "logo", letterhead.logo)


def issue(
    clinic: Clinic,
    shown: list[ChartView],
    pdf: bytes,
    deliver: Callable[[int], object] = lambda _number: None,
    how: str = "saved",
) -> int:
    """Keeps a report, unless its results have gone stale since it was drawn. Returns its number.

    `deliver` is given the number, and puts the file in place. If that fails, nothing is kept.
    """
    key, seen = shown[0].patient.key, as_shown(clinic, shown)
    with changing(clinic.db, Act.ISSUE_REPORT, key, seen=seen, how=how) as change:
        number = change.details["report"] = reviews.issue(change.db, key, pdf)
        deliver(number)
    return number


def require_current(clinic: Clinic, shown: list[ChartView]) -> None:
    """Refuses to go on to print a report whose results have gone stale since it was drawn."""
    with clinic.db.reading() as db:
        if not as_shown(clinic, shown)(db):
            raise SightcastError(Act.ISSUE_REPORT.value.outdated)


def keep_printed(clinic: Clinic, patient_key: int, pdf: bytes) -> None:
    """Paper cannot be called back, so it is kept even if its results changed while it printed."""

    def is_there(db: Connection) -> bool:
        return patients.get(db, patient_key) is not None

    with changing(clinic.db, Act.ISSUE_REPORT, patient_key, seen=is_there, how="printed") as change:
        change.details["report"] = reviews.issue(change.db, patient_key, pdf)


def issued_copy(clinic: Clinic, patient_key: int, number: int) -> bytes:
    with clinic.db.reading() as db:
        pdf = reviews.issued_pdf(db, patient_key, number)
    disclosing(clinic.db, Act.COPY_REPORT, patient_key, report=number)
    return pdf
