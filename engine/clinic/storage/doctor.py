"""Checks the installation and a clinic. What it says holds no record, name or path."""

import platform
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path

import resources
from engine import __version__, log
from engine.clinic import locations
from engine.clinic.clinic import Clinic, shared_parts
from engine.clinic.patients import erasing
from engine.clinic.results.analysis import stale_charts
from engine.clinic.results.stored import read_result, read_series
from engine.clinic.results.views import all_charts
from engine.clinic.storage import daily
from engine.clinic.storage.damage import find_damage, is_lost_prior
from engine.clinic.storage.sharing import is_closed_to_colleagues
from engine.errors import DamagedFileError, SightcastError
from engine.files import shuts_out_colleagues
from engine.inference import stan
from engine.kinds.registry import KINDS, kind_named
from engine.records import charts, patients, priors, schema, studies
from engine.records.charts import ChartKey
from engine.records.database import Connection
from engine.records.intake import inbox
from engine.summary import count
from engine.tasks import Progress, Task

_LIBRARIES = ("numpy", "scipy", "h5py", "cmdstanpy", "SQLAlchemy", "pydicom", "PySide6_Essentials")
_LEAST_FREE_MB = 200


@dataclass(frozen=True)
class Check:
    subject: str
    text: str
    sound: bool = True
    in_private: str = ""  # more for the user, which names a patient and stays out of the report

    def __str__(self) -> str:
        return f"{'ok     ' if self.sound else 'PROBLEM'} {self.subject}: {self.text}"


def attempt(subject: str, check: Callable[[], str]) -> Check:
    """An error's own words may name a path or a patient, so only its kind is given."""
    try:
        return Check(subject, check())
    except Exception as error:
        return Check(subject, f"failed ({type(error).__name__})", sound=False)


def examine_installation() -> Iterator[Check]:
    yield Check("Sightcast", f"{__version__}, schema {schema.REVISION}")
    yield Check("System", f"{platform.platform()}, Python {platform.python_version()}")
    yield attempt("Libraries", lambda: ", ".join(f"{n} {metadata.version(n)}" for n in _LIBRARIES))
    for source in sorted((resources.ROOT / "stan").glob("*.stan")):
        yield attempt(f"Stan program {source.stem}", partial(stan.version_of, source.stem))
    yield attempt(
        "Shipped priors", lambda: ", ".join(prior.id for kind in KINDS for prior in kind.shipped)
    )
    yield Check("Log", f"{log.LOG} and {log.CRASHES}, in {_log_folder_in_words()}")


def examine_clinic(clinic: Clinic) -> Task[list[Check]]:
    """Reads every record and file, and changes nothing."""
    faults = clinic.db.faults()
    found = [Check("Database", "; ".join([clinic.db.describe(), *faults]), not faults)]
    damage = yield from find_damage(clinic)
    if damage:
        text, named = (damage.in_words(with_ids=with_ids) for with_ids in (False, True))
        found.append(Check("Damage", text, sound=False, in_private=named))
    keys = [chart for kind in KINDS for chart in all_charts(clinic, kind)]
    stale, tests, unreadable, damaged = set(stale_charts(clinic)), 0, 0, 0
    with clinic.db.reading() as db:
        files = charts.files(db)
        found += _holdings(clinic, db)
    for index, chart in enumerate(keys):
        yield Progress("Checking the records", index / len(keys))
        try:
            tests += _count_tests(clinic, chart)
        except (ValueError, KeyError, TypeError, SightcastError):
            unreadable += 1
        if chart not in stale and chart in files:
            damaged += _is_damaged(partial(read_result, clinic, chart, files[chart]))
    text = f"{tests:,} read; {count(unreadable, 'chart')} unreadable"
    found.append(Check("Tests", text, not unreadable))
    text = f"{len(keys):,}, of which {len(stale):,} await analysis and {damaged:,} are damaged"
    advice = "; `sightcast analyse` computes them again" if damaged else ""
    found.append(Check("Results", text + advice, not damaged))
    if erasing.erasure_unfinished(clinic):
        found.append(Check("Erasure", "unfinished; run `sightcast compact` as the owner", False))
    free = shutil.disk_usage(clinic.folder).free >> 20
    found += [_folder_check(clinic), _backups_check(clinic)]
    return [*found, Check("Free space", f"{free:,} MB", free >= _LEAST_FREE_MB)]


def _log_folder_in_words() -> str:
    """The user's name is in the path of their home, and may be in any path that they chose."""
    if sys.platform == "win32":
        return r"%LOCALAPPDATA%\sightcast\Logs"
    usual = log.folder().is_relative_to(Path.home() / ".local" / "state")
    return f"{'~/.local/state' if usual else '$XDG_STATE_HOME'}/sightcast/log"


def _folder_check(clinic: Clinic) -> Check:
    if sys.platform == "win32":
        return Check("Folder", "its access list is not checked on Windows")
    if not clinic.server:
        own = [clinic.folder / name for name in (locations.DATABASE, *locations.FOLDERS)]
        private = not clinic.folder.stat().st_mode & 0o077 or not any(
            path.stat().st_mode & 0o077 for path in own
        )
        return Check("Folder", "private" if private else "open to other users", private)
    closed = 0
    for path in shared_parts(clinic.folder):
        with suppress(FileNotFoundError):  # a colleague has just replaced that result
            closed += shuts_out_colleagues(path, clinic.folder)
    if closed:
        advice = "each user mends their own with `sightcast join`"
        return Check("Folder", f"colleagues cannot use {closed:,} of its parts; {advice}", False)
    alone = is_closed_to_colleagues(clinic.folder)
    return Check("Folder", "only its owner may write in it" if alone else "open to colleagues")


def _backups_check(clinic: Clinic) -> Check:
    """Backups that were never set up are reported, and daily ones that have stopped fail."""
    standing = daily.standing_of(clinic)
    plan = "Daily backups are on" if standing.folder else "No folder is chosen for daily backups"
    key = "backups are encrypted" if standing.public_key else "there is no recovery key"
    stopped = bool(standing.folder) and standing.is_old
    return Check("Backups", f"{standing.in_words()} {plan}, and {key}.", not stopped)


def _holdings(clinic: Clinic, db: Connection) -> Iterator[Check]:
    yield Check(
        "Patients", f"{patients.count(db):,}; {count(inbox.count(db), 'file')} in the inbox"
    )
    kept = priors.kept(db)
    lost = sum(is_lost_prior(clinic, prior_id) for prior_id in kept)
    yield Check("Own priors", f"{len(kept)}, of which {lost} are damaged", not lost)
    fits = [(clinic.studies_folder / row.file).is_file() for row in studies.every(db)]
    yield Check("Studies", f"{len(fits)}, of which {fits.count(False)} lack a fit", all(fits))


def _count_tests(clinic: Clinic, chart: ChartKey) -> int:
    with clinic.db.reading() as db:
        patient = patients.get(db, chart.patient_key)
        every = read_series(db, patient, kind_named(chart.kind)) if patient else []
    return sum(len(series.entries) for series in every)


def _is_damaged(read: Callable[[], object]) -> bool:
    try:
        read()
    except DamagedFileError:
        return True
    return False
