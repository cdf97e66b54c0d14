"""From a start-up request to the window. Qt is loaded only once it is known to be there."""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import SightcastError
from gui.widgets import desktop

if TYPE_CHECKING:
    from engine.clinic.clinic import Clinic
    from engine.records.databases.postgres import Login


def open_own_clinic(folder: Path | None, user: str | None, *, from_menu: bool) -> None:
    if not desktop.has_display():
        raise SightcastError(
            "There is no display for the window. See `sightcast --help` for the commands that "
            "need none, or try `sightcast demo`."
        )
    gc.disable()  # loading makes little garbage, and the window then collects its own
    from engine.clinic.clinic import Clinic
    from engine.clinic.locations import default_folder

    chosen = folder or default_folder()
    open_window(
        lambda login: Clinic(chosen, create=True, login=login), user, chosen, from_menu=from_menu
    )


def open_window(
    open_as: Callable[["Login"], "Clinic"],
    user: str | None,
    folder: Path | None = None,
    *,
    from_menu: bool,
) -> None:
    desktop.start_qt(windows=True)
    from gui.app.application import run_window, show_refusal

    try:
        run_window(open_as, user, folder)
    except SightcastError as error:
        if from_menu:
            show_refusal(error)
        raise
