"""Damaged files give a test or a clear refusal, and never any other failure.

SIGHTCAST_FUZZ sets the number of damaged copies of each sample, for a longer run.
"""

import os
import random
import re

import pytest

from engine.errors import SightcastError
from tests.devices import CASES, eyesuite_line, forum_dump, humphrey_xml, saved, static_perimetry
from tests.printouts import drawing, pdf_of, simulated_field, texts_of
from tests.support import read

COPIES = int(os.environ.get("SIGHTCAST_FUZZ", "40"))
ODD_VALUES = [
    b"",
    b"0",
    b"-1",
    b"999999",
    b"1e999",
    b"nan",
    b"x",
    "é٣²".encode(),
    b"9" * 5000,
    b"\\",
]
ODD_BYTES = [
    b"\0\0\0\0",
    b"\xff\xff\xff\xff",
    b"\0\0\xc0\x7f",
    b"\0\0\x80\x7f",
    b"SQ\0\0",
    b"UN\0\0",
]


def opv(**options):
    return saved(static_perimetry(SOPInstanceUID="2.25.1"), **options)


SAMPLES = {
    "explicit": opv,
    "implicit": lambda: opv(implicit=True),
    "deflated": lambda: opv(deflated=True),
    "undefined lengths": lambda: opv(undefined_lengths=True),
    "report": (CASES / "sfa_in_dicom.dcm").read_bytes,
    "pdf": (CASES / "sfa.pdf").read_bytes,
    "hfa export": (CASES / "hfa_export_two_patients.xml").read_bytes,
    "psychopy": (CASES / "psychopy_staircase.csv").read_bytes,
    "forum": lambda: forum_dump(static_perimetry(SOPInstanceUID="2.25.1")).encode(),
    "emr": lambda: humphrey_xml().encode(),
    "eyesuite": lambda: (eyesuite_line("E1") + eyesuite_line("E2")).encode(),
}


def damaged(content, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        # Most of what differs from one file to the next is near its start.
        at = rng.randrange(min(len(content), rng.choice([1200, len(content)])) or 1)
        value = re.compile(rb"(?<=[>;,(\"])[^<>;,()\"]+(?=</|[;,)\"])").search(content, at)
        start, end = value.span() if value else (at, at)
        content = rng.choice(
            [
                content[:at],
                content[:at] + rng.randbytes(1) + content[at + 1 :],
                content[:at] + rng.choice(ODD_BYTES) + content[at + 4 :],
                content[:at] + content[at + rng.randrange(200) :],
                content[:at] + content[max(at - rng.randrange(200), 0) :],
                *[content[:start] + rng.choice(ODD_VALUES) + content[end:]] * 3,
            ]
        )
    return content


def refusal(content):
    try:
        read(content, printout="matches", eye="OD", alternatives=2)
    except SightcastError as error:
        return str(error)
    return None


def assert_clear(refusals):
    assert any(refusals)
    for text in filter(None, refusals):
        assert re.fullmatch(r"[A-Z“].{10,3000}[.”]", text, re.DOTALL), text
        assert not re.search(r"Error|Traceback|\bNone\b", text), text


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_file_is_read_or_clearly_refused(sample):
    content, rng = SAMPLES[sample](), random.Random(sample)
    assert refusal(content) is None
    assert_clear([refusal(damaged(content, rng)) for _ in range(COPIES)])


def test_a_page_with_damaged_text_is_read_or_clearly_refused():
    """The PDF around the text stays sound, so that the damage reaches our own reader."""
    texts, rng = texts_of(simulated_field()), random.Random(0)
    odd = [value.decode("cp1252", "ignore")[:300].replace("\\", "/") for value in ODD_VALUES]

    def page():
        altered = list(texts)
        for _ in range(rng.choice([1, 2, 5])):
            index = rng.randrange(rng.choice([60, len(texts)]))
            altered[index] = altered[index]._replace(
                **rng.choice(
                    [
                        {"words": rng.choice([*odd, rng.choice(texts).words])},
                        {"x": rng.choice(texts).x},
                        {"y": rng.choice(texts).y},
                        {"size": rng.choice([0, 0.01, 90, -6])},
                    ]
                )
            )
        return pdf_of(drawing(altered))

    assert_clear([refusal(page()) for _ in range(COPIES // 2)])
