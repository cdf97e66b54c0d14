import pytest

from engine.errors import SightcastError
from engine.kinds.contrast.measurement import Value
from tests.support import read

SCORES = "patient,eye,date,row,score\n1,OD,2020-05-20,A,5\n1,OD,2020-05-20,d,s\n"


@pytest.mark.parametrize(
    "text",
    [
        SCORES,
        "patient,eye,date,frequency,score\n1,OD,2020-05-20,18,S\n1,OD,2020-05-20,3,5\n",
        "patient;eye;date;cpd;Log CS;protocol\n"
        "1;R;2020-05-20;3;1,63;CSV 1000E\n1;R;2020-05-20;18;0,17;CSV-1000\n",
    ],
)
def test_chart_scores_in_any_usual_form(text):
    (found,) = read(text).tests
    assert (found.test.protocol, found.test.values) == (
        "csv-1000",
        (Value(3, 1.63), Value(18, 0.17)),
    )


def test_each_device_has_a_protocol_of_its_own_apart_from_trials():
    rows = "".join(f"1,OD,1,3,1.4,{name}\n" for name in ("qCSF", "Other", ""))
    tests = read(f"patient,eye,test,frequency,log_cs,protocol\n{rows}").tests
    assert [found.test.protocol for found in tests] == [
        "qcsf values",
        "other values",
        "device values",
    ]


@pytest.mark.parametrize(
    ("row", "reason"), [("B,9", "not a CSV-1000 score"), ("E,3", "not a"), ("A,6", "another value")]
)
def test_a_bad_score_refuses_the_file(row, reason):
    with pytest.raises(SightcastError, match=f"Line 4: .*{reason}"):
        read(f"{SCORES}1,OD,2020-05-20,{row}\n")


def test_linear_sensitivity_is_not_taken_for_its_logarithm():
    with pytest.raises(SightcastError, match="outside"):
        read("patient,eye,test,frequency,log_cs\n1,OD,1,3,42\n")
