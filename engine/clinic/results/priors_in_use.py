"""Which prior applies to each series of a clinic."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from pathlib import Path

from engine.clinic.clinic import Clinic
from engine.digest import digest_of
from engine.errors import DamagedFileError
from engine.inference.priors import Prior, load_prior
from engine.kinds.interface import Kind
from engine.kinds.registry import KINDS
from engine.measurements import Measurement, Series
from engine.records import priors
from engine.records.charts import Methods
from engine.records.database import Connection


@dataclass(frozen=True)
class ActivePriors:
    """The priors in use at one moment: those that the clinic chose, over those that ship."""

    folder: Path | None = None
    chosen: Mapping[tuple[str, str], str] = field(default_factory=dict)  # by kind and protocol

    @classmethod
    def of(cls, clinic: Clinic, db: Connection) -> "ActivePriors":
        return cls(clinic.priors_folder, priors.chosen(db))

    @cached_property
    def methods(self) -> Methods:
        def name(kind: Kind) -> str:
            own = {protocol: one for (of, protocol), one in self.chosen.items() if of == kind.name}
            return digest_of((kind.model_version, [prior.id for prior in kind.shipped], own))[:16]

        return {kind.name: name(kind) for kind in KINDS}

    def for_protocol(self, kind: Kind, protocol: str) -> Prior | None:
        return kind.prior_for_protocol(protocol, partial(self._chosen, kind))

    def for_series(self, kind: Kind, series: Series[Measurement]) -> Prior | None:
        return kind.prior_for_series(series, partial(self._chosen, kind))

    def _chosen(self, kind: Kind, protocol: str) -> Prior | None:
        prior_id = self.chosen.get((kind.name, protocol))
        return kept_prior(self.folder, prior_id) if self.folder and prior_id else None


def active_priors(clinic: Clinic | None) -> ActivePriors:
    if clinic is None:
        return ActivePriors()
    with clinic.db.reading() as db:
        return ActivePriors.of(clinic, db)


@lru_cache(maxsize=32)
def kept_prior(folder: Path, prior_id: str) -> Prior:
    try:
        return load_prior(folder / f"{prior_id}.h5")
    except DamagedFileError as error:
        raise DamagedFileError(f"A prior that this clinic uses is lost. {error}") from error
