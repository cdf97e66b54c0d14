"""The work behind the Population page and its commands."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engine.clinic import aberrations, library
from engine.clinic.aberrations import Survey
from engine.clinic.estimating import series_of
from engine.clinic.fitting import CLINIC_EYES, Everyone, clinic_series
from engine.clinic.folder import Clinic
from engine.clinic.importing import remembered
from engine.clinic.library import Shelved
from engine.contrast import population as contrast_population
from engine.contrast.norms import protocol_of
from engine.errors import AmbiguousError, DamagedFileError, Question, SightcastError
from engine.exhibits import Exhibit, Heading, Table
from engine.fields.models.registry import model_of
from engine.fields.population import backtest, checks, slopes
from engine.fields.population.backtest import Backtest, Contender
from engine.fields.population.cohort import Cohort, members_of
from engine.fields.population.fitting import rate_prior, slope_histogram
from engine.fields.population.rate_distributions import RateDistributions, compare_families
from engine.importers.files import naming, read_file, read_table, read_tests
from engine.importers.histograms import is_histogram, read_histograms
from engine.importers.reading import Answers, Reading
from engine.importers.table import parse_table, read_bytes
from engine.inference.convergence import convergence
from engine.inference.priors import Population, Prior
from engine.measurements import Histogram, Kind
from engine.tasks import Task, at_once, part
from engine.wavefront.population.cohort import Eyes

_MEANINGS = {
    "mixture": "mean_rate is in dB/y. noise is the typical SD of a test in an eye with that mean "
    "MD, and noise_spread the SD of its logarithm between eyes. Each rate_weight is the share of "
    "eyes whose true rate comes from a Gaussian with that mean and SD.",
    "gaussian": "beta0 and beta1 are the typical baseline MD (dB) and rate (dB/y), tau0 and tau1 "
    "their spreads between eyes, ρ (rho) their correlation, and sigma the noise of a test.",
    "hierarchical": "mu is the mean log CS at each frequency. The individual level varies between "
    "eyes, and the test level between tests of one eye.",
}
_MEANINGS["student-t"] = (
    _MEANINGS["gaussian"]
    + " A small ν (nu) means heavy tails; above about 30 the model is Gaussian."
)


@dataclass(frozen=True)
class Inquiry:
    """A prior, the eyes to examine it on, and the priors to set beside it."""

    prior: Prior
    cohort: Cohort
    other: Prior
    rivals: Sequence[Prior]


ANALYSES: dict[str, Callable[[Inquiry], Task[Exhibit]]] = {
    "checks": lambda q: checks.predictive_checks(q.prior, q.cohort),
    "slopes": lambda q: slopes.slopes(q.prior, q.other, q.cohort),
    "risks": lambda q: slopes.risk_factors(q.prior, q.cohort),
    "compare": lambda q: checks.compare_by_loo(q.rivals, q.cohort),
}


def inquiry(
    shelf: Sequence[Shelved], prior: Prior, cohort: Cohort, other: Prior | None = None
) -> Inquiry:
    """Unless `other` is given, it is another model, fitted to the same eyes if there is one."""
    for one in (prior, other or prior):
        if one.kind is not Kind.FIELDS:
            raise SightcastError("This analysis is for a visual field prior.")
        one.require_convergence()
    known = [prior, *filter(None, [other]), *(item.prior for item in reversed(shelf))]
    rivals = list({one.id: one for one in known if one.kind is Kind.FIELDS}.values())
    sound = [one for one in rivals[1:] if not one.diagnostics or one.diagnostics.converged]
    other = other or max(
        sound,
        key=lambda one: (
            one.model != prior.model,
            one.population.digest == prior.population.digest,
        ),
    )
    return Inquiry(prior, cohort, other, rivals)


def examine(name: str, asked: Inquiry | Survey) -> Task[Exhibit]:
    if isinstance(asked, Survey) and name in aberrations.ANALYSES:
        return aberrations.ANALYSES[name](asked)
    if isinstance(asked, Inquiry) and name in ANALYSES:
        return ANALYSES[name](asked)
    raise _not_for(Kind.FIELDS if name in ANALYSES else Kind.WAVEFRONT)


def fit_exhibit(prior: Prior) -> Exhibit:
    if prior.kind is Kind.WAVEFRONT:
        return aberrations.fit_exhibit(prior)
    scalars = {}
    if prior.diagnostics and prior.kind is Kind.FIELDS:
        scalars = model_of(prior).scalars(prior.draws)
    elif prior.diagnostics:
        conditions = prior.settings["conditions"]
        scalars = contrast_population.scalars(prior.draws, protocol_of(prior), conditions)
    return convergence(prior, scalars, _MEANINGS[prior.model])


def every_exhibit(asked: Inquiry | Survey) -> Task[list[Exhibit]]:
    if isinstance(asked, Survey):
        return (yield from aberrations.every_exhibit(asked))
    found = [fit_exhibit(asked.prior)]
    for index, analysis in enumerate(ANALYSES.values()):
        found.append((yield from part(analysis(asked), index, len(ANALYSES))))
    with suppress(SightcastError):  # too few long series
        found.append((yield from compare_families([slope_histogram(asked.cohort)])).exhibit)
    return found


def report_subject(prior: Prior, eyes: str) -> str:
    return f"Prior: {prior.name} (ID {prior.id}). Examined on: {eyes}."


def library_table(shelf: Sequence[Shelved]) -> Table:
    rows = []
    for item in shelf:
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


def file_series(path: Path, answers: Answers, *kinds: Kind) -> Task[Everyone]:
    """Refuses a file that holds none of `kinds`."""

    def read() -> Everyone:
        with naming(path):
            return _series_in(read_file(path, answers), *kinds)

    return at_once(read)


@dataclass(frozen=True)
class CohortFile:
    kind: Kind
    everyone: Everyone
    answers: Answers


def open_cohort(clinic: Clinic, path: Path, answers: Answers) -> CohortFile | Question:
    """Reads a file with the answers that the clinic remembers, or says what to ask first."""
    with naming(path):
        try:
            reading = read_tests(read_bytes(path), answers, recall=partial(remembered, clinic))
        except AmbiguousError as error:
            return error.question
        everyone = _series_in(reading, Kind.FIELDS, Kind.WAVEFRONT)
    return CohortFile(reading.kind, everyone, reading.answers)


def file_histograms(path: Path, answers: Answers, pattern: str | None = None) -> list[Histogram]:
    """A table of histograms, or of field tests whose slopes make one."""
    with naming(path):
        if is_histogram(table := parse_table(read_bytes(path))):
            return read_histograms(table, path.stem)
        everyone = _series_in(read_table(table, answers), Kind.FIELDS)
        return [slope_histogram(Cohort.of(everyone, path.stem, pattern))]


def _series_in(reading: Reading, *kinds: Kind) -> Everyone:
    if reading.kind not in kinds:
        raise _not_for(*kinds)
    return series_of(reading)


def _not_for(*kinds: Kind) -> SightcastError:
    names = ("visual fields" if kind is Kind.FIELDS else "wavefronts" for kind in kinds)
    return SightcastError(f"This analysis is for {' or '.join(names)}.")


def rates_as_prior(found: RateDistributions, family: str) -> Prior:
    eyes = sum(sum(histogram.counts) for histogram in found.histograms)
    names = ", ".join(histogram.name for histogram in found.histograms)
    population = Population(f"Least-squares rates of {names}", eyes=eyes, informative_eyes=eyes)
    return rate_prior(found.shapes[family], population, found.pattern)


def keep_rates(clinic: Clinic, prior: Prior, found: RateDistributions) -> Task[Prior]:
    """A distribution that is the clinic's alone can be fitted again for a backtest."""
    saw_clinic = False
    if len(found.histograms) == 1 and (everyone := (yield from clinic_series(clinic, Kind.FIELDS))):
        with suppress(SightcastError):
            cohort = Cohort.of(everyone, CLINIC_EYES, prior.protocol)
            saw_clinic = slope_histogram(cohort).counts == found.histograms[0].counts
    library.keep(clinic, prior, saw_clinic=saw_clinic)
    return prior


def backtest_switch(clinic: Clinic, item: Shelved) -> Task[Backtest]:
    """Compares a prior with the one that it would replace, on the clinic's own patients."""

    def skipped(reason: str) -> Backtest:
        return Backtest(Exhibit("Backtest", [f"No backtest: {reason}."]), clearly_worse=False)

    new = item.prior
    library.require_usable(new)
    if new.kind is Kind.CONTRAST:
        return skipped("it forecasts visual fields, and this prior is for contrast tests")
    try:
        current = library.active_priors(clinic).for_protocol(new.kind, new.protocol)
    except DamagedFileError:
        return skipped("the file of the current prior is lost")
    assert current is not None
    everyone = yield from clinic_series(clinic, new.kind)
    if new.kind is Kind.WAVEFRONT:
        try:
            eyes = Eyes.of(everyone, CLINIC_EYES)
        except SightcastError:
            return skipped("the clinic has no wavefronts to compare yet")
        return (yield from aberrations.compare_references(new, current, eyes))
    if not any(member.series.key.protocol == new.protocol for member in members_of(everyone)):
        return skipped(f"the clinic has no {new.protocol} tests yet")
    cohort = Cohort.of(everyone, CLINIC_EYES, new.protocol)
    saw = {one.prior.id for one in library.shelf(clinic) if one.saw_clinic}
    first, second = (
        Contender(prior, prior.id in saw or prior.population.digest == cohort.population.digest)
        for prior in (new, current)
    )
    return (yield from backtest.backtest(first, second, cohort, clinic.scratch))
