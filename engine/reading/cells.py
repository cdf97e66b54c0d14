"""Single values as people type them. Each parser raises BadValueError with the reason."""

import re
import unicodedata
from dataclasses import dataclass

from engine.measurements import Eye, fold

LONGEST_TEXT = 200

_MISSING = {"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "-", "–", "—", ".", "?"}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII)
_PUNCTUATION = str.maketrans("−–—‐‑,", "-----.")
_FULL_WIDTH = {0xFEE0 + code: code for code in range(0x21, 0x7F)}
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff"))
_EYES = {
    **dict.fromkeys(["od", "r", "re", "rt", "right", "righteye"], Eye.OD),
    **dict.fromkeys(["os", "l", "le", "lt", "left", "lefteye"], Eye.OS),
    **dict.fromkeys(["ou", "b", "be", "both", "botheyes", "binocular"], Eye.OU),
}
_SEXES = {
    **dict.fromkeys(["f", "female", "woman"], "Female"),
    **dict.fromkeys(["m", "male", "man"], "Male"),
    **dict.fromkeys(["o", "x", "other"], "Other"),
    **dict.fromkeys(["u", "unknown", "not specified"], ""),
}
_TRUTHS = {
    **dict.fromkeys(["1", "1.0", "1,0", "true", "t", "yes", "y", "correct"], True),
    **dict.fromkeys(["0", "0.0", "0,0", "false", "f", "no", "n", "incorrect", "wrong"], False),
}


class BadValueError(ValueError):
    """Completes a sentence that begins with the column and its value."""


@dataclass(frozen=True)
class Quantity:
    low: float
    high: float
    unit: str = ""

    def __call__(self, cell: str) -> float:
        return self.check(number(cell, self.unit))

    def check(self, value: float) -> float:
        if not self.low <= value <= self.high:
            limits = f"{self.low:g} to {self.high:g} {self.unit}".strip()
            raise BadValueError(f"is outside {limits}")
        return value


AGE = Quantity(0, 125, "years")
YEARS = Quantity(-125, 125, "years")
PERCENT = Quantity(0, 100, "%")
VISIT_MONTHS = Quantity(0.01, 120, "months")


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def text(cell: str) -> str:
    tidy = " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())
    if len(tidy) > LONGEST_TEXT:
        raise BadValueError(f"is longer than {LONGEST_TEXT} characters")
    return tidy


def patient_id(cell: str) -> str:
    if not (tidy := text(cell)):
        raise BadValueError("is empty")
    if re.fullmatch(r"\d[.,]\d+[Ee]\+\d+", tidy):
        raise BadValueError("is a long ID that a spreadsheet has rounded; save the column as text")
    return tidy


def number(cell: str, unit: str = "") -> float:
    """No quantity that we read reaches a thousand, so a comma is always the decimal mark."""
    bare = (
        cell.translate(_INVISIBLE)
        .translate(_FULL_WIDTH)
        .translate(_PUNCTUATION)
        .casefold()
        .removeprefix("'")
    )
    bare = re.sub(r"^([+-])\s+", r"\1", bare.removesuffix(unit.casefold()).strip())
    if not _NUMBER.fullmatch(bare):
        raise BadValueError("is not a number")
    return float(bare) + 0.0  # no negative zero


def eye(cell: str, zero_is: str | None = None) -> Eye:
    if zero_is and cell in ("0", "1"):
        return Eye.OD if (cell == "0") == (zero_is == "0-right") else Eye.OS
    words = re.findall(r"\w+", fold(cell))
    # "O.D." joins into one word; "Right (OD)" says the same thing twice.
    meant = {_EYES.get("".join(words))} - {None} or {_EYES.get(w) for w in words if w != "eye"}
    if len(meant) != 1 or (found := meant.pop()) is None:
        raise BadValueError("is not an eye (write OD, OS or OU, or right or left)")
    return found


def eyes_in(heading: str) -> set[Eye]:
    return {_EYES[word] for word in re.findall(r"[a-z]+", fold(heading)) if word in _EYES}


def sex(cell: str) -> str:
    if (found := _SEXES.get(fold(cell))) is None:
        raise BadValueError("is not female, male or other")
    return found


def truth(cell: str) -> bool:
    if (found := _TRUTHS.get(cell.casefold())) is None:
        raise BadValueError("is not 1 or 0")
    return found
