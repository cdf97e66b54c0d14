import csv
import datetime as dt
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import AmbiguousError, SightcastError
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Eye, When
from engine.reading import table
from engine.reading.cells import is_no_id
from tests.support import read

CLEAN = (
    "patient,name,eye,date,md,iop\n"
    "007,Zoë Müller,OD,2021-03-14,-1.5,17\n"
    "007,Zoë Müller,OS,2021-04-03,-12.25,\n"
)


def content_of(reading):
    return reading.people, {(found.patient_id, found.test) for found in reading.tests}


def one(row, header="patient,eye,date,md", **answers):
    return read(f"{header}\n{row}\n", **answers).tests[0].test


def test_a_clean_table():
    reading = read(CLEAN)
    assert reading.people["007"].name == "Zoë Müller"
    assert reading.tests[0].test == FieldTest(Eye.OD, When(dt.date(2021, 3, 14)), -1.5, iop=17)
    assert reading.tests[1].source.splitlines()[1] == CLEAN.splitlines()[2]


@pytest.mark.parametrize(
    "variant",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", ",,\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        "Eye clinic export\nDate,2024-01-01\n\n" + CLEAN,
        CLEAN + CLEAN,
        CLEAN.replace(",-", ",−"),
        CLEAN.replace("-1.5", "-1.5 dB"),
        CLEAN.replace("-1.5", "－１．５"),
        CLEAN.replace("patient,name,eye,date,md", "Patient ID,NAME,Eye,Test Date,MD (dB)"),
        CLEAN.replace("OD", "Right").replace("OS", "l"),
        CLEAN.replace("OD", "R.E.").replace("OS", "Left eye (OS)"),
        CLEAN.replace("2021-03-14", "14/03/2021").replace("2021-04-03", "03/04/2021"),
        CLEAN.replace("2021-03-14", "3/14/2021").replace("2021-04-03", "4/3/2021 12:00 AM"),
        CLEAN.replace("2021-03-14", "14-Mar-21").replace("2021-04-03", '"April 3rd, 2021"'),
        CLEAN.replace("2021-03-14", "20210314").replace("2021-04-03", "2021-04-03T00:00:00Z"),
        CLEAN.replace("25,\n", "25,NA\n"),
        CLEAN.replace("25,\n", "25,-1\n"),
        "ID," + CLEAN.replace("\n0", "\n5,0"),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(variant):
    assert content_of(read(variant)) == content_of(read(CLEAN))


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def test_a_workbook_reads_like_the_text_and_a_copied_sheet_adds_nothing():
    rows = [
        ["Export"],
        CLEAN.splitlines()[0].split(","),
        ["007", "Zoë Müller", "OD", dt.date(2021, 3, 14), -1.5, 17],
        ["007", "Zoë Müller", "OS", dt.datetime(2021, 4, 3), -12.25],
    ]
    assert content_of(read(workbook(rows))) == content_of(read(CLEAN))
    assert content_of(read(workbook(rows, rows))) == content_of(read(CLEAN))


def test_ids_stay_as_typed():
    ids = ["00123", "123", "NA", "12/34", "#5"]
    text = "patient,eye,years,md\n" + "".join(f"{i},OD,0,-1\n" for i in ids)
    assert list(read(text).people) == ids


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("1,OD,2021-05-20,99", "md “99” is outside -40 to 20 dB"),
        ("1,OD,2021-05-20,-1.2.3", "is not a number"),
        ("1,OD,2021-05-20,-1,1950-01-20,5", "more values than headings"),
        ("1,OD,2999-05-20,-1", "is in the future"),
        ("1,OD,2021-02-30,-1", "is not a date"),
        ("1,OD,44336,-1", "spreadsheet's day number"),
        ("1,OD,,-1", "date is empty"),
        ("1,OD,1940-05-20,-1", "before the patient's birth"),
        ("1,Right (OS),2021-05-20,-1", "is not an eye"),
        ("1.23457E+11,OD,2021-05-20,-1", "spreadsheet has rounded"),
    ],
)
def test_a_bad_row_is_named_with_its_line_and_reason(row, reason):
    with pytest.raises(SightcastError) as refusal:
        read(f"patient,eye,date,md,dob\n1,OD,2020-05-20 09:30,-1,1950-01-20\n\n{row}\n")
    assert str(refusal.value).startswith("Line 4: ")
    assert reason in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "empty"),
        (b"\x00\x01\x02\xff" * 9, "not a CSV"),
        (b"PK\x03\x04junk", "damaged"),
        ("a,b\n1,2\n", "unfamiliar, so its columns need naming"),
        ("1,2\n3,4\n", "No row of column headings"),
        ("patient,eye,date,md\n", "no rows"),
        ("patient,eye,md\n1,OD,-1\n", "no values for date or years or age"),
        ("patient,eye,date,md,MD\n1,OD,2020-01-20,-1,-2\n", "both hold md"),
        ("patient,eye,Age (months),md\n1,OD,20,-1\n", "must be in years"),
        ('patient,eye,years,md,name\n1,OD,0,-1,"A\n1,OD,1,-2,A\n', "Line 2 opens a quotation"),
        ("patient,eye,date,md\n1,OD,13/01/2020,-1\n1,OD,01/14/2020,-1\n", "different orders"),
        (
            "ID,Patient,eye,years,md\n1,A1,OD,0,-1\n2,A1,OD,1,-2\n2,A1,OD,2,-2\n",
            "may identify the patient",
        ),
        ("patient,eye,years,MD (mean defect)\n1,OD,0,4\n", "--md-loss positive"),
        ("patient,eye,years,md,pattern\n1,OD,0,-1,24-Feb\n", "turned into a date"),
    ],
)
def test_a_file_that_is_not_our_table_says_why(content, reason):
    with pytest.raises(SightcastError, match=reason):
        read(content)


def test_size_limits(write, monkeypatch):
    big = write(b"")
    with big.open("r+b") as file:
        file.truncate(table.LARGEST_BYTES + 1)
    with pytest.raises(SightcastError, match="limit of 50 MB"):
        table.read_bytes(big)
    with pytest.raises(SightcastError, match="1,000,000 rows"):
        read("patient,eye\n" + "1\n" * 1_000_001)
    monkeypatch.setattr("engine.reading.workbook.MOST_ROWS", 3)
    with pytest.raises(SightcastError, match="limit of 3 rows"):
        read(workbook([["x"]] * 5))
    monkeypatch.setattr("engine.reading.workbook.LARGEST_UNPACKED_BYTES", 2**20)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet.xml", bytes(2**21))
    with pytest.raises(SightcastError, match="unpacks"):
        read(packed.getvalue())


@pytest.mark.parametrize(
    ("row", "option", "answer", "expected"),
    [
        ("1,OD,03/04/2021,-1,", "date_order", "dmy", (Eye.OD, dt.date(2021, 4, 3), -1)),
        ("1,OD,03.04.2021,-1,", "date_order", "mdy", (Eye.OD, dt.date(2021, 3, 4), -1)),
        ("1,OD,21-03-14,-1,", "date_order", "ymd", (Eye.OD, dt.date(2021, 3, 14), -1)),
        ("1,0,2021-03-04,-1,", "eye_codes", "0-left", (Eye.OS, dt.date(2021, 3, 4), -1)),
        ("1,1,2021-03-04,-1,", "eye_codes", "0-left", (Eye.OD, dt.date(2021, 3, 4), -1)),
        ("1,OD,2021-03-04,4,G", "md_loss", "positive", (Eye.OD, dt.date(2021, 3, 4), -4)),
    ],
)
def test_an_ambiguous_file_asks_and_names_the_option(row, option, answer, expected):
    header = "patient,eye,date,md,pattern"
    with pytest.raises(AmbiguousError, match=f"--{option.replace('_', '-')} {answer}"):
        one(row, header)
    test = one(row, header, **{option: answer})
    assert (test.eye, test.when.date, test.md) == expected


def test_bad_optional_values_and_high_mds_are_kept_but_reported():
    reading = read("patient,eye,years,md,iop,psd\n1,OD,0,7.5,-1,high\n")
    assert reading.tests[0].test == FieldTest(Eye.OD, When(years=0), 7.5)
    assert len(reading.notes) == 3


@pytest.mark.parametrize("cells", [("15%", "0%"), ("15", "0"), ("0.15", "0"), ("3/20 XX", "0/12")])
def test_reliability_in_any_usual_unit(cells):
    text = "patient,eye,years,md,fp\n1,OD,0,-1,{}\n1,OD,1,-1,{}\n1,OD,2,-1,0/0\n".format(*cells)
    assert [found.test.false_positives for found in read(text).tests] == [0.15, 0, None]


def test_patterns_sizes_and_devices_are_separate_series():
    rows = ["Central 24-2,III,HFA", "10-2,,", "24-2,5,", "24-2,,Octopus 900", "24-2C,,"]
    rows += ["24-2 V,,", '24-2,"III, Blue",', "24-2,,Matrix", "24-2,,Room 2"]
    text = "patient,eye,years,md,pattern,size,device\n" + "".join(f"1,OD,0,-1,{r}\n" for r in rows)
    protocols = [found.test.protocol for found in read(text, md_loss="negative").tests]
    assert protocols == [
        "24-2",
        "10-2",
        "24-2 size V",
        "Octopus 24-2",
        "24-2C",
        "24-2 SWAP",
        "Matrix 24-2",
    ]


def test_two_tests_on_one_day_are_both_kept():
    assert len(read("patient,eye,date,md\n1,OD,2020-01-20,-1\n1,OD,2020-01-20,-2\n").tests) == 2


@given(
    st.lists(
        st.tuples(st.dates(dt.date(1990, 1, 1), dt.date(2020, 1, 1)), st.floats(-40, 20)),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
    st.text(
        st.characters(categories=["Lu", "Nd", "Po"], max_codepoint=255), min_size=1, max_size=9
    ).filter(lambda text: not is_no_id(text)),
)
def test_whatever_a_csv_writer_wrote_is_read_back(visits, delimiter, patient):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerows([["patient", "eye", "date", "md"], *([patient, "OS", *v] for v in visits)])
    kept = dict.fromkeys(["far_date", "many_tests", "swapped_dates"], "keep")
    reading = read(text.getvalue(), md_loss="negative", columns={"md": "md"}, **kept)
    found = {(f.patient_id, f.test.when.date, f.test.md) for f in reading.tests}
    assert found == {(patient, *visit) for visit in visits}


@given(st.binary(max_size=60), st.integers(0, len(CLEAN)))
def test_damage_gives_a_reading_or_a_plain_refusal(junk, place):
    try:
        assert read(CLEAN.encode()[:place] + junk + CLEAN.encode()[place:]).tests
    except SightcastError as refusal:
        assert str(refusal).endswith(".")  # noqa: PT017


def test_two_patients_of_one_name_stay_two():
    rows = "1,Sim Doe,OD,0,-1,24-2\n1,Sim Doe,OD,1,-1,10-2\n2,Sim Doe,OD,0,-14,24-2\n"
    reading = read(f"ID,Patient,Eye,Years,MD,Test\n{rows}")
    assert [(p.patient_id, p.name) for p in reading.people.values()] == [
        ("1", "Sim Doe"),
        ("2", "Sim Doe"),
    ]
    assert reading.tests[1].test.protocol == "10-2"


def test_a_workbooks_percent_cells_and_long_ids_are_not_misread():
    header = ["patient", "eye", "years", "md", "False positives (%)"]
    assert read(workbook([header, ["1", "OD", 0, -1, 0.33]])).tests[0].test.false_positives == 0.33
    with pytest.raises(SightcastError, match="rounded"):
        read(workbook([header, [1234567890123451, "OD", 0, -1, 3]]))
    trials = [
        ["patient", "eye", "test", "frequency", "Contrast (%)", "correct"],
        ["1", "OD", 1, 3, 0.25, 1],
    ]
    assert read(workbook(trials)).tests[0].test.trials[0].contrast == 0.0025
