"""Refuses text that no installed font can show, which Qt would print as empty boxes."""

import unicodedata
from functools import cache

from PySide6.QtGui import QFontMetricsF

from engine.errors import SightcastError
from engine.summary import in_words
from gui.widgets.theme import font

_MOST_QUOTED = 60


def require_printable(text: str) -> None:
    if text.isascii() or not (missing := [one for one in text if not _is_printable(one)]):
        return
    quoted = text if len(text) <= _MOST_QUOTED else "".join(missing)[:_MOST_QUOTED]
    scripts = in_words(list(dict.fromkeys(map(_script_of, missing))))
    raise SightcastError(
        f"This computer has no font for the {scripts} characters in “{quoted}”, so they would "
        "print as empty boxes. Install such a font (the free Noto fonts cover every script) and "
        "start Sightcast again, or change that text."
    )


@cache
def _is_printable(character: str) -> bool:
    """Spaces, joiners and variation selectors are not drawn, and need no font."""
    is_invisible = unicodedata.category(character) in ("Cc", "Cf", "Zs", "Zl", "Zp")
    if is_invisible or "VARIATION SELECTOR" in unicodedata.name(character, ""):
        return True
    return QFontMetricsF(font(10)).inFontUcs4(ord(character))


def _script_of(character: str) -> str:
    """A letter's Unicode name begins with its script, as in THAI CHARACTER SO SUA."""
    script = unicodedata.name(character, "").partition(" ")[0]
    if not script or unicodedata.category(character)[0] not in "LM":
        return "emoji or symbol"
    return "Chinese or Japanese" if script == "CJK" else script.capitalize()
