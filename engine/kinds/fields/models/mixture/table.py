"""The likelihoods of many eyes at once, at every noise level."""

from collections.abc import Sequence

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.mixture import filtering
from engine.kinds.fields.models.mixture.events import gaps_between
from engine.kinds.fields.models.mixture.process import LOG_NOISE_LEVELS, Gap, Process
from engine.tasks import Progress, Task

_LANES_AT_ONCE = 230  # few enough for the filter's arrays to stay in the processor's cache
_NO_SUMS = np.empty(0)


def log_likelihoods(process: Process, eyes: Sequence[Observed], starts: Array) -> Task[Array]:
    """Of each eye's later tests given its first: (eye, start, noise level).

    A start is a distribution over the first rate's classes, so `starts` is (eye, start, class).
    """
    shape = (starts.shape[1], len(LOG_NOISE_LEVELS))
    found, tests = np.zeros((len(eyes), *shape)), np.array([len(eye.md) for eye in eyes])
    at_once, done = max(_LANES_AT_ONCE // (shape[0] * shape[1]), 1), 0
    for length in np.unique(tests[tests > 1]):
        alike = np.flatnonzero(tests == length)
        for rows in np.split(alike, range(at_once, len(alike), at_once)):
            yield Progress("Following each eye", done / tests.sum())
            found[rows] = _follow(process, [eyes[row] for row in rows], starts[rows]).reshape(
                -1, *shape
            )
            done += length * len(rows)
    return found


def _follow(process: Process, eyes: Sequence[Observed], starts: Array) -> Array:
    """For eyes with equally many tests. Lanes run by eye, then start, then noise level."""
    levels = len(LOG_NOISE_LEVELS)
    lanes = starts.shape[1] * levels
    md = np.stack([eye.md for eye in eyes], axis=-1).repeat(lanes, axis=-1)
    gaps = np.stack([gaps_between(eye, eye.years[:-1], eye.years[1:]) for eye in eyes], axis=-1)
    first_class = starts.reshape(-1, starts.shape[2]).T.repeat(levels, axis=-1)
    log_noise = np.resize(LOG_NOISE_LEVELS, md.shape[1])
    update = filtering.first_test(process, md[0], log_noise, first_class)
    total = np.zeros(len(log_noise))
    for row, measured in zip(gaps.repeat(lanes, axis=-1), md[1:], strict=True):
        gap = Gap(*row)
        belief, _ = filtering.cross(process, update.belief, gap, _NO_SUMS)
        incidents = filtering.incidents_at(process, belief, log_noise, gap)
        update = filtering.observe(belief, incidents, measured, _NO_SUMS)
        total += update.log_likelihood
    return total
