"""Pressures as clinics write them in a cell: one eye's, or both eyes' together."""

import re
import unicodedata

from engine.measurements import Eye
from engine.reading import cells
from engine.reading.cells import BadValueError, Quantity

TARGET = Quantity(4, 40, "mmHg")

_NUMBER = r"\d+(?:[.,]\d+)?"
_SIDE = r"od|os|ou|re|le|rt|lt|right|left|r|l"
# The unit, and the tonometer that notes often name beside the number.
_ASIDE = re.compile(
    r"mm\s?hg|\([^\d()]{3,}\)|(?<![a-z])(gat|goldmann|nct|i-?care|tono-?pen|perkins)(?![a-z])"
)
_BEYOND = re.compile(r"^([<>]=?|[≤≥])\s?")
_PAIR = re.compile(r"([^/|;]+?)\s?(?:[/|;]|, )\s?([^/|;]+)")
_SIDE_FIRST = re.compile(rf"(?<![a-z])(?P<side>{_SIDE})[\s:=]*(?P<value>{_NUMBER})")
_SIDE_LAST = re.compile(rf"(?P<value>{_NUMBER})[\s(]*(?P<side>{_SIDE})(?![a-z])\)?")


def has_number(cell: str) -> bool:
    """Words such as "unable" or "NPL" stand where no pressure was measured."""
    return any(map(str.isdigit, cell))


def one_pressure(cell: str, quantity: Quantity) -> float:
    """One that is only said to be beyond a limit, such as >60, counts as that limit."""
    return quantity(_BEYOND.sub("", _bare(cell)))


def named_sides(cell: str) -> dict[Eye, str]:
    """The parts of a cell such as "R 18 L 20" or "18 OU". It is empty for any other cell."""
    bare = _bare(cell)
    for pattern in (_SIDE_FIRST, _SIDE_LAST):
        found = list(pattern.finditer(bare))
        sides = {cells.eye(one["side"]): one["value"] for one in found}
        if found and len(sides) == len(found) and not has_number(pattern.sub("", bare)):
            return sides
    return {}


def unnamed_pair(cell: str) -> tuple[str, str] | None:
    """The two parts of a cell such as "18/20" or "18/-", but not of a spreadsheet's "#DIV/0!"."""
    found = _PAIR.fullmatch(_bare(cell))
    return (found[1], found[2]) if found and has_number(cell) and "#" not in cell else None


def sides_in(heading: str) -> tuple[Eye, ...] | None:
    """The order of the eyes under a heading such as "IOP (R/L)"."""
    sides = tuple(map(cells.eye, re.findall(rf"(?<![a-z])({_SIDE})(?![a-z])", heading.casefold())))
    return sides if sorted(sides) == [Eye.OD, Eye.OS] else None


def _bare(cell: str) -> str:
    if len(cell) > cells.LONGEST_TEXT:
        raise BadValueError("is not a number")
    text = unicodedata.normalize("NFKC", cell).casefold()
    # A side in brackets says whose pressure it is, so it is never dropped as an aside.
    text = re.sub(rf"\(({_SIDE})( eye)?\)", r" \1 ", text)
    text = re.sub(r"\([^\d()]*?\b(right|left|od|os)\b[^\d()]*\)", r" \1 ", text)
    return " ".join(_ASIDE.sub(" ", text).split())
