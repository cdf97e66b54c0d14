import zipfile

import pytest

from engine.clinic import audit_trail
from engine.clinic.clinic import Clinic
from engine.clinic.patients import editing
from engine.clinic.patients.erasing import erase_patient
from engine.clinic.results.views import count_patients, find_patient
from engine.clinic.storage import backups
from engine.errors import SightcastError
from engine.measurements import Person
from engine.records.postgres import Login
from engine.tasks import run
from tests.devices import humphrey_xml
from tests.support import FIELD_TABLE, analyse, chart_of, dump, store

BOOKKEEPING = ("audit", "settings", "counters")


@pytest.fixture
def backup(clinic, write, tmp_path):
    store(
        clinic, write(FIELD_TABLE), write(humphrey_xml(), "a.xml"), write("a,b,c\n1,2,3", "odd.csv")
    )
    erase_patient(clinic, editing.add_patient(clinic, Person("gone")))
    analyse(clinic)
    run(backups.back_up(clinic, tmp_path / "backup.zip"))
    return tmp_path / "backup.zip"


def restore(file, folder, **options):
    return run(backups.restore(file, folder, login=Login(), **options))


def test_a_backup_restores_everything_on_the_same_kind_of_database(
    clinic, backup, tmp_path, request
):
    server = request.getfixturevalue("server").new_database() if clinic.server else None
    restore(backup, tmp_path / "again", server=server)
    with Clinic(tmp_path / "again") as again:
        assert (again.server, dump(again, *BOOKKEEPING)) == (server, dump(clinic, *BOOKKEEPING))
        assert audit_trail.lines(again, None)[-4:] == audit_trail.lines(clinic, None)[-4:]
        assert chart_of(again).eyes[0].result == chart_of(clinic).eyes[0].result is not None
        assert editing.add_patient(again, Person("new")).key == 4  # not the erased patient's
    assert not backup.stat().st_mode & 0o077


def test_a_damaged_backup_is_refused_and_leaves_no_clinic(backup, tmp_path):
    whole = backup.read_bytes()
    with (
        zipfile.ZipFile(backup) as original,
        zipfile.ZipFile(tmp_path / "edited.zip", "w") as edited,
    ):
        for name in original.namelist():
            edited.writestr(name, original.read(name) + b" " * name.endswith(".h5"))
    for content in (
        whole[:-50],
        whole[:200] + b"x" + whole[201:],
        (tmp_path / "edited.zip").read_bytes(),
    ):
        backup.write_bytes(content)
        with pytest.raises(SightcastError, match="damaged"):
            restore(backup, tmp_path / "again")
        assert not (tmp_path / "again" / "records.sqlite").exists()


def test_restoring_overwrites_nothing(backup, tmp_path):
    with Clinic(folder := tmp_path / "in use", create=True) as other:
        editing.add_patient(other, Person("theirs"))
        with pytest.raises(SightcastError, match="open elsewhere"):
            restore(backup, folder, replace=True)
    with pytest.raises(SightcastError, match="already holds a clinic"):
        restore(backup, folder)
    aside = restore(backup, folder, replace=True)
    with Clinic(folder) as restored, Clinic(aside) as kept:
        assert (count_patients(restored), find_patient(kept, "theirs").key) == (2, 1)
