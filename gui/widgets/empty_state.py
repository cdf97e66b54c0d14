"""A page with nothing on it yet, which says what to do first."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

import resources
from gui.widgets.basics import STRETCH, column, holder, label, row


def app_icon() -> QIcon:
    return QIcon(str(resources.ICONS / "sightcast.svg"))


def logo(size: int) -> QLabel:
    picture = QLabel()
    picture.setPixmap(app_icon().pixmap(size, size))
    return picture


def empty_state(title: str, advice: str, *actions: QPushButton, with_logo: bool = False) -> QWidget:
    lines = [label(title, 19, bold=True), label(advice, role="muted")]
    if with_logo:
        lines.insert(0, logo(56))
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return holder(
        column(STRETCH, *lines, 8, row(STRETCH, *actions, STRETCH), STRETCH, 40, spacing=10)
    )
