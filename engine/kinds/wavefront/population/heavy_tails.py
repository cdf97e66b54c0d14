"""Regression with Student-t errors, by maximum likelihood (Liu and Rubin's ECME)."""

import math
from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array

# No fewer than 3, so that diseased eyes among the healthy cannot make everything look usual.
_DEGREES = np.array([3, 3.5, 4, 4.5, 5, 6, 7, 8, 10, 13, 20, 40, 100])
_ROUNDS, _STEPS_IN_A_ROUND = 6, 6
_LEAST_VARIANCE = 1e-10  # µm²


class StudentFit(NamedTuple):
    """The first axis of each array runs over separate fits."""

    terms: Array  # (fit, term, outcome)
    scatter: Array  # (fit, outcome, outcome)
    degrees: Array


def fit_student(design: Array, outcomes: Array, units: float) -> StudentFit:
    """`outcomes` has the shape (fit, eye, outcome), and is worth `units` independent eyes. The
    scatter is widened to suit a new eye, as in Hotelling's prediction region."""
    fits, eyes, size = outcomes.shape
    weights, degrees = np.ones((fits, eyes, 1)), np.full(fits, 5.0)
    for step in range(1, _ROUNDS * _STEPS_IN_A_ROUND + 1):
        weighted = (weights * design).swapaxes(1, 2)
        terms = np.linalg.pinv(weighted @ design) @ (weighted @ outcomes)
        residuals = outcomes - design @ terms
        scatter = (weights * residuals).swapaxes(1, 2) @ residuals / weights.sum(axis=1)[:, None]
        scatter += _LEAST_VARIANCE * np.eye(size)
        distances = (residuals @ np.linalg.inv(scatter) * residuals).sum(axis=2)
        if step % _STEPS_IN_A_ROUND == 0 and step < _ROUNDS * _STEPS_IN_A_ROUND:
            degrees = _likeliest_degrees(distances, size)
        weights = ((degrees[:, None] + size) / (degrees[:, None] + distances))[..., None]
    used = design.shape[1]
    return StudentFit(terms, scatter * (units + used) / (units - used - size - 1), degrees)


def _likeliest_degrees(distances: Array, size: int) -> Array:
    """Each candidate has its scale refitted by one step, since the two trade off."""
    scores = []
    for nu in _DEGREES:
        weights = (nu + size) / (nu + distances)
        scale = (weights * distances).sum(axis=1) / weights.sum(axis=1) / size + 1e-12
        constant = math.lgamma((nu + size) / 2) - math.lgamma(nu / 2)
        tails = np.log1p(distances / (nu * scale[:, None])).mean(axis=1)
        scores.append(constant - size / 2 * np.log(nu * scale) - (nu + size) / 2 * tails)
    return _DEGREES[np.argmax(scores, axis=0)]
