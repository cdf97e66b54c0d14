"""Reports that leave the clinic. Each is kept as it was issued. This runs on a worker."""

from collections.abc import Sequence
from pathlib import Path

from engine.clinic.clinic import Clinic
from engine.clinic.outbound import reporting
from engine.clinic.outbound.exporting import as_csv
from engine.clinic.outbound.saving import pending_file
from engine.clinic.results.views import ChartView, report_views
from engine.files import new_folder, write_atomically
from engine.tasks import Progress, Task, part
from gui.paper.sizes import Paper
from gui.report.document import report_pdf


def save_report(clinic: Clinic, views: list[ChartView], path: Path, paper: Paper | None) -> None:
    pdf = report_pdf(views, paper, reporting.letterhead_of(clinic))
    with pending_file(path.parent, pdf) as put_at:
        reporting.issue(clinic, views, pdf, lambda _number: put_at(path))


class ReportBatch:
    """Files are named by the report's number, never the patient. An index says whose each is."""

    def __init__(self, clinic: Clinic, folder: Path, paper: Paper | None) -> None:
        self._clinic, self._folder, self._paper = clinic, folder, paper
        self.rows: list[dict[str, str]] = []

    def save(self, patient_keys: Sequence[int]) -> Task[None]:
        """The index lists the reports that were saved, even if the batch fails or is cancelled."""
        new_folder(self._folder)
        letterhead = reporting.letterhead_of(self._clinic)
        try:
            for index, key in enumerate(patient_keys):
                yield Progress("Saving reports", index / len(patient_keys))
                views = yield from part(report_views(self._clinic, key), index, len(patient_keys))
                self._add(views, report_pdf(views, self._paper, letterhead))
        finally:
            text = as_csv(("file", "patient", "name"), self.rows)
            write_atomically(self._folder / "index.csv", text.encode("utf-8-sig"))

    def _add(self, views: list[ChartView], pdf: bytes) -> None:
        person, name = views[0].patient.person, "report-{:06}.pdf".format
        with pending_file(self._folder, pdf) as put_at:
            number = reporting.issue(
                self._clinic, views, pdf, lambda number: put_at(self._folder / name(number))
            )
        self.rows.append({"file": name(number), "patient": person.patient_id, "name": person.name})
