"""A simulated observer taking the adaptive letter test (qCSF), for the demo and for validation."""

from functools import cache

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.measurement import LETTER_ALTERNATIVES, Trial
from engine.kinds.contrast.methods.parametric import HIGHEST, LOWEST, truncated_log_parabola
from engine.kinds.contrast.protocol import FDA_FREQUENCIES, Protocol

LETTER_TEST = Protocol(FDA_FREQUENCIES, LETTER_ALTERNATIVES)

# The simulated population. Its mean is the published one for a letter test.
TYPICAL_LOG_CS = np.array([1.32, 1.37, 1.38, 1.20, 0.69, 0.22])
_STEPS = np.abs(np.subtract.outer(range(6), range(6)))
INDIVIDUAL_COV = 0.14**2 * np.where(_STEPS, 0.95 - 0.05 * _STEPS, 1)
TEST_CORRELATION = 0.5**_STEPS

_FREQUENCIES_CPD = np.round(np.geomspace(1, 24, 19), 2)
_CONTRASTS = np.round(np.geomspace(0.002, 1, 28), 5)
_LETTER_MULTIPLES = (4, 2, 1)
_CANDIDATES = 8192
_SAMPLED_FOR_CHOICE = 100


def draw_eye(rng: np.random.Generator) -> Array:
    return rng.multivariate_normal(TYPICAL_LOG_CS, INDIVIDUAL_COV, method="cholesky")


def draw_day(eye: Array, rng: np.random.Generator, test_sd: float = 0.08) -> Array:
    """The eye's curve in one test."""
    return rng.multivariate_normal(eye, test_sd**2 * TEST_CORRELATION, method="cholesky")


def take_letter_test(
    log_cs: Array, rng: np.random.Generator, trials: int = 25
) -> tuple[Trial, ...]:
    """Three letters a trial, for an observer with `log_cs` at the FDA's frequencies.

    Each stimulus is drawn from the tenth with the most expected information about the test's own
    four-parameter curve.
    """
    truth = LETTER_TEST.interpolation(_FREQUENCIES_CPD) @ log_cs
    candidates, p_candidates = _candidates()
    log_weight = np.zeros(len(candidates))
    responses = []
    for _ in range(trials):
        weight = np.exp(log_weight - log_weight.max())
        p = p_candidates[rng.choice(len(weight), _SAMPLED_FOR_CHOICE, p=weight / weight.sum())]
        gain = (_entropy(p.mean(axis=0)) - _entropy(p).mean(axis=0)).ravel()
        best = rng.choice(np.argsort(gain)[-len(gain) // 10 :])
        f, c = np.unravel_index(best, p.shape[1:])
        for multiple in _LETTER_MULTIPLES:
            contrast = np.minimum(1.0, multiple * _CONTRASTS[c])
            correct = bool(rng.random() < LETTER_TEST.p_correct(contrast, truth[f]))
            p_correct = LETTER_TEST.p_correct(contrast, candidates[:, f])
            log_weight += np.log(p_correct if correct else 1 - p_correct)
            responses.append(Trial(float(_FREQUENCIES_CPD[f]), float(contrast), correct))
    return tuple(sorted(responses))


@cache
def _candidates() -> tuple[Array, Array]:
    """Curves spread evenly over the test's ranges, and their chance of each stimulus."""
    parameters = np.random.default_rng(0).uniform(LOWEST, HIGHEST, (_CANDIDATES, 4))
    curves = truncated_log_parabola(parameters, _FREQUENCIES_CPD)
    return curves, LETTER_TEST.p_correct(_CONTRASTS, curves[:, :, None]).astype(np.float32)


def _entropy(p: Array) -> Array:
    return -p * np.log(p) - (1 - p) * np.log1p(-p)
