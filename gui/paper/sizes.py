"""The sizes of paper that reports are made for."""

from typing import Literal

from PySide6.QtCore import QLocale
from PySide6.QtGui import QPageSize

Paper = Literal["a4", "letter"]


def usual_paper() -> Paper:
    country = QLocale.Country
    on_letter = (country.UnitedStates, country.Canada, country.Mexico)
    return "letter" if QLocale.system().territory() in on_letter else "a4"


def page_size(paper: Paper | None) -> QPageSize:
    sizes = {"a4": QPageSize.PageSizeId.A4, "letter": QPageSize.PageSizeId.Letter}
    return QPageSize(sizes[paper or usual_paper()])
