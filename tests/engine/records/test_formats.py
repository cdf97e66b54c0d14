"""Every release opens every clinic that an earlier one wrote."""

import shutil
import sqlite3
import zipfile
from contextlib import closing

from engine.clinic.clinic import Clinic
from engine.clinic.intake import inbox
from engine.clinic.outbound import reporting
from engine.clinic.patients import editing, reviewing
from engine.clinic.results.views import list_patients
from engine.clinic.storage import backups
from engine.kinds.registry import KINDS
from engine.records import schema
from engine.records.postgres import Login
from engine.records.worklist import Filter
from engine.tasks import run
from tests.support import ROOT, analyse, chart_of, dump

FIXTURES = ROOT / "tests" / "fixtures"


def unpacked(revision, tmp_path):
    shutil.unpack_archive(FIXTURES / f"clinic-{revision}.zip", tmp_path / "clinic")
    return tmp_path / "clinic"


def test_todays_format_has_a_fixture():
    assert (FIXTURES / f"clinic-{schema.REVISION}.zip").exists()


def test_revision_0001_is_backed_up_and_then_upgraded_whole(tmp_path):
    folder = unpacked("0001", tmp_path)
    with closing(sqlite3.connect(folder / "records.sqlite")) as db:
        versions = [text for (text,) in db.execute("SELECT content FROM test_versions")]
    with Clinic(folder) as clinic:
        assert sorted(row[2] for row in dump(clinic)["test_versions"]) == sorted(versions)
        assert [one.patient.person.patient_id for one in list_patients(clinic, "surg", 9)] == [
            "DEMO-09"
        ]
        assert chart_of(clinic, "DEMO-09").eyes[0].series.events[1].new_baseline
        items = reviewing.work_items(clinic, Filter(), 20)
        assert (len(items), sum(item.new_tests for item in items)) == (10, len(versions))
    (backup,) = folder.glob("backups/before-upgrade-0001-*.zip")
    zipfile.ZipFile(backup).extract("records.sqlite", tmp_path)
    with closing(sqlite3.connect(tmp_path / "records.sqlite")) as db:
        assert db.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
    run(backups.restore(backup, tmp_path / "again", login=Login()))
    with Clinic(tmp_path / "again") as again:
        assert len(dump(again)["test_versions"]) == len(versions)


def test_revision_0002_opens_whole(tmp_path):
    with Clinic(unpacked("0002", tmp_path)) as clinic:
        assert analyse(clinic) == 0
        charts = [chart_of(clinic, kind=kind) for kind in KINDS]
        sizes = [[len(eye.series.used) for eye in chart.eyes] for chart in charts]
        assert sizes == [[10, 4, 10], [1], [1]]
        assert all(eye.result for chart in charts for eye in chart.eyes)
        key = charts[0].patient.key
        standing = reviewing.review_state_of(clinic, key)
        assert (standing.reviews[0].comment, standing.merged[0].person.patient_id) == (
            "Simulated comment",
            "D1",
        )
        assert reporting.issued_copy(clinic, key, 1) == b"%PDF simulated"
        (device,) = (e for e in charts[0].eyes[0].series.entries if e.test.uid)
        assert editing.original_of(clinic, device.key)[0][128:132] == b"DICM"
        assert inbox.waiting(clinic)[0].held.question.option == "eye_codes"
