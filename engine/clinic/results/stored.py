"""A chart's stored result: one HDF5 file for one patient and kind of test."""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from engine.clinic.folder import Clinic
from engine.clinic.kinds import ANALYSTS
from engine.files import subfolder
from engine.inference import store
from engine.inference.priors import PriorLabel
from engine.measurements import Kind, Series, group_series
from engine.records import events, tests
from engine.records.charts import ChartKey
from engine.records.database import Connection
from engine.records.patients import Patient

R = TypeVar("R")


@dataclass(frozen=True)
class Outcome(Generic[R]):
    """How the analysis of one series ended: with a result or with a failure."""

    eye: str
    protocol: str
    fingerprint: str  # of the series
    prior: PriorLabel | None
    result: R | None
    failure: str | None = None


@dataclass(frozen=True)
class ChartResult(Generic[R]):
    kind: Kind
    model_version: int
    input_hash: str
    outcomes: tuple[Outcome[R], ...]  # in the order of the chart's series


def read_series(db: Connection, patient: Patient, kind: Kind) -> list[Series[Any]]:
    own_events = events.of_patient(db, patient.key) if kind is Kind.FIELDS else []
    return group_series(tests.entries(db, patient.key, kind), own_events, patient.person.birth_date)


def input_hash(series: Sequence[Series[Any]], method: str) -> str:
    fingerprints = [one.fingerprint for one in series]
    return hashlib.sha256(repr((method, fingerprints)).encode()).hexdigest()


def write_result(clinic: Clinic, chart: ChartKey, result: ChartResult[Any]) -> str:
    """Returns the new file's name."""
    name = f"{uuid.uuid4().hex}.h5"
    store.save(subfolder(clinic.results_folder(chart.patient_key)) / name, "result", result)
    return name


def read_result(clinic: Clinic, chart: ChartKey, name: str) -> store.Stored[ChartResult[Any]]:
    path = clinic.results_folder(chart.patient_key) / name
    generic: Any = ChartResult
    return store.load(path, "result", generic[ANALYSTS[chart.kind].result_type])
