"""A figure on screen, with a read-out under the pointer."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip

from gui.figures.base import Figure, Readout
from gui.widgets.basics import tooltip


class FigureView(pg.GraphicsView):
    test_clicked = Signal(int, QPoint)  # the test's key, and where on the screen

    def __init__(self, figure: Figure) -> None:
        super().__init__(background=None)
        self.figure = figure
        self.setCentralItem(figure)
        self.setAntialiasing(True)
        self.setStyleSheet("background: transparent")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(130)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        readout = self._readout(event)
        text = tooltip(readout.text, wrap=False) if readout else ""
        QToolTip.showText(event.globalPosition().toPoint(), text, self.parentWidget())
        clickable = readout and readout.test_key
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if clickable else Qt.CursorShape.ArrowCursor
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (readout := self._readout(event)) and readout.test_key:
            QToolTip.hideText()
            self.test_clicked.emit(readout.test_key, event.globalPosition().toPoint())

    def leaveEvent(self, _event: QEvent) -> None:
        QToolTip.hideText()

    def _readout(self, event: QMouseEvent) -> Readout | None:
        return self.figure.readout_at(self.mapToScene(event.position().toPoint()))
