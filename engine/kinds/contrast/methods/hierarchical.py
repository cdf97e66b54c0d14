"""One eye's tests under a population prior, sampled by Stan."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy

from engine.digest import digest_of
from engine.inference import stan
from engine.inference.arrays import Array
from engine.inference.diagnostics import Diagnostics
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.methods.likelihood import Cells
from engine.kinds.contrast.norms import Norms
from engine.kinds.contrast.protocol import Protocol
from engine.measurements import Series
from engine.tasks import Task

# A population describes healthy, unchanging eyes, so a patient's prior is wider on purpose. Each
# pair is the scale, in log units, of a shift at all frequencies, and of one at some of them.
DISEASE_SCALES, DISEASE_LOSS, DISEASE_SHARE = (0.2, 0.35), 0.4, 0.4
CHANGE_SCALES = (0.25, 0.1)
TAIL_DEGREES_OF_FREEDOM = 4

_OCTAVES_IN_STEP = 4.0  # how far along the curve a local shift reaches
_SAMPLING = stan.Sampling(warmup=150, draws=750, adapt_delta=0.85, retries=2)


@dataclass(frozen=True)
class EyeDraws:
    """Each of shape (test, draw, frequency)."""

    log_cs: Array  # on the day, in that test
    true_log_cs: Array  # of the eye at that visit, without the variation between retests
    diagnostics: Diagnostics


def spread(protocol: Protocol, everywhere: float, locally: float) -> Array:
    """The scale matrix of a shift at all frequencies together with one at some of them."""
    octaves = np.log2(protocol.frequencies_cpd)
    return everywhere**2 + locally**2 * np.exp(
        -np.abs(octaves[:, None] - octaves) / _OCTAVES_IN_STEP
    )


def visits_of(series: Series[ContrastTest]) -> Array:
    """The visit of each test in use. Tests on one day are one visit."""
    if series.used[0].basis == "test":
        return np.arange(len(series.used))
    return np.unique([test.when.position for test in series.used], return_inverse=True)[1]


def posterior(
    series: Series[ContrastTest], protocol: Protocol, norms: Norms, scratch: Path
) -> Task[EyeDraws]:
    tests, visit = series.used, visits_of(series)
    firsts = np.unique(visit, return_index=True)[1]
    expected = np.array([norms.expected(series.age_at(tests[i].when)) for i in firsts])
    disease = norms.individual_cov + spread(protocol, *DISEASE_SCALES)
    change = spread(protocol, *CHANGE_SCALES)
    cells = Cells.of(tests, protocol)
    centre, shape = _approximate(cells, visit, expected, disease, change, norms.test_cov)
    data = {
        **cells.stan_data(len(tests)),
        "V": len(firsts),
        "visit": visit + 1,
        "expected": expected.T,
        "individual_scale": np.linalg.cholesky(norms.individual_cov),
        "disease_scale": np.linalg.cholesky(disease),
        "disease_loss": DISEASE_LOSS,
        "disease_share": DISEASE_SHARE,
        "change_scale": np.linalg.cholesky(change),
        "test_scale": np.linalg.cholesky(norms.test_cov),
        "nu": TAIL_DEGREES_OF_FREEDOM,
        # Rounded, so that the last bits of a linear algebra library change no draw.
        "centre": centre.round(5),
        "shape": shape.round(6),
    }
    inputs = ([(test.trials, test.values) for test in tests], expected.round(6).tolist())
    seed = int(digest_of(inputs)[:8], 16)
    job = stan.Job("contrast_eye", data, ["log_cs", "true_log_cs"], seed, _SAMPLING)
    fit = yield from stan.sample_until_converged(job, scratch, "Fitting contrast tests")
    fit.diagnostics.require_convergence()
    log_cs, true_log_cs = (np.concatenate(draws).transpose(2, 0, 1) for draws in fit.draws.values())
    return EyeDraws(log_cs, true_log_cs[visit], fit.diagnostics)


def _approximate(
    cells: Cells, visit: Array, expected: Array, individual: Array, change: Array, test_cov: Array
) -> tuple[Array, Array]:
    """The mean and a square root of the covariance of every visit's and test's curve, by
    expectation propagation with Gaussian tails."""
    visits, size = expected.shape
    owner = np.r_[np.arange(visits), visit]
    prior_cov = np.kron(np.ones((len(owner), len(owner))), individual)
    prior_cov += np.kron(np.minimum.outer(owner, owner), change)
    prior_cov += scipy.linalg.block_diag(np.zeros((visits * size,) * 2), *[test_cov] * len(visit))
    prior_precision = np.linalg.inv(prior_cov)
    prior_pull = prior_precision @ expected[owner].ravel()
    design = np.zeros((len(cells.test), len(owner), size))
    design[np.arange(len(cells.test)), visits + cells.test] = cells.weight
    design = design.reshape(len(cells.test), -1)
    sites = np.zeros((2, len(cells.test)))
    for _ in range(8):
        precision, pull = sites
        cov = np.linalg.inv(prior_precision + design.T @ (precision[:, None] * design))
        mean = cov @ (prior_pull + design.T @ pull)
        variance = np.vecdot(design @ cov, design)
        sites = cells.refined(sites, design @ mean, variance)
    return mean, np.linalg.cholesky(cov)
