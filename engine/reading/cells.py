"""Single values as people type them. Each parser raises BadValueError with the reason."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from engine.measurements import DAYS_PER_YEAR, Eye, fold

T = TypeVar("T")

LONGEST_TEXT = 200
PER_YEAR = {"years": 1, "months": 12, "weeks": DAYS_PER_YEAR / 7, "days": DAYS_PER_YEAR}
TIME_UNITS = {
    **dict.fromkeys(["y", "yr", "yrs", "year", "years"], "years"),
    **dict.fromkeys(["mo", "mos", "mth", "mths", "month", "months"], "months"),
    **dict.fromkeys(["wk", "wks", "week", "weeks"], "weeks"),
    **dict.fromkeys(["d", "day", "days"], "days"),
}
# The noun in "right eye", in the languages whose words for the sides are known.
EYE_NOUNS = {"eye", "eyes", "auge", "ojo", "oeil", "œil", "occhio", "olho", "oog", "oga", "øje"}

_MISSING = {"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "-", "–", "—", ".", "?"}
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII)
_NO_ID = (_MISSING - {"na"}) | {"unknown", "#ref!", "#value!", "#name?", "tbc", "(blank)", "\\n"}
_SHORT_UNITS = TIME_UNITS | {"m": "months", "w": "weeks"}
_PUNCTUATION = str.maketrans("−–—‐‑,", "-----.")
_FULL_WIDTH = {0xFEE0 + code: code for code in range(0x21, 0x7F)}
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff"))
_SIDES = {
    Eye.OD: "od r re rt right righteye rechts rechtes ra droit derecho der destro dx dex dexter "
    "direito rechter hoger højre 右 右眼",
    Eye.OS: "os l le lt left lefteye links linkes la li gauche og izquierdo izq oi sinistro sx sin "
    "sinister esquerdo oe linker vanster venstre 左 左眼",
    Eye.OU: "ou b be both botheyes binocular",
}
EYES = {word: eye for eye, words in _SIDES.items() for word in words.split()}
_ALSO_WORDS = {"la", "li", "der", "sin", "og"}  # in lower case, these are seldom an eye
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


def is_no_id(cell: str) -> bool:
    """Whether the cell is empty or only says that there is no ID. NA can be someone's initials."""
    return cell.casefold() in _NO_ID or not any(map(str.isalnum, cell))


def text(cell: str) -> str:
    tidy = " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())
    if len(tidy) > LONGEST_TEXT:
        raise BadValueError(f"is longer than {LONGEST_TEXT} characters")
    return tidy


def patient_id(cell: str) -> str:
    if not (tidy := text(cell)):
        raise BadValueError("is empty")
    if is_no_id(tidy):
        raise BadValueError("only says that there is no ID")
    if re.fullmatch(r"\d[.,]\d+[Ee]\+\d+", tidy):
        raise BadValueError("is a long ID that a spreadsheet has rounded; save the column as text")
    return tidy


def number(cell: str, unit: str = "") -> float:
    """No quantity that we read reaches a thousand, so a comma is always the decimal mark."""
    if _NUMBER.fullmatch(cell):
        return float(cell) + 0.0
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


@lru_cache(maxsize=256)
def eye(cell: str) -> Eye:
    words = [word for word in re.findall(r"\w+", fold(cell)) if word not in EYE_NOUNS]
    # "O.D." joins into one word; "Right (OD)" says the same thing twice.
    meant = {EYES.get("".join(words))} - {None} or {EYES.get(word) for word in words}
    if len(meant) != 1 or (found := meant.pop()) is None:
        raise BadValueError("is not an eye (write OD, OS or OU, or right or left)")
    return found


def is_eye(cell: str) -> bool:
    return parsed(eye, cell) is not None


def eyes_in(heading: str) -> set[Eye]:
    words = (word for word in re.findall(r"[^\W\d_]+", heading) if word not in _ALSO_WORDS)
    return {EYES[word] for word in map(fold, words) if word in EYES}


def duration(cell: str) -> float:
    """The years in a time from baseline that states its unit, such as "6 months" or "Y2"."""
    parts = re.findall(r"-?\d+(?:[.,]\d+)?|[^\W\d_]+", fold(cell[:40]))
    if parts in (["baseline"], ["bl"]):
        return 0.0
    units = [_SHORT_UNITS[part] for part in parts if part in _SHORT_UNITS]
    numbers = [part for part in parts if part[-1].isdigit()]
    if len(units) != 1 or len(numbers) != 1 or len(parts) > 3:
        raise BadValueError("is not a number")
    is_hyphen = not cell.startswith("-")
    value = number(numbers[0].removeprefix("-") if is_hyphen else numbers[0])
    return YEARS.check(round(value / PER_YEAR[units[0]], 6))


def parsed(parse: Callable[[str], T], cell: str) -> T | None:
    """The value, or None for a cell that does not hold one."""
    try:
        return parse(cell)
    except BadValueError:
        return None


def shortened(cell: str, length: int = 40) -> str:
    """For quoting in a message of one line."""
    tidy = " ".join(cell[: 2 * length].split())
    return tidy if len(tidy) <= length else tidy[:length] + "…"


def sex(cell: str) -> str:
    if (found := _SEXES.get(fold(cell))) is None:
        raise BadValueError("is not female, male or other")
    return found


def truth(cell: str) -> bool:
    if (found := _TRUTHS.get(cell.casefold())) is None:
        raise BadValueError("is not 1 or 0")
    return found
