from dataclasses import replace

import pytest
from pypdf import PdfReader

from engine import DISCLAIMER, __version__
from engine.clinic.patients import editing
from engine.clinic.results.views import find_patient, report_views
from engine.errors import SightcastError
from engine.kinds.contrast.kind import CONTRAST
from engine.kinds.registry import KINDS
from engine.tasks import run
from gui.report.issuing import save_report
from tests.support import FIELD_TABLE, chart_of, exclude, letter_table, store, words

pytestmark = pytest.mark.usefixtures("qapp")


def report(clinic, path, paper="a4"):
    views = run(report_views(clinic, find_patient(clinic, "A1").key, list(KINDS)))
    save_report(clinic, views, path, paper)
    return PdfReader(path)


@pytest.mark.parametrize(("paper", "size"), [("a4", (595, 842)), ("letter", (612, 792))])
def test_one_vector_page_holds_all_that_a_reader_needs(clinic, write, tmp_path, paper, size):
    store(clinic, write(FIELD_TABLE.replace("Simulated Åsa", "<b>Åsa</b>")))
    exclude(clinic, chart_of(clinic), chart_of(clinic).eyes[1].series.entries[2], "Lid <droop>")
    pdf = report(clinic, tmp_path / "report.pdf", paper)
    (page,) = pdf.pages
    assert (page.mediabox.width, page.mediabox.height) == size
    assert not page.images
    for expected in (
        *("<b>Åsa</b>", "ID A1", "Born 13 Feb 1950", "Right eye (OD)", "Left eye (OS)"),
        *("Tests used: 10", "Tests used: 9", "15 Mar 2019, MD −1.70 dB: Lid <droop>"),
        *("UWHVF", "3,345 eyes", f"Sightcast {__version__}", DISCLAIMER, "−30", "MD (dB)"),
    ):
        assert expected in words(page)
    assert "Åsa" not in str(pdf.metadata)


def test_a_long_series_still_fits_and_another_pattern_gets_its_own_page(clinic, write, tmp_path):
    rows = "".join(f"A1,OD,{i / 10},-5,24-2\n" for i in range(200)) + "A1,OD,0,-5,10-2\n"
    store(clinic, write("patient,eye,years,md,pattern\n" + rows))
    first, second = map(words, report(clinic, tmp_path / "report.pdf").pages)
    assert "Tests used: 200" in first
    assert "from Year 0.00 to" in first
    assert "Fitted to 24-2 tests, not to 10-2" in second


def test_a_bad_path_is_an_error(clinic, write, tmp_path):
    store(clinic, write(FIELD_TABLE))
    with pytest.raises(SightcastError, match="Cannot write"):
        report(clinic, tmp_path / "absent" / "report.pdf")


def test_a_crowded_page_stays_clear_of_its_footer(clinic, write, tmp_path):
    store(clinic, write(letter_table(losses=[0, 0, 0, 0, 0, 0, 0, 0.3, 0.6, 0.9])))
    chart = chart_of(clinic, kind=CONTRAST)
    person = replace(chart.patient.person, name="Simulated " * 19, diagnosis="Long " * 40)
    editing.update_patient(clinic, chart.patient, person)
    for entry in chart.eyes[0].series.entries[:6]:
        exclude(clinic, chart, entry, "A very long reason. " * 9)
    (page,) = report(clinic, tmp_path / "report.pdf", "letter").pages
    heights = []

    def note(text, matrix, text_matrix, *_):
        if text.strip():
            heights.append((text_matrix[5] * matrix[3] + matrix[5], " ".join(text.split())))

    page.extract_text(visitor_text=note)
    footer = next(height for height, text in heights if text.startswith("Prior"))
    assert heights[-1][0] > footer + 8
    assert "Tests excluded: 6" in words(page)
