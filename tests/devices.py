"""Files as perimeters write them, built from the formats' descriptions. All are simulated."""

import io
import uuid
from pathlib import Path
from xml.sax.saxutils import escape

from pydicom import Dataset, FileMetaDataset
from pydicom.uid import (
    DeflatedExplicitVRLittleEndian,
    ExplicitVRLittleEndian,
    ImplicitVRLittleEndian,
)

from engine.kinds.fields.grids import GRIDS

CASES = Path(__file__).parent / "cases" / "devices"
SCOTOMA = (-9, 9)  # superior and nasal, for a right eye


def sensitivities(defect_db=8):
    """A right eye's 24-2, by place."""
    special = {(15, -3): -1, SCOTOMA: defect_db}
    return {
        (x, y): special.get((x, y), round(33 - 0.2 * abs(complex(x, y)))) for x, y in GRIDS["24-2"]
    }


def point_table(*rows, header="id,eye,date,age"):
    """In the visualFields layout."""
    values = ",".join(map(str, sensitivities().values()))
    numbered = ",".join(f"l{n}" for n in range(1, 55))
    return f"{header},{numbered}\n" + "".join(f"{row},{values}\n" for row in rows)


def item(**values):
    found = Dataset()
    for name, value in values.items():
        if value is not None:
            setattr(found, name, value)
    return found


def code(value, meaning):
    return item(CodeValue=value, CodingSchemeDesignator="DCM", CodeMeaning=meaning)


def _header(sop_class, eye, changes):
    values = {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": sop_class,
        "SOPInstanceUID": f"2.25.{uuid.uuid4().int}",
        "PatientID": "D1",
        "PatientName": "Müller^Simulated",
        "PatientBirthDate": "19500213",
        "PatientSex": "F",
        "StudyDate": "20210304",
        "StudyTime": "091530.25",
        "Manufacturer": "Carl Zeiss Meditec",
        "Laterality": eye,
    }
    return item(**values | changes)


def saved(data, *, implicit=False, preamble=True, deflated=False, undefined_lengths=False):
    """Zeiss FORUM writes its sequences and their items with undefined lengths."""
    for element in data.iterall():
        if element.VR == "SQ":
            element.is_undefined_length = undefined_lengths
            for one in element.value:
                one.is_undefined_length_sequence_item = undefined_lengths
    file = io.BytesIO()
    if preamble:
        data.file_meta = FileMetaDataset()
        syntax = ImplicitVRLittleEndian if implicit else ExplicitVRLittleEndian
        data.file_meta.TransferSyntaxUID = DeflatedExplicitVRLittleEndian if deflated else syntax
    data.save_as(file, implicit_vr=implicit, little_endian=True, enforce_file_format=preamble)
    return file.getvalue()


def forum_dump(data):
    """The object as the XML that Zeiss FORUM dumps."""

    def attribute(element):
        if element.VR == "SQ":
            inner = "".join(f"<item>{''.join(map(attribute, one))}</item>" for one in element.value)
        elif element.VR == "OB":
            inner = element.value.hex("\\")
        else:
            inner = escape(str(element.value))
        opening = f'<attr tag="{element.tag:08X}" vr="{element.VR}" len="-1">'
        return f"<!--{element.name}-->\n{opening}{inner}</attr>\n"

    attributes = "".join(map(attribute, data))
    return f'\ufeff<?xml version="1.0" encoding="UTF-8"?><dicom>{attributes}</dicom>'


def static_perimetry(eye="R", md=-3.21, *, normals=True, corrected=True, **changes):
    """PS3.3 A.65."""

    def point(x, y, db):
        total = max(db, 0) - round(33 - 0.2 * abs(complex(x, y)))
        deviations = item(
            AgeCorrectedSensitivityDeviationValue=total,
            AgeCorrectedSensitivityDeviationProbabilityValue=0.5 if total else 0,
            GeneralizedDefectCorrectedSensitivityDeviationFlag="YES" if corrected else "NO",
            GeneralizedDefectCorrectedSensitivityDeviationValue=total + 1 if corrected else None,
        )
        return item(
            VisualFieldTestPointXCoordinate=-x if eye == "L" else x,
            VisualFieldTestPointYCoordinate=y,
            StimulusResults="SEEN" if db >= 0 else "NOT SEEN",
            SensitivityValue=db if db >= 0 else None,
            VisualFieldTestPointNormalsSequence=[deviations] if normals and db >= 0 else None,
        )

    index = item(ConceptNameCodeSequence=[code("111852", "Visual Field Index")], NumericValue=91)
    values = {
        "MeasurementLaterality": eye,
        "PerformedProtocolCodeSequence": [
            code("111800", "Visual Field 24-2 Test Pattern"),
            code("111815", "Visual Field SITA-Standard Test Strategy"),
        ],
        "StimulusArea": 0.146,
        "FixationSequence": [item(FixationCheckedQuantity=15, PatientNotProperlyFixatedQuantity=3)],
        "VisualFieldCatchTrialSequence": [
            item(
                CatchTrialsDataFlag="YES",
                FalsePositivesEstimateFlag="YES",
                FalsePositivesEstimate=1,
                FalseNegativesEstimateFlag="NO",
                NegativeCatchTrialsQuantity=10,
                FalseNegativesQuantity=1,
            )
        ],
        "ResultsNormalsSequence": [
            item(GlobalDeviationFromNormal=md, LocalizedDeviationFromNormal=4.5)
        ]
        if normals
        else None,
        "VisualFieldTestPointSequence": [point(*at, db) for at, db in sensitivities().items()],
        "VisualFieldGlobalResultsIndexSequence": [item(DataObservationSequence=[index])],
    }
    return _header("1.2.840.10008.5.1.4.1.1.80.1", eye, values | changes)


def zeiss_report(eye="R", md="-3.21", *, second_block=False, **changes):
    data = _header("1.2.840.10008.5.1.4.1.1.104.1", eye, changes)
    data.EncapsulatedDocument = b"%PDF-1.4 simulated"
    if second_block:
        data.private_block(0x7717, "ANOTHER", create=True).add_new(0x16, "DS", "7")
    block = data.private_block(0x7717, "99CZM_HFA_EMR_2", create=True)
    for element, vr, value in (
        (0x01, "LO", "Central 24-2 Threshold Test"),
        (0x02, "LO", "SITA Standard"),
        (0x10, "DS", "1"),
        (0x13, "DS", "10"),
        (0x16, "DS", md),
        (0x18, "DS", "4.50"),
        (0x34, "DS", "91"),
    ):
        block.add_new(element, vr, value)
    return data


def humphrey_xml(patient="X1", md="-0.52", prologue=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>{prologue}
<CZM-XML xmlns="http://www.meditec.zeiss.com/czm"><DataSet><CZM_HFA_EMR_IOD>
<patients_name><family_name>Ångström</family_name><given_name>Simulated</given_name></patients_name>
<patient_id>{patient}</patient_id><study_date>2003-01-02</study_date><laterality>L</laterality>
<test_date>2019-05-06</test_date><test_time>10:11:12.000</test_time>
<test_name>10-2 SITA-Fast</test_name><stimulus_size>V</stimulus_size>
<fixation_trials>0</fixation_trials><fixation_errors>0</fixation_errors>
<false_positive_percent>4</false_positive_percent><mean_deviation>{md}</mean_deviation>
</CZM_HFA_EMR_IOD></DataSet></CZM-XML>
"""


def eyesuite_line(patient="", name="Prüfling;Eins", born="1.2.1975", eye=1, date="02.01.2020"):
    """Three points: one of two phases, one not seen, and one that is normal."""
    head = [patient, *name.split(";"), born, "not specified", *[""] * 12, eye, "G", 3, 100, 127, 1]
    head += [0, 0, "00:06:21", date, "09:19:13", 4, 3, 146, 0, 10, 1, 0, 0, *[""] * 7]
    points = [80, 80, 200, 220, 300, -80, 80, 0, -1, 300, 40, -40, 310, -1, 310]
    return ";".join(map(str, [*head, *points, -1, -1])) + "\r\n"
