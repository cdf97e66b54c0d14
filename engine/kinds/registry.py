"""The list of kinds of test. No other module outside their own folders names one."""

from collections.abc import Sequence
from functools import cache

from engine.errors import SightcastError
from engine.kinds.contrast.kind import CONTRAST
from engine.kinds.demo import Case
from engine.kinds.fields.kind import FIELDS
from engine.kinds.interface import Kind
from engine.kinds.links.optics_and_contrast import with_contrast_losses
from engine.kinds.view import AnyView
from engine.kinds.wavefront.kind import WAVEFRONT
from engine.reading.events import EventReader
from engine.reading.readers import Readers
from engine.summary import in_words

# In the order of their tabs, and of their analysis. The quickest to analyse comes first.
KINDS: list[Kind] = [FIELDS, CONTRAST, WAVEFRONT]


def kind_named(name: str) -> Kind:
    for kind in KINDS:
        if kind.name == name:
            return kind
    names = in_words((kind.name for kind in KINDS), "or")
    raise SightcastError(f"The kind of test must be {names}, not {name}.")


def kind_with_table(table: str) -> Kind:
    for kind in KINDS:
        if table in kind.tables:
            return kind
    names = in_words((name for kind in KINDS for name in kind.tables), "or")
    raise SightcastError(f"The table must be {names}, not {table}.")


def readers() -> Readers:
    """Reads a file of any kind."""
    return _readers_of(tuple(KINDS))


def linked(views: Sequence[AnyView]) -> list[AnyView]:
    """Tells each of one patient's views what their other tests add to it."""
    return with_contrast_losses([view.among(views) for view in views])


def demo_cases() -> list[Case]:
    from engine.kinds.links.demo import CASES

    every = [*CASES, *(case for kind in KINDS for case in kind.demo_cases())]
    return sorted(every, key=lambda case: case.number)


@cache
def _readers_of(kinds: tuple[Kind, ...]) -> Readers:
    return Readers([*(kind.reader for kind in kinds), EventReader()])
