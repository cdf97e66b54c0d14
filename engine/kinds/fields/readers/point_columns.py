"""A field's points in numbered columns: the visualFields, UWHVF and LEI layouts.

All three store a left eye as if it were a right one, so it is mirrored back here.
"""

from collections.abc import Iterator, Sequence

from engine.errors import SightcastError
from engine.kinds.fields.grids import BLIND_SPOT, GRIDS, NOT_SEEN, Place, Point
from engine.kinds.fields.readers.point_doubts import (
    UNSEEN,
    adopt_numbered_columns,
    are_as_printed,
    blanks_are_unseen,
    places_in,
    rows_of_left_eyes,
)
from engine.kinds.fields.readers.values import DEVIATION, sensitivity
from engine.measurements import Eye
from engine.reading import cells
from engine.reading.cells import BadValueError
from engine.reading.rows import RowReader
from engine.reading.table import Row

_LAYOUTS = {len(grid): (name, grid) for name, grid in GRIDS.items()}
_LAYOUTS[52] = ("24-2", tuple(place for place in GRIDS["24-2"] if place not in BLIND_SPOT))
_SIZES = sorted(map(len, GRIDS.values()))
_FEWEST_COLUMNS = 10
MOST_MISSING = 6


class PointColumns:
    def __init__(self, reader: RowReader, pattern: str, places: tuple[Place, ...]) -> None:
        self.pattern, self._places = pattern, places
        self._names = [f"db {n}" for n in range(1, len(places) + 1)]
        self._fills_blanks = blanks_are_unseen(reader, map(self._field_in, reader.table.rows))
        self._as_printed = are_as_printed(reader, self._left_eyes(reader))

    def _field_in(self, row: Row) -> list[str]:
        """Its cells, without those that only a larger pattern in the same table uses."""
        field = [row[name] for name in self._names]
        ends = (end for end in _SIZES if all(map(cells.is_missing, field[end:])))
        return field[: next(ends)]

    def _left_eyes(self, reader: RowReader) -> Iterator[tuple[Sequence[Place], dict[int, str]]]:
        for row in rows_of_left_eyes(reader):
            written = {n: row[name] for n, name in enumerate(self._names) if row[name]}
            if layout := _LAYOUTS.get(max(written, default=0) + 1):
                yield layout[1], written

    def read(self, reader: RowReader, row: Row, eye: Eye, protocol: str) -> list[Point]:
        """None at all for a row that has only indices."""
        filled = [n for n, name in enumerate(self._names, 1) if not cells.is_missing(row[name])]
        if not filled:
            return []
        grid = self._places
        if self.pattern not in protocol.split():
            grid = next((GRIDS[word] for word in protocol.split() if word in GRIDS), ())
        places = places_in(grid, eye, as_printed=self._as_printed)
        # Many blanks at the end may instead show that the row is of a smaller pattern.
        is_whole = len(places) <= max(_SIZES[0], filled[-1] + MOST_MISSING)
        if self._fills_blanks and is_whole and filled[-1] <= len(places):
            blank = {*range(1, len(places) + 1)} - {*filled}
            row.cells.update({f"db {n}": UNSEEN for n in blank})
            filled = [*range(1, len(places) + 1)]
        if not filled[-1] <= len(places) <= len(filled) + MOST_MISSING:
            raise BadValueError(f"{len(filled)} points do not make a {protocol} field")
        db = {n: reader.required(row, f"db {n}", sensitivity) for n in filled}
        if min(db.values()) < -3 and len({value for value in db.values() if value < 0}) > 2:
            raise BadValueError("the points look like deviations, and sensitivities are needed")
        return [
            Point(
                *places[n - 1],
                value if value >= 0 else NOT_SEEN,
                reader.optional(row, f"td {n}", DEVIATION),
                reader.optional(row, f"pd {n}", DEVIATION),
            )
            for n, value in db.items()
        ]


def point_columns(reader: RowReader) -> PointColumns | None:
    if reader.table.from_sheet and "db 10" not in reader.table.columns:
        adopt_numbered_columns(reader, _LAYOUTS)
    numbers = [int(name[3:]) for name in reader.table.columns if name.startswith("db ")]
    filled = [number for number in numbers if reader.has(f"db {number}")]
    if len(filled) < _FEWEST_COLUMNS:
        return None
    if min(numbers) != 1 or max(filled) not in _LAYOUTS:
        raise SightcastError(
            f"The table has points {min(numbers)} to {max(filled)}. Counting from 1, a 24-2 field "
            "has 54 (or 52 without the blind spot), a 24-2C 64, a 10-2 68 and a 30-2 76."
        )
    return PointColumns(reader, *_LAYOUTS[max(filled)])


def pattern_with(points: int) -> tuple[str, tuple[Place, ...]] | None:
    """The pattern that has this many points, with their places in a right eye."""
    return _LAYOUTS.get(points)
