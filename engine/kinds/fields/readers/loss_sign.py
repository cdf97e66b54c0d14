"""Whether a table's MDs have loss negative, as a Humphrey's do, or positive, as an Octopus's."""

import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence

from engine.errors import AmbiguousError, Question, SightcastError
from engine.kinds.fields.measurement import MD
from engine.kinds.fields.readers.values import decibels
from engine.measurements import fold
from engine.reading import cells
from engine.reading.rows import RowReader
from engine.reading.table import Row
from engine.tasks import checkpoint

_USUAL_MEDIAN_MD = 2.0  # no clinic's fields are typically better than this
_HIGH_MD = 2.5  # a healthy eye seldom does better
_OCTOPUS_WORDS = re.compile(r"octopus|eyesuite|(?<![a-z])s?lv(?![a-z])")


def are_defects(reader: RowReader, is_octopus: Callable[[Row], bool]) -> bool:
    """Whether the whole MD column has loss positive. Rows that name an Octopus go one by one."""
    table, answers = reader.table, reader.answers
    column = table.columns["md"]
    eyes: dict[tuple[str, str], list[float]] = defaultdict(list)
    has_octopus = False
    for row in table.rows:
        checkpoint()
        if is_octopus(row):
            has_octopus = True
        elif (md := cells.parsed(decibels, row["md"])) is not None and abs(md) <= -MD.low:
            eyes[row["patient"], row["eye"]].append(md)
    values = [md for own in eyes.values() for md in own]
    typical = statistics.median(values or [0])
    is_unfamiliar = "defect" in fold(column.heading) or column.unfamiliar
    if has_octopus and not is_unfamiliar:
        return False
    named = _OCTOPUS_WORDS.search(fold(" ".join([table.title, *table.headings])))
    seems_positive = len(values) > 2 and (
        typical > _USUAL_MEDIAN_MD
        or (table.from_sheet and (bool(named and typical > -1) or _run_high([*eyes.values()])))
    )
    seems_negative = typical < -_USUAL_MEDIAN_MD
    if "md_loss" in answers.remembered:
        if answers["md_loss"] == "positive":
            is_odd = _run_high([[-md for md in own] for own in eyes.values()])
        else:
            is_odd = typical > _USUAL_MEDIAN_MD
        if is_odd or (seems_negative and answers["md_loss"] == "positive"):
            raise _ask(reader, " An earlier table with these headings had it the other way.")
    if seems_negative and "defect" not in fold(column.heading):
        if answers.insisted("md_loss") == "positive":
            raise SightcastError("Loss was said to be positive, but this table's MDs are negative.")
        if not seems_positive:
            return False
    if is_unfamiliar or seems_positive:
        return loss_is_positive(reader)
    if answers["md_loss"] == "positive" and not answers.unasked("md_loss"):
        reader.notes.append(
            "Loss is read as negative here, since this file raised no doubt about it. If it is "
            "positive, undo the import and give the answer for this file alone."
        )
    return answers.unasked("md_loss") == "positive"


def _run_high(eyes: Sequence[Sequence[float]]) -> bool:
    """Whether the MDs are better than real fields are. Real cohorts have a few tests far above
    normal, from patients who press too eagerly, but these are rare and seldom recur in one eye."""
    values = [md for own in eyes for md in own]
    high, low = sum(md > _HIGH_MD for md in values), sum(md < -_HIGH_MD for md in values)
    if len(values) > 2 and high > low:
        if statistics.median(values) > 0 and high >= 0.04 * len(values):
            return True
        if high > max(2, 2 * low, 0.1 * len(values)):
            return True
    always_high = sum(
        len(own) > 2 and min(own) > 0 and statistics.median(own) > _HIGH_MD for own in eyes
    )
    return always_high > 0.02 * len(eyes)


def loss_is_positive(reader: RowReader) -> bool:
    if not reader.answers["md_loss"]:
        raise _ask(reader)
    return reader.answers["md_loss"] == "positive"


def _ask(reader: RowReader, more: str = "") -> AmbiguousError:
    text = (
        f"“{reader.table.columns['md'].heading}” may be a mean defect, as an Octopus prints it. "
        f"That has loss positive, the opposite sign to Humphrey's MD.{more}"
    )
    choices = {"positive": "loss is positive here", "negative": "loss is negative here"}
    return AmbiguousError(Question(text, "md_loss", choices))
