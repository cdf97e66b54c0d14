"""The Humphrey Field Analyzer's EMR export: indices, and no points."""

from xml.etree.ElementTree import Element, ParseError

from engine.errors import SightcastError
from engine.kinds.fields.readers.exams import Exam, catch_rate, percentage, read_exams
from engine.reading.answers import Answers
from engine.reading.reading import Reading

_PLAIN = {
    "patient": "patient_id",
    "first_name": "patients_name/given_name",
    "last_name": "patients_name/family_name",
    "birth_date": "patients_birth_date",
    "sex": "patients_sex",
    "eye": "laterality",
    "date": "test_date",  # the study's and the series' dates are those of other events
    "time": "test_time",
    "pattern": "test_name",
    "strategy": "test_strategy",
    "md": "mean_deviation",
    "psd": "pattern_standard_deviation",
    "vfi": "visual_field_index",
    "uid": "sop_instance_uid",
}


def is_xml(text: str) -> bool:
    return text.lstrip().startswith(("<?xml", "<!", "<CZM"))


def read_xml(text: str, answers: Answers) -> Reading:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root = ElementTree.fromstring(text.strip(), forbid_dtd=True)
    except DefusedXmlException as error:
        raise SightcastError("The XML declares a DTD or entities, which are not read.") from error
    except ParseError as error:
        line = error.position[0]
        raise SightcastError(f"The XML is damaged or incomplete at line {line}.") from error
    tests = root.findall(".//{*}CZM_HFA_EMR_IOD")
    if len(tests) != 1:
        raise SightcastError("This XML is not a Humphrey EMR export of one test.")
    return read_exams([_exam(tests[0])], answers.plus("md_loss", "negative"))


def _exam(test: Element) -> Exam:
    def value(path: str) -> str:
        return (test.findtext(".//{*}" + path.replace("/", "/{*}")) or "").strip()

    def errors(name: str) -> str:
        counted = catch_rate(value(f"{name}_errors"), value(f"{name}_trials"))
        return percentage(value(f"{name}_percent")) or counted

    values = {name: value(path) for name, path in _PLAIN.items()}
    if not values["pattern"]:
        raise SightcastError("The file does not give the test's pattern.")
    return Exam(
        values
        | {
            "size": f"{value('stimulus_size')} {value('stimulus_color')}",
            "false_positives": errors("false_positive"),
            "false_negatives": errors("false_negative"),
            "fixation_losses": errors("fixation"),
        }
    )
