"""Sending issued reports to the clinic's DICOM archive, such as a PACS or Zeiss FORUM."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from engine.clinic import audit_trail
from engine.clinic.clinic import Clinic
from engine.clinic.dicom_network import (
    LITTLE_ENDIAN,
    OWN_TITLE,
    VERIFICATION,
    application_entity,
    checked_port,
    checked_title,
    hang_up,
)
from engine.clinic.outbound.dicom_report import encapsulated_report
from engine.errors import SightcastError, UnreachableError
from engine.reading.documents.dicom import (
    ENCAPSULATED_PDF,
    DataSet,
    is_dicom,
    read_data_set,
    refusing_damage,
)
from engine.records import content as json
from engine.records import deliveries, patients, reviews, settings
from engine.records.acts import Act
from engine.records.database import Connection
from engine.records.door import catch_up, changing
from engine.records.patients import Patient
from engine.tasks import Progress, Task

_SETTING = "archive"
# Success, and the warnings with which an archive says that it has stored an object (PS3.4 B.2.3).
_STORED = {0x0000, 0xB000, 0xB006, 0xB007}


@dataclass(frozen=True)
class Archive:
    title: str
    host: str
    port: int
    own_title: str = OWN_TITLE  # the title by which the archive knows Sightcast

    @classmethod
    def parse(cls, title: str, host: str, port: int | str, own_title: str) -> Self:
        if not re.fullmatch(r"[A-Za-z0-9_.:-]{1,253}", host := host.strip()):
            raise SightcastError(f"“{host[:50]}” is neither a host's name nor an IP address.")
        return cls(checked_title(title), host, checked_port(port), checked_title(own_title))

    def __str__(self) -> str:
        return f"“{self.title}” at {self.host}, port {self.port}"


def archive_of(clinic: Clinic) -> Archive | None:
    with clinic.db.reading() as db:
        return _archive(db)


def required_archive(clinic: Clinic) -> Archive:
    if (archive := archive_of(clinic)) is None:
        raise SightcastError(
            "No archive is set up. Name it under Clinic > DICOM network, or with `sightcast "
            "archive TITLE HOST PORT`."
        )
    return archive


def set_archive(clinic: Clinic, archive: Archive | None, seen: Archive | None) -> None:
    with changing(clinic.db, Act.SET_ARCHIVE, seen=lambda db: _archive(db) == seen) as change:
        settings.put(change.db, _SETTING, json.dumps(archive).encode() if archive else b"")


def check_archive(archive: Archive) -> Task[None]:
    """Asks the archive only to answer, and to say that it takes PDFs. No patient's data is sent."""
    yield from _exchange(archive, "Calling the archive", lambda link: link.send_c_echo())


def send_report(clinic: Clinic, patient_key: int, number: int | None = None) -> Task[int]:
    """Sends this issued report, or else the patient's latest, and returns its number.

    The attempt is audited before anything leaves. It counts as failed until the archive accepts.
    """
    archive = required_archive(clinic)
    with clinic.db.reading() as db:
        patient = patients.require(db, patient_key)
        if not (issued := {report.key: report for report in reviews.issued(db, patient_key)}):
            raise SightcastError("This patient has no issued report. Save or print one first.")
        number = number or max(issued)
        pdf = reviews.issued_pdf(db, patient_key, number)
        device_file = _device_file(db, patient)
    report = encapsulated_report(pdf, number, issued[number].at, patient.person, device_file)
    audit_trail.record(clinic, Act.SEND_REPORT, patient_key, report=number)
    try:
        yield from _exchange(archive, "Sending the report", lambda link: link.send_c_store(report))
    except UnreachableError as error:
        raise UnreachableError(
            f"Report {number} was not sent. {error} The report is kept, and can be sent again."
        ) from error
    audit_trail.record(clinic, Act.ARCHIVE_REPORT, patient_key, report=number)
    return number


def unsent_reports(clinic: Clinic) -> dict[int, int]:
    """The patient's key for each report whose sending failed."""
    catch_up(clinic.db)
    with clinic.db.reading() as db:
        return deliveries.failed(db)


def sent_reports(clinic: Clinic, patient_key: int) -> dict[int, bool]:
    """For each of a patient's reports that has been sent, whether the archive accepted it."""
    catch_up(clinic.db)
    with clinic.db.reading() as db:
        return deliveries.accepted(db, patient_key)


def _archive(db: Connection) -> Archive | None:
    stored = settings.get(db, _SETTING)
    return json.loads(stored, Archive) if stored else None


def _device_file(db: Connection, patient: Patient) -> DataSet | None:
    """The newest DICOM file that came with this patient's present ID."""
    for content in deliveries.latest_originals(db, patient.key):
        with suppress(SightcastError), refusing_damage():
            data = read_data_set(content) if is_dicom(content) else None
            if data and data.text("PatientID") == patient.person.patient_id:
                return data
    return None


def _exchange(archive: Archive, label: str, request: Callable[[Any], Any]) -> Task[None]:
    """Talks on a thread of its own, so that a silent archive holds up no other work."""
    entity, outcome = application_entity(archive.own_title), Future[None]()

    def talk() -> None:
        try:
            _converse(entity, archive, request)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=talk, daemon=True).start()
    try:
        while not outcome.done():
            yield Progress(label, 0.0, waiting=True)
    finally:
        for association in entity.active_associations:
            hang_up(association)
    outcome.result()


def _converse(entity: Any, archive: Archive, request: Callable[[Any], Any]) -> None:
    for sop_class in (ENCAPSULATED_PDF, VERIFICATION):
        entity.add_requested_context(sop_class, LITTLE_ENDIAN)
    where = f"The archive {archive}"
    try:
        link = entity.associate(archive.host, archive.port, ae_title=archive.title)
    except (OSError, UnicodeError) as error:
        raise UnreachableError(f"{where} cannot be found on the network.") from error
    try:
        if link.is_rejected:
            raise UnreachableError(
                f"{where} refused the call. Check its title, and that it knows Sightcast as "
                f"“{archive.own_title}”."
            )
        if any(context.abstract_syntax == ENCAPSULATED_PDF for context in link.rejected_contexts):
            raise UnreachableError(f"{where} does not accept Encapsulated PDF.")
        if not link.is_established:
            raise UnreachableError(f"{where} does not answer.")
        status = request(link).get("Status")
    except (RuntimeError, ValueError):  # the library found the association gone, or unfit for this
        status = None
    finally:
        link.release()
    if status is None:
        raise UnreachableError(f"{where} broke off without confirming.")
    if status not in _STORED:
        raise UnreachableError(f"{where} answered with the failure status {status:04X}.")
