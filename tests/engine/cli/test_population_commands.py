import re

import h5py
from pypdf import PdfReader

from engine import DISCLAIMER
from tests.support import cohort_table, rows_of, sightcast, words


def test_a_clinic_fits_backtests_switches_exports_and_goes_back(tmp_path, write):
    clinic = ("--clinic", tmp_path / "clinic")
    sightcast(*clinic, "import", write(cohort_table()))
    before = sightcast(*clinic, "export", "fields").stdout
    fitted = sightcast(*clinic, "prior", "fit", "--model", "gaussian", "--name", "Ours")
    ours = re.search(r"prior (\w+) in the library", fitted.stderr)[1]

    refused = sightcast(*clinic, "prior", "use", ours, check=False)
    assert refused.returncode == 1
    assert "fitted again 3 times" in refused.stderr
    assert sightcast(*clinic, "export", "fields").stdout == before
    sightcast(*clinic, "prior", "use", ours, "--even-if-worse")
    assert {row["prior"] for row in rows_of(sightcast(*clinic, "export", "fields").stdout)} == {
        ours
    }
    assert sightcast(*clinic, "prior", "remove", ours, check=False).returncode == 1

    sightcast(*clinic, "prior", "export", ours, "-o", tmp_path / "ours.h5")
    assert b"SIMULATED" not in (tmp_path / "ours.h5").read_bytes()
    with h5py.File(tmp_path / "ours.h5") as file:
        assert {draws.shape for draws in file["draws"].values()} == {(4, 1000)}

    sightcast(*clinic, "population", "report", "-o", tmp_path / "population.pdf")
    text = " ".join(words(page) for page in PdfReader(tmp_path / "population.pdf").pages)
    for expected in ("Posterior of ρ", "Predictive checks", "Pareto k", "Cauchy", DISCLAIMER):
        assert expected in text

    listed = rows_of(sightcast(*clinic, "prior", "list").stdout)
    assert [row["name"] for row in listed if row["status"] == "In use"][-1] == "Ours"
    sightcast(*clinic, "prior", "use", listed[0]["id"])
    assert sightcast(*clinic, "export", "fields").stdout == before


def test_a_prior_from_too_few_eyes_cannot_be_used(tmp_path, write):
    clinic, file = ("--clinic", tmp_path / "clinic"), write(cohort_table(30))
    sightcast("prior", "fit", file, "-o", tmp_path / "small.h5", "--model", "student-t")
    sightcast(*clinic, "import", file)
    refused = sightcast(*clinic, "prior", "use", tmp_path / "small.h5", check=False)
    assert "at least 100 eyes" in refused.stderr


def test_a_published_histogram_becomes_a_labelled_prior(tmp_path, write):
    bins = ",-2,20\n-2,-1,70\n-1,-0.5,110\n-0.5,0,220\n0,0.5,140\n0.5,,30\n"
    histogram, prior = write(f"from,to,count\n{bins}", "study.csv"), tmp_path / "rates.h5"
    done = sightcast("population", "rates", histogram, "--save", "secant", "-o", prior)
    assert {row["family"] for row in rows_of(done.stdout)} == {"gaussian", "cauchy", "secant"}
    assert "includes measurement noise" in done.stderr
    one_test = write("patient,eye,years,md\n1,OD,0,-3\n")
    (row,) = rows_of(sightcast("estimate", one_test, "--prior", prior).stdout)
    assert -0.6 < float(row["rate"]) < -0.3
