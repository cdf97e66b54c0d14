"""Makes field priors: by fitting a model to a cohort, or from a distribution of rates."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from engine.errors import SightcastError
from engine.inference import stan
from engine.inference.diagnostics import describe
from engine.inference.priors import Population, Prior, shipped, today
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.models.least_squares import fit_line
from engine.kinds.fields.models.mixture.priors import with_first_rates
from engine.kinds.fields.models.registry import MODELS
from engine.kinds.fields.population import anderson
from engine.kinds.fields.population.cohort import Cohort
from engine.kinds.fields.readers.histograms import Histogram
from engine.tasks import Task, part

FEWEST_EYES = 10

# With so few parameters the metric is soon learned, and until then long trajectories are wasted.
SAMPLING = stan.Sampling(
    warmup=400, dense_metric=True, max_depth=6, first_window=20, in_background=True
)
QUICK_SAMPLING = replace(SAMPLING, warmup=250, draws=250)


def fit_prior(
    cohort: Cohort, model: str, name: str, scratch: Path, sampling: stan.Sampling = SAMPLING
) -> Task[Prior]:
    """The prior is returned whether or not it converged; its diagnostics say which."""
    repeated = sum(np.ptp(eye.years) > 0 for eye in cohort.eyes)
    if repeated < FEWEST_EYES:
        raise SightcastError(
            f"A prior needs at least {FEWEST_EYES} eyes with tests at two or more times, "
            f"and there are {repeated}."
        )
    own = MODELS[model]
    data = yield from part(own.stan_data(cohort.eyes), 0, 2)
    job = stan.Job(own.program, data, own.variables, 1, sampling)
    label = f"Fitting the {model} model"
    fit = yield from part(stan.sample_until_converged(job, scratch, label), 1, 2)
    informative = sum(len(eye.md) >= 3 and np.ptp(eye.years) > 0 for eye in cohort.eyes)
    return Prior(
        kind=FieldTest.kind,
        model=model,
        protocol=cohort.pattern,
        name=name,
        population=replace(cohort.population, informative_eyes=int(informative)),
        fitted_on=today(),
        draws=fit.draws,
        settings=own.settings(),
        parameters=describe(own.scalars(fit.draws)),
        diagnostics=fit.diagnostics,
    )


def slope_histogram(cohort: Cohort) -> Histogram:
    """Least-squares slopes of the eyes with enough tests for Anderson's method."""
    latest = (eye.periods()[-1] for eye in cohort.eyes)
    lines = [fit_line(eye) for eye in latest if len(eye.md) >= anderson.FEWEST_TESTS]
    histogram = anderson.histogram_of(cohort.description, [line.slope for line in lines if line])
    if sum(histogram.counts) < FEWEST_EYES:
        raise SightcastError(
            f"A distribution of rates needs at least {FEWEST_EYES} eyes with "
            f"{anderson.FEWEST_TESTS} or more tests, and there are {sum(histogram.counts)}."
        )
    return histogram


def rate_prior(shape: anderson.Shape, population: Population, pattern: str) -> Prior:
    """The shipped prior, with one of Anderson's families as the distribution of first rates."""
    base = shipped("fields_mixture")
    prior = with_first_rates(base, shape.as_mixture())
    return replace(
        prior,
        protocol=pattern,
        name=f"{anderson.TITLES[shape.family]} rates (includes measurement noise)",
        population=population,
        settings={**prior.settings, "shape": asdict(shape)},
        parameters=(),
        diagnostics=None,
        assumptions=(
            "The rates are least-squares slopes, so they include measurement noise and spread "
            "wider than true rates",
            f"Test noise is taken from the prior “{base.name}”",
        ),
        fitted_on=today(),
    )


def refit(prior: Prior, cohort: Cohort, scratch: Path) -> Task[Prior]:
    """The same kind of prior from other eyes, for a backtest."""
    if "shape" in prior.settings:
        fit = anderson.fit_family(prior.settings["shape"]["family"], slope_histogram(cohort))
        return rate_prior(fit.shape, cohort.population, cohort.pattern)
    again = yield from fit_prior(cohort, prior.model, prior.name, scratch, QUICK_SAMPLING)
    again.require_convergence()
    return again
