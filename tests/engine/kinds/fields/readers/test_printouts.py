"""The Single Field Analysis PDF: each page is read exactly as it was drawn, or is refused."""

import datetime as dt
import io
import random
from dataclasses import replace

import pypdf
import pytest

from engine.errors import NoTestError, SightcastError
from engine.kinds.fields.grids import Point
from engine.measurements import Eye, Person, When
from engine.reading.documents.proof import UnconfirmedPageError
from tests.devices import saved, zeiss_report
from tests.printouts import (
    FRAMES,
    Field,
    Text,
    drawing,
    mirroring,
    pdf_of,
    picture,
    printout,
    public_fields,
    simulated_field,
    texts_of,
    width_of,
)
from tests.support import needs_data, read

LEFT = simulated_field()


def one(content):
    (found,) = read(content, printout="matches").tests
    return found.test


def page(texts):
    return pdf_of(drawing(texts))


def changed(role, words, field=LEFT):
    """The page with one piece of text replaced or, with None, left out."""
    texts = texts_of(field)
    assert role in [text.role for text in texts]
    return page([t._replace(words=words or "") if t.role == role else t for t in texts])


def report(document, field=LEFT, **changes):
    tags = {"StudyDate": "20240312", "PatientBirthDate": "19600213"} | changes
    data = zeiss_report(tags.pop("eye", "L"), f"{field.md:.2f}", **tags)
    data.EncapsulatedDocument = document + b"\0" * (len(document) % 2)
    return data


def test_a_page_gives_its_patient_and_test():
    reading = read(printout(), printout="matches")
    test = reading.tests[0].test
    assert reading.people["D1"] == Person("D1", "Simulated Müller", dt.date(1960, 2, 13), "Female")
    assert test.when == When(dt.date(2024, 3, 12), dt.time(14, 15), age=64)
    assert (test.md, test.psd, test.vfi, test.strategy) == (LEFT.md, 4.5, 91, "SITA Standard")
    assert (test.false_positives, test.false_negatives, test.fixation_losses) == (0.01, 0.1, 0.25)
    assert not reading.notes


@pytest.mark.parametrize("eye", [Eye.OD, Eye.OS])
@pytest.mark.parametrize("pattern", ["24-2", "24-2C", "30-2", "10-2"])
@pytest.mark.parametrize("loss_db", [0, 22])
def test_every_pattern_is_read_in_either_eye_at_any_stage(eye, pattern, loss_db):
    field = simulated_field(eye, pattern, loss_db)
    test = one(printout(field))
    assert (test.eye, test.protocol, test.md, test.points) == (eye, pattern, field.md, field.points)
    assert any(point.pattern is not None for point in test.points) == (not loss_db)


@needs_data
def test_pages_drawn_from_real_fields_are_read_exactly():
    for fields in public_fields(every=70, every_other=8).values():
        by_stage = sorted(fields, key=lambda field: field.md)
        for field in by_stage[:2] + by_stage[2 :: len(fields) // 4 + 1]:
            test = one(printout(field))
            assert (test.eye, test.md, test.points) == (field.eye, field.md, field.points)


def test_neither_the_order_of_drawing_nor_the_place_and_scale_of_the_page_matters():
    texts = texts_of(LEFT)
    random.Random(0).shuffle(texts)
    letter_paper = pdf_of(drawing(texts, "0.9 0 0 0.9 31 -7 cm"), size=(612, 792))
    assert one(letter_paper) == one(printout())


def test_neighbours_that_are_drawn_as_one_string_are_told_apart():
    texts = texts_of(LEFT)
    row = sorted(t for t in texts if isinstance(t.role, tuple) and t.role[::2] == ("total", 9))
    assert sum(len(text.words) == 3 for text in row) > 2
    gaps = [b.x - a.x - width_of(a.words, 6) for a, b in zip(row, [*row[1:], row[-1]], strict=True)]
    parts = " ".join(f"({t.words}) {-gap / 0.006:.0f}" for t, gap in zip(row, gaps, strict=True))
    merged = f"BT /F1 6 Tf {row[0].x} {row[0].y} Td [{parts}] TJ ET"
    assert one(pdf_of(drawing([t for t in texts if t not in row], merged))).points == LEFT.points


def test_a_page_from_another_writer_with_an_embedded_font(qapp, tmp_path):
    from PySide6.QtCore import QMarginsF, QPointF
    from PySide6.QtGui import QFont, QPageSize, QPainter, QPdfWriter

    writer = QPdfWriter(str(tmp_path / "page.pdf"))
    writer.setResolution(720)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        for text in texts_of(LEFT):
            font = QFont("DejaVu Sans")
            font.setPixelSize(round(text.size * 9))
            painter.setFont(font)
            painter.drawText(QPointF(text.x * 10, (842 - text.y) * 10), text.words)
    assert one((tmp_path / "page.pdf").read_bytes()) == one(printout())


def test_an_empty_value_does_not_take_its_neighbours():
    test = one(printout(**{"Fixation Losses:": "", "False NEG Errors:": "N/A", "Time:": ""}))
    assert (test.fixation_losses, test.false_positives, test.false_negatives) == (None, 0.01, None)
    assert test.when.time is None
    texts = [t for t in texts_of(LEFT) if t.role != "Patient ID:"] + [Text(420, 763.5, "Clinic 7")]
    with pytest.raises(SightcastError, match="has no patient ID"):
        one(page(texts))


def test_a_repeated_point_counts_by_its_mean():
    texts = texts_of(LEFT)
    first = next(text for text in texts if text.role == ("db", -9, -9))
    repeat = Text(first.x - 2, first.y - 7, f"({int(first.words) + 1})", 6)
    db = {point[:2]: point.db for point in one(page([*texts, repeat])).points}
    assert db[-9, -9] == int(first.words) + 0.5


@pytest.mark.parametrize(
    ("role", "words", "reason"),
    [
        (("db", 9, 9), None, "sensitivities do not have exactly one number"),
        (("db", 9, 9), "2?", "sensitivities do not have exactly one number"),
        (("total", 9, 9), None, "deviations do not have exactly one number"),
        (("pattern", 9, 9), None, "deviations do not have exactly one number"),
        (("db", -9, -9), "19", "sensitivities and total deviations disagree"),
        (("db", -9, -9), "<0", "sensitivities and total deviations disagree"),
        (("pattern", -9, -9), "-9", "total and pattern deviations disagree"),
        ("MD24-2:", f"{LEFT.md - 2:.2f} dB", "MD is .* from its total deviations"),
        ("MD24-2:", f"{-LEFT.md:.2f} dB", "MD is .* from its total deviations"),
        ("MD24-2:", None, "no MD"),
        ("MD24-2:", "-6.1.2 dB", "MD is not a number"),
        ("eye", "OD", "says OD, but its grids are those of OS"),
        ("eye", None, "one eye"),
        ("Age:", "66", "age of 66, but its dates give 64"),
        ("Age:", None, "no age"),
        ("Date:", None, "no readable date of the test"),
        ("Stimulus:", "V, White", "no norms"),
        ("pattern", "Central 30-2 Threshold Test", "each place of a 30-2"),
        ("pattern", "Peripheral 60-4 Threshold Test", "does not name one of the patterns"),
        ("title", "Guided Progression Analysis", "not a Humphrey Single Field Analysis"),
    ],
)
def test_a_page_that_fails_a_check_is_refused(role, words, reason):
    with pytest.raises(SightcastError, match=reason):
        one(changed(role, words))


@pytest.mark.parametrize("pattern", ["24-2", "30-2", "10-2"])
@pytest.mark.parametrize("grid", FRAMES)
def test_a_mirrored_grid_is_refused(pattern, grid):
    with pytest.raises(SightcastError, match="disagree"):
        one(page(mirroring(texts_of(simulated_field(pattern=pattern)), grid)))


def test_a_30_2_is_not_taken_for_a_24_2_or_for_the_other_eye():
    field = simulated_field(pattern="30-2")
    with pytest.raises(SightcastError, match=r"no point belongs|exactly one number"):
        one(changed("pattern", "Central 24-2 Threshold Test", field))
    with pytest.raises(SightcastError, match="says OD, but its grids are those of OS"):
        one(changed("eye", "OD", field))


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        (Text(96, 393.6, "-3", 6), "no point belongs"),  # at the blind spot
        (Text(224.6, 586.5, "7", 6), "exactly one number"),
        (Text(415, 200, "MD: -1.00 dB"), "two values"),
    ],
)
def test_a_page_with_something_more_is_refused(extra, reason):
    with pytest.raises(SightcastError, match=reason):
        one(page([*texts_of(LEFT), extra]))


@pytest.mark.parametrize(
    "drawn",
    [
        picture(0, 0, 595, 842),
        drawing(texts_of(LEFT), picture(0, 0, 595, 842) + " 3 Tr"),
        drawing([Text(20, 820, "Received by fax")], picture(10, 10, 570, 800)),
    ],
    ids=["bare", "with recognised text", "stamped"],
)
def test_a_scanned_page_is_refused_by_name(drawn):
    with pytest.raises(SightcastError, match="scanned"):
        one(pdf_of(drawn))


def test_an_unfinished_or_locked_pdf_is_named():
    with pytest.raises(SightcastError, match="damaged or incomplete"):
        one(printout()[:-400])
    writer, locked = pypdf.PdfWriter(clone_from=io.BytesIO(printout())), io.BytesIO()
    writer.encrypt("invented")
    writer.write(locked)
    with pytest.raises(SightcastError, match="password"):
        one(locked.getvalue())


def test_each_page_of_several_is_read_or_accounted_for():
    other = replace(simulated_field(Eye.OD), values={"Patient ID:": "D2"})
    pages = [
        drawing(texts_of(LEFT)),
        drawing([Text(50, 700, "Overview")]),
        drawing(texts_of(other)),
    ]
    reading = read(pdf_of(*pages), printout="matches")
    assert [(found.patient_id, found.test.eye) for found in reading.tests] == [
        ("D1", Eye.OS),
        ("D2", Eye.OD),
    ]
    assert "D2" not in reading.tests[0].source
    assert reading.notes[0].startswith("Page 2: skipped")
    with pytest.raises(SightcastError, match=r"Page 2: .* scanned"):
        one(pdf_of(pages[0], picture(0, 0, 595, 842)))


def test_a_new_layout_is_shown_for_confirmation():
    with pytest.raises(UnconfirmedPageError, match="--printout matches") as asked:
        read(printout())
    (proof,) = asked.value.proofs
    assert (proof.values["Patient ID"], proof.values["Eye"]) == ("D1", "Left eye (OS)")
    assert proof.grids["Sensitivity"][-15, -3] == "<0"
    with pytest.raises(SightcastError, match="not read"):
        read(printout(), printout="differs")


def test_a_layout_is_the_same_for_any_patient_eye_and_stage():
    def layout(content):
        return read(content, printout="matches").layout

    severe = simulated_field(Eye.OD, loss_db=22)
    assert layout(printout()) == layout(printout(severe, **{"Patient ID:": "Another"}))
    assert layout(printout()) != layout(printout(simulated_field(pattern="10-2")))
    assert layout(printout()) != layout(pdf_of(drawing(texts_of(LEFT), "1 0 0 1 0 -20 cm")))


@pytest.mark.parametrize("implicit", [False, True])
def test_a_page_inside_dicom_gives_its_points(implicit):
    data = report(printout())
    test = one(saved(data, implicit=implicit))
    assert (test.points, test.md, test.uid) == (LEFT.points, LEFT.md, data.SOPInstanceUID)
    data.remove_private_tags()
    assert one(saved(data)).points == LEFT.points
    with pytest.raises(UnconfirmedPageError):
        read(saved(data))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"PatientID": "D2"}, "Patient ID"),
        ({"PatientName": "Other^Person"}, "Name"),
        ({"PatientBirthDate": "19600214"}, "Birth date"),
        ({"PatientSex": "M"}, "Sex"),
        ({"StudyDate": "20240313"}, "Date"),
        ({"eye": "R"}, "Eye"),
        ({"field": replace(LEFT, md=LEFT.md + 0.1)}, "MD"),
    ],
)
def test_a_page_that_contradicts_its_tags_is_refused(changes, named):
    with pytest.raises(SightcastError, match=f"disagree. {named}"):
        one(saved(report(printout(), **changes)))


def test_the_tags_still_give_the_indices_of_a_page_that_is_not_read():
    for document, answer, reason in (
        (pdf_of(picture(0, 0, 595, 842)), None, "scanned"),
        (changed(("db", 9, 9), None), None, "exactly one number"),
        (printout(), "differs", "not read"),
    ):
        reading = read(saved(report(document)), printout=answer)
        assert (reading.tests[0].test.md, reading.tests[0].test.points) == (LEFT.md, ())
        assert reason in reading.notes[0]


def test_another_report_inside_dicom_holds_no_test():
    data = report(page([Text(50, 700, "Macular thickness")]))
    data.remove_private_tags()
    with pytest.raises(NoTestError):
        read(saved(data))


def test_a_size_v_page_has_only_sensitivities():
    points = tuple(Point(*point[:3]) for point in LEFT.points)
    test = one(printout(Field(Eye.OS, points, None), **{"Stimulus:": "V, White"}))
    assert (test.protocol, test.points, test.md) == ("24-2 size V", points, None)
