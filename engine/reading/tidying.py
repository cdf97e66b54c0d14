"""Takes one sheet to a table with a row for each test, and finds the kind of test that it holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.errors import SightcastError
from engine.reading import cells
from engine.reading.account import UNUSED, ColumnUse, SheetAccount, samples_of
from engine.reading.answers import Answers
from engine.reading.columns import PERSON_COLUMNS, TIME_COLUMNS, Column, Vocabulary
from engine.reading.doubts.survey import Spare, Survey
from engine.reading.doubts.unused import Suspect, ask_about_unused, best_guesses, shared_suspicion
from engine.reading.guests import Guest, as_read_by, is_own
from engine.reading.reader import Claim, Reader
from engine.reading.reading import Routine
from engine.reading.shapes import blocks, stacks
from engine.reading.shapes.headings import Heading, HeadingReader, folded, reference_to, refers_to
from engine.reading.shapes.side_by_side import Reshaped, Slot, reshape
from engine.reading.sheets import Sheet
from engine.reading.table import Row, Table, ask_for_columns
from engine.reading.workbook import Formatted, Lines
from engine.tasks import checkpoint

# In a workbook of several sheets, a sheet's name may say which eye or pattern it holds.
SHEET_NAME = "Name of the sheet"

_OPENING_ROWS = 200
_MOST_COLUMNS = 2000


class Tidying:
    """One sheet on its way to a table. A sheet that no reader claims goes to the first."""

    def __init__(
        self, sheet: Sheet, readers: Sequence[Reader], vocabulary: Vocabulary, answers: Answers
    ) -> None:
        if len(sheet.headings) > _MOST_COLUMNS:
            raise SightcastError(f"The table is over the limit of {_MOST_COLUMNS:,} columns.")
        self.sheet, self.answers = _squared(sheet), answers
        self.notes: list[str] = []
        self.unformatted_ids: dict[str, str] = {}
        self._vocabulary = vocabulary
        naming = HeadingReader(self.sheet.headings, vocabulary, answers)
        headings = naming.read()
        self.references_found = naming.found
        self._ignored = {one.index for one in headings if self._is_ignored(one)}
        # The user may name one eye's columns, and say which eye that is.
        picked = {one.eye for one in headings if one.chosen and answers["eye"]} - {""}
        self._reads_one_eye = bool(picked)
        if picked:
            self._ignored |= {one.index for one in headings if one.eye not in {"", *picked}}
        headings = [
            replace(one, column=None, eye="", label="") if one.index in self._ignored else one
            for one in headings
        ]
        self._hosts = [reader for reader in readers if reader.is_host]
        self._guests = [reader for reader in readers if reader.is_guest]
        self.reader, self.claim, self.guest = self._claimed(headings, readers)
        self._headings = [
            one if one.column and self._uses(one.column) else replace(one, column=None)
            for one in as_read_by(self.reader, headings)
        ]
        self._shaped = self._reshaped(
            self._headings, self.sheet.rows[:_OPENING_ROWS], [self.reader]
        )
        self._idle_lines = 0
        self._columns = {column.name: column for column in self._candidates(self._shaped)[::-1]}

    @property
    def names(self) -> set[str]:
        return set(self._columns)

    @property
    def holds_only_people(self) -> bool:
        """Whether it lists patients with their details, and has nothing that looks like a test."""
        names = self.names - {"age"}
        if "patient" not in names or len(names) < 2 or not names <= {*PERSON_COLUMNS}:
            return False
        place = self._columns["patient"].index
        return len({row[place] for _, row in self._shaped.rows}) == len(self._shaped.rows)

    @property
    def holds_own_tests(self) -> bool:
        """Whether it holds tests of a kind that is no guest."""
        return self.reader.row_is_test and not (self.reader.is_guest or self.holds_only_people)

    def table(self) -> Table:
        """Raises a question if the shape or an unused column leaves the reading in doubt."""
        self._shaped = self._reshaped(self._headings, self.sheet.rows, [self.reader])
        if self._shaped.places and len(self._shaped.rows) > len(self.sheet.rows):
            self.notes.append(Routine("Tests that stand side by side are read one by one."))
        self._columns = self._one_of_each(self._candidates(self._shaped))
        if (stacking := self.reader.stacking) and not stacking.key_in(self._columns):
            self._columns = {n: c for n, c in self._columns.items() if n not in stacking.values}
        table = self._tabulated(self._shaped, self._columns)
        holds_test = blocks.result_check(table, self.reader.is_result)
        guest = Guest(self.guest, self.reader, table)
        table = blocks.fill_blanks(
            table, lambda row: holds_test(row) or guest.has_value(row), self.answers
        )
        table, idle = blocks.split_off_idle(table, holds_test, self._vocabulary)
        table, unread = guest.take_rows(table, idle, holds_test)
        if note := blocks.idle_note(table, unread, self.reader.row_noun):
            self.notes.append(note)
            self._idle_lines = len({row.line for row in unread} - {row.line for row in table.rows})
        self.notes += guest.notes(len(idle) - len(unread))
        survey = self._surveyed(self._gathered(table), idle)
        self._columns = survey.table.columns
        self._ask_about(survey)
        return survey.table

    def details(self) -> Table:
        """Gives the table of a sheet that holds only people's details."""
        self._shaped = self._reshaped(self._headings, self.sheet.rows, [self.reader])
        self._columns = self._one_of_each(self._candidates(self._shaped))
        return self._tabulated(self._shaped, self._columns)

    def account(self) -> SheetAccount:
        sheet = self.sheet
        uses: dict[int, tuple[str, str]] = {}
        for column in self._columns.values():
            label = self._vocabulary.labels.get(column.name) or column.label or column.heading
            uses |= dict.fromkeys(self._shaped.slots[column.index].sources, (column.name, label))
        columns = [
            ColumnUse(
                heading,
                reference_to(sheet.headings, index),
                samples_of(sheet, index),
                *uses.get(index, ("", UNUSED)),
                self._shaped.places.get(index, ""),
            )
            for index, heading in enumerate(sheet.headings)
        ]
        columns = [one for one in columns if one.heading or one.samples]
        counts = (len(sheet.rows), sheet.other_lines, self._idle_lines)
        return SheetAccount(sheet.name, *counts, gives_eye="eye" in self._columns, columns=columns)

    # Which kind of test it holds, and which column holds what.

    def _is_ignored(self, heading: Heading) -> bool:
        marks = self.answers.ignored
        own = [one for one in marks if refers_to(one, heading.text, heading.index)]
        self.references_found.update(map(folded, own))
        return any(marks[one] for one in own) and not heading.chosen

    def _reshaped(
        self, headings: list[Heading], rows: Lines, readers: Sequence[Reader]
    ) -> Reshaped:
        def read_label(label: str) -> dict[str, str] | None:
            return next(filter(None, (reader.read_label(label) for reader in readers)), None)

        # Until the kind of test is known, a lone result may be another kind's.
        main = {one.name for one in headings if one.is_result} if len(readers) == 1 else set()
        main -= readers[0].part_columns
        if readers[0].is_guest and not any(one.name == "eye" for one in headings):
            main &= {readers[0].columns[0].name}  # A lone target is then for both eyes.
        return reshape(
            headings,
            rows,
            self._vocabulary,
            read_label,
            one_eye=self._reads_one_eye,
            main_results=main,
            guest_columns={column.name for guest in self._guests for column in guest.columns},
        )

    def _uses(self, column: Column) -> bool:
        return self.reader.uses(column) or bool(self.guest and is_own(self.guest, column.name))

    def _claimed(
        self, headings: list[Heading], readers: Sequence[Reader]
    ) -> tuple[Reader, Claim, Reader | None]:
        """The reader with its claim, and any guest whose values stand in its table."""
        reader, claim = self._strongest(headings, [one for one in readers if not one.is_guest])
        for guest in (one for one in readers if one.is_guest):
            if not (own := [h.column for h in headings if h.column and is_own(guest, h.name)]):
                continue
            if not (its_claim := self._strongest(as_read_by(guest, headings), [guest])[1]):
                continue
            is_sure = any(
                not column.vague or column.name in folded(column.heading) for column in own
            )
            if claim < its_claim or (is_sure and self._has_no_results(reader, headings)):
                return guest, its_claim, None
            if reader.is_host and is_sure:
                return reader, claim, guest
        return reader, claim, None

    def _has_no_results(self, reader: Reader, headings: list[Heading]) -> bool:
        """Whether a host's columns for results are there, with nothing in any of them."""
        own = [one for one in headings if one.column and one.is_result and reader.uses(one.column)]
        values = ((one.name, row[one.index]) for _, row in self.sheet.rows for one in own)
        return reader.is_host and bool(own) and not any(reader.is_result(*one) for one in values)

    def _strongest(
        self, headings: list[Heading], readers: Sequence[Reader]
    ) -> tuple[Reader, Claim]:
        shaped = self._reshaped(headings, self.sheet.rows[:_OPENING_ROWS], readers)
        columns = {
            slot.column.name: replace(slot.column, index=index)
            for index, slot in enumerate(shaped.slots)
            if slot.column
        }
        opening = self._tabulated(shaped, columns)
        claims = [reader.claim(opening) for reader in readers]
        if max(claims) == Claim.COMPLETE and claims.count(Claim.COMPLETE) > 1:
            raise SightcastError(
                "The table holds more than one kind of test. Save each on its own."
            )
        return readers[claims.index(max(claims))], max(claims)

    def _candidates(self, shaped: Reshaped) -> list[Column]:
        """The columns whose values can be what their headings say, with the vague ones last."""
        found = []
        for index, slot in enumerate(shaped.slots):
            if slot.column and self._uses(slot.column):
                if slot.chosen or self._vocabulary.fits(slot.column.name, _sample(shaped, index)):
                    found.append(replace(slot.column, index=index))
            elif slot.heading == SHEET_NAME and not {*slot.sources} <= self._ignored:
                has_eyes = any(one.column and one.column.name == "eye" for one in shaped.slots)
                if not has_eyes and cells.is_eye(self.sheet.name):
                    found.append(self._vocabulary.named("eye", slot.heading, index))
        return sorted(found, key=lambda column: column.vague)

    def _one_of_each(self, found: list[Column]) -> dict[str, Column]:
        columns: dict[str, Column] = {}
        slots = self._shaped.slots
        for column in sorted(_tell_name_from_id(found, self._shaped), key=lambda one: one.vague):
            first = columns.setdefault(column.name, column)
            if first is not column and first.vague == column.vague:
                if column.name in self.reader.part_columns and not slots[column.index].chosen:
                    continue
                text = (
                    f"Columns {_described(slots[first.index])} and "
                    f"{_described(slots[column.index])} both hold {column.name.replace('_', ' ')}."
                )
                if column.result and column.name in self._vocabulary.labels:
                    text += " If they are different visits, name the column with each one's time."
                if column.name in self._vocabulary.labels:
                    raise ask_for_columns(text)
                raise SightcastError(f"{text} Rename or remove one.")
        return columns

    def _tabulated(self, shaped: Reshaped, columns: dict[str, Column]) -> Table:
        places = [(name, column.index) for name, column in columns.items()]
        patient = columns["patient"].index if "patient" in columns else None
        width, rows = len(shaped.slots), []
        for line, values in shaped.rows:
            checkpoint()
            if patient is not None and isinstance(bare := values[patient], Formatted):
                self.unformatted_ids[bare.shown] = f"{bare}"
                values = [*values[:patient], bare.shown, *values[patient + 1 :]]
            overflows = len(values) > width and any(values[width:])
            rows.append(Row(line, {name: values[at] for name, at in places}, values, overflows))
        headings = [slot.heading for slot in shaped.slots]
        return Table(headings, columns, rows, self.sheet.title, from_sheet=True)

    # Whether each row is a test, and whether anything that matters is left over.

    def _gathered(self, table: Table) -> Table:
        if not (stacking := self.reader.stacking):
            return table
        if gathered := stacks.gather(table, stacking):
            self.notes += [Routine(f"Each row is read as one {stacking.noun}."), *gathered[1]]
            return gathered[0]
        return table

    def _surveyed(self, table: Table, idle: list[Row]) -> Survey:
        survey = Survey(table, idle)
        is_timed = self.reader.has_timed_rows and survey.has("date") and survey.has("years")
        if is_timed and survey.tied("date") and not survey.tied("years"):
            date, years = (table.columns[name].heading for name in ("date", "years"))
            self.notes.append(f"“{date}” is the same for an eye's tests, so “{years}” times them.")
            return Survey(_without(table, {"date"}), idle)
        return survey

    def _ask_about(self, survey: Survey) -> None:
        table, reader = survey.table, self.reader
        is_gathered = bool(table.rows[0].parts)
        crowd = None
        if reader.row_is_test and not is_gathered and not self.answers["many_tests"]:
            crowd = stacks.crowd_in(table)
        if not (is_gathered or crowd):  # a "Location" is then only where the clinic is
            survey = Survey(_without(table, reader.part_columns), survey.idle)
            self._columns = survey.table.columns
        suspects = []
        for spare in self._spares(survey) if self.claim < Claim.SIGNED else ():
            checkpoint()
            if crowd:
                name = reader.part_suspicion(spare, crowd)
            elif is_gathered and len({*map(spare.of, table.rows[0].parts)}) > 1:
                name = reader.part_suspicion(spare, table.rows[0].parts)
                is_value = reader.stacking and name in reader.stacking.values
                name = name if is_value and name not in table.columns else None
            else:
                name = reader.suspicion(spare) or shared_suspicion(
                    spare, is_timed=reader.has_timed_rows, stated_eye=self.answers["eye"]
                )
                for host in self._hosts if reader.is_guest else ():
                    name = name or host.unnamed_result(spare)
                for guest in self._guests if reader.is_host else ():
                    name = name or guest.suspicion(spare)
            if name and self.answers.columns.get(name) != "":
                sources = self._shaped.slots[spare.index].sources
                references = [reference_to(self.sheet.headings, index) for index in sources]
                suspects.append(Suspect(spare, name, references, self._beside(spare, name)))
        if crowd:
            raise stacks.ask_about_crowd(table, crowd, reader.stacking, best_guesses(suspects))
        misfits, lacking = dict(self._misfits(table)), self._lacking(table)
        if suspects or misfits.keys() & lacking:
            involved = (*self._hosts, *self._guests, reader)
            meanings = {k: v for one in involved for k, v in one.meanings.items()}
            raise ask_about_unused(suspects, meanings, lacking, [*misfits.values()])
        self.notes += misfits.values()

    def _beside(self, spare: Spare, name: str) -> list[str]:
        """The columns that hold a result already, where this one would add tests to theirs."""
        survey = spare.survey
        if not (column := survey.table.columns.get(name)) or not column.result:
            return []
        is_code = all(row[name].isdecimal() for row in survey.table.rows[:_OPENING_ROWS])
        if spare.sample and not self.reader.is_guest and (is_code or survey.tied(name)):
            return []
        sources = self._shaped.slots[column.index].sources
        return [reference_to(self.sheet.headings, index) for index in sources]

    def _lacking(self, table: Table) -> set[str]:
        """The names without which the table cannot be read at all."""
        lacking = {name for name in ("patient", "eye") if name not in table.filled}
        if self.answers["eye"]:
            lacking.discard("eye")
        if self.reader.has_timed_rows and not (table.basis or "test" in table.filled):
            lacking |= {*TIME_COLUMNS, "test"}
        if not any(column.result for column in table.columns.values()):
            lacking |= {column.name for column in self.reader.columns if column.result}
        return lacking

    def _misfits(self, table: Table) -> Iterator[tuple[str, str]]:
        used = {column.index for column in table.columns.values()}
        for index, slot in enumerate(self._shaped.slots):
            if index in used or not (column := slot.column):
                continue
            if not self._vocabulary.fits(column.name, _sample(self._shaped, index)):
                values = dict.fromkeys(_sample(self._shaped, index))
                shown = ", ".join(cells.shortened(one, 20) for one in [*values][:3])
                yield (
                    column.name,
                    (
                        f"The column “{cells.shortened(slot.heading)}” ({shown}) does not seem to "
                        "hold what its heading says, so it is not used."
                    ),
                )

    def _spares(self, survey: Survey) -> list[Spare]:
        """The unused columns. The one for a visit's number is among them, as it may be a time."""
        used = {column.index for name, column in survey.table.columns.items() if name != "test"}
        return [
            Spare(survey, index, slot.heading, self._vocabulary.hints(slot.heading))
            for index, slot in enumerate(self._shaped.slots)
            if index not in used and not slot.chosen and not {*slot.sources} <= self._ignored
        ]


def _squared(sheet: Sheet) -> Sheet:
    """Gives a workbook's stray cells a column with no heading, and its sheet's name a column."""
    if sheet.can_slip:
        return sheet
    blanks = [""] * (len(sheet.rows[0][1]) - len(sheet.headings))
    if not sheet.name:
        return replace(sheet, headings=sheet.headings + blanks)
    rows = []
    for line, values in sheet.rows:
        checkpoint()
        rows.append((line, [*values, sheet.name]))
    return replace(sheet, headings=[*sheet.headings, *blanks, SHEET_NAME], rows=rows)


def _sample(shaped: Reshaped, index: int) -> list[str]:
    spaced = shaped.rows[:: len(shaped.rows) // (2 * _OPENING_ROWS) + 1]
    return [row[index] for _, row in spaced if not cells.is_missing(row[index])]


def _described(slot: Slot) -> str:
    place = f"{slot.sources[0] + 1} " if slot.sources else ""
    return f"{place}(“{cells.shortened(slot.heading)}”)"


def _without(table: Table, names: set[str]) -> Table:
    if not (names := names & table.columns.keys()):
        return table
    for row in table.rows:
        checkpoint()
        for name in names:
            row.cells.pop(name, None)
    return replace(table, columns={n: c for n, c in table.columns.items() if n not in names})


def _tell_name_from_id(found: list[Column], shaped: Reshaped) -> list[Column]:
    """A bare "ID" beside "Patient" may be the ID, with the other a name, or number rows or eyes."""
    candidates = [column for column in found if column.name == "patient"]
    if [column.vague for column in candidates] != [1, 2]:
        return found
    patient, bare = candidates
    sides = [column.index for column in found if column.name == "eye"][:1]
    pairs, lines = set(), set()
    eyes: set[tuple[str, str]] = set()
    for line, row in shaped.rows:
        checkpoint()
        if row[patient.index] or row[bare.index]:
            lines.add(line)
            pairs.add((row[patient.index], row[bare.index]))
            eyes.update((row[patient.index], row[side]) for side in sides)
    patients, ids = {one for one, _ in pairs}, {other for _, other in pairs}
    numbers_rows = len(ids) == len(lines) > len(patients)
    if any(map(str.isdigit, "".join(patients))):
        if numbers_rows or len(pairs) == len(ids) == len(eyes) or len(pairs) == len(patients):
            return found
    elif len(pairs) == len(ids) and not numbers_rows:
        return [replace(c, name="name", vague=1) if c is patient else c for c in found]
    raise ask_for_columns(
        f"Both “{patient.heading}” and “{bare.heading}” may identify the patient, and they "
        "disagree."
    )
