"""The order of tests that have a label in place of a time."""

import re
from collections.abc import Iterable

from engine.measurements.basics import fold, natural_order

_EARLY = re.compile(r"pre|base|before|screen|first|initial|test$")
_LATE = re.compile(r"post|after|final|last|follow|retest")


def label_order(label: str) -> str:
    """A sort key: baseline and pre come first, post comes last, and numbers count up."""
    text = fold(label)
    return f"{0 if _EARLY.match(text) else 2 if _LATE.match(text) else 1} {natural_order(label)}"


def labels_give_order(labels: Iterable[str]) -> bool:
    """Not where words alone would decide it, as between "week 6" and "month 1"."""
    wordings = {re.sub(r"[\d\W_]+", "", key[2:]) + key[0] for key in map(label_order, labels)}
    return len(wordings) == len({wording[-1] for wording in wordings})
