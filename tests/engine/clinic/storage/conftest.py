import io
import os
import sys
from collections import namedtuple

import pytest
import typer

from engine.errors import SightcastError
from gui.app.commands import command_line

Outcome = namedtuple("Outcome", "status output messages")


@pytest.fixture(scope="session")
def every_command():
    return typer.main.get_command(command_line())


@pytest.fixture
def command(every_command, monkeypatch, capfd):
    """Runs the command line in this process, and returns its status, output and messages."""

    def run_command(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        with pytest.raises((SystemExit, SightcastError)) as ended:
            every_command([*map(str, arguments)], prog_name="sightcast")
        output, messages = capfd.readouterr()
        if isinstance(ended.value, SightcastError):
            return Outcome(1, output, messages + str(ended.value))
        return Outcome(ended.value.code or 0, output, messages)

    return run_command


@pytest.fixture
def strict_umask():
    before = os.umask(0o077)
    yield
    os.umask(before)
