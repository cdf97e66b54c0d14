"""Fits the three-level model to many eyes, and keeps its population level as a prior."""

import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from engine.contrast import independent, norms
from engine.contrast.protocol import Protocol
from engine.contrast.trial_data import stan_trials
from engine.errors import SightcastError
from engine.inference import stan
from engine.inference.arrays import Array
from engine.inference.diagnostics import describe
from engine.inference.priors import Population, Prior, today
from engine.measurements import ContrastTest, Kind
from engine.tasks import Task

FEWEST_EYES = 5
SMALLEST_TEST_SD = 0.03

_SAMPLING = stan.Sampling(draws=750, adapt_delta=0.9, in_background=True)
_KEPT = ("mu", "individual_cov", "test_cov")


def fit_prior(
    eyes: Sequence[Sequence[ContrastTest]],
    protocol: Protocol,
    name: str,
    population: Population,
    scratch: Path,
) -> Task[Prior]:
    """The prior is returned whether or not it converged; its diagnostics say which."""
    if len(eyes) < FEWEST_EYES:
        raise SightcastError(
            f"A contrast prior needs at least {FEWEST_EYES} eyes, and there are {len(eyes)}."
        )
    eyes = sorted(eyes, key=lambda tests: (len(tests), tests[0].trials))
    tests = [test for own in eyes for test in own]
    counts = np.array([protocol.trial_counts(test) for test in tests])
    if not counts.any(axis=0).all() or not counts.any(axis=1).all():
        listed = ", ".join(f"{frequency:g}" for frequency in protocol.frequencies_cpd)
        raise SightcastError(f"The trials do not cover the frequencies {listed} cpd.")
    conditions = sorted({test.condition for test in tests})
    groups = Counter(map(len, eyes))
    data = {
        **stan_trials(tests, protocol),
        "C": len(conditions),
        "condition": [conditions.index(test.condition) + 1 for test in tests],
        "E": len(eyes),
        "G": len(groups),
        "eyes_in_group": list(groups.values()),
        "tests_per_eye": list(groups),
        "eye": [index + 1 for index, own in enumerate(eyes) for _ in own],
        "smallest_sd": SMALLEST_TEST_SD,
    }
    inits = _starting_points(tests, protocol, len(conditions))
    job = stan.Job("contrast_population", data, _KEPT, 1, _SAMPLING, inits)
    fit = yield from stan.sample_until_converged(job, scratch, "Fitting the population")
    return Prior(
        kind=Kind.CONTRAST,
        model=norms.MODEL,
        protocol=tests[0].protocol,
        name=name,
        population=population,
        fitted_on=today(),
        draws=fit.draws,
        settings=norms.settings(protocol, conditions),
        parameters=describe(scalars(fit.draws, protocol, conditions)),
        diagnostics=fit.diagnostics,
        assumptions=(f"Psychometric slope {protocol.slope:g}, lapse rate {protocol.lapse:g}",),
    )


def _starting_points(
    tests: Sequence[ContrastTest], protocol: Protocol, conditions: int
) -> list[dict[str, Array]]:
    """Scattered about the trials' own estimates: far from them the likelihood is flat."""
    alone = np.array([independent.posterior(test, protocol) for test in tests])
    own, variance = np.median(alone, axis=1), alone.var(axis=1)
    centre = np.average(own, axis=0, weights=1 / (variance + 0.2**2))
    start = centre + (own - centre) * 0.2**2 / (variance + 0.2**2)
    rng = np.random.default_rng(0)
    return [
        {
            "mu": rng.normal(centre[:, None], 0.1, (len(centre), conditions)),
            "log_cs": rng.normal(start.T, 0.05),
            "individual_spread": rng.uniform(0.1, 0.3, len(centre)),
            "test_spread": rng.uniform(0.05, 0.15, len(centre)),
            "individual_factor": np.eye(len(centre)),
            "test_factor": np.eye(len(centre)),
        }
        for _ in range(_SAMPLING.chains)
    ]


def scalars(draws: dict[str, Array], protocol: Protocol, conditions: list[str]) -> dict[str, Array]:
    names = [f"{frequency:g}" for frequency in protocol.frequencies_cpd]
    found = {
        f"mu[{name}{f' {condition}' if condition else ''}]": draws["mu"][:, :, k, c]
        for c, condition in enumerate(conditions)
        for k, name in enumerate(names)
    }
    for level in ("individual", "test"):
        cov = draws[f"{level}_cov"]
        sd = np.sqrt(np.diagonal(cov, axis1=2, axis2=3))
        found |= {f"{level}_sd[{name}]": sd[..., k] for k, name in enumerate(names)}
        for i, j in itertools.combinations(range(len(names)), 2):
            correlation = cov[..., i, j] / (sd[..., i] * sd[..., j])
            found[f"{level}_correlation[{names[i]} {names[j]}]"] = correlation
    return found
