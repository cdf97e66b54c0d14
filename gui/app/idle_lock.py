"""Locks a shared clinic's window when nobody is using it, until somebody signs in."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QWindow
from PySide6.QtWidgets import QApplication, QDialog, QWidget
from shiboken6 import isValid

from engine.clinic.storage import access
from engine.records.databases.postgres import Login
from engine.records.roles import Role
from gui.widgets.form import FormDialog

if TYPE_CHECKING:
    from gui.app.window import MainWindow

_CHECK_MS = 2000
_USE = {
    QEvent.Type.KeyPress,
    QEvent.Type.MouseButtonPress,
    QEvent.Type.MouseMove,
    QEvent.Type.Wheel,
    QEvent.Type.TouchBegin,
}


class IdleLock(QObject):
    """Hides every record and every dialog, while the window's work goes on."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self.minutes = access.USUAL_IDLE_MINUTES
        self.last_used = time.time()  # A monotonic clock would stand still while a laptop sleeps.
        self.form: UnlockForm | None = None
        self._hidden: list[QWidget] = []
        self._timer = QTimer(self, interval=_CHECK_MS)
        self._timer.timeout.connect(self.check)
        self._timer.timeout.connect(lambda: self._listen_to(QGuiApplication.focusWindow()))
        self._timer.start()
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        self._application = application
        application.focusWindowChanged.connect(self._listen_to)
        self._workspace.analyser.records_changed.connect(self.read_minutes)
        self.read_minutes()

    def read_minutes(self) -> None:
        engine = self._workspace.engine
        minutes = partial(access.idle_minutes, self._workspace.clinic)
        engine.read(self, minutes, self._set_minutes, engine.fail_unless_unreachable)

    def _set_minutes(self, minutes: int) -> None:
        self.minutes = minutes

    def check(self) -> None:
        if self.minutes and abs(time.time() - self.last_used) > 60 * self.minutes:
            self.lock()

    def lock(self) -> None:
        if self.form:
            return
        window = self._window
        while popup := QApplication.activePopupWidget():
            popup.close()
        for part in filter(None, (window.centralWidget(), window.menuBar(), window.statusBar())):
            self._hide(part)
        dialogs = [dialog for dialog in window.findChildren(QDialog) if dialog.isVisible()]
        for dialog in dialogs:
            self._hide(dialog)
        self.form = UnlockForm(window, self._unlock)
        self._application.installEventFilter(self)
        self.form.open()

    def stop(self) -> None:
        self._timer.stop()
        self._application.removeEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Only windows are watched in normal use, since a filter on every object is slow."""
        if self.form:
            is_other_dialog = isinstance(watched, QDialog) and watched is not self.form
            if is_other_dialog and event.type() is QEvent.Type.Show:  # It may name a patient.
                QTimer.singleShot(0, watched, partial(self._hide_if_locked, watched))
        elif event.type() in _USE:
            self.check()  # The first touch after a long sleep comes before the timer does.
            self.last_used = time.time()
            return bool(self.form)
        return False

    def _listen_to(self, window: QWindow | None) -> None:
        if window:
            window.installEventFilter(self)

    def _hide_if_locked(self, dialog: QObject) -> None:
        if self.form and isinstance(dialog, QDialog) and dialog.isVisible():
            self._hide(dialog)

    def _hide(self, widget: QWidget) -> None:
        widget.hide()
        self._hidden.append(widget)
        if isinstance(widget, QDialog):  # Its work may end meanwhile.
            widget.finished.connect(self._forget_sender)

    def _forget_sender(self) -> None:
        self._hidden = [widget for widget in self._hidden if widget is not self.sender()]

    def _unlock(self) -> None:
        self._application.removeEventFilter(self)
        self.form, self.last_used = None, time.time()
        hidden, self._hidden = self._hidden, []
        for widget in filter(isValid, hidden):
            widget.show()


class UnlockForm(FormDialog):
    def __init__(self, window: "MainWindow", unlock: Callable[[], object]) -> None:
        self._window, self._clinic, self._unlock = window, window.workspace.clinic, unlock
        user = self._clinic.db.actor
        advice = (
            f"Sign in as {user} to carry on. Anyone else gets a fresh window, and whatever was "
            "not saved is dropped."
        )
        super().__init__(window, "Sightcast is locked", advice, action="Sign in")
        self.setWindowFlag(Qt.WindowType.WindowCloseButtonHint, False)
        self.add_text("user", user, title="User")
        self.add_password().setFocus()
        self._cancel_button.setText("Quit")
        self._cancel_button.clicked.connect(window.close)

    def reject(self) -> None:
        """Escape leaves the window locked."""
        if self.saving:
            super().reject()

    def save(self) -> None:
        typed, clinic, window, unlock = self.values(), self._clinic, self._window, self._unlock
        login, role = Login(typed["user"].strip(), typed["password"]), window.role

        def signed_in(their_role: Role) -> None:
            same_password = clinic.login.password in (None, login.password)
            if login.user == clinic.db.actor and their_role is role and same_password:
                unlock()
            else:
                window.workspace.settings.setValue("user", login.user)
                window.hand_over(lambda: login)

        sign_in = partial(access.role_on_signing_in, clinic, login)
        window.workspace.engine.save(self, sign_in, signed_in)
