import gc
import sys

import pytest
from PySide6.QtCore import QSettings

from gui.app.application import share_the_interpreter
from gui.app.window import MainWindow
from gui.widgets.theme import Theme
from tests.gui.driver import Driver


@pytest.fixture(autouse=True)
def interpreter_as_in_the_product(qapp):
    """Otherwise Python may collect a Qt object on the engine thread, or while it is in use."""
    interval, collector = sys.getswitchinterval(), share_the_interpreter()
    yield
    collector.stop()
    gc.collect()
    gc.enable()
    sys.setswitchinterval(interval)


@pytest.fixture(scope="session")
def theme(qapp):
    return Theme(qapp, "light")


@pytest.fixture
def user(qtbot, theme, clinic, tmp_path):
    """Someone at the real window, with the real engine thread behind it."""
    settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
    window = MainWindow(clinic, theme, settings)
    qtbot.addWidget(window)
    window.show()
    yield Driver(qtbot, window)
    window.close()
    assert window.engine.isFinished()
    theme.set_mode("light")
