"""The menu bar and its shortcuts."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from engine.measurements import Kind
from gui.dialogs.messages import show_about
from gui.dialogs.test_forms import ChartForm, ContrastForm, FieldForm, ValuesForm
from gui.report.sheet import usual_paper

if TYPE_CHECKING:
    from gui.window import MainWindow


def build_menus(window: "MainWindow") -> list[QAction]:
    """Returns the actions that need an open patient."""
    editor, transfers, bar = window.editor, window.transfers, window.menuBar()

    file = bar.addMenu("&File")
    _action(file, "&Import tests…", transfers.choose_files, "Ctrl+I")
    report = _action(file, "Save &report…", window.save_report, "Ctrl+R")
    export = file.addMenu("&Export all results")
    for kind in Kind:
        _action(export, f"{kind.label}…", partial(transfers.save_export, kind))
    paper = str(window.settings.value("paper", usual_paper()))
    papers = {"a4": "A4", "letter": "US Letter"}
    _choice(file.addMenu("&Paper size"), papers, paper, partial(window.settings.setValue, "paper"))
    file.addSeparator()
    _action(file, "&Quit", window.close, "Ctrl+Q")

    patient = bar.addMenu("&Patient")
    _action(patient, "&Find", window.find_patient, "Ctrl+F")
    _action(patient, "Ne&xt", partial(window.patients.step, 1), "Ctrl+Down")
    _action(patient, "&Previous", partial(window.patients.step, -1), "Ctrl+Up")
    patient.addSeparator()
    _action(patient, "&New patient…", editor.new_patient, "Ctrl+N")
    edits = [
        _action(patient, "&Edit patient…", editor.edit_patient, "Ctrl+E"),
        _action(patient, "&Delete patient…", editor.delete_patient),
    ]
    patient.addSeparator()
    additions = [
        _action(patient, "New field &test…", partial(editor.add_test, FieldForm), "Ctrl+T"),
        _action(
            patient, "New CSV-1000 &scores…", partial(editor.add_test, ChartForm), "Ctrl+Shift+T"
        ),
        _action(patient, "New contrast va&lues…", partial(editor.add_test, ValuesForm)),
        _action(patient, "New &contrast trials…", partial(editor.add_test, ContrastForm)),
        _action(patient, "New e&vent…", editor.add_event, "Ctrl+Shift+E"),
    ]
    window.page.add_menu.addActions(additions)
    patient.addSeparator()
    _action(patient, "Try failed fits &again", window.engine.resume, "F5")

    view = bar.addMenu("&View")
    tabs = window.page.tabs
    pages = [
        _action(view, tabs.tabText(i), partial(tabs.setCurrentIndex, i), f"Ctrl+{i + 1}")
        for i in range(tabs.count())
    ]
    view.addSeparator()
    for index in range(window.sections.count()):
        show = partial(window.sections.setCurrentIndex, index)
        _action(view, window.sections.tabText(index), show, f"Alt+{index + 1}")
    view.addSeparator()
    modes = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
    _choice(view.addMenu("&Appearance"), modes, window.theme.mode, window.set_appearance)

    about = partial(show_about, window, window.clinic.folder)
    _action(bar.addMenu("&Help"), "&About Sightcast", about)
    return [report, *edits, *additions, *pages]


def _action(menu: QMenu, text: str, run: Callable[[], object], shortcut: str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(shortcut))
    action.triggered.connect(lambda: run())
    return action


def _choice(
    menu: QMenu, options: Mapping[str, str], current: str, choose: Callable[..., object]
) -> None:
    group = QActionGroup(menu)
    for value, text in options.items():
        action = group.addAction(_action(menu, text, partial(choose, value)))
        action.setCheckable(True)
        action.setChecked(value == current)
