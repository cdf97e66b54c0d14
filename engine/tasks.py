"""Long work as generators, which report their progress and can be cancelled.

A task yields its progress whenever it can be interrupted, and returns its result. Closing the
generator cancels it: its `finally` blocks stop whatever Stan processes it started. Work that
cannot yield, such as reading one large file, calls `checkpoint` in its loops instead.
"""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from threading import Event
from typing import TypeAlias, TypeVar

T = TypeVar("T")
U = TypeVar("U")

POLL_SECONDS = 0.01
_LONGEST_PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class Progress:
    label: str  # never holds patient data
    fraction: float
    waiting: bool = False  # another process is doing the work, so the driver may sleep
    milestone: bool = False  # part of the result has just been stored, and can be shown


Task: TypeAlias = Generator[Progress, None, T]


class Cancelled(BaseException):
    """Unwinds a task that was cancelled between its yields, which rolls back its transaction."""


_signals: ContextVar[tuple[Event, Event | None] | None] = ContextVar("signals", default=None)


@contextmanager
def stopped_by(stop: Event, go_ahead: Event | None = None) -> Iterator[None]:
    """Inside this, `checkpoint` raises `Cancelled` once any thread has set `stop`.

    It also pauses briefly while `go_ahead` is clear, which leaves the interpreter to other threads.
    """
    token = _signals.set((stop, go_ahead))
    try:
        yield
    finally:
        _signals.reset(token)


def checkpoint() -> None:
    if signals := _signals.get():
        stop, go_ahead = signals
        if go_ahead and not (go_ahead.is_set() or go_ahead.wait(_LONGEST_PAUSE_SECONDS)):
            go_ahead.set()  # Whoever cleared it may be waiting for this very task.
        if stop.is_set():
            raise Cancelled


def run(task: Task[T], on_progress: Callable[[Progress], None] | None = None) -> T:
    """Drives a task to its end on this thread."""
    with closing(task):
        while True:
            try:
                progress = next(task)
            except StopIteration as finished:
                return finished.value
            if on_progress:
                on_progress(progress)
            if progress.waiting:
                time.sleep(POLL_SECONDS)


def part(task: Task[T], index: int, count: float, label: str | None = None) -> Task[T]:
    """Reports a task as one of `count` equal parts of a larger one."""
    with closing(task):
        while True:
            try:
                progress = next(task)
            except StopIteration as finished:
                return finished.value
            fraction = (index + progress.fraction) / count
            yield replace(progress, fraction=fraction, label=label or progress.label)


def then(first: Task[T], second: Callable[[T], Task[U]]) -> Task[U]:
    return (yield from second((yield from first)))


def at_once(work: Callable[[], T]) -> Task[T]:
    """Quick work, where a task is expected."""
    yield from ()
    return work()
