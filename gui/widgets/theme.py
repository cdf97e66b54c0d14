"""The one theme, in light, dark and print.

Blue and orange stay apart in every common form of colour blindness, and no meaning rests on colour
alone: each verdict also has its words and a shape.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontInfo, QPalette
from PySide6.QtWidgets import QApplication

import resources
from engine.summary import Concern

Mode = Literal["system", "light", "dark"]

_FAMILIES = ["Inter", "Segoe UI", "SF Pro Text", "Noto Sans", "Liberation Sans", "DejaVu Sans"]


@dataclass(frozen=True)
class Colours:
    window: str
    card: str
    text: str
    muted: str
    border: str
    grid: str
    accent: str
    on_accent: str
    selection: str
    alert: str
    watch: str

    def of(self, concern: Concern) -> str:
        return (self.accent, self.muted, self.watch, self.alert)[concern]


LIGHT = Colours(
    window="#f2f4f7",
    card="#ffffff",
    text="#18212c",
    muted="#5a6675",
    border="#d8dee6",
    grid="#e9edf2",
    accent="#1b64a8",
    on_accent="#ffffff",
    selection="#e2edf8",
    alert="#b83a0b",
    watch="#8a6100",
)
DARK = Colours(
    window="#14181e",
    card="#1d232b",
    text="#e7ebf0",
    muted="#9ba7b5",
    border="#333c48",
    grid="#29313b",
    accent="#72b2ef",
    on_accent="#0e1620",
    selection="#243a51",
    alert="#ff9466",
    watch="#e6c15a",
)
PRINT = replace(LIGHT, text="#000000", muted="#474f59", border="#b4bbc4", grid="#e0e3e8")


@cache
def _is_wide() -> bool:
    """The last of the font families is a tenth wider than the others, and would crowd tables."""
    return QFontInfo(QFont(_FAMILIES)).family() == _FAMILIES[-1]


def font(pixels: int, *, bold: bool = False) -> QFont:
    result = QFont(_FAMILIES)
    result.setPixelSize(pixels)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    if _is_wide():
        result.setStretch(90)
    # Alternate glyphs have no Unicode value in a PDF, so a copied minus sign would be lost.
    for feature in ("calt", "case", "liga", "clig"):
        result.setFeature(QFont.Tag(feature), 0)
    return result


def tint(colour: str, strength: float, base: str | None = None) -> QColor:
    """Makes the colour translucent or, given a base colour, mixes it into that."""
    own = QColor(colour)
    if base is None:
        own.setAlphaF(strength)
        return own
    pairs = zip(own.toTuple()[:3], QColor(base).toTuple()[:3], strict=True)  # type: ignore[index]
    return QColor(*(round(strength * top + (1 - strength) * under) for top, under in pairs))


class Theme(QObject):
    """The colours in force. Whatever paints itself reads them here, and redraws on `changed`."""

    changed = Signal()

    def __init__(self, application: QApplication, mode: Mode = "system") -> None:
        super().__init__()
        self._application = application
        self.mode = mode
        self.colours = LIGHT
        application.setStyle("Fusion")
        application.setFont(font(13))
        application.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        self._apply()

    def _apply(self) -> None:
        system_dark = self._application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = system_dark if self.mode == "system" else self.mode == "dark"
        self.colours = DARK if dark else LIGHT
        self._application.setPalette(_palette(self.colours))
        sheet = (resources.ROOT / "theme.qss").read_text("utf-8")
        for name, value in {**vars(self.colours), "icons": resources.ICONS.as_posix()}.items():
            sheet = sheet.replace(f"<{name}>", value)
        self._application.setStyleSheet(sheet)
        self.changed.emit()


def _palette(colours: Colours) -> QPalette:
    palette = QPalette(QColor(colours.card), QColor(colours.window))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), colours.text),
        ((role.Base, role.ToolTipBase), colours.card),
        ((role.AlternateBase,), colours.window),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight, role.Link, role.Accent), colours.accent),
        ((role.HighlightedText,), colours.on_accent),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, tint(colours.muted, 0.6))
    return palette
