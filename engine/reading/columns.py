"""The headings that clinics give to the columns we read."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from engine.measurements import fold


@dataclass(frozen=True)
class ColumnName:
    """Our name for a column, and the headings that mean it.

    The spellings are lower case, with only letters and digits. Those after a bar are vague: they
    count only where no better heading is present, so that a row number called "id" never hides
    "Patient ID". A user can say that any column with a label holds something else.
    """

    name: str
    label: str
    spellings: str


SHARED_COLUMNS = (
    ColumnName(
        "patient",
        "Patient ID",
        "patientid patid ptid mrn subjectid participantid hospitalnumber patientnumber patientno "
        "medicalrecordnumber personid | patient subject participant observer person || id",
    ),
    ColumnName("name", "Name", "name patientname fullname"),
    ColumnName("first_name", "First name", "firstname givenname forename"),
    ColumnName("last_name", "Last name", "lastname surname familyname"),
    ColumnName("birth_date", "Birth date", "birthdate dateofbirth dob birthday"),
    ColumnName("sex", "Sex", "sex | gender"),
    ColumnName("diagnosis", "Diagnosis", "diagnosis dx"),
    ColumnName("eye", "Eye", "eye laterality eyetested testedeye | side"),
    ColumnName(
        "date",
        "Date",
        "testdate examdate examinationdate dateoftest dateofexam visitdate studydate testdatetime "
        "| date datetime",
    ),
    ColumnName("time", "Time", "testtime examtime timeofday | time"),
    ColumnName(
        "years",
        "Years from baseline",
        "years yearsfrombaseline timefrombaseline followupyears yearssincebaseline timeyears",
    ),
    ColumnName("age", "Age", "age ageattest ageyears"),
    ColumnName("test", "Test number", "test testid testnumber testno | session || visit"),
    ColumnName("protocol", "Protocol", "protocol"),
    ColumnName("device", "Device", "device perimeter instrument machine devicename | manufacturer"),
    ColumnName("event", "Event", "event eventtype | procedure intervention"),
    ColumnName("new_baseline", "New baseline", "newbaseline"),
    ColumnName("note", "Note", "note | notes || comment"),
    ColumnName("uid", "", "uid sopinstanceuid"),
)
# For forms, whose inputs have our names for columns.
SHARED_LABELS = {column.name: column.label for column in SHARED_COLUMNS if column.label}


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


class Vocabulary:
    """Recognises headings by their spelling or, failing that, by one of some patterns."""

    def __init__(
        self,
        own: Iterable[ColumnName] = (),
        patterns: Sequence[Callable[[str, int], Column | None]] = (),
    ) -> None:
        known = [*SHARED_COLUMNS, *own]
        self.labels = {column.name: column.label for column in known if column.label}
        self._patterns = patterns
        self._spellings = {
            spelling: (column.name, vagueness)
            for column in known
            for vagueness, group in enumerate(re.split(r"\|+", column.spellings))
            for spelling in group.split()
        }

    def recognise(self, headings: Sequence[str]) -> list[Column]:
        found = []
        for index, heading in enumerate(headings):
            whole, bare = _squeeze(heading[:100]), bare_heading(heading)
            if match := self._spellings.get(whole) or self._spellings.get(bare):
                found.append(Column(match[0], index, heading, match[1]))
            elif column := next(filter(None, (p(heading, index) for p in self._patterns)), None):
                found.append(column)
        return found


def bare_heading(heading: str) -> str:
    """The heading's letters and digits, without whatever it has in brackets."""
    return _squeeze(re.sub(r"[(\[].*?[)\]]", "", heading[:100]))


def _squeeze(heading: str) -> str:
    return re.sub(r"[^a-z0-9]|percent|pct", "", fold(heading))
