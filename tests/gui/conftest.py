import pytest
from PySide6.QtCore import QSettings

from gui.theme import Theme
from gui.window import MainWindow
from tests.gui.driver import Driver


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
