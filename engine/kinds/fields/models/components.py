"""The Gaussian components of the `mixture` model, conditioned on an eye's tests.

MD = level + rate * years + drift + noise, and at most one test is also shifted as an outlier.
Given the noise level, the rate component and the outlying test, all of it is Gaussian. The mean of
an eye's tests sets its severity, and the contrasts between its tests carry everything else.
"""

from functools import cache

import numpy as np
import scipy

from engine.inference.arrays import Array

NOISE_DB = np.geomspace(0.16, 10, 16)
# The random walk's SD after a year, over the noise SD. UWHVF alone would choose 0.7, which
# forecasts 2% better but reads a steady -2 dB/y as -0.9.
DRIFT_PER_NOISE = 0.25
# An outlying test's shift, over the noise SD: maximum likelihood on UWHVF.
OUTLIER_MEAN, OUTLIER_SD = -1.9, 2.5


def drift_covariance(gap_years: Array) -> Array:
    """Between contrasts, a random walk's covariance is minus half its variogram."""
    return -0.5 * DRIFT_PER_NOISE**2 * np.abs(gap_years)


class Components:
    """For eyes with equally many tests, by rank-one updates of whitened contrasts.

    Axes are (eye, noise level, outlying test, rate component); outlying test 0 means none.
    """

    def __init__(self, years: Array, md: Array, rate_mean: Array, rate_sd: Array) -> None:
        tests = years.shape[1]
        contrasts = _contrasts(tests)
        self.drift = drift_covariance(years[:, :, None] - years[:, None, :])
        root = np.linalg.cholesky(np.eye(tests - 1) + contrasts @ self.drift @ contrasts.T)
        self.whiten = np.linalg.solve(root, contrasts)
        self.t, self.y = np.matvec(self.whiten, years), np.matvec(self.whiten, md)

        # Inner products of time, MD and the outlier's indicator u, in units of the noise SD.
        noise = NOISE_DB[:, None]
        u = np.concatenate([np.zeros_like(self.t)[:, None], self.whiten.mT], axis=1)
        uu = np.vecdot(u, u)[:, None]
        ut, uy = (np.matvec(u, v)[:, None] / noise for v in (self.t, self.y))
        tt, ty, yy = (
            np.vecdot(a, b)[:, None, None] / noise**2
            for a, b in ((self.t, self.t), (self.t, self.y), (self.y, self.y))
        )

        # The outlier's shift, given the rate, is N(shift - shift_per_rate * rate, shift_var).
        self.shift_var = OUTLIER_SD**2 / (1 + OUTLIER_SD**2 * uu)
        surprise = uy - OUTLIER_MEAN * uu
        self.shift = OUTLIER_MEAN + self.shift_var * surprise
        self.shift_per_rate = self.shift_var * ut
        yy = yy - OUTLIER_MEAN * (uy + surprise) - self.shift_var * surprise**2
        tt, ty = (tt - self.shift_per_rate * ut)[..., None], (ty - self.shift * ut)[..., None]
        log_scale = (
            0.5 * (np.log(self.shift_var / OUTLIER_SD**2) - yy)
            - (tests - 1) * np.log(noise * np.sqrt(2 * np.pi))
            - np.log(np.diagonal(root, 0, 1, 2)).sum(axis=1)[:, None, None]
        )

        shrink, pull = 1 / (1 + rate_sd**2 * tt), ty - rate_mean * tt
        self.rate_var = rate_sd**2 * shrink
        self.rate = rate_mean + self.rate_var * pull
        self.log_likelihood = log_scale[..., None] + 0.5 * (
            np.log(shrink) + rate_mean * (ty + pull) + self.rate_var * pull**2
        )


@cache
def _contrasts(tests: int) -> Array:
    return scipy.linalg.helmert(tests)
