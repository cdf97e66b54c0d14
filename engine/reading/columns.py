"""The headings that clinics give to the columns we read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engine.measurements import fold

# Spellings after `_squeeze`. Those behind a bar are vague: they count only where no better
# heading is present, so that a row number called "id" never hides "Patient ID".
_HEADINGS = {
    "patient": "patientid patid ptid mrn subjectid participantid hospitalnumber patientnumber "
    "patientno medicalrecordnumber personid | patient subject participant observer person || id",
    "eye": "eye laterality eyetested testedeye | side",
    "date": "testdate examdate examinationdate dateoftest dateofexam visitdate studydate "
    "testdatetime | date datetime",
    "time": "testtime examtime timeofday | time",
    "years": "years yearsfrombaseline timefrombaseline followupyears yearssincebaseline timeyears",
    "age": "age ageattest ageyears",
    "name": "name patientname fullname",
    "first_name": "firstname givenname forename",
    "last_name": "lastname surname familyname",
    "birth_date": "birthdate dateofbirth dob birthday",
    "sex": "sex | gender",
    "diagnosis": "diagnosis dx",
    "md": "md meandeviation mddb | mtd meantotaldeviation",
    "psd": "psd patternstandarddeviation psddb",
    "vfi": "vfi visualfieldindex",
    "iop": "iop intraocularpressure iopmmhg",
    "false_positives": "falsepositives falsepositive falsepos falsepositiverate falseposerrors "
    "fp fpr fprate",
    "false_negatives": "falsenegatives falsenegative falseneg falsenegativerate falsenegerrors "
    "fn fnr fnrate",
    "fixation_losses": "fixationlosses fixationloss fixationlossrate fl",
    "pattern": "pattern testpattern grid testgrid | program programme || testtype testname",
    "size": "stimulussize | size || stimulus",
    "device": "device perimeter instrument machine devicename | manufacturer",
    "strategy": "strategy teststrategy",
    "frequency": "frequency spatialfrequency spatialfreq sf sfcpd frequencycpd freq cpd",
    "contrast": "contrast logcontrast log10contrast contrastlog",
    "correct": "correct iscorrect responsecorrect",
    "log_cs": "logcs log10cs logcontrastsensitivity logsensitivity",
    "sd": "sd logcssd",
    "score": "score csv1000score",
    "chart_row": "row chartrow",
    "alternatives": "alternatives nalternatives choices",
    "protocol": "protocol",
    "condition": "condition",
    "pupil": "pupil pupilmm pupilsize pupildiameter pupilsizemm pupildiametermm analysisdiameter "
    "| pupilradius pupilradiusmm",
    "refraction": "refraction sphericalequivalent refractiond refractiveerror | se seq",
    "ordering": "zernikeorder ordering indexing convention",
    "uid": "uid sopinstanceuid",
    "from": "from ratefrom | lower | low",
    "to": "to rateto | upper | high",
    "count": "count | eyes | n",
    "cohort": "cohort",
    "arm": "arm treatmentarm studyarm | treatment | group",
    "test": "test testid testnumber testno | session || visit",
}
LABELS = {
    "patient": "Patient ID",
    "name": "Name",
    "first_name": "First name",
    "last_name": "Last name",
    "birth_date": "Birth date",
    "sex": "Sex",
    "diagnosis": "Diagnosis",
    "eye": "Eye",
    "date": "Date",
    "time": "Time",
    "years": "Years from baseline",
    "age": "Age",
    "md": "MD (dB)",
    "psd": "PSD (dB)",
    "iop": "IOP (mmHg)",
    "false_positives": "False positives (%)",
    "false_negatives": "False negatives (%)",
    "fixation_losses": "Fixation losses (%)",
    "vfi": "VFI (%)",
    "pattern": "Pattern",
    "size": "Stimulus size",
    "device": "Device",
    "strategy": "Strategy",
    "test": "Test number",
    "protocol": "Protocol",
    "alternatives": "Alternatives",
    "condition": "Condition",
    "frequency": "Frequency (cpd)",
    "contrast": "Contrast",
    "correct": "Correct",
    "log_cs": "log CS",
    "sd": "SD",
    "score": "Score",
    "arm": "Study arm",
    "pupil": "Pupil (mm)",
    "refraction": "Refraction (D)",
    "event": "Event",
    "note": "Note",
    "from": "From",
    "to": "To",
    "count": "Eyes",
}
# What a user may say that a column holds.
MAPPABLE = (
    *("patient", "name", "first_name", "last_name", "birth_date", "sex", "diagnosis", "eye"),
    *("date", "time", "years", "age", "test", "md", "psd", "vfi", "iop", "false_positives"),
    *("false_negatives", "fixation_losses", "pattern", "size", "device", "strategy"),
    *("frequency", "contrast", "protocol", "arm", "sd"),
    *("correct", "alternatives", "condition", "log_cs", "score", "pupil", "refraction"),
)
_NUMBERED = re.compile(r"(l|loc|vf|s|sens|sensitivity|td|pd)(\d{1,3})")
_ZERNIKE = re.compile(r"(?:noll|osa|ansi)?[ _]?(?:z|c|zernike|noll|osa)[ _(\[]*\d.{0,20}")
# PsychoPy names a column after the component or loop that wrote it.
_PSYCHOPY = {".corr": ("correct", 1), ".response": ("correct", 2), ".intensity": ("contrast", 1)}
_SPELLINGS = {
    spelling: (name, vagueness)
    for name, text in _HEADINGS.items()
    for vagueness, group in enumerate(re.split(r"\|+", text))
    for spelling in group.split()
}


@dataclass(frozen=True)
class Column:
    name: str
    index: int
    heading: str
    vague: int
    unfamiliar: bool = False  # the user chose it, so its unit is not known

    @property
    def in_percent(self) -> bool:
        return bool(re.search(r"%|percent|pct", self.heading, re.IGNORECASE))

    @property
    def in_log(self) -> bool:
        return "log" in self.heading.casefold()

    @property
    def unit(self) -> str:
        """Whatever the heading has in brackets."""
        return "".join(re.findall(r"[(\[](.*?)[)\]]", self.heading)).strip().casefold()


def recognise(headings: Sequence[str]) -> list[Column]:
    found = []
    for index, heading in enumerate(headings):
        whole = _squeeze(heading[:100])
        bare = _squeeze(re.sub(r"[(\[].*?[)\]]", "", heading[:100]))
        if match := _SPELLINGS.get(whole) or _SPELLINGS.get(bare):
            found.append(Column(match[0], index, heading, match[1]))
        elif numbered := _NUMBERED.fullmatch(bare):
            layer = numbered[1] if numbered[1] in ("td", "pd") else "db"
            found.append(Column(f"{layer} {int(numbered[2])}", index, heading, 0))
        elif is_zernike(heading):
            found.append(Column(f"zernike {index}", index, heading, 0))
        elif match := _PSYCHOPY.get(heading[heading.rfind(".") :].casefold()):
            found.append(Column(match[0], index, heading, match[1]))
    return found


def is_zernike(heading: str) -> bool:
    return bool(_ZERNIKE.fullmatch(fold(heading)))


def _squeeze(heading: str) -> str:
    return re.sub(r"[^a-z0-9]|percent|pct", "", fold(heading))
