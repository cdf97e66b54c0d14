"""Runs the window until it closes."""

import signal
import sys

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from engine.clinic.folder import Clinic
from gui.theme import Theme
from gui.window import MainWindow


def share_the_interpreter() -> GarbageCollector:
    """Keeps the engine thread from stalling the window, or from collecting its Qt objects."""
    sys.setswitchinterval(0.0005)
    return GarbageCollector(interval=0.5)


def run_window(clinic: Clinic) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setApplicationName("Sightcast")
    collector = share_the_interpreter()
    settings = QSettings("sightcast", "sightcast")
    theme = Theme(application, settings.value("appearance", "system"))  # type: ignore[arg-type]
    window = MainWindow(clinic, theme, settings)
    # An exception in a slot reaches only this hook.
    sys.excepthook = lambda _kind, error, _trace: window.show_error(error)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: application.exit())
    window.show()
    try:
        application.exec()
    finally:
        window.engine.stop()
        collector.timer.stop()
        sys.excepthook = sys.__excepthook__
