"""From files of rates to histograms, and from their fitted distribution to a prior."""

from contextlib import suppress
from pathlib import Path

from engine.errors import SightcastError
from engine.inference.priors import Population, Prior
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.population.cohort import Cohort
from engine.kinds.fields.population.fitting import rate_prior, slope_histogram
from engine.kinds.fields.population.rate_distributions import RateDistributions
from engine.kinds.fields.readers import histograms
from engine.kinds.fields.readers.columns import COLUMNS
from engine.kinds.fields.readers.histograms import Histogram
from engine.measurements import Everyone, series_of_type
from engine.reading.answers import Answers
from engine.reading.columns import Vocabulary
from engine.reading.files import naming
from engine.reading.readers import Readers
from engine.reading.reading import series_of
from engine.reading.table import parse_table, plain_tables, read_bytes


def file_histograms(
    path: Path, readers: Readers, answers: Answers, pattern: str | None = None
) -> list[Histogram]:
    """Reads a table of histograms, or of field tests whose slopes make one."""
    with naming(path):
        content = read_bytes(path)
        vocabulary = Vocabulary([*histograms.COLUMNS, *COLUMNS])
        if any(map(histograms.is_histogram, plain_tables(content, vocabulary, answers))):
            return histograms.read_histograms(parse_table(content, vocabulary, answers), path.stem)
        reading = readers.read(content, answers)
        if reading.kind != FieldTest.kind:
            raise SightcastError("This analysis is for visual fields.")
        everyone = series_of_type(series_of(reading), FieldTest)
        return [slope_histogram(Cohort.of(everyone, path.stem, pattern))]


def rates_as_prior(found: RateDistributions, family: str) -> Prior:
    eyes = sum(sum(histogram.counts) for histogram in found.histograms)
    names = ", ".join(histogram.name for histogram in found.histograms)
    population = Population(f"Least-squares rates of {names}", eyes=eyes, informative_eyes=eyes)
    return rate_prior(found.shapes[family], population, found.pattern)


def are_rates_of(found: RateDistributions, everyone: Everyone) -> bool:
    """Whether the rates are those of these eyes alone, so that a backtest can fit them again."""
    with suppress(SightcastError):
        cohort = Cohort.of(series_of_type(everyone, FieldTest), "", found.pattern)
        return [one.counts for one in found.histograms] == [slope_histogram(cohort).counts]
    return False
