"""The course of a whole field through time, from which its next test is forecast.

The points are rotated into the modes of their neighbour graph. Each mode has its own level, slope,
random walk and noise, so smooth changes are followed and rough ones are averaged away. An eye has
one of five scales of noise and one of three of drift. It may also have one step, or one odd test.
Given those choices the model is Gaussian, so the forecast is an exact weighted sum over them.
"""

from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.local.fitted import CourseConstants, Numbers
from engine.kinds.fields.local.layout import PointLayout

_NOISE_STEPS, _DRIFT_STEPS = np.arange(-2, 3), np.arange(-1, 2)
_SCALE_WEIGHTS = np.outer([1, 4, 6, 4, 1], [1, 2, 1]).ravel() / 64
_SMOOTHEST = 0.1  # keeps the logarithm of a mode's roughness finite
_LEAST_GAP_YEARS = 0.25


class CourseForecast(NamedTuple):
    """Of each eye's next test, on the even scale."""

    mean: Array  # by (eye, point)
    sd: Array  # by eye, for a typical point
    log_likelihood: Array  # of each eye's past tests


def follow(
    layout: PointLayout, years: Array, even: Array, ahead: Array, constants: CourseConstants
) -> CourseForecast:
    """Takes times by (eye, test), values by (eye, test, point) and each eye's time to forecast."""
    roughness, vectors = layout.modes
    tests = years.shape[1]
    noise_scales = np.exp(constants.noise_spread * _NOISE_STEPS).repeat(len(_DRIFT_STEPS))
    drift_scales = np.tile(np.exp(constants.drift_spread * _DRIFT_STEPS), len(_NOISE_STEPS))
    noise = np.outer(noise_scales, _by_mode(constants.noise, roughness))
    drift = np.outer(drift_scales, _by_mode(constants.drift, roughness))
    step = np.outer(drift_scales, _by_mode(constants.step, roughness))
    odd = np.outer(noise_scales, _by_mode(constants.odd_test, roughness))

    # Contrasts between the tests remove the levels. They are chosen to be independent of each
    # other, so that no matrix needs inverting. The target is the next test less the tests' mean.
    times = np.column_stack([years, ahead]) - years[:, :1]
    kernel = np.minimum(times[:, :, None], times[:, None])
    kernel += np.exp(constants.slope_share) * times[:, :, None] * times[:, None]
    basis = np.linalg.eigh(np.eye(tests) - 1 / tests)[1][:, 1:]
    spreads, turns = np.linalg.eigh(basis.T @ kernel[:, :-1, :-1] @ basis)
    contrasts = basis @ turns
    target = np.r_[np.full(tests, -1 / tests), 1]
    shared = ((kernel @ target)[:, None, :-1] @ contrasts)[:, None]

    # From here on, arrays are by (eye, scales, mode), and then by contrast or by surprise.
    seen = ((even @ vectors).swapaxes(1, 2) @ contrasts)[:, None]
    precision = 1 / (noise[..., None] + drift[..., None] * spreads.clip(0)[:, None, None])
    gain = drift[..., None] * shared * precision
    plain = np.sum(np.log(precision) - precision * seen**2, axis=(2, 3)) / 2
    variance = noise * (1 + 1 / tests) + drift * (
        (kernel @ target @ target)[:, None, None] - np.sum(gain * shared, axis=-1)
    )

    # A surprise is none, an odd test or a step. Each adds one random effect to every mode.
    shapes = np.column_stack(
        [np.zeros(tests + 1), np.eye(tests + 1, tests), np.tri(tests + 1, tests - 1, -1)]
    )
    sizes = np.stack([odd] * (tests + 1) + [step] * (tests - 1), axis=-1)
    gaps = np.diff(years) + _LEAST_GAP_YEARS
    odds = np.ones((len(years), 2 * tests))
    odds[:, 1 : tests + 1] = np.exp(constants.odd_test_odds)
    odds[:, tests + 1 :] = np.exp(constants.step_odds) * gaps
    effects = (contrasts.swapaxes(1, 2) @ shapes[:-1])[:, None]
    shrunk = 1 / (1 / sizes + precision @ effects**2)
    signal = (precision * seen) @ effects
    reach = target @ shapes - gain @ effects

    logs = plain[..., None] + np.sum(np.log(shrunk / sizes) + shrunk * signal**2, axis=2) / 2
    logs += np.log(_SCALE_WEIGHTS[:, None] * (odds / odds.sum(1, keepdims=True))[:, None])
    peak = logs.max((1, 2), keepdims=True)
    weights = np.exp(logs - peak)
    total = weights.sum((1, 2), keepdims=True)
    weights = (weights / total)[:, :, None]
    means = np.sum(gain * seen, axis=-1)[..., None] + reach * shrunk * signal
    mean = np.sum(weights * means, axis=(1, 3))
    squares = variance[..., None] + reach**2 * shrunk + (means - mean[:, None, :, None]) ** 2
    return CourseForecast(
        mean=even.mean(1) + mean @ vectors.T,
        sd=np.sqrt(np.sum(weights * squares, axis=(1, 3)).mean(1)),
        log_likelihood=(peak + np.log(total)).ravel(),
    )


def _by_mode(logs: Numbers, roughness: Array) -> Array:
    whole, typical, slope = logs
    return np.exp(np.r_[whole, typical + slope * np.log(roughness[1:] + _SMOOTHEST)])
