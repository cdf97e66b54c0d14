"""An issued report as a DICOM Encapsulated PDF object (PS3.3 A.45)."""

import datetime as dt
import hashlib
import uuid
from typing import TYPE_CHECKING, Any

from engine import __version__
from engine.errors import SightcastError
from engine.measurements import Person
from engine.reading.documents.dicom import ENCAPSULATED_PDF, DataSet

if TYPE_CHECKING:
    from pydicom import Dataset

TITLE = "Sightcast report"
_LONGEST_VALUE = 64


def encapsulated_report(
    pdf: bytes, number: int, issued_utc: dt.datetime, person: Person, device_file: DataSet | None
) -> "Dataset":
    """The same report gives the same object each time, so a second try makes no second copy.

    `device_file` is one that a device wrote under this patient's ID. An archive knows the patient
    by the name and the issuer of the ID as they are written there.
    """
    from pydicom import Dataset, FileMetaDataset
    from pydicom.uid import ExplicitVRLittleEndian

    if len(person.patient_id.encode()) > _LONGEST_VALUE or "\\" in person.patient_id:
        raise SightcastError(
            f"DICOM cannot carry this patient's ID: it allows {_LONGEST_VALUE} characters, and no "
            "backslash."
        )

    def uid(part: str) -> str:
        digest = hashlib.sha256(f"{part}\n{number}\n{person.patient_id}\n".encode() + pdf).digest()
        return f"2.25.{uuid.UUID(bytes=digest[:16], version=4).int}"

    issued = issued_utc.replace(tzinfo=dt.UTC).astimezone()
    date, time = f"{issued:%Y%m%d}", f"{issued:%H%M%S}"
    values: dict[str, Any] = {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": ENCAPSULATED_PDF,
        "SOPInstanceUID": uid("instance"),
        "TimezoneOffsetFromUTC": f"{issued:%z}",
        "PatientID": person.patient_id,
        "PatientName": _name(person, device_file),
        "PatientBirthDate": f"{person.birth_date:%Y%m%d}" if person.birth_date else "",
        "PatientSex": person.sex[:1],
        "StudyInstanceUID": uid("study"),
        "StudyID": str(number),
        "StudyDescription": TITLE,
        "StudyDate": date,
        "StudyTime": time,
        "AccessionNumber": "",
        "ReferringPhysicianName": "",
        "SeriesInstanceUID": uid("series"),
        "SeriesNumber": 1,
        "Modality": "DOC",
        "Manufacturer": "Sightcast",
        "SoftwareVersions": __version__,
        "ConversionType": "WSD",
        "InstanceNumber": 1,
        "ContentDate": date,
        "ContentTime": time,
        "AcquisitionDateTime": "",
        "BurnedInAnnotation": "YES",
        "DocumentTitle": TITLE,
        "ConceptNameCodeSequence": [],
        "MIMETypeOfEncapsulatedDocument": "application/pdf",
        "EncapsulatedDocument": pdf + b"\0" * (len(pdf) % 2),
        "EncapsulatedDocumentLength": len(pdf),
    }
    data = Dataset()
    for keyword, value in values.items():
        setattr(data, keyword, value)
    if device_file and (issuer := device_file.text("IssuerOfPatientID")):
        data.IssuerOfPatientID = issuer
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return data


def _name(person: Person, device_file: DataSet | None) -> str:
    """Our records hold a name whole. Unless a comma shows its parts, they are not guessed."""
    if device_file and device_file.patient_name() == person.name:
        return device_file.text("PatientName")
    family, _, given = person.name.translate(str.maketrans("\\^=", "   ")).partition(",")
    name = f"{family.strip()}^{given.strip()}" if person.name else ""
    return name.encode()[:_LONGEST_VALUE].decode(errors="ignore")
