"""The clinic's priors, and which of them applies to a series."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from engine.clinic.folder import Clinic
from engine.clinic.kinds import ANALYSTS
from engine.contrast.analysis import applies_to
from engine.errors import DamagedFileError, SightcastError
from engine.fields.models.registry import model_of
from engine.files import discard
from engine.inference.priors import (
    SHIPPED,
    Prior,
    load_prior,
    save_prior,
    shipped,
    shipped_for,
)
from engine.measurements import STANDARD_PATTERN, Kind, Series
from engine.records import priors
from engine.records.charts import Methods
from engine.records.database import Connection
from engine.wavefront.population import fitting as wavefront_fitting

FEWEST_EYES_FOR_USE = 100
FEWEST_EYES_TO_REPLACE_NORMS = 20  # of a contrast prior, where published norms ship


@dataclass(frozen=True)
class ActivePriors:
    """The priors in use at one moment: those that the clinic chose, over those that ship."""

    folder: Path | None = None
    chosen: tuple[tuple[tuple[Kind, str], str], ...] = ()

    @classmethod
    def of(cls, clinic: Clinic, db: Connection) -> "ActivePriors":
        return cls(clinic.priors_folder, tuple(sorted(priors.chosen(db).items())))

    @cached_property
    def methods(self) -> Methods:
        def name(kind: Kind) -> str:
            own = [choice for choice in self.chosen if choice[0][0] is kind]
            parts = (
                ANALYSTS[kind].model_version,
                [p.id for p in map(shipped, SHIPPED) if p.kind is kind],
                own,
            )
            return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

        return {kind: name(kind) for kind in Kind}

    def for_protocol(self, kind: Kind, protocol: str) -> Prior | None:
        if self.folder and (prior_id := dict(self.chosen).get((kind, protocol))):
            return _kept(self.folder, prior_id)
        if prior := shipped_for(kind, protocol):
            return prior
        return self.for_protocol(kind, STANDARD_PATTERN) if kind is Kind.FIELDS else None

    def for_series(self, kind: Kind, series: Series[Any]) -> Prior | None:
        prior = self.for_protocol(kind, series.key.protocol)
        if kind is not Kind.CONTRAST:
            return prior
        # The clinic's own prior comes first, unless only the shipped one has norms for these tests.
        usable = [
            p
            for p in (prior, shipped_for(kind, series.key.protocol))
            if p and applies_to(p, series)
        ]
        return max(
            usable, key=lambda p: series.key.condition in p.settings["conditions"], default=None
        )


@dataclass(frozen=True)
class Shelved:
    prior: Prior
    shipped: bool
    active: bool
    saw_clinic: bool = False

    @property
    def status(self) -> str:
        return "In use" if self.active else obstacle(self.prior) or "Available"


def active_priors(clinic: Clinic | None) -> ActivePriors:
    if clinic is None:
        return ActivePriors()
    with clinic.db.reading() as db:
        return ActivePriors.of(clinic, db)


def shelf(clinic: Clinic) -> list[Shelved]:
    """The shipped priors, then the clinic's own. One whose file is lost is left out."""
    with clinic.db.reading() as db:
        kept, chosen = priors.kept(db), priors.chosen(db)
    found = [shipped(name) for name in SHIPPED]
    shipped_ids = {prior.id for prior in found}
    for prior_id in kept:
        with suppress(DamagedFileError):
            found += [] if prior_id in shipped_ids else [_kept(clinic.priors_folder, prior_id)]

    def is_active(prior: Prior) -> bool:
        own = chosen.get((prior.kind, prior.protocol))
        return prior.id == own if own else _is_default(prior)

    return [
        Shelved(prior, prior.id in shipped_ids, is_active(prior), kept.get(prior.id, False))
        for prior in found
    ]


def shipped_shelf() -> list[Shelved]:
    """The library as it is without a clinic."""
    found = [shipped(name) for name in SHIPPED]
    return [Shelved(prior, True, _is_default(prior)) for prior in found]


def find(clinic: Clinic, name: str) -> Shelved:
    """By its ID in the library, or by the path of its file."""
    on_shelf = {item.prior.id: item for item in shelf(clinic)}
    if name in on_shelf:
        return on_shelf[name]
    if not Path(name).exists():
        raise SightcastError(f"{name} is neither a file nor an ID from `sightcast prior list`.")
    prior = load_prior(Path(name))
    return on_shelf.get(prior.id) or Shelved(prior, shipped=False, active=False)


def obstacle(prior: Prior) -> str | None:
    """Why a prior may not be used for patients."""
    if prior.diagnostics and not prior.diagnostics.converged:
        return "Did not converge"
    eyes, needed = _size(prior)
    return "Too few eyes" if eyes < needed else None


def require_usable(prior: Prior) -> None:
    prior.require_convergence()
    if prior.kind is Kind.FIELDS:
        model_of(prior)
    eyes, needed = _size(prior)
    if eyes < needed:
        which = " with three or more tests" * (prior.kind is Kind.FIELDS)
        raise SightcastError(
            f"A prior for patients needs at least {needed} eyes{which}, "
            f"and “{prior.name}” has {eyes}."
        )


def _size(prior: Prior) -> tuple[int, int]:
    """The eyes that a prior has, and those that it needs."""
    if prior.kind is Kind.FIELDS:
        return prior.population.informative_eyes, FEWEST_EYES_FOR_USE
    if prior.kind is Kind.WAVEFRONT:
        return prior.population.eyes, wavefront_fitting.FEWEST_EYES_FOR_USE
    replaces_norms = prior.diagnostics and shipped_for(prior.kind, prior.protocol)
    return prior.population.eyes, FEWEST_EYES_TO_REPLACE_NORMS if replaces_norms else 0


def keep(clinic: Clinic, prior: Prior, *, saw_clinic: bool = False) -> None:
    save_prior(clinic.priors_folder / f"{prior.id}.h5", prior)
    with clinic.db.writing() as db:
        priors.keep(db, prior.id, saw_clinic)


def remove(clinic: Clinic, item: Shelved) -> None:
    with clinic.db.writing() as db:
        if item.shipped or item.prior.id in priors.chosen(db).values():
            raise SightcastError("A prior that ships with Sightcast, or is in use, stays.")
        priors.discard(db, item.prior.id)
    discard(clinic.priors_folder / f"{item.prior.id}.h5")


def activate(clinic: Clinic, prior: Prior) -> None:
    """Uses a prior for its protocol from now on, which makes that kind's results stale.

    Even a shipped prior is copied in, so that the clinic's choice outlives later releases.
    """
    require_usable(prior)
    is_default = _is_default(prior)
    if not is_default:
        keep(clinic, prior)
    with clinic.db.writing() as db:
        priors.choose(db, prior.kind, prior.protocol, None if is_default else prior.id)


def _is_default(prior: Prior) -> bool:
    default = shipped_for(prior.kind, prior.protocol)
    return default is not None and default.id == prior.id


@lru_cache(maxsize=32)
def _kept(folder: Path, prior_id: str) -> Prior:
    try:
        return load_prior(folder / f"{prior_id}.h5")
    except DamagedFileError as error:
        raise DamagedFileError(f"A prior that this clinic uses is lost. {error}") from error
