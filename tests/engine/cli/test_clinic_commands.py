import pytest
from pypdf import PdfReader

from tests.devices import eyesuite_line
from tests.server import OWNER, STAFF, environment_of
from tests.support import FIELD_TABLE, rows_of, sightcast, words


def test_questions_are_answered_from_the_inbox_and_an_import_is_undone(write):
    paths = write(eyesuite_line(), "octopus.csv"), write("Nr,Auge,Jahr,Wert\nA,R,0,-4\n")
    assert "2 files in need of a decision" in sightcast("import", *paths, check=False).stderr
    first, second = rows_of(sightcast("inbox").stdout)
    assert "--patient-id 1=ID" in first["question"]
    sightcast("inbox", "answer", first["number"], "--patient-id", "1=E7")
    columns = [f"--column={pair}" for pair in ("patient=Nr", "eye=Auge", "years=#3", "md=Wert")]
    sightcast(
        "inbox", "answer", second["number"], *columns, "--time-unit=years", "--md-loss=negative"
    )
    assert "Removed 1 test and 1 patient" in sightcast("undo", 1).stderr
    assert [row["patient"] for row in rows_of(sightcast("worklist").stdout)] == ["A"]


@pytest.mark.long
def test_a_clinic_is_moved_reported_on_backed_up_and_restored(server, write, tmp_path, monkeypatch):
    sightcast("import", write(FIELD_TABLE))
    before = sightcast("export", "fields").stdout
    monkeypatch.setenv("PGPASSWORD", OWNER.password)
    address = server.new_database().replace("//", f"//{OWNER.user}@")
    sightcast("share", address, "--folder", tmp_path / "share")
    assert "did not accept" in sightcast("--user", STAFF.user, "worklist", check=False).stderr
    for name, value in environment_of(STAFF).items():
        monkeypatch.setenv(name, value)
    sightcast("letterhead", "Simulated Eye Clinic")
    sightcast("reports", "-o", tmp_path / "reports")
    assert "Simulated Eye Clinic" in words(
        PdfReader(tmp_path / "reports/report-000001.pdf").pages[0]
    )
    sightcast("backup", tmp_path / "backup.zip")
    sightcast("erase", "A1", "--yes")
    support = sightcast("doctor", check=False).stdout
    assert [line.split(":")[0] for line in support.splitlines() if "PROBLEM" in line] == [
        "PROBLEM Erasure"
    ]
    assert str(tmp_path) not in support

    again = ("--clinic", tmp_path / "again")
    sightcast(*again, "restore", tmp_path / "backup.zip")
    assert sightcast(*again, "export", "fields").stdout == before
    lines = rows_of(sightcast(*again, "audit", "--patient", "A1").stdout)
    assert (lines[0]["user"], lines[0]["detail"]) == (STAFF.user, "report 1, saved")
