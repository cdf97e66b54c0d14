"""Prints the visual field figures of docs/benchmarks.md: python -m tests.benchmarks.fields"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from cmdstanpy import CmdStanModel, disable_logging

from engine.clinic.clinic import Clinic
from engine.inference import stan
from engine.inference.priors import shipped
from engine.kinds.fields import analysis
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.models.lines import GAUSSIAN
from engine.kinds.fields.models.mixture.model import MIXTURE
from engine.kinds.fields.population.cohort import Cohort
from engine.kinds.fields.population.fitting import SAMPLING, fit_prior
from engine.tasks import run
from tests.benchmarks.measure import measured, reference_programs, seconds_per_gradient, show
from tests.support import UWHVF, analyse, cohort, store


def against_the_textbook(everyone, programs, scratch):
    eyes = [
        everyone.eyes[i] for i in np.random.default_rng(0).permutation(len(everyone.eyes))[:278]
    ]
    long = {
        "N": sum(len(eye.md) for eye in eyes),
        "E": len(eyes),
        "eye": np.repeat(np.arange(len(eyes)) + 1, [len(eye.md) for eye in eyes]),
        "t": np.concatenate([eye.years for eye in eyes]),
        "y": np.concatenate([eye.md for eye in eyes]),
    }
    # Long runs for both, so that neither is dominated by starting up or by a noisy ESS.
    sampling = stan.Sampling(warmup=1000, draws=5000)
    jobs = {
        "centred textbook": stan.Job(
            "textbook_centred", long, GAUSSIAN.variables, 1, sampling, programs
        ),
        "non-centred textbook": stan.Job(
            "textbook_non_centred", long, GAUSSIAN.variables, 1, sampling, programs
        ),
        "ours": stan.Job(
            GAUSSIAN.program,
            run(GAUSSIAN.stan_data(eyes)),
            GAUSSIAN.variables,
            1,
            replace(SAMPLING, draws=5000),
        ),
    }
    speeds, means = [], []
    for name, job in jobs.items():
        with measured() as cost:
            fit = run(stan.sample(job, scratch, ""))
        speeds.append(fit.diagnostics.ess / cost.seconds)
        means.append([(draws.mean(), draws.std()) for draws in fit.draws.values()])
        show(
            f"278 eyes, {name}: seconds, smallest ESS",
            f"{cost.seconds:.1f}, {fit.diagnostics.ess:,.0f}",
        )
    *others, ours = np.array(means)
    for name, theirs, speed in zip(jobs, others, speeds, strict=False):
        gap = np.max(np.abs(theirs - ours)[:, 0] / ours[:, 1])
        show(
            f"  ESS per second over the {name}'s; means apart, in SDs",
            f"{speeds[-1] / speed:,.0f}; {gap:.2f}",
        )


def against_nuts_for_each_eye(everyone, programs, folder, clinic_sizes=()):
    disable_logging()
    model, prior = CmdStanModel(exe_file=programs / "one_eye"), shipped("fields_gaussian")
    beta0, beta1, sigma, tau0, tau1, _ = (parameter.mean for parameter in prior.parameters)
    fixed = {"beta": [beta0, beta1], "L": np.diag([tau0, tau1]), "sigma": sigma}
    with measured() as nuts:
        for eye in everyone.eyes[::34]:
            data = {"N": len(eye.md), "t": eye.years, "y": eye.md, **fixed}
            model.sample(data, seed=1, show_progress=False).stan_variable("line")
    per_run, eyes = nuts.seconds / len(everyone.eyes[::34]), len(everyone.members)
    show("One NUTS run per eye: ms", f"{1000 * per_run:.0f}")

    def report(name, cost, count):
        each = cost.seconds / count
        show(
            f"{name}: ms per eye, share of NUTS, peak MB",
            f"{1000 * each:.2f}, 1/{per_run / each:.0f}, {cost.peak_mb:.0f}",
        )

    for name, own in (("gaussian", prior), ("default", FIELDS.shipped[0])):
        with measured() as cost:
            for member in everyone.members:
                analysis.analyse(member.series, own)
        report(f"All eyes, {name} model", cost, eyes)
    header, *lines = UWHVF.read_text().splitlines()
    for copies in clinic_sizes:
        table = folder / "copies.csv"
        table.write_text(
            "\n".join([header, *(f"{c}-{line}" for c in range(copies) for line in lines)])
        )
        with Clinic(folder / f"clinic {copies}", create=True) as clinic:
            store(clinic, table)
            with measured() as cost:
                analyse(clinic)
        report(f"{copies * eyes:,} eyes in a clinic, read and stored", cost, copies * eyes)


def population_fits(everyone, scratch):
    seconds = {}
    for model in ("gaussian", "mixture"):
        with measured() as cost:
            run(fit_prior(everyone, model, model, scratch))
        seconds[model] = cost.seconds
        show(
            f"Fit of {model} to all eyes: seconds, peak MB",
            f"{cost.seconds:.1f}, {cost.peak_mb:.0f}",
        )
    show("  mixture over gaussian", f"{seconds['mixture'] / seconds['gaussian']:.1f}")


def growth(everyone, folder):
    """The default model's cost for each gradient, with the same eyes ten times over."""
    found = []
    for copies in (1, 10):
        with measured() as cost:
            data = run(MIXTURE.stan_data(everyone.eyes * copies))
            found.append(seconds_per_gradient(MIXTURE.program, data, folder))
        figures = f"{1000 * found[-1]:.2f}, {cost.peak_mb:.0f}"
        show(f"{data['E']:,} eyes: ms for each gradient, peak MB", figures)
    show("  ratio", f"{found[1] / found[0]:.1f}")


def main(parts):
    stan.preload()
    everyone = Cohort.of(cohort(UWHVF), "UWHVF")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        programs = reference_programs(folder)
        every_part = {
            "textbook": lambda: against_the_textbook(everyone, programs, folder / "work"),
            "fits": lambda: population_fits(everyone, folder / "work"),
            "eyes": lambda: against_nuts_for_each_eye(everyone, programs, folder),
            "clinic": lambda: against_nuts_for_each_eye(everyone, programs, folder, (1, 10)),
            "growth": lambda: growth(everyone, folder),
        }
        for part in parts or every_part:
            every_part[part]()


if __name__ == "__main__":
    main(sys.argv[1:])
