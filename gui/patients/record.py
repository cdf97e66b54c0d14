"""All that the page shows of one patient. A worker reads it, and works out what is to be drawn."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.clinic.clinic import Clinic
from engine.clinic.patients.reviewing import ReviewState, review_state_of
from engine.clinic.results.views import ChartView, events_of, get_patient, linked_charts, view_chart
from engine.errors import DamagedRecordError
from engine.kinds.interface import Kind
from engine.kinds.registry import KINDS
from engine.kinds.view import Viewpoint
from engine.measurements import Event
from engine.records.charts import ChartKey
from engine.records.patients import Patient
from gui.kinds.shared.working_out import worked_out_chart
from gui.patients.notices import Notices, read_notices


@dataclass(frozen=True, eq=False)
class PatientRecord:
    patient: Patient
    charts: Mapping[Kind, ChartView]
    events: list[Event]
    review_state: ReviewState
    notices: Notices

    @property
    def signature(self) -> object:
        """It is equal for two readings that would look the same."""
        charts = [chart.signature for chart in self.charts.values()]
        return self.patient, self.events, self.review_state, self.notices, charts


def read_record(
    clinic: Clinic, key: int, viewpoints: Mapping[Kind, Viewpoint]
) -> PatientRecord | None:
    """Returns None for a patient who has been erased or merged away."""
    if (patient := get_patient(clinic, key)) is None:
        return None
    views, events, damage = [], [], ""
    try:
        events = events_of(clinic, key)
    except DamagedRecordError as error:
        damage = str(error)
    for kind in KINDS:
        try:
            views.append(view_chart(clinic, ChartKey(key, kind.name)))
        except DamagedRecordError as error:
            damage = str(error)
    charts = {
        chart.kind: worked_out_chart(chart, viewpoints[chart.kind])
        for chart in linked_charts([view for view in views if view])
    }
    notices = read_notices(clinic, key, events, damage)
    return PatientRecord(patient, charts, events, review_state_of(clinic, key), notices)
