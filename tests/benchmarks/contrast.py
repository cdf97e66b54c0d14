"""The contrast figures of docs/benchmarks.md: python -m tests.benchmarks.contrast [PART...]"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats

from engine.inference import stan
from engine.kinds.contrast.kind import CONTRAST
from engine.kinds.contrast.methods import parametric
from engine.kinds.contrast.population import joint
from engine.kinds.contrast.simulator import TYPICAL_LOG_CS, draw_day
from engine.kinds.contrast.view import ContrastView
from engine.tasks import run
from tests.benchmarks import jags
from tests.benchmarks.measure import measured, seconds_per_gradient, show
from tests.support import letter_series
from tests.validation.contrast_study import papers_design


def fit(design, scratch, binned):
    with measured() as cost:
        found = run(joint.fit_jointly(design.observations, design.protocol, scratch, binned=binned))
    name = "Binned" if binned else "Default"
    show(
        f"{name}: seconds, core-seconds, peak MB",
        f"{cost.seconds:.0f}, {cost.core_seconds:.0f}, {cost.peak_mb:.0f}",
    )
    show("", found.diagnostics)
    return found, cost


def default_against_binned(design, folder):
    seconds = [fit(design, folder, binned)[1].seconds for binned in (True, False)]
    show("Default over binned", f"{seconds[1] / seconds[0]:.2f}")


def against_jags(design, folder):
    ours, our_cost = fit(design, folder, binned=True)
    starts = [{name: draws[chain, -1] for name, draws in ours.draws.items()} for chain in (0, 1)]
    with measured() as cost:
        theirs = jags.sample(
            design.observations, design.protocol, starts, folder / "jags", 1000, 15_000
        )
    both = [
        np.concatenate([value.reshape(*value.shape[:2], -1) for value in draws.values()], axis=2)
        for draws in (ours.draws, theirs)
    ]
    ess = [array_stats.ess(draws, chain_axis=0, draw_axis=1) for draws in both]
    speeds = ess[0].min() / our_cost.core_seconds, ess[1].min() / cost.core_seconds
    show("JAGS: core-seconds", f"{cost.core_seconds:.0f}")
    show("Smallest bulk ESS: ours, JAGS", f"{ess[0].min():.0f}, {ess[1].min():.0f}")
    show(
        "  per core-second, and their ratio",
        f"{speeds[0]:.2f}, {speeds[1]:.4f}, {speeds[0] / speeds[1]:.0f}",
    )
    means, sds = ([summary(draws, axis=(0, 1)) for draws in both] for summary in (np.mean, np.std))
    apart = (means[0] - means[1]) / sds[0]
    errors = apart / np.sqrt(1 / ess[0] + 1 / ess[1])
    show(
        f"{len(apart):,} means apart: RMS in posterior SDs, in Monte Carlo SEs",
        f"{np.sqrt(np.mean(apart**2)):.2f}, {np.sqrt(np.mean(errors**2)):.2f}",
    )
    show("Posterior SDs, JAGS over ours: median", f"{np.median(sds[1] / sds[0]):.2f}")


def gradient_growth(design, folder):
    each, subjects = [], len(design.arm_of)
    for copies in (1, 10):
        observations = [
            replace(one, eye=one.eye + copy * subjects)
            for copy in range(copies)
            for one in design.observations
        ]
        job = run(joint.prepare(observations, design.protocol))
        each.append(seconds_per_gradient(job.program, job.data, folder))
        show(f"{copies * subjects:,} subjects: ms for each gradient", f"{1000 * each[-1]:.2f}")
    show("  ratio", f"{each[1] / each[0]:.1f}")


def one_eye(_design, folder):
    """An unchanging eye, from its tests to its exported rows."""
    rng, each = np.random.default_rng(0), {}
    longest = letter_series([draw_day(TYPICAL_LOG_CS, rng) for _ in range(60)], rng)
    for tests in (1, 5, 20, 60):
        parametric.posterior.cache_clear()
        series = replace(longest, entries=longest.entries[:tests])
        with measured() as cost:
            view = run(ContrastView(series, CONTRAST.shipped[0]).analysed(folder))
            view.rows("", "contrast")
        each[tests] = cost.core_seconds
        show(f"One eye, {tests} tests: core-seconds", f"{each[tests]:.1f}")
        show("", view.result.diagnostics)
    show("  60 tests over 20", f"{each[60] / each[20]:.2f}")


PARTS = {
    "eye": one_eye,
    "fits": default_against_binned,
    "growth": gradient_growth,
    "jags": against_jags,
}

if __name__ == "__main__":
    stan.preload()
    study = None if sys.argv[1:] == ["eye"] else papers_design(25)[0]
    with tempfile.TemporaryDirectory() as name:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](study, Path(name))
