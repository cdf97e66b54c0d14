"""The plain objects that every part shares: patients, tests, events and series of tests."""

from engine.measurements.basics import DAYS_PER_YEAR, Eye, Kind, Person, When, fold, natural_order
from engine.measurements.histogram import RATE_LIMIT_DB_PER_YEAR, Histogram
from engine.measurements.series import Entry, Event, EventKind, Series, SeriesKey, group_series
from engine.measurements.tests import (
    HIGHEST_PLAUSIBLE_MD,
    LETTER_ALTERNATIVES,
    LETTERS,
    NOT_SEEN,
    QCSF_VALUES,
    STANDARD_PATTERN,
    ContrastTest,
    FieldTest,
    MdSource,
    Point,
    Test,
    Trial,
    Value,
)

__all__ = [
    "DAYS_PER_YEAR",
    "HIGHEST_PLAUSIBLE_MD",
    "LETTERS",
    "LETTER_ALTERNATIVES",
    "NOT_SEEN",
    "QCSF_VALUES",
    "RATE_LIMIT_DB_PER_YEAR",
    "STANDARD_PATTERN",
    "ContrastTest",
    "Entry",
    "Event",
    "EventKind",
    "Eye",
    "FieldTest",
    "Histogram",
    "Kind",
    "MdSource",
    "Person",
    "Point",
    "Series",
    "SeriesKey",
    "Test",
    "Trial",
    "Value",
    "When",
    "fold",
    "group_series",
    "natural_order",
]
