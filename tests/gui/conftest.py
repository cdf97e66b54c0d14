import pytest
from PySide6.QtCore import QEvent, QSettings

from gui.app.window import MainWindow
from gui.widgets.theme import Theme
from gui.work.interpreter import SharedInterpreter
from tests.gui.driver import Driver
from tests.gui.thread_guard import guarding_the_window_thread


@pytest.fixture(autouse=True)
def interpreter_as_in_the_product(qapp):
    """Otherwise Python may collect a Qt object on a worker, or while it is in use."""
    interpreter = SharedInterpreter()
    yield
    interpreter.stop()


@pytest.fixture(autouse=True)
def trespasses(tmp_path):
    """Fails any test in which the window's thread does more than draw."""
    with guarding_the_window_thread(tmp_path) as found:
        yield found
    assert not found, "\n".join(found)


@pytest.fixture(scope="session")
def theme(qapp):
    return Theme(qapp, "light")


@pytest.fixture
def user(qtbot, qapp, theme, clinic, tmp_path):
    """Someone at the real window, with the real workers behind it."""
    settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
    window = MainWindow(clinic, theme, settings)
    window.show()
    driver = Driver(qtbot, window)
    driver.wait_for_answers()
    yield driver
    window.shut_down()
    # Left to Qt, the window would be deleted in the middle of some later test.
    window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    theme.set_mode("light")
