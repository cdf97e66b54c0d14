"""Fits a field model to many eyes, and keeps its population level as a prior."""

from collections.abc import Sequence
from pathlib import Path

from engine.errors import SightcastError
from engine.fields import gaussian
from engine.inference import stan
from engine.inference.arrays import Array
from engine.inference.diagnostics import describe
from engine.inference.priors import Population, Prior
from engine.measurements import Kind
from engine.tasks import Task

MODELS = ("gaussian",)
FEWEST_EYES = 10

SAMPLING = stan.Sampling(in_background=True)


def fit_prior(
    eyes: Sequence[tuple[Array, Array]],
    model: str,
    protocol: str,
    name: str,
    population: Population,
    scratch: Path,
) -> Task[Prior]:
    """From each eye's years and MDs. The prior's diagnostics say whether it converged."""
    repeated = sum(years[-1] > years[0] for years, _ in eyes)
    if repeated < FEWEST_EYES:
        raise SightcastError(
            f"A prior needs at least {FEWEST_EYES} eyes with tests at two or more times, "
            f"and there are {repeated}."
        )
    eyes = sorted(eyes, key=lambda eye: (eye[1].tolist(), eye[0].tolist()))
    job = stan.Job("fields_gaussian", gaussian.stan_data(eyes), gaussian.PARAMETERS, 1, SAMPLING)
    fit = yield from stan.sample_until_converged(job, scratch, "Fitting the population")
    return Prior(
        kind=Kind.FIELDS,
        model=model,
        protocol=protocol,
        name=name,
        population=population,
        draws=fit.draws,
        parameters=describe(fit.draws),
        diagnostics=fit.diagnostics,
    )
