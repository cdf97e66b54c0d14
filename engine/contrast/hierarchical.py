"""One eye's tests under a population prior, sampled by Stan."""

from pathlib import Path

import numpy as np

from engine.contrast.norms import Norms
from engine.contrast.protocol import Protocol
from engine.contrast.trial_data import stan_trials
from engine.inference import stan
from engine.measurements import ContrastTest, Series
from engine.tasks import Task

TAIL_DEGREES_OF_FREEDOM = 3
# A population's test level describes retests of unchanged eyes. A patient's vision may also have
# changed as a whole, and that change must not be shrunk away.
SHARED_CHANGE_SD = 0.1

_SAMPLING = stan.Sampling(warmup=300, draws=750, adapt_delta=0.85)


def posterior(
    series: Series[ContrastTest], protocol: Protocol, norms: Norms, seed: int, scratch: Path
) -> Task[stan.Fit]:
    """The fit's `log_cs` has shape (chain, draw, frequency, test)."""
    expected = np.column_stack([norms.expected(series.age_at(test.when)) for test in series.used])
    data = {
        **stan_trials(series.used, protocol),
        "expected": expected,
        "individual_scale": np.linalg.cholesky(norms.individual_cov),
        "test_scale": np.linalg.cholesky(norms.test_cov + SHARED_CHANGE_SD**2),
        "nu": TAIL_DEGREES_OF_FREEDOM,
    }
    job = stan.Job("contrast_eye", data, ["log_cs"], seed, _SAMPLING)
    fit = yield from stan.sample_until_converged(job, scratch, "Fitting contrast tests")
    fit.diagnostics.require_convergence()
    return fit
