"""Shares Python's interpreter between the window's thread and the workers."""

import gc
import sys
import time

from PySide6.QtCore import QObject, QTimer

_SWITCH_SECONDS = 0.0005  # how long a worker may keep the window waiting for the interpreter
_YOUNG_MS = 100
_FULL_SECONDS, _LONGEST_DELAY_SECONDS = 60, 3600
_LIBRARY_MODULES = 50
_BULK_BLOCKS = 500_000  # Growth beyond this means that a large file or table is in memory.


class SharedInterpreter(QObject):
    """Collects garbage on the window's thread only, and in small pieces, until it is stopped.

    Python would collect on whichever thread allocates, and so could destroy a Qt object on a
    worker, or in the middle of a call that uses it. Either can crash the program.
    """

    def __init__(self) -> None:
        super().__init__()
        self._usual_switch = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.disable()
        self._freeze()
        self._note_full_collection()
        self._timer = QTimer(self, interval=_YOUNG_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def stop(self) -> None:
        """Call it once the workers have ended."""
        self._timer.stop()
        gc.unfreeze()
        gc.collect()
        gc.enable()
        sys.setswitchinterval(self._usual_switch)

    def _collect(self) -> None:
        """A full collection takes as long as memory is large, so it waits for bulk work to end."""
        if gc.get_count()[0] < gc.get_threshold()[0]:
            return
        waited = time.monotonic() - self._collected_at
        if waited > _LONGEST_DELAY_SECONDS or (
            waited > _FULL_SECONDS and sys.getallocatedblocks() < self._blocks + _BULK_BLOCKS
        ):
            gc.collect()
            self._note_full_collection()
        else:
            gc.collect(1)
        if len(sys.modules) > self._modules + _LIBRARY_MODULES:
            self._freeze()

    def _freeze(self) -> None:
        """Libraries make up most of memory and are never garbage, so they need not be searched."""
        gc.freeze()
        self._modules = len(sys.modules)

    def _note_full_collection(self) -> None:
        self._collected_at, self._blocks = time.monotonic(), sys.getallocatedblocks()
