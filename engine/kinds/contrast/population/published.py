"""The shipped contrast priors: published means, with every other value assumed and listed."""

from collections.abc import Sequence

import numpy as np

from engine.inference.priors import Population, Prior, today
from engine.kinds.contrast import csv1000, norms
from engine.kinds.contrast.measurement import (
    LETTER_ALTERNATIVES,
    LETTERS,
    QCSF_VALUES,
    ContrastTest,
)
from engine.kinds.contrast.protocol import FDA_FREQUENCIES, Protocol

_CHOI = Population(
    "Means of 334 eyes, median age 61 (Choi 2024, doi:10.3928/23258160-20240124-01); "
    "spreads assumed"
)
_CHOI_MEAN = (1.32, 1.37, 1.38, 1.20, 0.69, 0.22)
_CHOI_SD = (0.14, 0.14, 0.14, 0.16, 0.17, 0.20)
_CHOI_AGE = norms.Ageing(61, (-0.02, -0.03, -0.04, -0.05, -0.06, -0.07), 20, 85)
_CHOI_ASSUMED = (
    "SD between eyes of 0.14 to 0.20 log units, near the CSV-1000's published SDs",
    "The published fall of 0.02 to 0.07 a decade, assigned from 1 to 18 cpd in order",
)


def letter_prior() -> Prior:
    protocol = Protocol(FDA_FREQUENCIES, LETTER_ALTERNATIVES)
    assumed = (*_CHOI_ASSUMED, "Psychometric slope 2.74, lapse rate 0.02, ten letters")
    name = "Letter test, published norms"
    return _prior(name, LETTERS, protocol, _CHOI, _CHOI_MEAN, _CHOI_SD, _CHOI_AGE, assumed)


def qcsf_values_prior() -> Prior:
    protocol, assumed = Protocol(FDA_FREQUENCIES, 0), (*_CHOI_ASSUMED, norms.VALUE_ASSUMPTION)
    name = "qCSF device values, published norms"
    return _prior(name, QCSF_VALUES, protocol, _CHOI, _CHOI_MEAN, _CHOI_SD, _CHOI_AGE, assumed)


def csv1000_prior() -> Prior:
    young, old = np.array([[1.84, 2.09, 1.76, 1.33], [1.56, 1.80, 1.50, 0.93]])
    total_sd = np.mean([[0.14, 0.16, 0.17, 0.19], [0.15, 0.165, 0.15, 0.25]], axis=0)
    return _prior(
        "CSV-1000, published norms",
        csv1000.PROTOCOL,
        Protocol(tuple(csv1000.ROWS_CPD.values()), 0),
        Population("VectorVision's norms for ages 20 to 55 and 56 to 75, quoted second-hand"),
        old.tolist(),
        np.sqrt(total_sd**2 - norms.RETEST_SD**2).tolist(),
        norms.Ageing(65.5, tuple(((old - young) / 2.8).round(4).tolist()), 37.5, 75),
        (
            "A straight line between the middles of the two age groups, and their average SD",
            norms.VALUE_ASSUMPTION,
        ),
    )


BUILDERS = {"letters": letter_prior, "qcsf": qcsf_values_prior, "csv1000": csv1000_prior}


def _prior(
    name: str,
    protocol_name: str,
    protocol: Protocol,
    population: Population,
    mean: Sequence[float],
    individual_sd: Sequence[float],
    ageing: norms.Ageing,
    assumed: Sequence[str],
) -> Prior:
    steps = np.abs(np.subtract.outer(range(len(mean)), range(len(mean))))
    correlation = np.where(steps, 0.95 - 0.05 * steps, 1)
    return Prior(
        kind=ContrastTest.kind,
        model=norms.MODEL,
        protocol=protocol_name,
        name=name,
        population=population,
        fitted_on=today(),
        draws={
            "mu": np.array(mean)[None, None, :, None],
            "individual_cov": (np.outer(individual_sd, individual_sd) * correlation)[None, None],
            "test_cov": norms.retest_cov(len(mean))[None, None],
        },
        settings=norms.settings(protocol, [""], ageing),
        assumptions=(
            *assumed,
            "Correlation of 0.9 between neighbouring frequencies, less 0.05 for each further step",
            f"SD between tests of {norms.RETEST_SD}, with a correlation of 0.5 for neighbours",
        ),
    )
