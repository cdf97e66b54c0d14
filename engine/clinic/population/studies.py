"""The work behind the Study page and its command: fitting, keeping and reopening studies."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.clinic import demo
from engine.clinic.exporting import as_csv
from engine.clinic.fitting import Everyone, clinic_series
from engine.clinic.folder import Clinic
from engine.contrast.study import groups, precision
from engine.contrast.study.design import Design, Plan
from engine.contrast.study.fitting import MODEL_VERSION, Study, StudyFit, fit_study
from engine.contrast.study.repeatability import repeatability
from engine.contrast.study.subjects import subjects
from engine.contrast.wording import title_of
from engine.errors import DamagedFileError, SightcastError
from engine.exhibits import Exhibit
from engine.files import delete, private_folder, write_atomically
from engine.inference import store
from engine.inference.priors import today
from engine.measurements import Kind
from engine.records import content, studies
from engine.summary import count
from engine.tasks import Progress, Task

# Each takes the study, and the frequencies to test together.
EXHIBITS: dict[str, Callable[[Study, Sequence[float]], Exhibit]] = {
    "Fit": lambda study, _: precision.overview(study),
    "Correlations": lambda study, _: precision.correlations(study),
    "Repeatability": lambda study, _: repeatability(study),
    "Subjects": lambda study, _: subjects(study),
    "Groups": groups.differences,
    "Subjects needed": lambda study, _: groups.sample_sizes(study),
}
TABLES = (
    *("methods", "group_means", "estimates", "correlations", "repeatability", "discrimination"),
    *("subjects", "subject_frequencies", "joint_differences", "differences", "subjects_needed"),
    "frequency_sets",
)


@dataclass(frozen=True)
class Description:
    """A saved study's plan names its subjects, so that later patients do not join it unasked."""

    plan: Plan
    simulated: bool
    tests: int
    fitted_on: str


@dataclass(frozen=True)
class Saved:
    key: int
    description: Description
    file: str


def saved_studies(clinic: Clinic) -> list[Saved]:
    """The newest first."""
    with clinic.db.reading() as db:
        rows = studies.every(db)
    return [Saved(row.key, content.loads(row.content, Description), row.file) for row in rows]


def candidates(clinic: Clinic, *, simulated: bool) -> Task[Everyone]:
    return demo.simulated_study() if simulated else clinic_series(clinic, Kind.CONTRAST)


def fit_and_save(
    clinic: Clinic, plan: Plan, *, simulated: bool = False, replacing: Saved | None = None
) -> Task[tuple[Saved, Study]]:
    design = Design.of((yield from candidates(clinic, simulated=simulated)), plan)
    ids = tuple(design.arm_of)
    arms = {subject: arm for subject, arm in plan.arms.items() if subject in ids}
    plan = replace(plan, protocol=design.protocol_name, subjects=ids, arms=arms)
    study = yield from fit_study(design, clinic.scratch)
    description, file = (
        Description(plan, simulated, len(design.sittings), today()),
        f"{uuid.uuid4().hex}.h5",
    )
    # The row comes first: a file without one would outlive the deletion of its patients.
    with clinic.db.writing() as db:
        key = studies.add(db, content.dumps(description), file, () if simulated else ids)
    store.save(clinic.studies_folder / file, "study", study.fit)
    if replacing:
        remove(clinic, replacing)
    return Saved(key, description, file), study


def open_study(clinic: Clinic, saved: Saved) -> Task[Study]:
    """Refuses a fit whose tests have changed since."""
    everyone = yield from candidates(clinic, simulated=saved.description.simulated)
    design = Design.of(everyone, saved.description.plan)
    try:
        fit = store.load(clinic.studies_folder / saved.file, "study", StudyFit).content
    except DamagedFileError as error:
        raise SightcastError("This study's fit is lost or damaged. Fit it again.") from error
    if (fit.fingerprint, fit.model_version) != (design.fingerprint, MODEL_VERSION):
        raise SightcastError("This study's tests have changed since it was fitted. Fit it again.")
    return Study(design, fit)


def remove(clinic: Clinic, saved: Saved) -> None:
    delete(clinic.studies_folder / saved.file)
    with clinic.db.writing() as db:
        studies.remove(db, saved.key)


def every_exhibit(study: Study, together_cpd: Sequence[float] = ()) -> Task[list[Exhibit]]:
    found = []
    for index, exhibit in enumerate(EXHIBITS.values()):
        yield Progress("Summarising", index / len(EXHIBITS))
        found.append(exhibit(study, together_cpd))
    return found


def subject_line(design: Design) -> str:
    size = f"{count(len(design.sittings), 'test')} of {count(len(design.arm_of), 'subject')}"
    return f"Contrast sensitivity study · {title_of(design.protocol_name, '')} · {size}"


def write_tables(exhibits: Sequence[Exhibit], folder: Path) -> int:
    """One CSV for each table. Returns how many."""
    tables = [
        table
        for exhibit in exhibits
        for table in exhibit.tables
        if table.rows and table.name in TABLES
    ]
    for table in tables:
        text = as_csv(table.columns, table.rows)
        write_atomically(private_folder(folder) / f"{table.name}.csv", text.encode("utf-8-sig"))
    return len(tables)
