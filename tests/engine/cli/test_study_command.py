import pytest
from pypdf import PdfReader

from engine import DISCLAIMER
from tests.support import letter_table, rows_of, sightcast, study_table, words


@pytest.mark.long
def test_a_study_gives_tables_a_pdf_and_a_prior_for_new_patients(command, tmp_path, write):
    pdf, tables, prior = (tmp_path / name for name in ("study.pdf", "tables", "study.h5"))
    options = ("-o", pdf, "--tables", tables, "--prior-file", prior, "--together", "3,6,12")
    first = rows_of(sightcast("study", write(study_table()), *options).stdout)[0]
    assert (first["comparison"], first["frequencies"]) == ("Change to visit 2: B less A", "3 6 12")
    assert float(first["low"]) < 0.3 < float(first["high"])
    assert len(rows_of((tables / "estimates.csv").read_text("utf-8-sig"))) == 2 * 20 * 6
    text = " ".join(words(page) for page in PdfReader(pdf).pages)
    for expected in ("BPIC", "Correlations", "Repeatability", "Group differences", DISCLAIMER):
        assert expected in text
    assert b"SIMULATED" not in prior.read_bytes()
    new = rows_of(command("estimate", write(letter_table()), "--prior", prior).output)
    assert {row["method"] for row in new} == {"hierarchical"}
