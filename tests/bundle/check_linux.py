"""The Linux bundle on a desktop: the menu, the window, a server, upgrading and uninstalling."""

import configparser
import shlex
import shutil
import time
from contextlib import contextmanager

import pytest
from pypdf import PdfReader

from tests.bundle.workstation import KEPT
from tests.support import rows_of, words
from tests.wine.screen import virtual_screen, wait_for


@pytest.fixture
def screen():
    with virtual_screen("1440x900") as started:
        yield started


@contextmanager
def from_menu(pc, screen, section, *more):
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(pc.data / "applications/sightcast.desktop", "utf-8")
    started = time.monotonic()
    with pc.start(*shlex.split(entry[section]["Exec"]), *more, DISPLAY=screen.display) as program:
        try:
            screen.focus("Sightcast")
            print(f"{section}: a window after {time.monotonic() - started:.1f} s")
            yield program
        finally:
            program.kill()
            print(program.stderr.read())


def quit_cleanly(program, screen):
    screen.focus("Sightcast")
    screen.press("ctrl+q")
    assert program.wait(60) == 0


def preview_on(screen):
    """Every dialog has the same title, but only the print preview is tall."""
    dialogs = screen.windows("Sightcast")[1:]  # The search finds none while one is closing.
    return next((dialog for dialog in dialogs if screen.height(dialog) > 500), None)


def test_the_workstation_is_bare(pc):
    assert pc.run("id", "-u") != "0\n"
    tools = "for t in python python3 cc gcc g++ make; do command -v $t || true; done"
    assert pc.run("sh", "-c", tools) == ""
    assert not pc.run("find", "/usr/lib", "-name", "libxcb-cursor*", "-o", "-name", "libpython*")
    assert len(pc.run("cat", "/proc/net/route").splitlines()) <= 1


def test_the_bundle_brings_what_the_window_needs(pc, screen):
    assert "with a display" in pc.sightcast("doctor", DISPLAY=screen.display)
    assert (pc.data / "icons/hicolor/scalable/apps/sightcast.svg").is_file()


def test_the_licences_name_what_is_there(pc):
    text = (pc.programs / "current/THIRD-PARTY-LICENCES.txt").read_text("utf-8")
    for name in (
        "Python 3",
        "Qt 6",
        "CmdStan",
        "Threading",
        "Boost",
        "Eigen",
        "SUNDIALS",
        "psycopg",
        "pypdfium2",
        "pynetdicom",
        "pyrage",
    ):
        assert f"=\n{name}" in text
    assert "UWHVF" in text
    assert "Microsoft Visual C++ run-time" not in text
    assert not [*(pc.programs / "current").rglob("*readline*")]


def test_from_the_demo_to_a_pdf_by_keyboard(pc, screen):
    demo = ("--clinic", pc.data / "sightcast/demo")

    def viewed():
        trail = rows_of(pc.sightcast(*demo, "audit"))
        return [row["patient"] for row in trail if row["action"].lower() == "viewed"]

    with from_menu(pc, screen, "Desktop Action demo") as program:
        contrast = rows_of(pc.sightcast(*demo, "export", "contrast"))
        assert "hierarchical" in {row["method"] for row in contrast}
        assert "Analysis failed" not in str(contrast)
        assert any(row["z_score"] for row in rows_of(pc.sightcast(*demo, "export", "wavefront")))
        assert not viewed()
        screen.photograph(KEPT / "worklist.png")
        screen.press("Return")
        (patient,) = wait_for(viewed)
        screen.photograph(KEPT / "patient.png")
        screen.press("ctrl+r")
        screen.focus("Save report")
        screen.press("Return")
        (report,) = wait_for(lambda: [*pc.home.glob("sightcast-report-*.pdf")])
        shutil.copyfile(report, KEPT / "report.pdf")
        assert patient in words(PdfReader(report).pages[0])
        screen.focus("Sightcast")
        screen.press("ctrl+p")
        screen.run("xdotool", "windowfocus", "--sync", wait_for(lambda: preview_on(screen)))
        screen.photograph(KEPT / "preview.png")
        screen.press("Return")
        screen.focus("Save report")
        screen.press("Escape")
        wait_for(lambda: not screen.windows("Save report"))
        quit_cleanly(program, screen)


def test_a_refusal_from_the_menu_is_shown(pc, screen):
    with from_menu(pc, screen, "Desktop Entry", "--clinic", "/usr/clinic") as program:
        screen.photograph(KEPT / "refusal.png")
        screen.press("Return")
        assert program.wait(60) == 1


def test_a_broken_upgrade_changes_nothing(pc):
    broken = pc.home / "broken"
    shutil.copytree(pc.download, broken, ignore=shutil.ignore_patterns("_internal"))
    before = sorted(pc.programs.iterdir())
    assert "Nothing was changed" in pc.run(broken / "install.sh", status=1)
    assert sorted(pc.programs.iterdir()) == before
    assert "Sightcast" in pc.sightcast("--version")


def test_another_sightcast_command_is_not_replaced(pc):
    other = pc.home / "other"
    pc.run("install", "-D", "/bin/true", other / ".local/bin/sightcast")
    assert "another installation" in pc.run(pc.download / "install.sh", status=1, HOME=other)
    assert not (other / ".local/bin/sightcast").is_symlink()


def test_unattended_work_moves_to_the_new_version(pc):
    entry = pc.home / ".config/autostart/sightcast-unattended.desktop"
    pc.sightcast("unattended", "on")
    assert "Sightcast is open" not in pc.install()
    assert pc.command.resolve().parent.name in entry.read_text("utf-8")
    assert "and is running" in pc.sightcast("unattended")
    pc.run(pc.programs / "current/uninstall.sh")
    assert not entry.exists()
    pc.install()
    assert "It is off" in pc.sightcast("unattended")


def test_upgrading_spares_an_open_window_and_uninstalling_spares_clinics(pc, screen):
    uninstall, first = pc.programs / "current/uninstall.sh", pc.command.resolve()
    with from_menu(pc, screen, "Desktop Entry") as program:
        assert "Sightcast is open" in pc.install()
        assert pc.command.resolve() != first
        assert first.exists()
        assert "Sightcast is open" in pc.run(uninstall, status=1)
        quit_cleanly(program, screen)
    pc.install()
    assert len([*pc.programs.glob("program.*")]) == 1

    def own_files():
        every = (f for f in (pc.home / ".local").rglob("*") if not f.is_dir())
        return {
            f: f.read_bytes() for f in every if f.parent != pc.home / ".local/state/sightcast/log"
        }

    clinics = {f: f.read_bytes() for f in (pc.data / "sightcast").rglob("*") if f.is_file()}
    assert pc.data / "sightcast/clinic/records.sqlite" in clinics
    pc.run(uninstall)
    assert own_files() == clinics
