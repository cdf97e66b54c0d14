"""The Windows installer. This installs and removes Sightcast for the user who runs it."""

import os
import subprocess
from pathlib import Path

from tests.bundle.workstation import wait_for


def test_the_window_opens_and_uninstalling_spares_clinics(pc):
    shortcut = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Sightcast.lnk")
    records = Path(os.environ["LOCALAPPDATA"], "sightcast", "demo", "records.sqlite")
    assert shortcut.is_file()
    # With no streams, as from the Start menu.
    command = [pc.programs / "sightcastw.exe", "--from-menu", "demo"]
    with subprocess.Popen(command, creationflags=subprocess.DETACHED_PROCESS) as program:
        try:
            wait_for(lambda: [*records.parent.glob("results/*/*.h5")])
            subprocess.run(["taskkill", "/pid", str(program.pid)], check=True)  # closes its window
            assert program.wait(120) == 0
        finally:
            program.kill()
    before = records.read_bytes()
    pc.install()  # as an upgrade
    assert "Sightcast" in pc.sightcast("--version")
    subprocess.run([pc.programs / "unins000.exe", "/VERYSILENT", "/SUPPRESSMSGBOXES"], check=True)
    wait_for(lambda: not pc.command.exists() and not shortcut.exists())
    assert records.read_bytes() == before
