"""Reports that leave the clinic. Each is kept as it was issued. This runs on a worker."""

from collections.abc import Sequence
from pathlib import Path

from engine.clinic.clinic import Clinic
from engine.clinic.outbound import reporting
from engine.clinic.outbound.exporting import as_csv
from engine.clinic.outbound.reporting import Report
from engine.clinic.outbound.saving import pending_file
from engine.clinic.results.views import get_patient, report_views
from engine.errors import SightcastError, UnreachableError
from engine.files import new_folder, write_atomically
from engine.reading.reading import listed
from engine.summary import count
from engine.tasks import Progress, Task, part
from gui.paper.sizes import Paper
from gui.report.document import report_pdf


def save_report(clinic: Clinic, report: Report, path: Path, paper: Paper | None) -> int:
    """Returns the report's number."""
    pdf = report_pdf(report, paper)
    with pending_file(path.parent, pdf) as put_at:
        return reporting.issue(clinic, report, pdf, lambda _number: put_at(path))


class ReportBatch:
    """Files are named by the report's number, never the patient. An index says whose each is."""

    def __init__(self, clinic: Clinic, folder: Path, paper: Paper | None) -> None:
        self._clinic, self._folder, self._paper = clinic, folder, paper
        self.rows: list[dict[str, str]] = []

    def save(self, patient_keys: Sequence[int]) -> Task[None]:
        """A report that is refused does not hold up the others, and is named at the end.

        The index lists the reports that were saved, even if the batch fails or is cancelled.
        """
        new_folder(self._folder)
        refusals = []
        try:
            for index, key in enumerate(patient_keys):
                yield Progress("Saving reports", index / len(patient_keys))
                try:
                    task = report_views(self._clinic, key)
                    views = yield from part(task, index, len(patient_keys), "Saving reports")
                    self._add(reporting.report_of(self._clinic, views))
                except UnreachableError:
                    raise
                except SightcastError as error:
                    patient = get_patient(self._clinic, key)
                    who = f"ID {patient.person.patient_id}" if patient else "An erased patient"
                    refusals.append(f"{who}: {error}")
        finally:
            text = as_csv(("file", "patient", "name"), self.rows)
            write_atomically(self._folder / "index.csv", text.encode("utf-8-sig"))
        if refusals:
            saved = f"Saved {count(len(self.rows), 'report')} in {self._folder.name}"
            raise SightcastError(f"{saved}, but not these.\n{listed(refusals)}")

    def _add(self, report: Report) -> None:
        pdf = report_pdf(report, self._paper)
        person, name = report.patient.person, "report-{:06}.pdf".format
        with pending_file(self._folder, pdf) as put_at:
            number = reporting.issue(
                self._clinic, report, pdf, lambda number: put_at(self._folder / name(number))
            )
        self.rows.append({"file": name(number), "patient": person.patient_id, "name": person.name})
