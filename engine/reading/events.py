"""A table of events, such as surgery, with one row for each."""

import re

from engine.errors import AmbiguousError, Question
from engine.measurements import Event, EventKind, fold
from engine.reading import cells
from engine.reading.columns import EVENT_COLUMNS, PERSON_COLUMNS, TIME_COLUMNS
from engine.reading.doubts.survey import Spare
from engine.reading.reader import Claim, Reader
from engine.reading.reading import ImportedEvent, Reading, refuse
from engine.reading.rows import RowReader, check_born
from engine.reading.table import NAMING_COLUMNS, Row, Table

# The first that matches decides. A glaucoma operation comes before the cataract surgery that it
# may be combined with, and the bare word "surgery" comes after "cataract" and "laser".
_WORDS = (
    (EventKind.SURGERY, r"trab\b|trabeculectomy|trabeculotomy|goniotomy|canaloplasty|sclerectomy"),
    (EventKind.SURGERY, r"tube|(micro)?shunt|valve|i?stent|migs|xen|hydrus|preserflo|bleb"),
    (EventKind.SURGERY, r"pha[ck]o(trab|visco|goni|canal)"),
    (EventKind.CATARACT, r"cataract|phaco|phako|iol\b|(?<!contact )lens"),
    (EventKind.LASER, r"laser|slt\b|alt\b|trabeculoplasty|iridotomy|cyclo(?!sp|pent|pleg)|yag"),
    (EventKind.SURGERY, r"surg|operation"),
    (EventKind.DROPS, r"drop|medic"),
    (EventKind.OTHER, r"other|baseline"),
)
# With one of these, in its name or its status, an operation or a treatment has not taken place.
_NOT_DONE = re.compile(
    r"\b(cancel|declin(?!ing|e in)|refus|postpon|defer|listed|a?wait|(?<!as )plann|book|schedul"
    r"|pending|consider|offer|recommend|advis|abandon|abort|dna\b|(?<!at )diagnos|to be\b"
    r"|not.(done|performed|yet|complet|started))|^no\b(?! complication| problem)"
)
_DONE = re.compile(r"\b(done|complet\w*|performed|yes|uneventful|complications?|started|active)\b")
_OF_ONE_EYE = (EventKind.SURGERY, EventKind.CATARACT, EventKind.LASER)
_BASELINE = re.compile(r"(new[ _-]?)?baseline")


class EventReader(Reader):
    shared_columns = frozenset([*PERSON_COLUMNS, "eye", *TIME_COLUMNS, "time", *EVENT_COLUMNS])
    row_noun = "event"
    row_is_test = False
    is_host = True

    def claim(self, table: Table) -> Claim:
        return Claim.WEAK if "event" in table.columns else Claim.NONE

    def read_table(self, rows: RowReader) -> Reading:
        return read_events(rows)


def read_events(reader: RowReader) -> Reading:
    """A row that repeats another is read once."""
    reader.require("patient", "eye", "event", ("date", "years", "age"))
    found: dict[tuple[str, Event], ImportedEvent] = {}
    for row in reader.table.rows:
        with reader.checking(row):
            patient, event = reader.patient(row), _event(reader, row)
            check_born(event.when, reader.people[patient].birth_date)
            found.setdefault((patient, event), ImportedEvent(patient, event, row.line))
    refuse(reader.problems)
    repeats = len(reader.table.rows) - len(found)
    return Reading("", reader.people, [], reader.notes, repeats, events=list(found.values()))


def refuse_stray_operations(spare: Spare) -> None:
    """For a table of tests. A row does not say whether its operation came before its test."""
    if "event" in spare.hints and spare.changes:
        for name in (one for one in spare.distinct[:50] if _kind_in(fold(one)) in _OF_ONE_EYE):
            text = (
                f"The column “{cells.shortened(spare.heading)}” ({cells.shortened(name)}) has "
                "operations, which can change a trend and are not read from a table of tests. "
                "Import them as a table of events, with their own dates."
            )
            raise AmbiguousError(Question(text, blank=NAMING_COLUMNS, doubted=(spare.heading,)))


def _kind_in(words: str) -> EventKind | None:
    return next((kind for kind, start in _WORDS if re.search(rf"(?<![a-z])({start})", words)), None)


def _event(reader: RowReader, row: Row) -> Event:
    """The file's own name for the event is kept in its note, where that says more than ours."""
    name = reader.required(row, "event", cells.text)
    words = fold(name)
    kind = _kind_in(words)
    if (status := reader.optional(row, "status", cells.text)) and _NOT_DONE.search(fold(status)):
        kind, name = None, f"{name} ({status})"
        words = fold(name)
    elif status and not _DONE.search(fold(status)):
        reader.notes.append(f"Line {row.line}: “{cells.shortened(status)}” is read as done.")
    if kind is None or _NOT_DONE.search(words):
        kind = EventKind.OTHER
        reader.notes.append(f"Line {row.line}: “{name}” is read as “{kind}”.")
    is_baseline = bool(_BASELINE.fullmatch(words))
    if not cells.is_missing(row["new_baseline"]):
        is_baseline = reader.required(row, "new_baseline", cells.truth)
    own_name = None if words in fold(kind) or _BASELINE.fullmatch(words) else name
    note = ". ".join(filter(None, [own_name, reader.optional(row, "note", cells.text)]))
    # With drops, "od" means once a day. Another event may name a side of the brain.
    side = r"\b(?:right|left|od|os)\b" if kind in _OF_ONE_EYE else r"\b(right|left) eye\b"
    sides, eye = {*map(cells.eye, re.findall(side, words))}, reader.eye(row)
    if len(sides) == 1 and eye not in sides:
        raise cells.BadValueError(f"“{cells.shortened(name)}” does not agree with the eye, {eye}")
    return Event(kind, eye, reader.when(row), note, is_baseline)
