"""Issuing reports: the clinic's name and logo on them, and the copy that is kept."""

from dataclasses import dataclass

from engine.clinic.folder import Clinic
from engine.clinic.library import ActivePriors
from engine.clinic.results import read_series
from engine.clinic.views import ChartView
from engine.errors import SightcastError
from engine.importers import cells
from engine.records import audit, charts, patients, reviews, settings
from engine.records.audit import Action
from engine.records.charts import ChartKey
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
        methods = ActivePriors.of(clinic, db).methods
        for chart in shown:
            state = charts.state(db, ChartKey(patient.key, chart.kind), methods)
            same = read_series(db, patient, chart.kind) == [eye.series for eye in chart.eyes]
            if not (state and state.current and same and patients.get(db, patient.key) == patient):
                raise SightcastError(
                    "This patient's record has just changed. Open the report again."
                )
        number = reviews.issue(db, patient.key, pdf)
        audit.record(db, Action.EXPORTED, patient.key, f"report {number}, {how}")
    return number


def issued_copy(clinic: Clinic, patient_key: int, number: int) -> bytes:
    with clinic.db.writing() as db:
        pdf = reviews.issued_pdf(db, patient_key, number)
        audit.record(db, Action.EXPORTED, patient_key, f"a copy of report {number}")
    return pdf
