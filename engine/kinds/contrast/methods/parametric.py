"""The parametric (qCSF) method: one test alone, as a four-parameter curve under a flat prior."""

from functools import lru_cache

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.methods.likelihood import GRID, Cells
from engine.kinds.contrast.protocol import Protocol

# log10 of peak gain, peak frequency (cpd), width (octaves) and low-frequency truncation.
LOWEST, HIGHEST = np.log10([[2, 0.2, 1, 0.02], [2000.0, 20, 9, 2]])

_PARTICLES = 1000
_MOVES = 5
_TEMPERATURES = np.geomspace(1e-4, 1, 25)


def truncated_log_parabola(parameters: Array, frequency_cpd: Array) -> Array:
    """log CS, shape (row of parameters, frequency)."""
    gain, peak, width, truncation = parameters.T[:, :, None]
    from_peak = np.log10(frequency_cpd) - peak
    parabola = gain - np.log10(2) * (from_peak / (10**width * np.log10(2) / 2)) ** 2
    return np.where(from_peak < 0, np.maximum(parabola, gain - 10**truncation), parabola)


def applies_to(test: ContrastTest) -> bool:
    return len({trial.frequency_cpd for trial in test.trials}) >= 3


@lru_cache(maxsize=64)
def posterior(test: ContrastTest, protocol: Protocol) -> Array:
    """Draws of log CS, shape (draw, frequency), by tempered sequential Monte Carlo."""
    cells, rng = Cells.of([test], protocol), np.random.default_rng(0)
    starts, rises = np.arange(len(cells.table)) * len(GRID), np.gradient(cells.table, axis=1)
    bends = np.diff(np.pad(cells.table, ((0, 0), (1, 1)), "edge"), 2, axis=1) / 2

    def log_likelihood(parameters: Array) -> Array:
        log_cs = truncated_log_parabola(parameters, cells.frequency_cpd).clip(GRID[0], GRID[-1])
        place = (log_cs - GRID[0]) / (GRID[1] - GRID[0])
        node = np.rint(place)
        at, offset = starts + node.astype(int), place - node
        return (cells.table.take(at) + offset * (rises.take(at) + offset * bends.take(at))).sum(1)

    particles = rng.uniform(LOWEST, HIGHEST, (_PARTICLES, 4))
    fit, heat = log_likelihood(particles), 0.0
    while heat < 1:
        # The largest step that keeps half of the particles in play.
        steps = (1 - heat) * _TEMPERATURES
        weights = np.exp(steps[:, None] * (fit - fit.max()))
        kept = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1) >= _PARTICLES / 2
        best = max(0, int(kept.sum()) - 1)
        heat = 1.0 if kept.all() else heat + steps[best]
        chosen = rng.choice(_PARTICLES, _PARTICLES, p=weights[best] / weights[best].sum())
        particles, fit = particles[chosen], fit[chosen]
        for _ in range(_MOVES):
            # Differences between particles have the posterior's own shape and scale.
            one, other = particles[rng.integers(_PARTICLES, size=(2, _PARTICLES))]
            proposed = particles + rng.uniform(0.1, 0.8, (_PARTICLES, 1)) * (one - other)
            allowed = ((proposed >= LOWEST) & (proposed <= HIGHEST)).all(axis=1)
            new_fit = log_likelihood(proposed.clip(LOWEST, HIGHEST))
            accepted = allowed & (np.log(rng.random(_PARTICLES)) < heat * (new_fit - fit))
            particles[accepted], fit[accepted] = proposed[accepted], new_fit[accepted]
    return truncated_log_parabola(particles, np.array(protocol.frequencies_cpd)).clip(min=-1)
