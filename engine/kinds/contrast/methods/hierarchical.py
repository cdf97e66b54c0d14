"""One eye's tests under a population prior, sampled by Stan."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.digest import digest_of
from engine.inference import stan
from engine.inference.arrays import Array
from engine.inference.diagnostics import Diagnostics
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.methods.approximation import Tree, spread
from engine.kinds.contrast.methods.likelihood import Cells
from engine.kinds.contrast.norms import Norms
from engine.kinds.contrast.protocol import Protocol
from engine.tasks import Task

# A population describes healthy, unchanging eyes, so a patient's prior is wider on purpose. Each
# pair is the scale, in log units, of a shift at all frequencies, and of one at some of them.
DISEASE_SCALES, DISEASE_LOSS, DISEASE_SHARE = (0.2, 0.35), 0.4, 0.4
CHANGE_SCALES = (0.25, 0.1)
TAIL_DEGREES_OF_FREEDOM = 4

# A limit on the depth keeps the steps of each draw from growing with the number of tests.
_SAMPLING = stan.Sampling(warmup=150, draws=750, adapt_delta=0.85, max_depth=4, retries=2)


@dataclass(frozen=True)
class EyeDraws:
    """Each of shape (test, draw, frequency)."""

    log_cs: Array  # on the day, in that test
    true_log_cs: Array  # of the eye at that visit, without the variation between retests
    diagnostics: Diagnostics


def posterior(
    tests: Sequence[ContrastTest],
    visit: Array,
    expected: Array,
    protocol: Protocol,
    norms: Norms,
    scratch: Path,
) -> Task[EyeDraws]:
    """For each test, `visit` counts from zero and `expected` holds the population's curve."""
    expected = expected[np.unique(visit, return_index=True)[1]]
    visits, cells = len(expected), Cells.of(tests, protocol)
    disease = norms.individual_cov + spread(protocol, *DISEASE_SCALES)
    change = spread(protocol, *CHANGE_SCALES)
    steps = [disease, *[change] * (visits - 1), *[norms.test_cov] * len(tests)]
    parent = np.r_[np.arange(visits) - 1, visit]
    rough = Tree.fitted(cells, len(tests), parent, np.r_[expected, expected[visit]], steps)
    # Rounded, so that the last bits of a linear algebra library change no draw.
    tree = Tree(parent, rough.mean.round(5), rough.root.round(6), rough.gain.round(5))
    data = {
        **cells.stan_data(len(tests)),
        "V": visits,
        "visit": visit + 1,
        "expected": expected.T,
        "individual_scale": np.linalg.cholesky(norms.individual_cov),
        "disease_scale": np.linalg.cholesky(disease),
        "disease_loss": DISEASE_LOSS,
        "disease_share": DISEASE_SHARE,
        "change_scale": np.linalg.cholesky(change),
        "test_scale": np.linalg.cholesky(norms.test_cov),
        "nu": TAIL_DEGREES_OF_FREEDOM,
        "centre": tree.mean.T,
        "root": np.hstack([*tree.root]),
        "gain": np.hstack([*tree.gain]),
        "parent": parent + 1,
    }
    inputs = ([(test.trials, test.values) for test in tests], expected.round(6).tolist())
    job = stan.Job("contrast_eye", data, ["z"], int(digest_of(inputs)[:8], 16), _SAMPLING)
    fit = yield from stan.sample_until_converged(job, scratch, "Fitting contrast tests")
    fit.diagnostics.require_convergence()
    curves = tree.curves(np.concatenate(fit.draws["z"]).transpose(2, 0, 1))
    return EyeDraws(curves[visits:], curves[visit], fit.diagnostics)
