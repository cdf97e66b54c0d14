"""Finds the events that a patient's tests cannot be timed against."""

from collections.abc import Iterable
from typing import NamedTuple

from engine.kinds.registry import KINDS
from engine.measurements import Event, Eye
from engine.reading.identity import TIMED_BY
from engine.records import stored_tests
from engine.records.database import Connection
from engine.summary import moment


class Untimed(NamedTuple):
    """An event that has a date where an eye's tests have only years from baseline, or the like."""

    event: Event
    tests_basis: str
    wholly: bool  # whether that is true of every series that it concerns

    def __str__(self) -> str:
        event = self.event
        return (
            f"the event “{event.kind}” ({event.eye}, {moment(event.when)}) has "
            f"{TIMED_BY[str(event.when.basis)]}, but that eye's tests have "
            f"{TIMED_BY[self.tests_basis]}, so it cannot be placed among them"
        )


def untimed_events(db: Connection, patient_key: int, events: Iterable[Event]) -> list[Untimed]:
    if not (events := list(events)):
        return []
    clocks = {
        (one.test.eye, str(one.test.basis))
        for kind in KINDS
        if kind.follows_events
        for one in stored_tests.intact(db, patient_key, kind.test_type)[0]
        if one.test.basis != "test"  # a test with only a label has no clock
    }
    found = []
    for event in events:
        bases = {basis for eye, basis in clocks if event.eye in (eye, Eye.OU)}
        if others := bases - {event.when.basis}:
            found.append(Untimed(event, min(others), others == bases))
    return found
