"""A field that takes a row for each point, placed by its coordinates or by its number."""

import re
from collections.abc import Iterator, Sequence

from engine.errors import AmbiguousError, Question
from engine.kinds.fields.grids import GRIDS, Place, Point, side_suggested
from engine.kinds.fields.readers.point_columns import MOST_MISSING, pattern_with
from engine.kinds.fields.readers.point_doubts import (
    UNSEEN,
    are_as_printed,
    blanks_are_unseen,
    places_in,
    rows_of_left_eyes,
)
from engine.kinds.fields.readers.values import DEGREES, DEVIATION, sensitivity
from engine.measurements import Eye
from engine.reading import cells
from engine.reading.cells import BadValueError
from engine.reading.reading import Routine
from engine.reading.rows import RowReader
from engine.reading.shapes.stacks import Stacking
from engine.reading.table import Row

STACKING = Stacking(
    "point",
    keys=[("x", "y"), ("point",)],
    values=("sensitivity", "total", "pattern_deviation"),
    fewest=10,
    setup=("pattern", "size", "device", "strategy", "protocol"),
    varying={"md": "total", "psd": "pattern_deviation"},
)


class PointRows:
    def __init__(self, reader: RowReader) -> None:
        self._reader = reader
        self._is_placed = reader.has("x") and reader.has("y")
        # A table that gives only deviations has an MD, but no sensitivities to keep.
        self.has_sensitivities = reader.has("sensitivity")
        if not self.has_sensitivities and not (reader.has("total") or reader.has("md")):
            reader.require("sensitivity")
        rows = reader.table.rows
        if blanks_are_unseen(reader, ([one["sensitivity"] for one in row.parts] for row in rows)):
            for row in rows:
                blank = [part for part in row.parts if cells.is_missing(part["sensitivity"])]
                for part in blank if len(blank) < len(row.parts) else ():
                    part.cells["sensitivity"] = UNSEEN
        self._turns_left_eyes = self._is_placed and self._left_eyes_are_mirrored()
        self._as_printed = not self._is_placed and are_as_printed(reader, self._left_eyes())

    def read(self, row: Row, eye: Eye) -> tuple[str, list[Point]]:
        """Gives the pattern that the points make, if they make one that we know, and the points."""
        reader = self._reader
        main = "sensitivity" if self.has_sensitivities else "total"
        parts = [part for part in row.parts if not cells.is_missing(part[main])]
        if not parts:
            return "", []
        if self._is_placed:
            turn = -1 if eye is Eye.OS and self._turns_left_eyes else 1
            places = [(turn * x + 0.0, y) for x, y in map(self._place, parts)]
            pattern = _pattern_of(places)
        else:
            pattern, places = self._numbered(row, parts, eye)
        if len(parts) < STACKING.fewest:
            raise BadValueError(f"{len(parts)} points do not make a field, or they are repeats")
        return pattern, [
            Point(
                *place,
                self._required(part, "sensitivity") if self.has_sensitivities else 0.0,
                reader.optional(part, "total", DEVIATION),
                reader.optional(part, "pattern_deviation", DEVIATION),
            )
            for place, part in zip(places, parts, strict=True)
        ]

    def _required(self, part: Row, column: str) -> float:
        parse = {"sensitivity": sensitivity, "point": _point_number}.get(column, DEGREES)
        try:
            return self._reader.required(part, column, parse)
        except BadValueError as error:
            raise BadValueError(f"in this field, on line {part.line}, {error}") from None

    def _place(self, part: Row) -> Place:
        return self._required(part, "x"), self._required(part, "y")

    def _numbered(self, row: Row, parts: list[Row], eye: Eye) -> tuple[str, list[Place]]:
        """Numbers run as those of numbered columns do."""
        every = [int(self._required(part, "point")) for part in row.parts]
        first = min(1, *every)
        layout = pattern_with(max(every) + 1 - first)
        if layout is None or len(layout[1]) > len(parts) + MOST_MISSING:
            raise BadValueError(f"{len(parts)} points, numbered up to {max(every)}, make no field")
        places = places_in(layout[1], eye, as_printed=self._as_printed)
        return layout[0], [places[int(self._required(part, "point")) - first] for part in parts]

    def _left_eyes(self) -> Iterator[tuple[Sequence[Place], dict[int, str]]]:
        for row in rows_of_left_eyes(self._reader):
            numbers = (cells.parsed(_point_number, part["point"]) for part in row.parts)
            own = {int(n): p for n, p in zip(numbers, row.parts, strict=True) if n is not None}
            first = min([1, *own])
            if layout := pattern_with(max(own, default=0) + 1 - first):
                yield layout[1], {n - first: part["sensitivity"] for n, part in own.items()}

    def _left_eyes_are_mirrored(self) -> bool:
        """Research tables often store a left eye as if it were a right one. A 24-2's outline or a
        blind spot shows that; where nothing does, the user is asked."""
        reader, sides = self._reader, []
        for row in rows_of_left_eyes(reader):
            db = (cells.parsed(sensitivity, part["sensitivity"]) for part in row.parts)
            try:
                places = [*map(self._place, row.parts)]
            except BadValueError:
                continue  # it is named when the row is read
            points = [Point(*at, 30 if v is None else v) for at, v in zip(places, db, strict=True)]
            sides.append(_side_by_outline(points) or side_suggested(points))
        as_right, as_seen = sides.count(Eye.OD), sides.count(Eye.OS)
        if not sides or as_seen > 4 * as_right:
            return False
        if as_right > 4 * as_seen:
            reader.notes.append(Routine("Left eyes are stored as right ones, and are turned back."))
            return True
        if answer := reader.answers["left_eyes"]:
            return answer == "mirrored"
        text = "The points' coordinates do not show whether left eyes are stored as right ones."
        choices = {
            "as-seen": "x is positive to the patient's right in both eyes",
            "mirrored": "x is positive towards the temple in both eyes",
        }
        raise AmbiguousError(Question(text, "left_eyes", choices))


def _side_by_outline(points: list[Point]) -> Eye | None:
    far = {point.x for point in points if abs(point.x) == 27}
    return None if len(far) != 1 else Eye.OD if far == {-27} else Eye.OS


def _pattern_of(places: list[Place]) -> str:
    """The smallest pattern that has all these places, whichever way round they are stored."""
    for name, grid in sorted(GRIDS.items(), key=lambda item: len(item[1])):
        ways = ({*grid}, {(-x, y) for x, y in grid})
        if len(places) >= len(grid) - MOST_MISSING and any(way >= {*places} for way in ways):
            return name
    return f"custom ({len(places)} points)"


def _point_number(cell: str) -> float:
    if not (found := re.fullmatch(r"\D{0,20}?(\d{1,3})(\.0)?", cell)):
        raise BadValueError("is not a point's number")
    return int(found[1])
