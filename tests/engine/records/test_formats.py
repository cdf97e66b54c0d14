"""Every release opens every clinic that an earlier one wrote."""

import shutil

from engine.clinic.clinic import Clinic
from engine.clinic.intake import inbox
from engine.clinic.outbound import reporting
from engine.clinic.patients import editing, reviewing
from engine.kinds.registry import KINDS
from engine.records import schema
from tests.support import ROOT, analyse, chart_of

FIXTURES = ROOT / "tests" / "fixtures"


def unpacked(revision, tmp_path):
    shutil.unpack_archive(FIXTURES / f"clinic-{revision}.zip", tmp_path / "clinic")
    return tmp_path / "clinic"


def test_todays_format_has_a_fixture():
    assert (FIXTURES / f"clinic-{schema.REVISION}.zip").exists()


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
