import re
from pathlib import Path

import pytest
from pypdf import PdfReader

from engine import log
from tests.support import FIELD_TABLE, GRATINGS, UWHVF, letter_table, needs_data, rows_of, sightcast

FIELD_COLUMNS = (
    "patient,eye,tests,rate,rate_low,rate_high,ols_rate,p_worsening,p_faster_than_1,verdict,"
    "next_md,next_low50,next_high50,next_low95,next_high95"
)


def test_import_analyse_export_and_report_agree_with_estimate(tmp_path, write):
    clinic = ("--clinic", tmp_path / "new clinic é")
    files = {
        "fields": write(FIELD_TABLE),
        "contrast": write(letter_table(losses=[0, 0.6]), "cs.csv"),
    }
    assert "20 new tests, 1 new patient" in sightcast(*clinic, "import", files["fields"]).stderr
    sightcast(*clinic, "import", files["contrast"])
    assert "2 results" in sightcast(*clinic, "analyse").stderr
    exported = {kind: sightcast(*clinic, "export", kind).stdout for kind in files}
    assert exported["fields"].startswith(FIELD_COLUMNS)
    assert exported["fields"] == sightcast("estimate", files["fields"]).stdout
    assert exported["contrast"].startswith("patient,eye,test,frequency,log_cs,sd,low,high")
    assert len(rows_of(exported["contrast"])) == 12
    sightcast(*clinic, "report", "A1", "-o", tmp_path / "out.pdf")
    assert len(PdfReader(tmp_path / "out.pdf").pages) == 4
    left = {path for path in (tmp_path / "home é").rglob("*.*") if "sightcast" in path.parts}
    assert left == {log.folder() / log.LOG, log.folder() / log.CRASHES}
    assert not any(
        word in file.read_text("utf-8") for file in left for word in ("A1", "Åsa", "clinic é")
    )


@pytest.mark.long
def test_the_demo_without_a_display_writes_a_report_and_says_where():
    report = Path(re.search(r"report: (.+)", sightcast("demo").stderr)[1])
    assert "SIMULATED" in PdfReader(report).pages[0].extract_text()


def test_visits_move_the_forecast(write):
    visits = write("patient,eye,date\nA1,OD,2027-09-15\n", "visits.csv")
    usual = rows_of(sightcast("estimate", write(FIELD_TABLE)).stdout)
    later = rows_of(sightcast("estimate", write(FIELD_TABLE), "--visits", visits).stdout)
    moved = float(later[0]["next_md"]) - float(usual[0]["next_md"])
    assert 4.5 * float(usual[0]["rate"]) < moved < -3
    assert later[1] == usual[1]
    both = write("patient,eye,date\nA1,OU,2027-09-15\n", "both.csv")
    assert (
        rows_of(sightcast("estimate", write(FIELD_TABLE), "--visits", both).stdout)[0] == later[0]
    )


def test_far_worse_tests_of_another_pattern_are_not_passed_over(write):
    usual = "".join(f"A1,OD,{year}-01-10,-2.{year % 7},24-2\n" for year in range(2020, 2025))
    table = write(f"patient,eye,date,md,pattern\n{usual}A1,OD,2024-01-03,-18,10-2\n")
    assert "leave out the right eye's 10-2" in sightcast("estimate", table, "--risk").stdout
    sightcast("import", table)
    sightcast("analyse")
    (row,) = rows_of(sightcast("worklist").stdout)
    assert row["priority"] == "Soon"
    assert "far below the usual tests (10-2)" in row["reasons"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--clinic {dir}/none analyse", "There is no clinic"),
        ("--clinic {dir}/c import {dir}/absent.csv", "cannot be read"),
        ("estimate {dir}/tests.csv --prior {dir}/tests.csv", "not a Sightcast prior"),
        ("estimate {dir}/tests.csv --method independent", "for contrast trials"),
        ("prior fit {dir}/tests.csv -o {dir}/p.h5", "at least 10 eyes"),
        ("prior fit {dir}/tests.csv -o {dir}/tests.csv", "is not a .h5 file"),
        ("--clinic {dir}/c report A1 -o {dir}/no/r.pdf", "Cannot write"),
        ("", "no display"),
    ],
)
def test_a_refusal_is_one_plain_message(write, arguments, message):
    done = sightcast(*arguments.format(dir=write(FIELD_TABLE).parent).split(), check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr


@needs_data
@pytest.mark.long
def test_all_of_uwhvf_is_imported_analysed_and_exported(tmp_path):
    clinic = ("--clinic", tmp_path / "clinic")
    assert "17,345 new tests, 1,758 new patients" in sightcast(*clinic, "import", UWHVF).stderr
    rows = rows_of(sightcast(*clinic, "export", "fields").stdout)
    assert (len(rows), sum(int(row["tests"]) for row in rows)) == (3345, 17345)
    assert all(
        float(r["next_low95"]) <= float(r["next_md"]) <= float(r["next_high95"]) for r in rows
    )


@needs_data
@pytest.mark.long
def test_a_prior_fitted_to_gratings_serves_that_protocol(tmp_path):
    clinic, prior = ("--clinic", tmp_path / "clinic"), tmp_path / "gratings.h5"
    parameters = rows_of(sightcast("prior", "fit", GRATINGS, "-o", prior, "--slope", 3).stdout)
    assert list(parameters[0]) == ["parameter", "mean", "sd", "r_hat", "ess"]
    sightcast(*clinic, "import", GRATINGS)
    alone = rows_of(sightcast(*clinic, "export", "contrast").stdout)
    sightcast(*clinic, "prior", "use", prior)
    pooled = rows_of(sightcast(*clinic, "export", "contrast").stdout)
    assert (len(alone), alone[0]["method"], pooled[0]["method"]) == (
        54,
        "independent",
        "hierarchical",
    )
    for one, other in zip(alone, pooled, strict=True):
        assert float(one["log_cs"]) == pytest.approx(
            float(other["log_cs"]), abs=3 * float(one["sd"])
        )
