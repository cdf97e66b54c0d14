"""Signing in to a shared clinic, and the clinic's own settings."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from engine.clinic.clinic import Clinic
from engine.clinic.outbound import reporting
from engine.clinic.outbound.reporting import Letterhead
from engine.records.postgres import Login
from gui.app.background_jobs import BackgroundJobs
from gui.report.logo import read_logo
from gui.widgets.basics import STRETCH, OneLine, button, label, row
from gui.widgets.form import FormDialog
from gui.work.transfers import Transfers


class SignInForm(FormDialog):
    def __init__(self, user: str, open_as: Callable[[Login], Clinic]) -> None:
        advice = "This clinic is shared. Use your own account on its database server."
        super().__init__(None, "Sign in to Sightcast", advice, action="Sign in")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self._open_as = open_as
        self.clinic: Clinic | None = None
        self.add_text("user", user, title="User")
        self.add_text("password", title="Password")
        password = self.inputs["password"]
        assert isinstance(password, QLineEdit)
        password.setEchoMode(QLineEdit.EchoMode.Password)
        if user:
            password.setFocus()

    def save(self) -> None:
        typed = self.values()
        self.clinic = self._open_as(Login(typed["user"].strip(), typed["password"] or None))


class SettingsForm(FormDialog):
    def __init__(
        self, parent: QWidget, clinic: Clinic, background_jobs: BackgroundJobs, transfers: Transfers
    ) -> None:
        super().__init__(parent, "Clinic settings", width=600)
        self._clinic, self._background_jobs = clinic, background_jobs
        self._before = reporting.letterhead_of(clinic)
        self._folder = background_jobs.watcher.folder if background_jobs.watcher else None
        self.add_text("clinic", self._before.name, "Printed on every report", title="Clinic name")
        self._picture, self._watched = QLabel(), OneLine()
        self._picture.setFixedHeight(28)

        def choose_logo() -> None:
            kinds = "Pictures (*.png *.jpg *.jpeg *.svg)"
            transfers.ask_which("Choose a logo", kinds, lambda path: self.set_logo(read_logo(path)))

        def choose_folder() -> None:
            transfers.ask_for_existing_folder("Choose the folder to watch", self.set_folder)

        for title, shown, choose, clear in (
            ("Logo", self._picture, choose_logo, lambda: self.set_logo(b"")),
            ("Watched folder", self._watched, choose_folder, lambda: self.set_folder(None)),
        ):
            buttons = button("Choose…", choose, "small"), button("Remove", clear, "small")
            self.form.addRow(title, row(shown, STRETCH, *buttons))
        advice = (
            "While Sightcast is open on this workstation, it imports whatever is in the watched "
            "folder or arrives there, and leaves the files as they are."
        )
        self.add_below(label(advice, 12, role="muted", wrap=True))
        self.set_logo(self._before.logo)
        self.set_folder(self._folder)

    def set_logo(self, png: bytes) -> None:
        self._logo, picture = png, QPixmap()
        if picture.loadFromData(png):
            picture.setDevicePixelRatio(max(picture.height() / 28, picture.width() / 200))
            self._picture.setPixmap(picture)
        else:
            self._picture.setText("None")

    def set_folder(self, folder: Path | None) -> None:
        self._folder = folder
        self._watched.show_text(str(folder or "None"))

    def save(self) -> None:
        self._background_jobs.watch(self._folder)
        if (letterhead := Letterhead(self.values()["clinic"], self._logo)) != self._before:
            reporting.set_letterhead(self._clinic, letterhead, self._before)
