"""A patient's tests. Only what files and people said is stored, and the rest is derived."""

from engine.records.stored_tests.copies import Displacement, StoredTest, copy_groups
from engine.records.stored_tests.reading import (
    Damaged,
    HistoryStep,
    damaged,
    entries,
    history,
    intact,
    original,
    with_uid,
)
from engine.records.stored_tests.writing import (
    Origin,
    Version,
    add,
    decide,
    displace,
    mark_baseline,
    remove,
    restate,
    revise,
    support,
)

__all__ = [
    "Damaged",
    "Displacement",
    "HistoryStep",
    "Origin",
    "StoredTest",
    "Version",
    "add",
    "copy_groups",
    "damaged",
    "decide",
    "displace",
    "entries",
    "history",
    "intact",
    "mark_baseline",
    "original",
    "remove",
    "restate",
    "revise",
    "support",
    "with_uid",
]
