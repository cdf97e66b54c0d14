"""What the screen, the report and the export read: records with their results, never stale ones."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from engine.clinic.analysis import analyse_charts, headline_of, stale_charts
from engine.clinic.folder import Clinic
from engine.clinic.kinds import ANALYSTS, Viewpoint
from engine.clinic.library import ActivePriors
from engine.clinic.results import Outcome, input_hash, read_result, read_series
from engine.contrast.wording import title_of
from engine.errors import DamagedFileError, SightcastError
from engine.inference.priors import Prior
from engine.measurements import Event, Eye, Kind, Series
from engine.records import charts, counters, events, patients
from engine.records.charts import ChartKey
from engine.records.database import Connection
from engine.records.patients import Patient
from engine.summary import UPDATING, Concern, Headline, Remark, Summary, failed
from engine.tasks import Progress, Task


@dataclass(frozen=True, eq=False)
class EyeView:
    kind: Kind
    series: Series[Any]
    outcome: Outcome[Any] | None  # None while the result is stale
    prior: Prior | None = None
    viewpoint: Viewpoint = field(default_factory=Viewpoint)

    @property
    def result(self) -> Any:
        return self.outcome.result if self.outcome else None

    @cached_property
    def elaboration(self) -> Any:
        """What follows from the result and the viewpoint: an outlook, or a selection of tests."""
        return ANALYSTS[self.kind].elaborate(self.series, self.result, self.prior, self.viewpoint)

    @cached_property
    def headline(self) -> Headline:
        if self.outcome is None:
            return Headline(self.series.key.eye, UPDATING.verdict, UPDATING.concern)
        return headline_of(self.kind, self.series, self.outcome)

    @cached_property
    def summary(self) -> Summary:
        if self.outcome is None:
            return UPDATING
        if self.outcome.failure:
            return failed(self.outcome.failure)
        summary = ANALYSTS[self.kind].summarise(self.series, self.result, self.elaboration)
        prior = self.outcome.prior
        if prior and prior.protocol != self.series.key.protocol:
            text = f"Fitted to {prior.protocol} tests, not to {self.series.key.protocol}."
            return replace(summary, remarks=(*summary.remarks, Remark("Prior", text)))
        return summary


@dataclass(frozen=True, eq=False)
class Sheet:
    """One protocol's series, side by side: a page of the screen, and of the report."""

    kind: Kind
    title: str
    eyes: dict[Eye, EyeView | None]  # right and left, or both together

    @property
    def present(self) -> list[EyeView]:
        return [view for view in self.eyes.values() if view]

    @property
    def concern(self) -> Concern:
        return max(view.headline.concern for view in self.present)


@dataclass(frozen=True, eq=False)
class ChartView:
    patient: Patient
    kind: Kind
    eyes: tuple[EyeView, ...]
    analysed_at: dt.datetime | None  # None while the result is stale or incomplete

    @property
    def stale(self) -> bool:
        return self.analysed_at is None

    def seen_from(self, viewpoint: Viewpoint) -> "ChartView":
        return replace(self, eyes=tuple(replace(eye, viewpoint=viewpoint) for eye in self.eyes))

    @property
    def signature(self) -> object:
        """Equal for two views that would look the same."""
        return [
            (eye.series, eye.viewpoint, eye.outcome and (eye.outcome.prior, eye.outcome.failure))
            for eye in self.eyes
        ], self.stale

    @cached_property
    def sheets(self) -> list[Sheet]:
        """The most worrying first, then the most tested."""
        sheets: dict[str, Sheet] = {}
        for view in self.eyes:
            eye, protocol, condition = view.series.key
            title = title_of(protocol, condition) + (", binocular" if eye is Eye.OU else "")
            slots = dict.fromkeys([Eye.OU] if eye is Eye.OU else [Eye.OD, Eye.OS])
            sheets.setdefault(title, Sheet(self.kind, title, slots)).eyes[eye] = view
        return sorted(
            sheets.values(),
            key=lambda sheet: (
                -max(sheet.concern, Concern.UNKNOWN),
                -sum(len(view.series.entries) for view in sheet.present),
            ),
        )


@dataclass(frozen=True)
class Listing:
    patient: Patient
    charts: dict[Kind, tuple[Headline, ...] | None]  # None for a stale chart

    @property
    def status(self) -> Headline | None:
        """The most worrying verdict; None while any result is stale or there are no tests."""
        if None in self.charts.values():
            return None
        found = [headline for headlines in self.charts.values() for headline in headlines or ()]
        return max(found, key=lambda headline: headline.concern, default=None)


def list_patients(clinic: Clinic, text: str, limit: int, offset: int = 0) -> list[Listing]:
    with clinic.db.reading() as db:
        found = patients.search(db, text, limit, offset)
        keys = [patient.key for patient in found]
        headlines = charts.headlines(db, keys, ActivePriors.of(clinic, db).methods)
    return [Listing(patient, headlines.get(patient.key, {})) for patient in found]


def count_patients(clinic: Clinic) -> int:
    with clinic.db.reading() as db:
        return patients.count(db)


def get_patient(clinic: Clinic, key: int) -> Patient | None:
    with clinic.db.reading() as db:
        return patients.get(db, key)


def find_patient(clinic: Clinic, patient_id: str) -> Patient:
    with clinic.db.reading() as db:
        patient = patients.find(db, patient_id.strip())
    if patient is None:
        raise SightcastError(f"No patient has the ID {patient_id}.")
    return patient


def all_charts(clinic: Clinic, kind: Kind) -> list[ChartKey]:
    with clinic.db.reading() as db:
        return charts.of_kind(db, kind)


def inputs_stamp(clinic: Clinic) -> int:
    """Differs whenever a patient or a test has changed, whichever process did it."""
    return change_stamp(clinic).inputs


def change_stamp(clinic: Clinic) -> counters.Stamp:
    with clinic.db.reading() as db:
        return counters.stamp(db)


def events_of(clinic: Clinic, patient_key: int) -> list[Event]:
    with clinic.db.reading() as db:
        return events.of_patient(db, patient_key)


def view_chart(clinic: Clinic, chart: ChartKey) -> ChartView | None:
    """None if there are no such tests. A result that is lost or damaged is marked for redoing."""
    with clinic.db.reading() as db:
        priors = ActivePriors.of(clinic, db)
        methods = priors.methods
        patient = patients.get(db, chart.patient_key)
        state = charts.state(db, chart, methods)
        if patient is None or state is None:
            return None
        series = read_series(db, patient, chart.kind)
    eyes = [EyeView(chart.kind, one, None) for one in series]
    analysed_at = None
    if (state.current or state.interim) and state.file:
        try:
            stored = read_result(clinic, chart, state.file)
            if stored.content.input_hash != input_hash(series, methods[chart.kind]):
                raise DamagedFileError("The result belongs to other tests.")
            eyes = [
                replace(eye, outcome=outcome, prior=priors.for_series(chart.kind, eye.series))
                for eye, outcome in zip(eyes, stored.content.outcomes, strict=True)
            ]
            analysed_at = stored.created if state.current else None
        except DamagedFileError:
            clinic.require_folder()
            with clinic.db.writing() as db:
                charts.withdraw(db, chart, state.file)
    return ChartView(patient, chart.kind, tuple(eyes), analysed_at)


def require_current(clinic: Clinic, db: Connection, shown: Iterable[ChartView]) -> None:
    """Before someone signs or issues what they were shown."""
    priors = ActivePriors.of(clinic, db)
    for chart in shown:
        state = charts.state(db, ChartKey(chart.patient.key, chart.kind), priors.methods)
        if not (
            state
            and state.current
            and patients.get(db, chart.patient.key) == chart.patient
            and read_series(db, chart.patient, chart.kind) == [eye.series for eye in chart.eyes]
            and all(priors.for_series(chart.kind, eye.series) is eye.prior for eye in chart.eyes)
        ):
            raise SightcastError("This patient's record has just changed. Look at it again first.")


def current_view(clinic: Clinic, chart: ChartKey) -> Task[ChartView | None]:
    """The chart, analysed first if need be."""
    for _ in range(5):
        view = view_chart(clinic, chart)
        if view is None or not view.stale:
            return view
        yield from analyse_charts(clinic, [chart])
    raise SightcastError("A patient's tests keep changing. Try again in a moment.")


def withdraw_damaged(clinic: Clinic) -> Task[None]:
    """Reads every result, which marks those that are lost or damaged for redoing."""
    stale = set(stale_charts(clinic))
    keys = [chart for kind in Kind for chart in all_charts(clinic, kind) if chart not in stale]
    for index, chart in enumerate(keys):
        yield Progress("Checking results", index / len(keys))
        view_chart(clinic, chart)


def report_views(clinic: Clinic, patient_key: int, kinds: Sequence[Kind]) -> Task[list[ChartView]]:
    views = []
    for kind in kinds:
        if view := (yield from current_view(clinic, ChartKey(patient_key, kind))):
            views.append(view)
    if not views:
        raise SightcastError("This patient has no such tests to report.")
    return views
