"""The wavefront figures of docs/benchmarks.md: python -m tests.benchmarks.wavefront"""

import numpy as np

from engine.kinds.wavefront.population.clustering import cluster
from engine.kinds.wavefront.population.fitting import fit_prior
from engine.kinds.wavefront.population.quantiles import quantiles
from engine.kinds.wavefront.simulation import PUBLISHED
from engine.tasks import run
from tests.benchmarks.measure import measured, show
from tests.wavefronts import em_on_rows, papers_sample


def against_rows(sample):
    """Both have the same resamples, starts and stopping rule, for one to eight clusters."""
    with measured() as our_cost:
        ours = run(cluster(sample))
    with measured() as cost:
        theirs = run(cluster(sample, solver=em_on_rows(sample)))
    seconds = our_cost.core_seconds, cost.core_seconds
    show("200 bootstraps, core-seconds: ours, from rows", f"{seconds[0]:.2f}, {seconds[1]:.1f}")
    show("  ratio", f"{seconds[1] / seconds[0]:.0f}")
    show("  the same clusters", np.array_equal(ours.labels, theirs.labels))
    apart = np.abs(ours.resampled_slopes - theirs.resampled_slopes).max()
    show("  largest difference in a resampled slope", f"{apart:.1e}")


def other_work(sample):
    for name, task in (("A reference", fit_prior(sample.eyes)), ("Quantiles", quantiles(sample))):
        with measured() as cost:
            run(task)
        show(f"{name}: core-seconds, peak MB", f"{cost.core_seconds:.1f}, {cost.peak_mb:.0f}")


if __name__ == "__main__":
    cohort = papers_sample(PUBLISHED)
    against_rows(cohort)
    other_work(cohort)
