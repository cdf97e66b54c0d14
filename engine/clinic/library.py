"""The clinic's priors, and which of them applies to a series."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from engine.clinic.folder import Clinic
from engine.clinic.kinds import ANALYSTS
from engine.contrast.analysis import applies_to
from engine.errors import DamagedFileError
from engine.inference.priors import Prior, default_prior, load_prior, save_prior
from engine.measurements import STANDARD_PATTERN, Kind, Series
from engine.records import priors
from engine.records.charts import Methods
from engine.records.database import Connection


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
            parts = (ANALYSTS[kind].model_version, default_prior(kind).id, own)
            return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

        return {kind: name(kind) for kind in Kind}

    def for_protocol(self, kind: Kind, protocol: str) -> Prior | None:
        if self.folder and (prior_id := dict(self.chosen).get((kind, protocol))):
            return _kept(self.folder, prior_id)
        if protocol == default_prior(kind).protocol:
            return default_prior(kind)
        return self.for_protocol(kind, STANDARD_PATTERN) if kind is Kind.FIELDS else None

    def for_series(self, kind: Kind, series: Series[Any]) -> Prior | None:
        prior = self.for_protocol(kind, series.key.protocol)
        if prior and kind is Kind.CONTRAST and not applies_to(prior, series):
            return None
        return prior


def keep(clinic: Clinic, prior: Prior) -> None:
    save_prior(clinic.priors_folder / f"{prior.id}.h5", prior)
    with clinic.db.writing() as db:
        priors.keep(db, prior.id)


def activate(clinic: Clinic, prior: Prior) -> None:
    """Uses a prior for its protocol from now on, which makes that kind's results stale."""
    prior.require_convergence()
    is_default = prior.id == default_prior(prior.kind).id
    if not is_default:
        keep(clinic, prior)
    with clinic.db.writing() as db:
        priors.choose(db, prior.kind, prior.protocol, None if is_default else prior.id)


@lru_cache(maxsize=32)
def _kept(folder: Path, prior_id: str) -> Prior:
    try:
        return load_prior(folder / f"{prior_id}.h5")
    except DamagedFileError as error:
        raise DamagedFileError(f"A prior that this clinic uses is lost. {error}") from error
