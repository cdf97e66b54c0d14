"""Shares many analyses out between processes of low priority, one for each core.

Each worker is Sightcast itself, which opens the clinic as another workstation would. It is sent a
line of JSON with the clinic, then one for each chart, and answers each with one. The password of a
shared clinic goes only down that pipe.
"""

import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from engine import log
from engine.clinic.clinic import Clinic
from engine.files import sweep_scratch
from engine.records.charts import ChartKey
from engine.records.databases.postgres import Login
from engine.system import native
from engine.system.program import own_command, own_environment
from engine.tasks import Progress, Task, run

FLAG = "--analysis-worker"
CHARTS_FOR_A_WORKER = 50  # with fewer, starting it would take longer than its share of the work

Analyse: TypeAlias = Callable[[Clinic, ChartKey], Task[bool | None]]

_SECONDS_TO_STOP = 1.0


def on_every_core(clinic: Clinic, keys: Sequence[ChartKey]) -> Task[dict[ChartKey, bool]]:
    """Takes the charts in order, and returns whether each one that it finished has succeeded.

    It leaves out any that another process had claimed, or on which a worker stopped. The caller
    then does those itself, and so meets the error in its own words.
    """
    waiting, finished = deque(keys), dict[ChartKey, bool]()
    count = min(os.cpu_count() or 1, len(keys) // CHARTS_FOR_A_WORKER)
    workers: list[_Worker] = []
    try:
        with suppress(OSError):
            while len(workers) < count:
                workers.append(_Worker(clinic, waiting, finished))
        while any(worker.is_alive() and worker.process.poll() is None for worker in workers):
            yield Progress("Analysing", len(finished) / len(keys), waiting=True)
    finally:
        waiting.clear()
        for worker in workers:
            worker.process.terminate()
        for worker in workers:
            worker.end()
        if workers:  # On Windows, a process that is ended cannot clear up after itself.
            sweep_scratch(clinic.scratch)
    return finished


def serve(analyse: Analyse) -> None:
    """The whole life of a worker process. It ends when its pipe closes, however that happens."""
    folder, user, password = json.loads(sys.stdin.readline())
    with Clinic(Path(folder), login=Login(user, password)) as clinic:
        for line in sys.stdin:
            print(json.dumps(run(analyse(clinic, ChartKey(*json.loads(line))))), flush=True)


class _Worker(threading.Thread):
    """Feeds one process with charts."""

    def __init__(
        self, clinic: Clinic, waiting: deque[ChartKey], finished: dict[ChartKey, bool]
    ) -> None:
        super().__init__(daemon=True)
        self._opening = (str(clinic.folder), clinic.login.user, clinic.login.password)
        self._waiting, self._finished = waiting, finished
        self.process = subprocess.Popen(
            own_command(FLAG),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=own_environment(),
            creationflags=native.NO_WINDOW | native.LOW_PRIORITY,
            text=True,
        )
        native.give_way(self.process.pid)
        self.start()

    def run(self) -> None:
        orders, answers = self.process.stdin, self.process.stdout
        assert orders
        assert answers
        try:
            print(json.dumps(self._opening), file=orders, flush=True)
            while True:
                chart = self._waiting.popleft()
                print(json.dumps(chart), file=orders, flush=True)
                if (succeeded := json.loads(answers.readline())) is not None:
                    self._finished[chart] = succeeded
        except IndexError:  # there is no chart left
            pass
        except (OSError, ValueError):
            log.note("An analysis worker stopped with %d charts still waiting", len(self._waiting))

    def end(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_SECONDS_TO_STOP)
        self.process.kill()
        self.process.wait()
        self.join(_SECONDS_TO_STOP)
        # The console's host of a process that was ended as it started may keep the pipe open.
        if not self.is_alive():
            with suppress(OSError):
                self.process.communicate()
