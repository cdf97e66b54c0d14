"""Finds the grids of numbers on a printout by their shape, wherever they are and at any scale."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.kinds.fields.grids import NOT_SEEN, Place
from engine.reading.documents.pdf import Page

_NUMBER = re.compile(r"\(?(< ?0|-?\d{1,2}(?!\d))\)?")
_ONLY_NUMBERS = re.compile(r"[-<()\d ]+")
_MOST_NUMBERS = 600  # three grids of a 30-2 have 224
_SMALLEST_STEP_PT = 6.0
# How far a number may be from its place, and how near a stray one may come, in steps of the grid.
_ACROSS, _UP, _NEAR = 0.3, 0.15, 1.2


class Number(NamedTuple):
    value: float
    x: float  # of its middle
    y: float  # of its baseline
    is_repeat: bool  # Full Threshold prints a second measurement in brackets, under the first


@dataclass(frozen=True)
class Grid:
    numbers: dict[Place, Number]
    x: float  # where fixation is on the page
    y: float
    step_pt: float  # from one row to the next

    def steps_from(self, number: Number) -> tuple[float, Place]:
        """The distance to the nearest of the grid's own numbers, and the place of that one."""
        return min(
            (max(abs(own.x - number.x), abs(own.y - number.y)) / self.step_pt, place)
            for place, own in self.numbers.items()
        )

    def is_crowded_by(self, number: Number) -> bool:
        """Whether a number stands in or beside the grid, other than as the label of an axis."""
        on_axis = min(abs(number.x - self.x), abs(number.y - self.y)) < _ACROSS * self.step_pt
        distance = self.steps_from(number)[0]
        return distance < (_ACROSS if on_axis else _NEAR)


def numbers_on(page: Page) -> list[Number]:
    """Neighbours that run together, such as -13-14, are told apart by their own letters."""
    numbers = [
        Number(
            NOT_SEEN if match[1].startswith("<") else float(match[1]) + 0.0,
            phrase.part(*match.span()).centre,
            phrase.baseline,
            match[0].startswith("("),
        )
        for phrase in page.phrases
        if _ONLY_NUMBERS.fullmatch(phrase.text) and not re.search(r"\d{3}", phrase.text)
        for match in _NUMBER.finditer(phrase.text)
    ]
    return numbers if len(numbers) <= _MOST_NUMBERS else []


def find_grids(numbers: Sequence[Number], places: Sequence[Place]) -> list[Grid]:
    """Every grid that has exactly one number at each of these places, from left to right."""
    firsts = [number for number in numbers if not number.is_repeat]
    found = {
        frozenset(grid.numbers.values()): grid
        for x, y, pt_per_degree in _possible_frames(firsts, places)
        if (grid := _grid_at(firsts, places, x, y, pt_per_degree))
    }
    return sorted(found.values(), key=lambda grid: grid.x)


def _step_degrees(places: Sequence[Place]) -> float:
    """Every pattern starts with two neighbours in its top row."""
    return abs(places[1][0] - places[0][0])


def _possible_frames(
    numbers: Sequence[Number], places: Sequence[Place]
) -> Iterator[tuple[float, float, float]]:
    """Any two numbers, one above the other, may be the two ends of the first place's column."""
    (across, up), step = places[0], _step_degrees(places)
    for top in numbers:
        for bottom in numbers:
            scale = (top.y - bottom.y) / (2 * up)
            if scale * step >= _SMALLEST_STEP_PT and abs(top.x - bottom.x) < _ACROSS * scale * step:
                yield (top.x + bottom.x) / 2 - across * scale, (top.y + bottom.y) / 2, scale


def _grid_at(
    numbers: Sequence[Number], places: Sequence[Place], x: float, y: float, scale: float
) -> Grid | None:
    step_pt = scale * _step_degrees(places)
    across, up = _ACROSS * step_pt, _UP * step_pt
    found: dict[Place, Number] = {}
    for place in sorted(places, key=lambda place: abs(place[1])):  # wrong frames fail there soonest
        at_x, at_y = x + place[0] * scale, y + place[1] * scale
        near = [n for n in numbers if abs(n.y - at_y) < up and abs(n.x - at_x) < across]
        if len(near) != 1:
            return None
        found[place] = near[0]
    return Grid(found, x, y, step_pt) if len(set(found.values())) == len(found) else None
