"""The dialogs that choose a file or a folder. Each starts where the last one ended."""

import datetime as dt
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from engine.reading.table import SUFFIXES

TABLES = f"Tables (*{' *'.join(SUFFIXES)});;All files (*)"


class FileChooser:
    def __init__(self, parent: QWidget) -> None:
        self._parent = parent
        self._folder: str | None = None

    def ask_where(self, title: str, name: str, suffix: str, then: Callable[[Path], object]) -> None:
        """Suggests a name that says nothing of the patient and overwrites nothing."""
        dialog = self._file_dialog(title, f"{suffix.upper()} (*.{suffix})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(f"{_fresh_name(name)}.{suffix}")
        dialog.fileSelected.connect(lambda chosen: then(Path(chosen)))
        dialog.open()

    def ask_for_folder(self, title: str, name: str, then: Callable[[Path], object]) -> None:
        """Passes on a new folder inside the chosen one, so that nothing is overwritten."""
        self.ask_for_existing_folder(title, lambda chosen: then(chosen / _fresh_name(name)))

    def ask_for_existing_folder(self, title: str, then: Callable[[Path], object]) -> None:
        dialog = self._file_dialog(title, "")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda chosen: then(Path(chosen)))
        dialog.open()

    def ask_for_files(self, title: str, filters: str, then: Callable[[list[Path]], object]) -> None:
        dialog = self._file_dialog(title, filters)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(lambda names: then([*map(Path, names)]))
        dialog.open()

    def ask_which(self, title: str, filters: str, then: Callable[[Path], object]) -> None:
        dialog = self._file_dialog(title, filters)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(lambda chosen: then(Path(chosen)))
        dialog.open()

    def _file_dialog(self, title: str, filters: str) -> QFileDialog:
        start = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        dialog = QFileDialog(
            QApplication.activeModalWidget() or self._parent,
            title,
            str(self._folder or start),
            filters,
        )
        dialog.accepted.connect(lambda: setattr(self, "_folder", dialog.directory().path()))
        dialog.finished.connect(dialog.deleteLater)
        return dialog


def _fresh_name(name: str) -> str:
    return f"sightcast-{name}-{dt.datetime.now():%Y%m%d-%H%M%S}"
