"""The values in a contrast test's cells, and their limits."""

from collections.abc import Sequence

from engine.errors import AmbiguousError, Question, SightcastError
from engine.kinds.contrast.conditions import departures
from engine.measurements import Eye
from engine.reading import cells
from engine.reading.cells import BadValueError, Quantity, parsed
from engine.reading.rows import RowReader

FREQUENCY = Quantity(0.05, 100, "cpd")
CONTRAST = Quantity(0, 1)
ALTERNATIVES = Quantity(2, 100)


def number_of_choices(cell: str) -> int:
    value = ALTERNATIVES(cell)
    if not value.is_integer():
        raise BadValueError("is not a whole number")
    return int(value)


def under_glare(cell: str) -> bool:
    """Reads a column headed Glare."""
    if (truth := parsed(cells.truth, cell)) is not None:
        return truth
    if departures(cell) - {"glare"}:
        raise BadValueError("is not yes or no")
    return bool(departures(cell)) or cell.casefold() in ("on", "with")


def says_yes_or_no(values: Sequence[str]) -> bool:
    return all(parsed(under_glare, value) is not None for value in values)


def require_eye(reader: RowReader, program: str) -> None:
    if not (reader.has("eye") or reader.answers["eye"]):
        text = f"The {program} file does not say which eye was tested."
        raise AmbiguousError(Question(text, "eye", {eye.value: eye.label for eye in Eye}))


def frequencies_in(listed: str | None) -> tuple[float, ...]:
    """Reads a list such as 1,2,4,8."""
    try:
        return tuple(FREQUENCY(part) for part in (listed or "").replace(",", " ").split())
    except BadValueError as error:
        raise SightcastError(f"One of the frequencies “{listed}” {error}.") from error
