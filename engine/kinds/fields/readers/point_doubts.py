"""What a table of points can leave unsaid: which columns they are in, what a blank means, and
which way a left eye's are numbered."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial

from engine.errors import AmbiguousError, Question
from engine.kinds.fields.grids import BLIND_SPOT, Place, Point, blind_spot_side, mirrored
from engine.kinds.fields.readers.values import sensitivity
from engine.measurements import Eye
from engine.reading import cells
from engine.reading.columns import Column, bare_heading
from engine.reading.rows import RowReader
from engine.reading.table import Row, Table
from engine.tasks import checkpoint

UNSEEN = "<0"
_SURVEYED = 200


def adopt_numbered_columns(reader: RowReader, counts: Collection[int]) -> None:
    """Takes unfamiliar columns such as P1 to P54 for sensitivities, if the user agrees."""
    table = reader.table
    runs: dict[str, dict[int, int]] = defaultdict(dict)
    used = {column.index for column in table.columns.values()}
    for index, heading in enumerate(table.headings):
        if index not in used and (found := re.fullmatch(r"(\D*)(\d\d?)", bare_heading(heading))):
            runs[found[1]][int(found[2])] = index
    likely = [
        run
        for run in runs.values()
        if min(run) == 1 and max(run) == len(run) in counts and _has_sensitivities(table, run)
    ]
    if not likely or (answer := reader.answers["numbered_columns"]) == "ignore":
        return
    names = [
        " to ".join(f"“{cells.shortened(table.headings[run[n]])}”" for n in (1, len(run)))
        for run in likely
    ]
    text = f"The columns {' or '.join(names)} may hold a field's points."
    choices = {"points": "they are sensitivities, row by row", "ignore": "they are not"}
    if len(likely) > 1:
        text += " If so, head the sensitivities l1, l2 and so on."
        del choices["points"]
    if answer not in choices:
        raise AmbiguousError(Question(text, "numbered_columns", choices))
    for number, index in likely[0].items():
        column = Column(f"db {number}", index, table.headings[index], 0, label="Sensitivities")
        reader.add_column(column, partial(_cell_at, index))


def _has_sensitivities(table: Table, run: Mapping[int, int]) -> bool:
    written = (row.source[index] for row in table.rows[:_SURVEYED] for index in run.values())
    values = [db for cell in written if (db := cells.parsed(sensitivity, cell)) is not None]
    return bool(values) and min(values) >= -2 and max(values) > 15


def _cell_at(index: int, row: Row) -> str:
    return row.source[index]


def blanks_are_unseen(reader: RowReader, fields: Iterable[Sequence[str]]) -> bool:
    """A table that writes some points as not seen means "not tested" by a blank. So may any other,
    where the blanks are few enough to be the blind spot."""
    if answer := reader.answers.insisted("blank_points"):
        return answer == "not-seen"
    most, parse = 0, cache(partial(cells.parsed, sensitivity))
    for field in fields:
        checkpoint()
        values = [db for db in map(parse, field) if db is not None]
        if min(values, default=0) < 0:
            return False
        most = max(most, len(field) - len(values) if values else 0)
    if most <= len(BLIND_SPOT):
        return False
    if answer := reader.answers["blank_points"]:
        return answer == "not-seen"
    text = f"Up to {most} points of a field are blank, and no point is written as not seen."
    choices = {"not-seen": "the patient did not see them", "untested": "they were not tested"}
    raise AmbiguousError(Question(text, "blank_points", choices))


def places_in(grid: Sequence[Place], eye: Eye, *, as_printed: bool) -> list[Place]:
    """In the order of their numbers, which is usually that of a right eye's mirror image."""
    own = [(mirrored(x, eye), y) for x, y in grid]
    return sorted(own, key=lambda at: (-at[1], at[0])) if as_printed and eye is Eye.OS else own


def are_as_printed(
    reader: RowReader, left_eyes: Iterable[tuple[Sequence[Place], Mapping[int, str]]]
) -> bool:
    """Whether left eyes are numbered from the left of the printout. Their blind spots show it.
    Each field comes as its grid, and its cells by their places in that grid."""
    fits: Counter[bool] = Counter()
    has_blind_spot = False
    for grid, written in itertools.islice(left_eyes, _SURVEYED):
        has_blind_spot |= BLIND_SPOT[1] in grid
        values = {n: cells.parsed(sensitivity, cell) for n, cell in written.items()}
        for as_printed in (False, True):
            places = places_in(grid, Eye.OS, as_printed=as_printed)
            points = [Point(*places[n], db) for n, db in values.items() if db is not None]
            fits[as_printed] += blind_spot_side(points) is Eye.OS
    if fits[True] <= fits[False]:
        given = (
            reader.answers["left_eyes"] if has_blind_spot else reader.answers.unasked("left_eyes")
        )
        return not fits[False] and given == "as-seen"
    if answer := reader.answers["left_eyes"]:
        return answer == "as-seen"
    text = "By their blind spots, the left eyes' points are not numbered as a right eye's are."
    choices = {
        "as-seen": "each row is numbered from the left of the printout",
        "mirrored": "each row is numbered from the nose in both eyes",
    }
    raise AmbiguousError(Question(text, "left_eyes", choices))


def rows_of_left_eyes(reader: RowReader) -> Iterator[Row]:
    for row in reader.table.rows:
        checkpoint()
        try:
            is_left = (row["eye"] or reader.answers["eye"]) and reader.eye(row) is Eye.OS
        except cells.BadValueError:
            continue  # it is named when the row is read
        if is_left:
            yield row
