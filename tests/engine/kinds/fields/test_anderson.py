import itertools

import numpy as np
import pytest
from scipy import integrate

from engine.errors import SightcastError
from engine.kinds.fields.population import anderson
from engine.kinds.fields.population.anderson import Shape
from engine.kinds.fields.population.rate_distributions import compare_families
from engine.kinds.fields.readers.histograms import COLUMNS, Histogram, read_histograms
from engine.reading.columns import Vocabulary
from engine.reading.table import parse_table
from engine.tasks import run

UNEVEN = np.array([-10, -2, -1.5, -1, -0.5, -0.25, 0, 0.25, 0.5, 1, 10])
TRUTHS = [
    Shape("gaussian", 0.1, 0.4, 0.9),
    Shape("cauchy", -0.05, 0.2, 0.45),
    Shape("secant", -0.1, 4.0, 1.5),
]


def density(shape, rate):
    x, b, c = rate - shape.mode, shape.b, shape.c
    width = b if x > 0 else c
    return {
        "gaussian": np.exp(-0.5 * (x / width) ** 2),
        "cauchy": 1 / (1 + (x / width) ** 2),
        "secant": 1 / (b * np.exp(-c * x) + c * np.exp(b * x)),
    }[shape.family]


def simulated(shape, edges, eyes, name="Simulated"):
    masses = np.array(
        [
            integrate.quad(lambda r: density(shape, r), *ends)[0]
            for ends in itertools.pairwise(edges)
        ]
    )
    counts = np.random.default_rng(1).multinomial(eyes, masses / masses.sum())
    return Histogram(name, tuple(edges), tuple(counts.tolist())), masses / masses.sum()


@pytest.mark.parametrize("edges", [UNEVEN, anderson.COMMON_EDGES], ids=["uneven", "common"])
@pytest.mark.parametrize("truth", TRUTHS, ids=lambda shape: shape.family)
def test_each_family_recovers_its_parameters_and_wins(truth, edges):
    histogram, shares = simulated(truth, edges, 200_000)
    fits = {family: anderson.fit_family(family, histogram) for family in anderson.FAMILIES}
    own = fits[truth.family]
    assert own.shape.values == pytest.approx(truth.values, rel=0.03, abs=0.01)
    assert own.aic == min(fit.aic for fit in fits.values())
    assert own.r_squared > 0.999
    assert own.log10_likelihood == pytest.approx(histogram.counts @ np.log10(shares), abs=5)


@pytest.mark.parametrize("shape", TRUTHS, ids=lambda shape: shape.family)
def test_the_mixture_that_stands_in_for_a_family_has_its_shape(shape):
    edges = anderson.COMMON_EDGES
    exact = shape.shares(edges).cumsum()
    np.testing.assert_allclose(shape.as_mixture().cdf(edges[1:]), exact, atol=0.004)


def test_cohorts_sum_their_evidence_and_average_their_parameters(monkeypatch):
    monkeypatch.setattr(anderson, "_REFITS", 60)
    truths = [Shape("secant", -0.1, 4.0, 1.5), Shape("secant", 0.1, 3.0, 2.5)]
    histograms = [simulated(truth, UNEVEN, 4000, str(i))[0] for i, truth in enumerate(truths)]
    found = run(compare_families(histograms))
    first, second, both = (r for r in found.writeup.tables[0].rows if r["family"] == "secant")
    assert next(iter(found.shapes)) == "secant"
    assert both["log10_likelihood"] == first["log10_likelihood"] + second["log10_likelihood"]
    assert both["b"] == pytest.approx((first["b"] + second["b"]) / 2)
    for kind in ("plain", "parametric"):
        assert 1.2 < first[f"c_{kind}_low"] < first["c"] < first[f"c_{kind}_high"] < 1.8


def histograms_in(rows):
    return read_histograms(
        parse_table(f"From;To;Count\n{rows}".encode(), Vocabulary(COLUMNS)), "file"
    )


def test_a_histogram_may_be_uneven_open_ended_and_gapped():
    (found,) = histograms_in("0,5;;4\n;−2;3\n-2;-0,5;1 200\n0;0,5;9\n")
    assert found == Histogram("file", (-10, -2, -0.5, 0, 0.5, 10), (3, 1200, 0, 9, 4))


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("0;1;5\n0,5;2;5\n", "Line 3: the bin overlaps"),
        ("1;0;5\n", "ends where it starts"),
        ("0;1;2,5\n", "whole number"),
        ("0;1;5\n1;2;5\n", "at least 4 bins"),
    ],
)
def test_a_bad_histogram_says_why(rows, reason):
    with pytest.raises(SightcastError, match=reason):
        histograms_in(rows)
