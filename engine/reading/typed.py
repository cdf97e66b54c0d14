"""Tests and patients typed into a form. They pass the same checks as a file's rows."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from engine.errors import AmbiguousError, SightcastError
from engine.importers import cells, dates
from engine.importers.columns import LABELS
from engine.importers.contrast_table import read_contrast
from engine.importers.field_table import read_fields
from engine.importers.histograms import read_histograms
from engine.importers.reading import Answers, Reading, refuse
from engine.importers.rows import RowReader
from engine.importers.table import table_of
from engine.importers.value_table import read_values
from engine.importers.wavefront_table import read_wavefronts
from engine.measurements import (
    ContrastTest,
    Event,
    EventKind,
    FieldTest,
    Histogram,
    Person,
    Test,
    WavefrontTest,
)
from engine.summary import raised

TRIAL_COLUMNS = ("frequency", "contrast", "correct")
VALUE_COLUMNS = ("frequency", "log_cs", "sd")

Form = Mapping[str, str]

_AMBIGUOUS_DATE = "That date reads in more than one way. Write it like 2024-03-31 or 31 Mar 2024."
_ANSWERS = Answers(md_loss="negative", contrast_unit="fraction", zernike_order="osa")


def typed_person(form: Form, notes: str) -> Person:
    reader = _reader([form], filled=["patient"])
    with reader.checking(row := reader.table.rows[0]):
        reader.patient(row)
    _refuse_faults(reader)
    return replace(next(iter(reader.people.values())), notes=notes.replace("\0", "").strip())


def typed_event(form: Form, *, new_baseline: bool) -> Event:
    reader = _reader([form], filled=["eye", _time_column(form)])
    with reader.checking(row := reader.table.rows[0]):
        note = reader.optional(row, "note", cells.text) or ""
        event = Event(
            EventKind(form["event"]), reader.eye(row), reader.when(row), note, new_baseline
        )
    _refuse_faults(reader)
    return event


def typed_future_date(text: str) -> dt.date:
    reader = _reader([{"date": text}], filled=["date"])
    with reader.checking(row := reader.table.rows[0]):
        date = reader.when(row, future=True).date
    _refuse_faults(reader)
    if date is None or date <= dt.date.today():
        raise SightcastError("Give a date in the future.")
    return date


def typed_answer(option: str, text: str) -> str | float:
    """For a question's blank."""
    parsers: dict[str, Callable[[str], str | float]] = {
        "patient_id": cells.patient_id,
        "visit_months": cells.VISIT_MONTHS,
        "alternatives": cells.alternatives,
        "pupil_mm": cells.PUPIL,
    }
    try:
        if option == "baseline_date":
            return str(dates.past_date(text, dates.settle_order([(1, text)], None)))
        return parsers[option](text.strip())
    except cells.BadValueError as error:
        raise SightcastError(f"“{text}” {error}.") from error
    except AmbiguousError as error:
        raise SightcastError(_AMBIGUOUS_DATE) from error


def typed_histograms(name: str, bins: Sequence[Sequence[str]]) -> list[Histogram]:
    if not bins:
        raise SightcastError("Enter the histogram's bins.")
    table = table_of([dict(zip(("from", "to", "count"), row, strict=True)) for row in bins])
    try:
        return read_histograms(table, name)
    except SightcastError as error:
        raise SightcastError(str(error).replace("Line ", "Row ")) from error


def typed_field_test(form: Form) -> Test:
    return _one_test(read_fields, [form], ["eye", _time_column(form), "md"])


def typed_contrast_test(form: Form, trials: Sequence[Sequence[str]]) -> Test:
    if not trials:
        raise SightcastError("Enter at least one response.")
    rows = [{**form, **dict(zip(TRIAL_COLUMNS, trial, strict=True))} for trial in trials]
    return _one_test(read_contrast, rows, ["eye", _time_column(form), "alternatives"])


def typed_value_test(form: Form, columns: Sequence[str], values: Sequence[Sequence[str]]) -> Test:
    if not values:
        raise SightcastError("Enter at least one value.")
    rows = [{**form, **dict(zip(columns, row, strict=True))} for row in values]
    return _one_test(read_values, rows, ["eye", _time_column(form)])


def typed_wavefront_test(form: Form, modes: Sequence[Sequence[str]]) -> Test:
    """`modes` holds rows of an OSA index and its coefficient in µm."""
    values = {f"z{mode.strip().casefold().removeprefix('z')}": value for mode, value in modes}
    if not modes or len(values) < len(modes) or not all(n[1:].isdecimal() for n in values):
        raise SightcastError("Enter each mode once, by its OSA index.")
    return _one_test(read_wavefronts, [{**form, **values}], ["eye", "pupil"])


def form_of(test: Test) -> dict[str, str]:
    """The text that, typed in, would give this test."""
    values: dict[str, object] = {"eye": test.eye, **vars(test.when)}
    if isinstance(test, FieldTest):
        values |= {"md": test.md, "psd": test.psd, "iop": test.iop}
        values |= {"pattern": test.protocol, "strategy": test.strategy}
        for name in ("false_positives", "false_negatives", "fixation_losses"):
            values[name] = None if (rate := getattr(test, name)) is None else 100 * rate
    elif isinstance(test, WavefrontTest):
        values |= {"pupil": test.pupil_mm, "refraction": test.refraction, "test": test.label}
    else:
        values |= {"protocol": test.protocol, "alternatives": test.alternatives}
        values |= {"condition": test.condition, "test": test.label, "arm": test.arm}
    return {name: _text(value) for name, value in values.items() if value not in (None, "")}


def trials_of(test: ContrastTest) -> list[tuple[str, str, str]]:
    return [(_text(f), _text(c), "1" if correct else "0") for f, c, correct in test.trials]


def values_of(test: ContrastTest) -> list[tuple[str, str, str]]:
    return [(_text(f), _text(log_cs), _text(sd) if sd else "") for f, log_cs, sd in test.values]


def _text(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _one_test(
    read: Callable[[RowReader], Reading], rows: Sequence[Form], filled: list[str]
) -> Test:
    reader = _reader([{**row, "patient": "-"} for row in rows], filled)
    try:
        return read(reader).tests[0].test
    finally:
        _refuse_faults(reader)


def _time_column(form: Form) -> str:
    return next(name for name in ("date", "years", "test", "age") if name in form)


def _reader(forms: Sequence[Form], filled: Sequence[str] = ()) -> RowReader:
    for name in filled:
        if not forms[0][name].strip():
            raise SightcastError(f"{LABELS[name]} is needed.")
    try:
        return RowReader(table_of(forms), _ANSWERS)
    except AmbiguousError as error:
        raise SightcastError(_AMBIGUOUS_DATE) from error


def _refuse_faults(reader: RowReader) -> None:
    """In a form, a bad optional value is put right rather than dropped."""
    dropped = [note.replace(", and was left out", "") for note in reader.notes if "left" in note]
    faults = []
    for fault in reader.problems + dropped:
        line, _, text = fault.removeprefix("Line ").partition(": ")
        of_trial = text.startswith(tuple(LABELS[name] for name in (*TRIAL_COLUMNS, *VALUE_COLUMNS)))
        faults.append(f"Row {line}: {text}" if of_trial else raised(text))
    refuse(list(dict.fromkeys(faults)))
