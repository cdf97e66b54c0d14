"""What Windows and Linux do differently with files, their access, disks and the console."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from engine import log
from engine.clinic import locations
from engine.clinic.clinic import Clinic
from engine.clinic.storage import backups, doctor
from engine.errors import SightcastError
from engine.files import new_folder, private_file, subfolder, write_atomically
from engine.reading.files import visible_files
from engine.records.databases.postgres import Login
from engine.system import home, native
from engine.system.encryption import Encryption
from engine.tasks import run
from tests.support import FIELD_TABLE, ROOT, analyse, chart_of, dump, sightcast, store

pytestmark = pytest.mark.system

ON_WINDOWS = sys.platform == "win32"
windows_only = pytest.mark.skipif(not ON_WINDOWS, reason="only Windows has this rule")
linux_disks = pytest.mark.skipif(ON_WINDOWS, reason="only Linux describes its disks in /sys")


@pytest.fixture(scope="module")
def clinic_of_a_modules_fixture():
    return locations.default_folder()


def test_no_test_can_reach_the_users_own_clinic(clinic_of_a_modules_fixture, tmp_path):
    script = "from engine.clinic.locations import *; print(default_folder().as_uri())"
    of_a_child = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert of_a_child.strip() == locations.default_folder().as_uri()
    assert all(one.is_relative_to(tmp_path) for one in (locations.default_folder(), log.folder()))
    assert "sightcast-home-" in str(clinic_of_a_modules_fixture)
    sources = [*ROOT.glob("engine/**/*.py"), *ROOT.glob("gui/**/*.py")]
    askers = [one for one in sources if b"platformdirs" in one.read_bytes()]
    assert askers == [Path(home.__file__)]


def open_to_all(folder):
    folder.mkdir()
    if ON_WINDOWS:
        native.win32.set_own_access(folder, "(A;OICI;FA;;;WD)")
    else:
        folder.chmod(0o777)
    return folder


def test_what_was_private_is_opened_to_those_who_share_its_folder(tmp_path):
    share = open_to_all(tmp_path / "share")
    assert not native.is_closed_to_colleagues(share)
    assert not native.shuts_out_colleagues(subfolder(share / "results"), share)
    file = private_file(share / "a.h5")
    assert native.is_private(file, [file])
    assert native.shuts_out_colleagues(file, share)
    native.match_folder(file)
    assert not native.shuts_out_colleagues(file, share)


def test_a_new_clinic_in_an_open_folder_is_private_and_doctor_sees_if_it_is_opened(tmp_path):
    def checks(subject):
        return [one for one in run(doctor.examine_clinic(clinic)) if one.subject == subject]

    with Clinic(open_to_all(tmp_path / "open") / "clinic", create=True) as clinic:
        assert [(one.text, one.sound) for one in checks("Folder")] == [("private", True)]
        (said,) = checks("Encryption")
        assert said.sound
        assert str(said).startswith("ok" if " is encrypted " in said.text else "NOTE")
        for path in (clinic.folder, clinic.priors_folder):
            native.match_folder(path)
        assert [one.text for one in checks("Folder")] == ["open to other users"]


@windows_only
def test_an_export_is_open_to_those_who_may_read_its_folder(tmp_path):
    folder = new_folder(open_to_all(tmp_path / "share") / "export")
    assert not native.is_private(folder, [])


@windows_only
def test_saving_waits_for_a_brief_reader_and_names_a_lasting_one(write):
    path = write("old", "report.pdf")
    with path.open("rb") as viewer:
        with pytest.raises(SightcastError, match=r"report.pdf: it is open in another .* Close it"):
            write_atomically(path, b"new")
        assert (viewer.read(), list(path.parent.iterdir())) == (b"old", [path])
        (closing := threading.Timer(0.1, viewer.close)).start()
        write_atomically(path, b"new")
        closing.join()
    assert path.read_bytes() == b"new"


@windows_only
@pytest.mark.parametrize("name", ["NUL", "con.pdf", "report 10:30.pdf", "why?.pdf", "report."])
def test_a_name_that_windows_reserves_is_refused_by_name(tmp_path, name):
    with pytest.raises(SightcastError, match="Windows does not allow that name"):
        write_atomically(tmp_path / name, b"report")
    assert not list(tmp_path.iterdir())


@windows_only
def test_a_restore_that_meets_an_open_file_leaves_the_clinic_as_it_was(clinic, write, tmp_path):
    run(backups.back_up(clinic, file := tmp_path / "empty.zip"))
    store(clinic, write(FIELD_TABLE))
    analyse(clinic)
    before = dump(clinic)
    clinic.close()
    database = clinic.folder / locations.DATABASE
    with database.open("rb"), pytest.raises(SightcastError, match="is as it was"):
        run(backups.restore(file, clinic.folder, replace=True, login=Login()))
    with Clinic(clinic.folder) as again:
        assert dump(again) == before
        assert not chart_of(again).stale


def test_deleted_and_hidden_files_on_a_drive_are_left_out(write, tmp_path):
    (tmp_path / "$RECYCLE.BIN").mkdir()
    names = ["$RECYCLE.BIN/S-1-5/$R1.csv", "System Volume Information/a.csv", "~$a.csv", ".a.csv"]
    for name in names:
        write(FIELD_TABLE, name)
    if ON_WINDOWS:
        import ctypes

        ctypes.windll.kernel32.SetFileAttributesW(str(write(FIELD_TABLE, "hidden.csv")), 0x2)
    shown = [write(FIELD_TABLE, "z.csv"), write(FIELD_TABLE, "sub/a.csv")]
    assert list(visible_files(tmp_path)) == shown


def test_files_are_read_and_written_beyond_260_characters(clinic, tmp_path):
    deep = new_folder(tmp_path.joinpath("top", *["a long name for a folder"] * 12))
    write_atomically(deep / "tests.csv", FIELD_TABLE.encode())
    assert store(clinic, tmp_path / "top").tally.new_tests == 20
    assert store(clinic, deep / "tests.csv").tally.known_tests == 20


def test_a_folder_that_could_not_serve_a_new_clinic_is_refused(tmp_path, monkeypatch):
    with pytest.raises(SightcastError, match="may have at most"):
        Clinic(
            tmp_path.joinpath(*["x" * 99] * (native.LONGEST_CLINIC_PATH // 100 + 1)), create=True
        )
    assert not native.is_on_network(tmp_path)
    monkeypatch.setattr(native, "is_on_network", lambda _: True)
    with pytest.raises(SightcastError, match="on the network"):
        Clinic(tmp_path / "clinic", create=True)
    assert not list(tmp_path.iterdir())
    Clinic(locations.default_folder(), create=True).close()


@windows_only
def test_windows_paths_on_a_server():
    assert native.is_on_network(Path(r"\\server\share\clinic"))
    long = Path(r"\\server\share", "x" * 250)
    assert str(native.of_any_length(long)) == rf"\\?\UNC\server\share\{'x' * 250}"


@windows_only
def test_a_command_expands_wildcards_only_in_files_and_speaks_utf8(write, tmp_path, monkeypatch):
    write(FIELD_TABLE.replace("A1", "*.csv"), "[1] 日本.csv")
    monkeypatch.chdir(tmp_path)
    assert "[1] 日本.csv: 20 new tests" in sightcast("import", "[1]*.csv").stderr
    assert "Erased" in sightcast("erase", "*.csv", "--yes").stderr


def test_the_null_device_is_no_terminal():
    with Path(os.devnull).open() as nothing:
        assert not native.is_terminal(nothing)


@linux_disks
@pytest.mark.parametrize(
    ("device", "system", "expected"),
    [
        ("sda/sda1", "ext4", Encryption.NONE),
        ("luks", "ext4", Encryption.DM_CRYPT),
        ("lvm-on-luks", "xfs", Encryption.DM_CRYPT),
        ("lvm-on-both", "ext4", Encryption.NONE),
        ("verity", "ext4", Encryption.NONE),
        ("loop0", "ext4", Encryption.UNKNOWN),
        ("absent", "overlay", Encryption.UNKNOWN),
        ("absent", "ecryptfs", Encryption.FILE_SYSTEM),
        ("absent", "cifs", Encryption.REMOTE),
    ],
)
def test_linux_tells_of_encryption_under_any_layers(
    tmp_path, monkeypatch, device, system, expected
):
    """The folders here are laid out as the kernel lays out /sys."""
    for name in ("sda/device", "sda/sda1/partition", "loop0/slaves", "numbers"):
        (tmp_path / name).mkdir(parents=True)
    for name, uuid, beneath in (
        ("luks", "CRYPT-LUKS2-1f", ["sda/sda1"]),
        ("verity", "CRYPT-VERITY-1f", ["sda/sda1"]),
        ("lvm-on-luks", "LVM-1f", ["luks"]),
        ("lvm-on-both", "LVM-1f", ["luks", "sda"]),
    ):
        for part in ("dm", "slaves"):
            (tmp_path / name / part).mkdir(parents=True)
        (tmp_path / name / "dm" / "uuid").write_text(uuid)
        for one in beneath:
            (tmp_path / name / "slaves" / Path(one).name).symlink_to(tmp_path / one)
    (tmp_path / "numbers" / "253:1").symlink_to(tmp_path / device)
    (tmp_path / "mounts").write_text(
        f"2 1 253:1 / /my\\040disk rw shared:1 - {system} x rw\n1 0 8:0 / / rw - ext4 y rw\n"
    )
    monkeypatch.setattr(native, "_MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(native, "_BLOCK_DEVICES", tmp_path / "numbers")
    assert native.encryption_of(Path("/my disk/clinic")) is expected
