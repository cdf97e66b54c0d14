"""The work behind the Population page and its commands, for any kind of test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engine.clinic.clinic import Clinic
from engine.clinic.intake.importing import remembered
from engine.clinic.population import library
from engine.clinic.population.fitting import CLINIC_EYES, clinic_series, work_of
from engine.clinic.population.library import LibraryEntry
from engine.clinic.results.priors_in_use import active_priors
from engine.errors import AmbiguousError, DamagedFileError, Question, SightcastError
from engine.inference.priors import Prior
from engine.kinds.interface import Kind
from engine.kinds.population import Backtest, Contender, Eyes, Inquiry, PopulationWork
from engine.kinds.registry import KINDS, kind_named, readers
from engine.measurements import Everyone
from engine.reading.answers import Answers
from engine.reading.files import naming
from engine.reading.reading import Reading, series_of
from engine.reading.table import read_bytes
from engine.summary import in_words
from engine.tasks import Task
from engine.writeups import Heading, Table, Writeup


def examined_kinds(analysis: str | None = None) -> list[Kind]:
    """The kinds of test that have this analysis of many eyes, or any."""
    known = {kind: kind.population.analyses for kind in KINDS if kind.population}
    return [kind for kind, own in known.items() if (analysis in own if analysis else own)]


def examine(kind: Kind, analysis: str, inquiry: Inquiry) -> Task[Writeup]:
    _require_among(kind, examined_kinds(analysis))
    return _work_for(kind, inquiry).analyses[analysis].run(inquiry)


def every_writeup(kind: Kind, inquiry: Inquiry) -> Task[list[Writeup]]:
    return _work_for(kind, inquiry).report(inquiry)


def describe(prior: Prior) -> Writeup:
    return work_of(kind_named(prior.kind)).describe(prior)


def report_subject(prior: Prior, eyes: str) -> str:
    return f"Prior: {prior.name} (ID {prior.id}). Examined on: {eyes}."


def library_table(entries: Sequence[LibraryEntry]) -> Table:
    rows = []
    for item in entries:
        prior, fit = item.prior, item.prior.diagnostics
        rows.append(
            {
                "id": prior.id,
                "name": prior.name,
                "status": item.status,
                "kind": prior.kind,
                "protocol": prior.protocol,
                "model": prior.model,
                "eyes": prior.population.eyes or None,
                "patients": prior.population.patients or None,
                "date": prior.fitted_on,
                "r_hat": fit.r_hat if fit else None,
                "ess": fit.ess if fit else None,
                "divergences": fit.divergences if fit else None,
                "population": prior.population.description,
            }
        )
    shown = {name: Heading(name.capitalize()) for name in ("name", "status", "protocol", "model")}
    shown |= {"eyes": Heading("Eyes"), "date": Heading("Date"), "r_hat": Heading("R-hat", 3)}
    shown |= {"ess": Heading("ESS", 0), "divergences": Heading("Divergent")}
    return Table("priors", rows, shown | {"population": Heading("Population")})


@dataclass(frozen=True)
class CohortFile:
    kind: Kind
    everyone: Everyone
    answers: Answers


def read_cohort(path: Path, answers: Answers, kinds: Sequence[Kind]) -> CohortFile:
    """Refuses a file that holds none of `kinds`."""
    with naming(path):
        return _cohort_in(readers().read_file(path, answers), kinds)


def open_cohort(clinic: Clinic, path: Path, answers: Answers) -> CohortFile | Question:
    """Reads a file with the answers that the clinic remembers, or says what to ask first."""
    with naming(path):
        try:
            reading = readers().read(read_bytes(path), answers, partial(remembered, clinic))
        except AmbiguousError as error:
            return error.question
        return _cohort_in(reading, examined_kinds())


def backtest_switch(clinic: Clinic, item: LibraryEntry) -> Task[Backtest]:
    """Compares a prior with the one that it would replace, on the clinic's own patients."""
    new, kind = item.prior, kind_named(item.prior.kind)
    library.require_usable(new)
    try:
        current = active_priors(clinic).for_protocol(kind, new.protocol)
    except DamagedFileError:
        return Backtest.skipped("the file of the current prior is lost")
    if current is None:
        return Backtest.skipped(f"no prior is in use for {new.protocol} tests")
    eyes = Eyes((yield from clinic_series(clinic, kind)), CLINIC_EYES, new.protocol)
    saw = {one.prior.id for one in library.entries(clinic) if one.saw_clinic}
    first, second = (Contender(prior, prior.id in saw) for prior in (new, current))
    return (yield from work_of(kind).backtest(first, second, eyes, clinic.scratch))


def _work_for(kind: Kind, inquiry: Inquiry) -> PopulationWork:
    if inquiry.prior.kind != kind.name:
        raise SightcastError(f"These are {kind.noun}, and the prior is for {inquiry.prior.kind}.")
    return work_of(kind)


def _cohort_in(reading: Reading, kinds: Sequence[Kind]) -> CohortFile:
    _require_among(kind := kind_named(reading.kind), kinds)
    return CohortFile(kind, series_of(reading), reading.answers)


def _require_among(kind: Kind, kinds: Sequence[Kind]) -> None:
    if kind not in kinds:
        raise SightcastError(f"This analysis is for {in_words((one.noun for one in kinds), 'or')}.")
