"""DICOM files: static perimetry, and Zeiss's report with its indices in private tags."""

import io
import math
import re
import warnings
import zlib
from typing import Any

from engine.errors import SightcastError
from engine.kinds.fields.readers.dicom_points import first, pattern_of, points_of
from engine.kinds.fields.readers.exams import SCREENING, Exam, catch_rate, percentage, read_exams
from engine.reading.answers import Answers
from engine.reading.reading import Reading
from engine.reading.table import LARGEST_BYTES

STATIC_PERIMETRY = "1.2.840.10008.5.1.4.1.1.80.1"
_DEFLATED = b"1.2.840.10008.1.2.1.99"
_ZEISS_GROUP = 0x7717
_ZEISS = {"pattern": 0x1001, "strategy": 0x1002, "md": 0x1016, "psd": 0x1018, "vfi": 0x1034}
_ELEMENT_HEADER_BYTES = 8  # a read of these that finds nothing is the end of the file
_VFI_CODE = "111852"
_SIZE_III_DEG2 = 0.146  # each Goldmann size has four times the area of the one before
# PS3.16, context groups 4250 and 4251.
_PATTERNS = {"111800": "24-2", "111801": "10-2", "111802": "30-2", "111803": "60-4"}
_PATTERNS |= {"111804": "Macula", "111810": "G", "111811": "M", "111812": "07", "111813": "LVC"}
_STRATEGIES = {"111815": "SITA-Standard", "111816": "SITA-SWAP", "111817": "SITA-Fast"}
_SCREENING_CODES = {"111822", "111823", "111824", "111828", "111829", "111833", "111834"}


def is_dicom(content: bytes) -> bool:
    """With the usual preamble, or beginning at the first tag."""
    bare = content[:2] in (b"\x02\x00", b"\x08\x00") and content[3:4] == b"\x00"
    return content[128:132] == b"DICM" or bare


def read_dicom(content: bytes, answers: Answers) -> Reading:
    from pydicom import dcmread

    try:
        if _DEFLATED in content[:1024]:
            _limit_inflation(content)
        with warnings.catch_warnings(action="ignore"):  # they quote patients' details
            stream = _Whole(content)
            exam = _exam(dcmread(stream, force=True))
    except SightcastError:
        raise
    except Exception as error:  # pydicom reports damage through most of the built-in error types
        raise SightcastError("The DICOM file is damaged or incomplete.") from error
    is_octopus = re.search("octopus|haag", exam.values["device"], re.IGNORECASE)
    if not is_octopus:
        answers = answers.plus("md_loss", "negative")
    elif any(point.total is not None for point in exam.points):
        exam.values["md"] = ""  # its sign is in doubt, and the deviations give the same mean
    return read_exams([exam], answers)


def _limit_inflation(content: bytes) -> None:
    """All that follows the file's header is deflated, and the header starts with its length."""
    inflater, start = (
        zlib.decompressobj(-zlib.MAX_WBITS),
        144 + int.from_bytes(content[140:144], "little"),
    )
    if len(inflater.decompress(content[start:], LARGEST_BYTES + 1)) > LARGEST_BYTES:
        raise SightcastError(
            f"The file unpacks to more than the limit of {LARGEST_BYTES >> 20} MB."
        )


class _Whole(io.BytesIO):
    """pydicom would take a value that the end of the file cuts short."""

    def read(self, size: int | None = -1) -> bytes:
        found = super().read(size)
        if size and len(found) < size and (found or size > _ELEMENT_HEADER_BYTES):
            raise ValueError("cut short")
        return found


def _exam(data: Any) -> Exam:
    name = data.get("PatientName")
    eyes = {str(data.get(tag) or "") for tag in ("MeasurementLaterality", "Laterality")} - {""}
    if len(eyes) > 1:
        raise SightcastError("The file names one eye for the series and another for the test.")
    date, time = _moment(data)
    values = {
        "patient": str(data.get("PatientID") or ""),
        "first_name": name.given_name if name else "",
        "last_name": name.family_name if name else "",
        "birth_date": str(data.get("PatientBirthDate") or ""),
        "sex": str(data.get("PatientSex") or ""),
        "age": (re.findall(r"(\d+)Y", str(data.get("PatientAge"))) or [""])[0],
        "eye": eyes.pop() if eyes else str(data.get("ImageLaterality") or ""),
        "date": date,
        "time": ":".join(re.findall(r"\d\d", time.partition(".")[0])),
        "device": f"{data.get('Manufacturer') or ''} {data.get('ManufacturerModelName') or ''}",
        "uid": str(data.get("SOPInstanceUID") or ""),
    }
    if data.get("SOPClassUID") == STATIC_PERIMETRY:
        return _measurements(data, values)
    if _private(data, _ZEISS["pattern"]):
        return Exam(values | _zeiss_report(data))
    raise SightcastError("This DICOM file holds neither a visual field nor its indices.")


def _moment(data: Any) -> tuple[str, str]:
    """The most particular that the file has: a study may span several tests."""
    acquired = re.split("[+-]", str(data.get("AcquisitionDateTime") or ""))[0]
    moments = [(_private(data, 0x1032), _private(data, 0x1033)), (acquired[:8], acquired[8:])]
    # A report's series can be as late as the day that it was printed.
    later = ["Series", "Study"] if data.get("SOPClassUID") == STATIC_PERIMETRY else ["Study"]
    for event in ("Acquisition", "PerformedProcedureStepStart", *later, "Content"):
        moments.append((str(data.get(f"{event}Date") or ""), str(data.get(f"{event}Time") or "")))
    return next((moment for moment in moments if moment[0]), ("", ""))


def _measurements(data: Any, values: dict[str, str]) -> Exam:
    """PS3.3 C.8.26."""
    codes = {
        str(item.get("CodeValue")): str(item.get("CodeMeaning") or "")
        for item in data.get("PerformedProtocolCodeSequence") or ()
    }
    if codes.keys() & _SCREENING_CODES:
        raise SightcastError(f"This is {SCREENING}.")
    points = points_of(data)
    normals, fixation = first(data, "ResultsNormalsSequence"), first(data, "FixationSequence")
    side = {"R": "Right", "L": "Left"}.get(values["eye"])
    clinical = first(data, f"OphthalmicPatientClinicalInformation{side}EyeSequence") if side else {}
    colour = first(data, "StimulusColorCodeSequence").get("CodeMeaning") or ""
    values |= {
        "pattern": _coded(codes, _PATTERNS, "Pattern") or pattern_of(points),
        "strategy": _coded(codes, _STRATEGIES, "Strategy"),
        "size": f"{_size(data.get('StimulusArea'))} {colour}",
        "md": _decimal(normals.get("GlobalDeviationFromNormal")),
        "psd": _decimal(normals.get("LocalizedDeviationFromNormal")),
        "vfi": _decimal(_field_index(data)),
        "iop": _decimal(clinical.get("IntraOcularPressure")),
        "false_positives": _catch_trials(data, "Positive"),
        "false_negatives": _catch_trials(data, "Negative"),
        "fixation_losses": catch_rate(
            fixation.get("PatientNotProperlyFixatedQuantity"),
            fixation.get("FixationCheckedQuantity"),
        ),
    }
    return Exam(values, points)


def _zeiss_report(data: Any) -> dict[str, str]:
    def errors(tag: int) -> str:
        counted = catch_rate(_private(data, tag + 2), _private(data, tag + 1))
        return percentage(_private(data, tag)) or counted

    return {name: _private(data, tag) for name, tag in _ZEISS.items()} | {
        "size": f"{_private(data, 0x1003)} {_private(data, 0x1004)}",
        "fixation_losses": catch_rate(_private(data, 0x1009), _private(data, 0x1008)),
        "false_positives": errors(0x1010),
        "false_negatives": errors(0x1013),
    }


def _private(data: Any, element: int) -> str:
    """`element` is as in the first private block. In implicit VR its value arrives as bytes."""
    creators = data[(_ZEISS_GROUP, 0x10) : (_ZEISS_GROUP, 0x100)]
    block = next((one.tag.element for one in creators if "HFA" in str(one.value)), 0x10)
    found = data.get((_ZEISS_GROUP, block << 8 | element & 0xFF))
    value = None if found is None else found.value
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    return "" if text is None else str(text).strip("\0 ")


def _coded(codes: dict[str, str], known: dict[str, str], what: str) -> str:
    """By its code or, for the rest and for makers' own codes, by its meaning."""
    named = (re.fullmatch(rf"(?:Visual Field )?(.+?) (?:Test )?{what}", m) for m in codes.values())
    found = [known[code] for code in codes if code in known] + [name[1] for name in named if name]
    return found[0] if found else ""


def _size(area_deg2: float | None) -> int:
    size = 3 + round(math.log(area_deg2 / _SIZE_III_DEG2, 4)) if area_deg2 else 3
    if not 1 <= size <= 5:
        raise SightcastError(f"The stimulus of {area_deg2:.3g} deg² is no Goldmann size I to V.")
    return size


def _catch_trials(data: Any, sign: str) -> str:
    trials = first(data, "VisualFieldCatchTrialSequence")
    estimate = trials.get(f"False{sign}sEstimate")
    if estimate is not None and trials.get(f"False{sign}sEstimateFlag") != "NO":
        return percentage(_decimal(estimate))
    if trials.get("CatchTrialsDataFlag") == "NO":
        return ""
    return catch_rate(trials.get(f"False{sign}sQuantity"), trials.get(f"{sign}CatchTrialsQuantity"))


def _field_index(data: Any) -> Any:
    for index in data.get("VisualFieldGlobalResultsIndexSequence") or ():
        observation = first(index, "DataObservationSequence")
        if first(observation, "ConceptNameCodeSequence").get("CodeValue") == _VFI_CODE:
            return observation.get("NumericValue")
    return None


def _decimal(value: Any) -> str:
    return "" if value in (None, "") else f"{float(value):.2f}"
