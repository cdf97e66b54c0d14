"""A table of each eye's next visit, to forecast it."""

import re
from collections.abc import Collection
from pathlib import Path

from engine.errors import SightcastError
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Eye, Series, When, fold
from engine.reading.answers import Answers
from engine.reading.cells import BadValueError
from engine.reading.columns import TIME_COLUMNS
from engine.reading.doubts.survey import Spare
from engine.reading.reader import Claim, Reader
from engine.reading.readers import Readers
from engine.reading.reading import Reading, refuse
from engine.reading.rows import RowReader
from engine.reading.table import Table, read_bytes
from engine.summary import moment


class _VisitReader(Reader):
    """Reads no tests. It only gives a table of visits the shapes and checks of any other."""

    row_is_test = False

    def claim(self, table: Table) -> Claim:
        return Claim.NONE

    def suspicion(self, spare: Spare) -> str | None:
        """A table of bookings may give the last visit's date too."""
        is_next = re.search(r"next|due|booked", fold(spare.heading)) and spare.holds_dates
        return "date" if is_next else None

    def read_table(self, rows: RowReader) -> Reading:
        raise NotImplementedError


def read_visits(
    path: Path, answers: Answers, tested: Collection[str]
) -> dict[tuple[str, Eye], When]:
    """The next visit of each eye. The answers about lines are for the table of tests."""
    visits: dict[tuple[str, Eye], When] = {}
    alike = {_loosely(patient): patient for patient in tested}
    own = answers.among_several().but(by_line={})
    for reader in Readers([_VisitReader()]).tables(read_bytes(path), own):
        reader.require("patient", "eye", TIME_COLUMNS)
        for row in reader.table.rows:
            with reader.checking(row):
                when = reader.when(row, future=True)
                patient, eye = reader.patient(row), reader.eye(row)
                if patient not in tested and (like := alike.get(_loosely(patient))):
                    raise BadValueError(f"patient {patient} has no tests, though {like} has")
                for one in Eye if eye is Eye.OU else (eye,):
                    if visits.setdefault((patient, one), when) != when:
                        raise BadValueError("this eye already has another next visit")
        refuse(reader.problems)
    return visits


def _loosely(patient_id: str) -> str:
    return fold(patient_id).lstrip("0")


def years_to(visit: When, series: Series[FieldTest], patient_id: str) -> float:
    """Reckoned from the last test, by the first measure of time that the two share."""
    last = series.entries[-1].test.when
    if visit.date and last.date:
        gap = visit.position - last.position
    elif visit.years is not None:
        gap = visit.years - (series.years_at(last) if last.years is None else last.years)
    elif visit.age is not None and last.age is not None:
        gap = visit.age - last.age
    else:
        raise SightcastError(
            f"The next visit of patient {patient_id} has {visit.basis}, but the tests do not."
        )
    if gap < -1e-9:
        raise SightcastError(
            f"The next visit of patient {patient_id} ({moment(visit)}) is before the last test."
        )
    return series.years_at(last) + gap
