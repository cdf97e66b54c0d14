"""A dialog that stays open, with all that was typed, until saving succeeds."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLayout, QLineEdit, QWidget

from engine.errors import SightcastError
from engine.reading.columns import SHARED_LABELS
from gui.widgets.basics import STRETCH, button, column, label, row


class Dialog(QDialog):
    def __init__(
        self, parent: QWidget | None, title: str, subject: str = "", width: int = 440
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sightcast")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(width)
        self.title = label(title, 17, bold=True, wrap=True)
        self.subject = label(subject, role="muted", wrap=True)
        self.body = column(spacing=10)
        self.buttons = row(STRETCH)
        heading = column(self.title, *([self.subject] if subject else []), spacing=3)
        self.setLayout(
            column(heading, self.body, self.buttons, spacing=14, margins=(22, 18, 22, 18))
        )


class FormDialog(Dialog):
    labels: Mapping[str, str] = SHARED_LABELS  # the title of each input that is given none

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        subject: str = "",
        action: str = "Save",
        width: int = 440,
    ) -> None:
        super().__init__(parent, title, subject, width)
        self.inputs: dict[str, QLineEdit | QComboBox] = {}
        self.form = QFormLayout(horizontalSpacing=14, verticalSpacing=8)
        self.form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.error = label(role="error", wrap=True)
        self.error.hide()
        self.body.addLayout(self.form)
        self.body.addWidget(self.error)
        self.save_button = button(action, self.accept, "primary")
        self.buttons.addWidget(button("Cancel", self.reject))
        self.buttons.addWidget(self.save_button)
        self.save_button.setDefault(True)

    def add_text(self, name: str, value: str = "", hint: str = "", title: str = "") -> None:
        self._add(name, QLineEdit(value, placeholderText=hint), title)

    def add_choice(
        self,
        name: str,
        choices: Mapping[str, str] | Sequence[str],
        value: str = "",
        *,
        free: bool = False,
        title: str = "",
    ) -> None:
        """`choices` maps each value to its wording. With `free`, any other may be typed."""
        box = QComboBox(editable=free)
        for choice in choices:
            box.addItem(choices[choice] if isinstance(choices, Mapping) else choice, choice)
        box.setCurrentIndex(box.findData(value))
        if free:
            box.setEditText(value)
        self._add(name, box, title)

    def add_below(self, item: QWidget | QLayout) -> None:
        self.body.insertLayout(self.body.indexOf(self.error), column(item))

    def values(self) -> dict[str, str]:
        def value(widget: QLineEdit | QComboBox) -> str:
            if isinstance(widget, QLineEdit):
                return widget.text()
            return widget.currentText() if widget.isEditable() else widget.currentData() or ""

        return {name: value(widget) for name, widget in self.inputs.items()}

    def save(self) -> None:
        raise NotImplementedError

    def accept(self) -> None:
        typing = self.focusWidget()
        self.save_button.setFocus()  # commits a cell that is still being typed
        try:
            self.save()
        except SightcastError as error:
            self.error.setText(str(error))
            self.error.show()
            self.adjustSize()
            if typing in self.inputs.values():
                typing.setFocus()
        else:
            super().accept()

    def _add(self, name: str, widget: QLineEdit | QComboBox, title: str) -> None:
        self.inputs[name] = widget
        widget.setAccessibleName(title or self.labels[name])
        self.form.addRow(title or self.labels[name], widget)
        if len(self.inputs) == 1:
            widget.setFocus()
