"""How a measured sensitivity scatters about the true one, and how noisy one eye is."""

from typing import NamedTuple

import numpy as np
import scipy

from engine.inference.arrays import Array
from engine.kinds.fields.local.history import History

# Some files write "not seen" as 0 dB, so both only say that sensitivity is below this.
FLOOR_DB = 0.5
POINT_SCALES = np.array([1 / 1.3, 1, 1.3])  # equally likely, since some points are noisier

_WILD_SHARE, _WILD_RANGE_DB = 0.001, 40  # responses that have nothing to do with the eye
_VISIT_SDS_DB = np.geomspace(0.05, 6, 25)
_USUAL_VISIT_SD_DB, _VISIT_LOG_SD = 0.45, 0.8
_USUAL_CORRELATION, _PRIOR_PAIRS, _PRIOR_RESIDUALS = 0.1, 150, 20


class Scatter(NamedTuple):
    """A Gaussian core and a wider, lower Gaussian for lapses. Both widen as sensitivity falls."""

    least_sd_db: float
    extra_sd_at_25_db: float
    growth_per_db: float
    greatest_sd_db: float
    lapse_share: float
    lapse_shift: float  # in core SDs, like the next
    lapse_width: float

    @property
    def spread(self) -> float:
        """The SD of all errors, in core SDs."""
        share, shift = self.lapse_share, self.lapse_shift
        variance = 1 - share + share * (self.lapse_width**2 + (1 - share) * shift**2)
        return float(np.sqrt(variance * np.mean(POINT_SCALES**2)))

    def sd(self, true_db: Array, scale: Array | float) -> Array:
        extra = self.extra_sd_at_25_db * np.exp(self.growth_per_db * (25 - true_db))
        return ((scale * (self.least_sd_db + extra)) ** -2 + self.greatest_sd_db**-2) ** -0.5

    def log_likelihood(self, db: Array, offset_db: Array, true_db: Array, scale: Array) -> Array:
        """By (test, true sensitivity, scale, point), for `db` by (test, point).

        A point that was not tested gives zero.
        """
        precision = 1 / self.sd(true_db[:, None], scale).astype(np.float32)[..., None]
        measured = (np.fmax(db, FLOOR_DB) - offset_db).astype(np.float32)
        z = (measured[:, None, None] - true_db.astype(np.float32)[:, None, None]) * precision
        lapse = (z - self.lapse_shift) / self.lapse_width
        core_share = 1 - self.lapse_share
        density = core_share * np.exp(np.maximum(-0.5 * z * z, -50))
        density += self.lapse_share / self.lapse_width * np.exp(np.maximum(-0.5 * lapse**2, -50))
        density *= precision / (2 * np.pi) ** 0.5
        density += _WILD_SHARE / _WILD_RANGE_DB
        tests, points = np.nonzero(db < FLOOR_DB)
        below = core_share * scipy.special.ndtr(z[tests, :, :, points])
        below += self.lapse_share * scipy.special.ndtr(lapse[tests, :, :, points])
        density[tests, :, :, points] = below + _WILD_SHARE
        tests, points = np.nonzero(np.isnan(db))
        density[tests, :, :, points] = 1
        return np.log(density, out=density)

    def sample(self, true_db: Array, scale: float, rng: np.random.Generator) -> Array:
        z: Array = rng.standard_normal(size=list(true_db.shape))
        lapsed = rng.random(z.shape) < self.lapse_share
        z = np.where(lapsed, self.lapse_shift + self.lapse_width * z, z)
        return true_db + z * self.sd(true_db, scale * rng.choice(POINT_SCALES, z.shape))


# Fitted to the retest series of Artes et al. 2014 by tests/validation/fit_point_noise.py.
SCATTER = Scatter(0.35, 1.26, 0.154, 9.1, 0.144, -0.54, 1.78)


class EyeNoise(NamedTuple):
    scale: float  # 1 for a typical eye
    visits_db: Array  # each visit's whole-field shift, less any part that is straight in time
    visit_sds_db: Array  # the possible SDs of such shifts
    visit_sd_weights: Array
    correlation: float  # between the errors of adjacent points


def eye_noise(history: History) -> EyeNoise:
    """From the scatter about each point's least-squares line, which steady loss leaves alone."""
    years, db = history.years, history.db
    design = np.column_stack([np.ones_like(years), years - years.mean()])
    hat, freedom = design @ np.linalg.pinv(design), len(years) - 2
    seen = history.well_seen
    residuals, levels = db[:, seen] - hat @ db[:, seen], history.mean_db[seen]
    scale, visits = 1.0, np.zeros(len(years))
    for _ in range(4):
        sd = SCATTER.spread * SCATTER.sd(levels, scale)
        z = ((residuals - visits[:, None]) / sd).clip(-3.5, 3.5)
        precision = np.sum(sd**-2.0) + 1e-6
        visits += (z / sd).sum(1) / precision
        excess = np.sum(z**2) - freedom * max(seen.sum() - 1, 0)
        scale *= (1 + excess / (freedom * seen.sum() + _PRIOR_RESIDUALS)) ** 0.5
        scale = max(scale, 0.5)
    visits -= hat @ visits
    variances = _VISIT_SDS_DB**2 + 1 / precision
    log_weights = -0.5 * (
        (np.log(_VISIT_SDS_DB / _USUAL_VISIT_SD_DB) / _VISIT_LOG_SD) ** 2
        + freedom * np.log(variances)
        + visits @ visits / variances
    )
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    shrunk = visits * (weights @ (_VISIT_SDS_DB**2 / variances))
    correlation = _correlation(z, history.layout.adjacent[np.ix_(seen, seen)], freedom)
    return EyeNoise(scale, shrunk, _VISIT_SDS_DB, weights, correlation)


def _correlation(z: Array, adjacent: Array, freedom: int) -> float:
    first, second = np.nonzero(np.triu(adjacent))
    pairs = len(first) * freedom
    if not pairs:
        return _USUAL_CORRELATION
    found = np.mean(z[:, first] * z[:, second]) / (np.mean(z**2) + 1e-9)
    return float(np.average([found, _USUAL_CORRELATION], weights=[pairs, _PRIOR_PAIRS]).clip(0, 1))
