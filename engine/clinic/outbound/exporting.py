"""Results as CSV tables."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from engine.clinic.folder import Clinic
from engine.clinic.kinds import ANALYSTS
from engine.clinic.views import EyeView, all_charts, current_view
from engine.measurements import Kind
from engine.summary import FAILED
from engine.tasks import Progress, Task, part


def export_results(clinic: Clinic, kind: Kind) -> Task[str]:
    """Every result of one kind, brought up to date first."""
    keys = all_charts(clinic, kind)
    rows = []
    for index, chart in enumerate(keys):
        yield Progress("Exporting", index / len(keys))
        if view := (yield from part(current_view(clinic, chart), index, len(keys), "Exporting")):
            for eye in view.eyes:
                rows += result_rows(view.patient.person.patient_id, eye)
    return as_csv(result_columns(kind), rows)


def result_columns(kind: Kind) -> tuple[str, ...]:
    analyst = ANALYSTS[kind]
    return ("patient", "eye", *analyst.columns, *analyst.series_columns, "model", "prior")


def result_rows(patient_id: str, view: EyeView) -> list[dict[str, object]]:
    """A failed fit has one row, with a verdict and no numbers."""
    analyst, (eye, *series) = ANALYSTS[view.kind], view.series.key
    shared: dict[str, object] = {"patient": patient_id, "eye": eye}
    shared.update(zip(analyst.series_columns, series, strict=False))
    if view.outcome and (prior := view.outcome.prior):
        shared |= {"model": prior.model, "prior": prior.id}
    rows = analyst.rows(view.series, view.result) if view.result else [{"verdict": FAILED}]
    return [{**shared, **row} for row in rows]


def as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}"
    # A spreadsheet would run such text as a formula.
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return value
