"""The charts that give one score, and their published limits in log units.

Both charts' retests agree to within 0.20 (doi:10.1097/01.opx.0000187844.27025.ea). The limits in
macular degeneration, and the Mars chart's norms, are from Haymes 2006 (doi:10.1167/iovs.05-1419).
"""

from typing import NamedTuple

RETEST_LIMIT = 0.20
RETEST_SD = RETEST_LIMIT / 1.959964 / 2**0.5  # of one score
NOMINAL_CPD = 1.0  # a score is kept as a curve of one point, whose frequency is never shown


class HealthyScores(NamedTuple):
    mean: float
    sd: float
    ages: tuple[float, float]


class LetterChart(NamedTuple):
    title: str
    highest: float
    macular_limit: float  # the widest retest limit that is published
    healthy: HealthyScores | None  # None where no spread is published


CHARTS = {
    "pelli-robson": LetterChart("Pelli-Robson", 2.25, 0.33, None),
    "mars": LetterChart("Mars", 2.0, 0.24, HealthyScores(1.62, 0.06, (22, 77))),
}
