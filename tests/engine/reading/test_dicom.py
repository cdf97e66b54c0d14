"""Our walk through a DICOM file finds what pydicom finds."""

import io

import pydicom
import pytest
from pydicom.uid import ExplicitVRBigEndian, JPEGBaseline8Bit

from engine.errors import SightcastError
from engine.reading.documents.dicom import read_data_set
from tests.devices import CASES, item, saved, static_perimetry


def assert_alike(ours, theirs):
    for element in theirs:
        if not element.keyword or element.VM > 1:
            continue
        if element.VR == "SQ":
            for one, other in zip(ours.items(element.keyword), element.value, strict=True):
                assert_alike(one, other)
        elif element.VR == "OB":
            assert ours.content(element.keyword) == element.value
        elif element.VR in ("FL", "FD", "US", "DS", "IS"):
            assert ours.number(element.keyword) == element.value
        else:
            assert ours.text(element.keyword) == str(element.value)


def compare(content):
    theirs = pydicom.dcmread(io.BytesIO(content), force=True)
    assert len(theirs) > 5
    assert_alike(read_data_set(content), theirs)


@pytest.mark.parametrize("undefined_lengths", [False, True])
@pytest.mark.parametrize(
    "syntax",
    [{}, {"implicit": True}, {"deflated": True}, {"preamble": False, "implicit": True}],
    ids=str,
)
def test_every_syntax(syntax, undefined_lengths):
    compare(saved(static_perimetry(), undefined_lengths=undefined_lengths, **syntax))


def test_big_endian():
    data, file = static_perimetry(), io.BytesIO()
    data.ensure_file_meta()
    data.file_meta.TransferSyntaxUID = ExplicitVRBigEndian
    pydicom.dcmwrite(file, data, enforce_file_format=True)
    compare(file.getvalue())


def test_the_cases():
    for file in CASES.glob("*.dcm"):
        compare(file.read_bytes())


def test_compressed_pixels_are_passed_over():
    data, file = static_perimetry(), io.BytesIO()
    data.add_new("PixelData", "OB", pydicom.encaps.encapsulate([b"\xfe\xff\xdd\xe0 a frame"]))
    data.ensure_file_meta()
    data.file_meta.TransferSyntaxUID = JPEGBaseline8Bit
    pydicom.dcmwrite(file, data, enforce_file_format=True)
    assert read_data_set(file.getvalue()).text("PatientID") == "D1"


@pytest.mark.parametrize(
    ("character_set", "written", "name"),
    [
        ("ISO_IR 100", "Müller^Simulée^B", "Simulée Müller"),
        ("ISO_IR 144", "Тестова^Анна", "Анна Тестова"),
        (["", "ISO 2022 IR 87"], "Yamada^Hanako=山田^花子", "Hanako Yamada"),
        (["", "ISO 2022 IR 87"], "=山田^花子=やまだ^はなこ", "山田 花子"),
        ("ISO_IR 192", "^=^=やまだ^はなこ", "やまだ はなこ"),
        ("GB18030", "王^小东", "王 小东"),
        ("ISO_IR 192", "", ""),
    ],
)
def test_a_name_in_any_script_and_form(character_set, written, name):
    content = saved(static_perimetry(SpecificCharacterSet=character_set, PatientName=written))
    assert read_data_set(content).patient_name() == name


def test_endless_nesting_is_damage():
    nested = b"\x40\x00\x60\x02\xff\xff\xff\xff\xfe\xff\x00\xe0\xff\xff\xff\xff" * 5000
    with pytest.raises(SightcastError, match="damaged"):
        read_data_set(saved(item(SOPClassUID="1.2"), implicit=True, preamble=False) + nested)
