import datetime as dt
from dataclasses import replace

import pytest

from engine.errors import SightcastError
from engine.kinds.contrast.measurement import ContrastTest, Trial
from engine.kinds.contrast.readers import typed as typed_contrast
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.readers import typed as typed_fields
from engine.measurements import Eye, When

FIELD = FieldTest(
    Eye.OS,
    When(dt.date(2020, 3, 4), dt.time(9, 30), age=70.2),
    -3.456,
    "Octopus 24-2 size V",
    psd=2.5,
    false_positives=0.005,
    fixation_losses=0.142857,
    strategy="TOP",
)


@pytest.mark.parametrize("test", [FIELD, replace(FIELD, when=When(years=0.0), protocol="10-2")])
def test_a_field_form_left_alone_gives_the_same_test(test):
    assert typed_fields.typed_field_test(typed_fields.form_of(test)) == test


def test_a_contrast_form_left_alone_gives_the_same_test():
    trials = (Trial(0.5, 0.0161354, False), Trial(11, 1, True))
    test = ContrastTest(Eye.OU, When(age=30.0), trials, "2-choice", 2, "glare", "7")
    assert (
        typed_contrast.typed_contrast_test(
            typed_contrast.form_of(test), typed_contrast.trials_of(test)
        )
        == test
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"eye": ""}, "Eye is needed."),
        ({"md": "99"}, "MD (dB) “99” is outside -40 to 20 dB."),
        ({"iop": "400"}, "IOP (mmHg) “400” is outside 1 to 90 mmHg."),
        ({"date": "3/4/2020"}, "That date reads in more than one way."),
    ],
)
def test_a_form_says_what_to_put_right(change, message):
    with pytest.raises(SightcastError) as refusal:
        typed_fields.typed_field_test(typed_fields.form_of(FIELD) | change)
    assert str(refusal.value).startswith(message)
