"""Reports that leave the clinic. Each is kept as it was issued."""

from pathlib import Path

from engine.clinic.clinic import Clinic
from engine.clinic.outbound import reporting
from engine.clinic.outbound.exporting import as_csv
from engine.clinic.results.views import ChartView
from engine.files import new_folder, write_atomically
from gui.paper.sizes import Paper
from gui.report.document import report_pdf


def save_report(clinic: Clinic, views: list[ChartView], path: Path, paper: Paper | None) -> None:
    pdf = report_pdf(views, paper, reporting.letterhead_of(clinic))
    reporting.issue(clinic, views, pdf)
    write_atomically(path, pdf)


class ReportBatch:
    """Files are named by the report's number, never the patient. An index says whose each is."""

    def __init__(self, clinic: Clinic, folder: Path, paper: Paper | None) -> None:
        new_folder(folder)
        self._clinic, self._folder, self._paper = clinic, folder, paper
        self._letterhead = reporting.letterhead_of(clinic)
        self.rows: list[dict[str, str]] = []

    def add(self, views: list[ChartView]) -> None:
        pdf, person = report_pdf(views, self._paper, self._letterhead), views[0].patient.person
        name = f"report-{reporting.issue(self._clinic, views, pdf):06}.pdf"
        write_atomically(self._folder / name, pdf)
        self.rows.append({"file": name, "patient": person.patient_id, "name": person.name})

    def finish(self) -> None:
        index = as_csv(("file", "patient", "name"), self.rows)
        write_atomically(self._folder / "index.csv", index.encode("utf-8-sig"))
