"""Eyes that are written in a code, such as 0 and 1, or in a language that we do not know."""

from collections.abc import Iterable

from engine.errors import AmbiguousError, Blank, Question
from engine.measurements import Eye, fold
from engine.reading import cells
from engine.summary import in_words

_SIDES = {"right": Eye.OD, "left": Eye.OS, "both": Eye.OU}
_OPPOSITE = {Eye.OD: Eye.OS, Eye.OS: Eye.OD}
_LONGEST_CODE = 20


def code_of(cell: str) -> str:
    return fold(cell).removesuffix(".0")


def eye_codes(written: Iterable[str], answer: str | None) -> dict[str, Eye]:
    """The eye for each code that is no word for one. Of two codes, either says what both are.

    Where both eyes are also named in words, anything else is a slip, and is refused with its line.
    """
    values = {cell: cells.parsed(cells.eye, cell) for cell in written}
    codes = {
        code_of(cell): cell.removesuffix(".0")
        for cell, eye in values.items()
        if not (eye or cells.is_missing(cell) or cells.eyes_in(cell)) and len(cell) <= _LONGEST_CODE
    }
    if codes and not {*values.values()} & _OPPOSITE.keys():  # B is then not sure to mean both
        codes |= {code_of(cell): cell for cell in values if code_of(cell) == "b"}
    parts = (part.strip().rpartition("-") for part in answer.split(",")) if answer else ()
    known = {code_of(code): _SIDES[side] for code, _, side in parts}
    is_binary = codes.keys() <= {"0", "1"}
    pair = {"0", "1"} if is_binary else codes.keys()
    if len(pair) == 2 and len(given := pair & known.keys()) == 1:
        (code,), (other,) = given, pair - given
        if known[code] in _OPPOSITE:
            known[other] = _OPPOSITE[known[code]]
    named = {*values.values()} >= _OPPOSITE.keys()
    if codes.keys() <= known.keys() or len(codes) > len(_SIDES) or (named and not is_binary):
        return known
    if is_binary:
        text = "The eye is coded as 0 or 1, and perimeters use these codes both ways round."
        raise AmbiguousError(Question(text, "eye_codes", _choices("0")))
    shown = sorted(codes.values())
    text = f"The eye is written as {in_words(f'“{one}”' for one in shown)}, which we do not know."
    if len(codes) == len(_SIDES):
        example = ",".join(f"{code}-{side}" for code, side in zip(shown, _SIDES, strict=True))
        blank = Blank("eye_codes", "CODES", f"what each code means, such as {example}")
        raise AmbiguousError(Question(text, blank=blank))
    raise AmbiguousError(Question(text, "eye_codes", _choices(shown[0])))


def _choices(code: str) -> dict[str, str]:
    return {f"{code}-{side}": f"{code} is the {side} eye" for side in ("right", "left")}
