"""Fits the constants of the `mixture` model to UWHVF: python -m tests.validation.fit_field_process

It prints the defaults of `Process`. After changing them, fit the shipped prior again.

The method is maximum likelihood under a weak ridge, by Newton steps on the eyes' scores (BHHH).
The weights that Stan learns for a prior are fitted along with the constants, and then dropped.
"""

from dataclasses import fields

import numpy as np
from scipy.special import logsumexp, softmax

from engine.kinds.fields.models.mixture import table
from engine.kinds.fields.models.mixture.population import MixturePopulation, traits_of
from engine.kinds.fields.models.mixture.process import NOISE_KNOTS_DB, Process
from engine.kinds.fields.population.cohort import Cohort
from engine.tasks import run
from tests.support import UWHVF, cohort

SCALARS = [field.name for field in fields(Process) if field.type is float]
IS_LOGGED = np.array(["_by_" not in name and "_mean" not in name for name in SCALARS])
KNOTS = len(NOISE_KNOTS_DB)
# Log odds of the settled, slow and improving classes, their three slopes, and the log noise spread.
FIRST_WEIGHTS = [0.99, 0.01, -0.49, 1.57, 1.78, 5.16, -1.32]
RIDGE_SD = np.r_[[5] * KNOTS, np.where(IS_LOGGED, 3, 1.5), 1, 3, 3, 1.5, 1.5, 3, 3]
STEP = 1e-4


def starting_point():
    process = Process()
    values = np.array([getattr(process, name) for name in SCALARS])
    values[IS_LOGGED] = np.log(values[IS_LOGGED])
    return np.r_[np.log(process.noise_db), values, FIRST_WEIGHTS]


def process_at(point):
    values = point[KNOTS : KNOTS + len(SCALARS)]
    values = np.where(IS_LOGGED, np.exp(values), values).tolist()
    return Process(tuple(np.exp(point[:KNOTS]).tolist()), **dict(zip(SCALARS, values, strict=True)))


def log_likelihoods(point, eyes):
    """Of each eye's later tests given its first."""
    settled, slow, improving, *slopes, log_spread = point[-len(FIRST_WEIGHTS) :]
    share = softmax([settled, 0, slow, -np.inf, -np.inf, -np.inf, improving])
    draws = [np.array([value]) for value in (share, *slopes, 0, 0, np.exp(log_spread), 0, 0, 0)]
    population, traits = MixturePopulation(process_at(point), *draws), traits_of(eyes)
    starts = population.class_chance(traits)[0][:, None]
    by_noise = run(table.log_likelihoods(population.process, eyes, starts))[:, 0]
    return logsumexp(by_noise, b=population.noise_chance(traits)[0], axis=1)


def scores_at(point, eyes):
    """The gradient of each eye's log likelihood: (eye, parameter)."""
    here = log_likelihoods(point, eyes)
    nudged = [log_likelihoods(point + STEP * unit, eyes) for unit in np.eye(len(point))]
    return (np.array(nudged) - here).T / STEP


def newton_step(point, scores):
    curvature = scores.T @ scores + np.diag(RIDGE_SD**-2.0)
    return np.linalg.solve(curvature, scores.sum(axis=0) - point / RIDGE_SD**2)


def fit(eyes):
    def objective(point):
        return log_likelihoods(point, eyes).sum() - 0.5 * np.sum((point / RIDGE_SD) ** 2)

    point = starting_point()
    best, gain = objective(point), np.inf
    while gain > 0.3:
        step = newton_step(point, scores_at(point, eyes))
        tried = [point + share * step for share in (1, 0.5)]
        values = [objective(one) for one in tried]
        if (gain := max(values) - best) > 0:
            point, best = tried[np.argmax(values)], max(values)
        print(f"Penalised log likelihood: {best:.1f}", flush=True)
    return point


def usable(eyes):
    return [eye for eye in (eye.plausible() for eye in eyes) if len(eye.md) > 1]


def main():
    point = fit(usable(Cohort.of(cohort(UWHVF), "UWHVF").eyes))
    process = process_at(point)
    print(f"noise_db = ({', '.join(f'{db:.3g}' for db in process.noise_db)})")
    for name in SCALARS:
        print(f"{name} = {getattr(process, name):.3g}")
    print("FIRST_WEIGHTS =", point[-len(FIRST_WEIGHTS) :].round(2).tolist())


if __name__ == "__main__":
    main()
