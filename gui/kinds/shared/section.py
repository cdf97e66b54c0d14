"""A section of the main window that works on many patients."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget


class Section(QStackedWidget):
    prior_added = Signal(object)  # the window then shows it in the library

    sidebar: QWidget  # it belongs to the section, and the window shows it at the side

    def reload(self) -> None:
        """Reads the clinic again, after something in it has changed."""
        raise NotImplementedError
