"""The research export: new IDs, time from baseline, and no word that anyone typed."""

import csv
import io
import secrets
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from engine.clinic import audit_trail
from engine.clinic.clinic import Clinic
from engine.clinic.results.stored import read_series
from engine.files import new_folder, write_atomically
from engine.kinds.registry import KINDS
from engine.measurements import Measurement, Series, When
from engine.records import events, patients
from engine.records.acts import Act
from engine.tasks import Progress, Task

OLDEST_AGE = 90  # those above it are few enough to be recognised
_Row = dict[str, object]


class _Codes:
    """Stands a number in for each text that someone may have typed."""

    def __init__(self) -> None:
        self._seen: dict[str, dict[str, int]] = defaultdict(dict)

    def __call__(self, what: str, text: str | None) -> str:
        if not text:
            return ""
        own = self._seen[what]
        return f"{what}_{own.setdefault(text, len(own) + 1)}"


def export_for_research(clinic: Clinic, folder: Path) -> Task[int]:
    """Writes one CSV for each table into a new folder. Returns the number of patients."""
    clinic.db.require(Act.EXPORT_FOR_RESEARCH)
    new_folder(folder)
    with clinic.db.reading() as db:
        keys = list(patients.keys(db))
    secrets.SystemRandom().shuffle(keys)  # the order of the new IDs says nothing, and is not kept
    tables: dict[str, tuple[io.StringIO, Any]] = {}
    codes, exported = _Codes(), 0
    for index, key in enumerate(keys):
        yield Progress("Exporting", index / len(keys))
        rows = list(_rows(clinic, key, codes))
        exported += bool(rows)
        for name, row in rows:
            if name not in tables:
                tables[name] = (text := io.StringIO()), csv.writer(text, lineterminator="\n")
                tables[name][1].writerow(["patient", *row])
            tables[name][1].writerow([f"R{exported:06}", *row.values()])
    audit_trail.record(clinic, Act.EXPORT_FOR_RESEARCH)
    for name, (text, _) in tables.items():
        write_atomically(folder / f"{name}.csv", text.getvalue().encode())
    return exported


def _rows(clinic: Clinic, key: int, codes: _Codes) -> Iterator[tuple[str, _Row]]:
    with clinic.db.reading() as db:
        if not (patient := patients.get(db, key)):
            return
        every = [series for kind in KINDS for series in read_series(db, patient, kind)]
        own_events = events.of_patient(db, key)
    entries = [(series, entry) for series in every for entry in series.entries]
    dated = [entry.test.when.position for _, entry in entries if entry.test.when.date]

    def years(when: When, series: Series[Measurement] | None = None) -> float | None:
        if when.date:
            return round(when.position - min(dated), 3) if dated else None
        if when.basis == "age":
            return round(series.years_at(when), 3) if series else None
        return when.years

    for number, (series, entry) in enumerate(entries, start=1):
        # From the first age and the time since, so that birthdays do not show.
        first, age = series.age_at(series.start), None
        if first is not None:
            since = series.years_at(entry.test.when) if entry.test.basis != "test" else 0
            age = min(round(int(first) + since), OLDEST_AGE)
        shared = {"eye": entry.test.eye, "test": number, "years": years(entry.test.when, series)}
        shared |= {"age": age, "sex": patient.person.sex, "excluded": int(not entry.used)}
        for name, row in entry.test.research_rows(codes):
            yield name, shared | row
    for event in own_events:
        row = {"eye": event.eye, "years": years(event.when), "event": event.kind}
        yield "events", row | {"new_baseline": int(event.new_baseline)}
