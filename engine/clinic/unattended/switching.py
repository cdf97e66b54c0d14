"""Switching unattended work from sign-in on and off, and saying how it stands.

A user has it on for at most one clinic. The system's entry only starts Sightcast with `FLAG`, and
a private file of the user's says for which clinic and as whom.
"""

import datetime as dt
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.clinic.clinic import Clinic
from engine.clinic.unattended.arrivals import Sources
from engine.clinic.unattended.troubles import Job, Report
from engine.clinic.workstation import Lock, Note, Workstation
from engine.errors import SightcastError
from engine.files import delete, private_folder, write_atomically
from engine.records import content
from engine.records.databases.postgres import Login
from engine.records.roles import Role
from engine.summary import stamp
from engine.system import home, native
from engine.system.program import own_command, own_environment

FLAG = "--unattended"
_STARTING_SECONDS = 60
_LONGEST_SILENCE = dt.timedelta(minutes=30)


@dataclass(frozen=True)
class Choice:
    folder: Path
    login: Login = field(default_factory=Login)


@dataclass(frozen=True)
class Standing:
    """How this workstation's unattended work stands, for one clinic."""

    sources: Sources = field(default_factory=Sources)
    login: Login | None = None  # if it is switched on
    is_on_for_another: bool = False
    is_running: bool = False
    report: Report = field(default_factory=Report)

    @property
    def is_on(self) -> bool:
        return self.login is not None

    @property
    def has_stopped(self) -> bool:
        """Whether it has ended though it is on, or hangs, as on a share that never answers."""
        if not self.is_running:
            return self.is_on
        now, alive_at = dt.datetime.now(dt.UTC).replace(tzinfo=None), self.report.alive_at
        return bool(alive_at and now - alive_at > _LONGEST_SILENCE)

    def in_words(self) -> str:
        """It names no folder, so it may go into a report for support."""
        if not (self.is_on or self.is_running):
            return "It is on for another clinic." if self.is_on_for_another else "It is off."
        state = "It starts at sign-in, and is running."
        if not self.is_running:
            state = "It starts at sign-in, but is not running now."
        elif self.has_stopped:
            state = "It is stuck. Sign out of this computer, and in again."
        elif not self.is_on:
            state = "It is running, but does not start at sign-in."
        at = self.report.worked_at
        return f"{state} {f'It last worked on {stamp(at)}.' if at else 'It has not worked yet.'}"

    def jobs_in_words(self) -> dict[Job, str]:
        """Says what each source is set to, and why any job is failing."""
        folder, listening = self.sources.folder, self.sources.listening
        return {
            Job.RECEIVER: f"Set to receive {listening.details}." if listening else "Off.",
            Job.FOLDER: str(folder or "None."),
            **{job: f"Failing. {text}" for job, text in self.report.troubles.items()},
        }


def standing_of(clinic_folder: Path) -> Standing:
    """It needs neither the clinic nor a password."""
    station, choice = Workstation.of(clinic_folder), _choice_in_force()
    login = (
        choice.login if choice and Workstation.of(choice.folder).folder == station.folder else None
    )
    is_running = station.is_held(Lock.RUNNING)
    last = station.read(Note.ROUND, Report) or Report()
    sources, arrivals = Sources.saved(station), Report()
    if sources != Sources() and station.is_held(Lock.ARRIVALS):
        arrivals = station.read(Note.ARRIVALS, Report) or arrivals
    troubles = (last.troubles if is_running else {}) | arrivals.troubles
    report = replace(last, troubles=troubles, refusal=arrivals.refusal)
    return Standing(sources, login, bool(choice and not login), is_running, report)


def switch_on(clinic: Clinic) -> None:
    """Starts it now and at each sign-in, as the account that has the clinic open."""
    login = Login()
    if clinic.server:
        login = Login(clinic.db.actor, clinic.login.password or os.environ.get("PGPASSWORD"))
        if login.password and clinic.db.role is not Role.UNATTENDED:
            raise SightcastError(
                "Unattended work keeps its password on this computer, so it needs an account with "
                f"the role unattended. “{login.user}” has another role."
            )
    switch_off()
    Workstation.of(clinic.folder).stop_unattended_work()
    private_folder(_choice_file().parent)
    write_atomically(
        _choice_file(), content.dumps(Choice(clinic.folder, login)).encode(), private=True
    )
    _start(clinic.folder)


def switch_off() -> None:
    """Stops it, for whichever clinic it is on, and forgets its password."""
    native.start_at_sign_in(None)
    choice = saved_choice()
    delete(_choice_file())
    if choice:
        Workstation.of(choice.folder).stop_unattended_work()


def start_if_on() -> bool:
    """Returns whether it is on. The entry is written again, since an upgrade moves the program."""
    if choice := _choice_in_force():
        _start(choice.folder)
    return bool(choice)


def stop_all() -> None:
    for station in Workstation.every():
        station.stop_unattended_work()


def saved_choice() -> Choice | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return content.loads(_choice_file().read_bytes(), Choice)
    return None


def _start(clinic_folder: Path) -> None:
    command, station = own_command(FLAG, windowless=True), Workstation.of(clinic_folder)
    native.start_at_sign_in(command)
    if not station.is_held(Lock.RUNNING):
        environment = own_environment()
        environment.pop("PGPASSWORD", None)  # It will not have this at the next sign-in.
        native.start_apart(command, environment)
    deadline = time.monotonic() + _STARTING_SECONDS
    while not station.is_held(Lock.RUNNING):
        if time.monotonic() > deadline:
            raise SightcastError("Unattended work did not start. The log may say why.")
        time.sleep(0.1)


def _choice_in_force() -> Choice | None:
    return choice if (choice := saved_choice()) and native.starts_at_sign_in() else None


def _choice_file() -> Path:
    return home.settings() / "unattended.json"
