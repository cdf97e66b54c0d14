"""Contrast tests typed into a form."""

from collections.abc import Sequence

from engine.errors import SightcastError
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.readers.reader import TRIAL_COLUMNS, ContrastReader
from engine.kinds.contrast.readers.trial_table import read_contrast
from engine.kinds.contrast.readers.value_table import read_values
from engine.measurements import Measurement
from engine.reading.answers import Answers
from engine.reading.columns import Vocabulary
from engine.reading.typed import Form, as_text, one_test, texts_of, time_column

VALUE_COLUMNS = ("frequency", "log_cs", "sd")

_LABELS = Vocabulary(ContrastReader.columns).labels
_ANSWERS = Answers(contrast_unit="fraction")


def typed_contrast_test(form: Form, trials: Sequence[Sequence[str]]) -> Measurement:
    if not trials:
        raise SightcastError("Enter at least one response.")
    rows = [{**form, **dict(zip(TRIAL_COLUMNS, trial, strict=True))} for trial in trials]
    needed = ["eye", time_column(form), "alternatives"]
    return one_test(read_contrast, rows, needed, _LABELS, _ANSWERS, TRIAL_COLUMNS)


def typed_value_test(
    form: Form, columns: Sequence[str], values: Sequence[Sequence[str]]
) -> Measurement:
    if not values:
        raise SightcastError("Enter at least one value.")
    rows = [{**form, **dict(zip(columns, row, strict=True))} for row in values]
    return one_test(read_values, rows, ["eye", time_column(form)], _LABELS, _ANSWERS, VALUE_COLUMNS)


def typed_score(form: Form) -> Measurement:
    """For a chart that gives one score."""
    return one_test(read_values, [form], ["eye", time_column(form), "log_cs"], _LABELS, _ANSWERS)


def form_of(test: ContrastTest) -> dict[str, str]:
    values = {"protocol": test.protocol, "alternatives": test.alternatives, "arm": test.arm}
    score = {"log_cs": test.values[0].log_cs} if test.chart else {}
    return texts_of(test, values | score | {"condition": test.condition, "test": test.label})


def trials_of(test: ContrastTest) -> list[tuple[str, str, str]]:
    return [(as_text(f), as_text(c), "1" if correct else "0") for f, c, correct in test.trials]


def values_of(test: ContrastTest) -> list[tuple[str, str, str]]:
    return [(as_text(f), as_text(cs), as_text(sd) if sd else "") for f, cs, sd in test.values]
