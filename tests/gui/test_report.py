from dataclasses import replace

import pytest
from pypdf import PdfReader
from PySide6.QtCore import QTimer

import resources
from engine import DISCLAIMER, __version__
from engine.clinic import audit_trail
from engine.clinic.outbound.reporting import letterhead_of, report_of
from engine.clinic.outbound.saving import pending_file
from engine.clinic.patients import editing
from engine.clinic.patients.reviewing import review_state_of
from engine.clinic.results.views import find_patient, report_views
from engine.errors import SightcastError
from engine.kinds.contrast.kind import CONTRAST
from engine.kinds.registry import KINDS
from engine.records.acts import Action
from engine.tasks import run
from gui.report import document
from gui.report.issuing import ReportBatch, save_report
from gui.report.preview import ReportPreview
from gui.report.printing import new_printer, print_report
from tests.support import FIELD_TABLE, chart_of, exclude, letter_table, store, words

pytestmark = pytest.mark.usefixtures("qapp")


def report(clinic, path, paper="a4"):
    views = run(report_views(clinic, find_patient(clinic, "A1").key, list(KINDS)))
    save_report(clinic, report_of(clinic, views), path, paper)
    return PdfReader(path)


@pytest.mark.parametrize(("paper", "size"), [("a4", (595, 842)), ("letter", (612, 792))])
def test_the_vector_pages_hold_all_that_a_reader_needs(clinic, write, tmp_path, paper, size):
    store(clinic, write(FIELD_TABLE.replace("Simulated Åsa", "<b>Åsa</b>")))
    exclude(clinic, chart_of(clinic), chart_of(clinic).eyes[1].series.entries[2], "Lid <droop>")
    pdf = report(clinic, tmp_path / "report.pdf", paper)
    page, details, _ = pdf.pages
    assert (page.mediabox.width, page.mediabox.height) == size
    assert not page.images
    for expected in (
        *("<b>Åsa</b>", "ID A1", "Born 13 Feb 1950", "Right eye (OD)", "Left eye (OS)"),
        *("Tests used: 10", "Tests used: 9", "15 Mar 2019, MD −1.70 dB: Lid <droop>"),
        *("UWHVF", "3,345 eyes", f"Sightcast {__version__}", DISCLAIMER, "−30", "MD (dB)"),
    ):
        assert expected in words(page) + words(details)
    assert "MD (dB)" not in words(details)
    assert "Åsa" not in str(pdf.metadata)


def test_a_long_series_still_fits_and_another_pattern_gets_its_own_page(clinic, write, tmp_path):
    rows = "".join(f"A1,OD,{i / 10},-5,24-2\n" for i in range(200)) + "A1,OD,0,-5,10-2\n"
    store(clinic, write("patient,eye,years,md,pattern\n" + rows))
    _, first, second, _ = map(words, report(clinic, tmp_path / "report.pdf").pages)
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
    _, page = report(clinic, tmp_path / "report.pdf", "letter").pages
    heights = []

    def note(text, matrix, text_matrix, *_):
        if text.strip():
            heights.append((text_matrix[5] * matrix[3] + matrix[5], " ".join(text.split())))

    page.extract_text(visitor_text=note)
    footer = next(height for height, text in heights if text.startswith("Prior"))
    assert heights[-1][0] > footer + 8
    assert "Tests excluded: 6" in words(page)


def issued(clinic):
    key = find_patient(clinic, "A1").key
    exports = audit_trail.lines(clinic, 9, action=Action.EXPORTED)
    return len(review_state_of(clinic, key).reports), len(exports)


def test_a_failed_save_or_a_stale_result_leaves_no_record_and_no_file(clinic, write, tmp_path):
    store(clinic, write(FIELD_TABLE))
    (out := tmp_path / "out").mkdir()
    (out / "taken.pdf").mkdir()
    (out / "earlier.pdf").write_bytes(b"earlier")
    views = run(report_views(clinic, find_patient(clinic, "A1").key))
    drawn = report_of(clinic, views)
    with pytest.raises(SightcastError, match=r"Cannot write .*taken\.pdf"):
        save_report(clinic, drawn, out / "taken.pdf", "a4")
    exclude(clinic, views[0], views[0].eyes[0].series.entries[0])
    with pytest.raises(SightcastError, match="changed"):
        save_report(clinic, drawn, out / "earlier.pdf", "a4")
    printer = new_printer("a4")
    printer.setOutputFileName(str(out / "printed.pdf"))
    with pytest.raises(SightcastError, match="changed"):
        print_report(clinic, drawn, "a4", printer)
    assert issued(clinic) == (0, 0)
    assert sorted(path.name for path in out.iterdir()) == ["earlier.pdf", "taken.pdf"]
    assert (out / "earlier.pdf").read_bytes() == b"earlier"


def test_a_printer_that_refuses_leaves_no_record(clinic, write, tmp_path):
    store(clinic, write(FIELD_TABLE))
    printer = new_printer("a4")
    printer.setOutputFileName(str(tmp_path / "absent" / "printed.pdf"))
    drawn = report_of(clinic, run(report_views(clinic, chart_of(clinic).patient.key)))
    with pytest.raises(SightcastError, match="printer did not accept"):
        print_report(clinic, drawn, "a4", printer)
    assert issued(clinic) == (0, 0)


def test_a_record_that_fails_takes_the_file_back_and_restores_the_one_before(tmp_path):
    (path := tmp_path / "report.pdf").write_bytes(b"earlier")

    def fail_at_the_commit():
        with pending_file(tmp_path, b"new") as put_at:
            put_at(path)
            assert path.read_bytes() == b"new"
            raise SightcastError("The disk is full.")

    with pytest.raises(SightcastError):
        fail_at_the_commit()
    assert [(one.name, one.read_bytes()) for one in tmp_path.iterdir()] == [(path.name, b"earlier")]


def test_text_with_no_font_is_refused_with_the_reason_and_the_batch_goes_on(
    clinic, write, tmp_path
):
    # No font has a letter for a code point that Unicode has not assigned.
    names = {"A1": "Simulated \U0004abcd", "B2": "Zoë Nguyễn Łukasz Иван Ελένη"}
    rows = "".join(f"{patient},{name},OD,0,-2\n" for patient, name in names.items())
    store(clinic, write(f"patient,name,eye,years,md\n{rows}"))
    batch = ReportBatch(clinic, tmp_path / "out", "a4")
    with pytest.raises(SightcastError, match=r"Saved 1 report.*\nID A1: .* has no font for the"):
        run(batch.save([find_patient(clinic, patient).key for patient in names]))
    (saved,) = (tmp_path / "out").glob("*.pdf")
    assert "Иван Ελένη" in words(PdfReader(saved).pages[0])
    assert issued(clinic)[0] == 0


def test_the_window_has_a_turn_between_the_pages_of_a_report(user, clinic, write, monkeypatch):
    rows = "".join(f"A1,OD,0,-5,{pattern}\n" for pattern in ("24-2", "10-2", "24-2 size V"))
    user.load(write("patient,eye,years,md,pattern\n" + rows))
    events, footer = [], document.footer

    def note_page(*arguments):
        events.append("page")
        QTimer.singleShot(0, lambda: events.append("turn"))
        footer(*arguments)

    monkeypatch.setattr(document, "footer", note_page)
    user.menu("Preview and print")
    assert len(user.dialog(ReportPreview).sheets) == 5
    assert events == ["page", "turn"] * 5


def test_a_new_name_on_the_letterhead_keeps_the_logo(local_clinic, command):
    logo = resources.ROOT / "icons" / "sightcast.svg"
    logos = []
    for options in (["--logo", logo], [], ["--no-logo"]):
        command("--clinic", local_clinic.folder, "letterhead", "Simulated Clinic", *options)
        logos.append(letterhead_of(local_clinic).logo)
    assert logos[0] == logos[1] != logos[2] == b""
