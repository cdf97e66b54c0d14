"""The headings that clinics give to the columns we read."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from engine.measurements import fold
from engine.reading.cells import TIME_UNITS
from engine.tasks import checkpoint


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
    result: bool = False  # it holds what was measured, so a row with no such value holds no test
    # Given some of the values under such a heading, says whether they can be what it promises.
    fits: Callable[[Sequence[str]], bool] | None = None


def _has_clock_times(values: Sequence[str]) -> bool:
    return any(":" in value for value in values)


def _names_devices(values: Sequence[str]) -> bool:
    """Labels such as "Machine A" and "Machine B" do not say whether the two are of one make."""
    label = r"(machine|perimeter|device|unit|instrument|\W)*([a-z]|old|new|(up|down)stairs)\W*"
    return len({*values}) < 2 or not all(re.fullmatch(label, fold(one[:40])) for one in values)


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
    ColumnName("time", "Time", "testtime examtime timeofday | time", fits=_has_clock_times),
    ColumnName(
        "years",
        "Years from baseline",
        "years yearsfrombaseline timefrombaseline followupyears yearssincebaseline timeyears",
    ),
    ColumnName("age", "Age", "age ageattest ageyears"),
    ColumnName("test", "Test number", "test testid testnumber testno | session || visit"),
    ColumnName("protocol", "Protocol", "protocol"),
    ColumnName(
        "device",
        "Device",
        "device perimeter instrument machine devicename | manufacturer",
        fits=_names_devices,
    ),
    ColumnName("event", "Event", "event eventtype | procedure intervention", result=True),
    ColumnName("new_baseline", "New baseline", "newbaseline"),
    ColumnName("status", "Event's status", "eventstatus | status"),
    ColumnName("note", "Note", "note | notes || comment"),
    ColumnName("uid", "", "uid sopinstanceuid"),
)
# For forms, whose inputs have our names for columns.
SHARED_LABELS = {column.name: column.label for column in SHARED_COLUMNS if column.label}
PERSON_COLUMNS = ("patient", "name", "first_name", "last_name", "birth_date", "sex", "diagnosis")
TIME_COLUMNS = ("date", "years", "age")
EVENT_COLUMNS = ("event", "new_baseline", "status", "note")

_LONGEST_HEADING = 100
# Words end where the letters' case or script changes, as in "fpPerc" and "MDRight".
_WORD = re.compile(
    r"\d+(?:[.,]\d+)?|[\u2e80-\ud7af]+|dB|[A-Z]{2,}(?=[A-Z][a-z])"
    r"|[^\W\d_](?:(?!(?<=[a-z])[A-Z])[^\W\d_\u2e80-\ud7af])*"
)


@dataclass(frozen=True)
class Column:
    name: str
    index: int
    heading: str
    vague: int
    unfamiliar: bool = False  # the user chose it, so its unit is not known
    # For a heading that follows a pattern, these two stand in for those of a `ColumnName`.
    label: str = ""
    result: bool = False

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
        self._names = {column.name: column for column in known}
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
            checkpoint()
            if heading and (column := self.column_of(heading, index)):
                found.append(column)
        return found

    def column_of(self, heading: str, index: int = 0) -> Column | None:
        whole = _squeeze(heading[:_LONGEST_HEADING])
        if not (match := self._spellings.get(whole)):
            # A pattern comes before the bare heading, as it may read what is in the brackets.
            if found := next(filter(None, (one(heading, index) for one in self._patterns)), None):
                return found
            match = self._spellings.get(bare_heading(heading))
        return replace(self.named(match[0], heading, index), vague=match[1]) if match else None

    def named(self, name: str, heading: str, index: int) -> Column:
        known = self._names[name]
        return Column(name, index, heading, 0, label=known.label, result=known.result)

    def fits(self, name: str, values: Sequence[str]) -> bool:
        known = self._names.get(name)
        return not (values and known and known.fits) or known.fits(values)

    def hints(self, heading: str) -> set[str]:
        """Our names for the columns that some run of the heading's words would spell."""
        words = [_squeeze(word[0]) for word in words_of(heading)]
        runs = ("".join(words[i : i + n]) for n in (1, 2, 3) for i in range(len(words)))
        return {self._spellings[run][0] for run in runs if run in self._spellings}


def words_of(heading: str) -> list[re.Match[str]]:
    return [*_WORD.finditer(heading[:_LONGEST_HEADING])]


def time_unit_in(heading: str) -> str | None:
    """The one unit of time that a heading names, as "followup_months" does."""
    units = {TIME_UNITS.get(word[0].casefold()) for word in words_of(heading)} - {None}
    return units.pop() if len(units) == 1 else None


def bare_heading(heading: str) -> str:
    """The heading's letters and digits, without whatever it has in brackets."""
    return _squeeze(re.sub(r"[(\[].*?[)\]]", "", heading[:_LONGEST_HEADING]))


def _squeeze(heading: str) -> str:
    return re.sub(r"[^a-z0-9]|percent|pct", "", fold(heading))
