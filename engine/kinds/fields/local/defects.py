"""Finds a new defect: a local drop that an eye's last two tests both show.

Shuffling the tests cannot find one, since with six tests one order in 15 puts two bad tests last.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.local.fitted import DefectConstants
from engine.kinds.fields.local.history import WELL_SEEN_DB, History
from engine.kinds.fields.local.layout import PointLayout
from engine.kinds.fields.local.scale import to_db, to_even

CONFIRMING_TESTS = 2
NEW_FOR_YEARS = 2.0
REFERENCE_TESTS = 6
LEAST_DEPTH_DB = 5.0

_CLIP = (-6.0, 2.0)  # in SDs, so that no one point decides
_TYPICAL_DEPTH_DB = 12.0
_LOW_SDS, _SPREADING_SDS = -2.0, -3.0
_EYE_PRIOR_RESIDUALS, _POINT_PRIOR_RESIDUALS = 30, 6
_GENERAL_QUANTILE = 0.6  # above the median, so that losing a hemifield still counts as local
_ABRUPT_SHARE = 0.5
_MOST_SEARCHES = 3


@dataclass(frozen=True)
class NewDefect:
    points: tuple[int, ...]  # indices into the layout's places
    years: float  # of the first test that shows it, since the series began
    tests: int  # that show it
    depth_db: float  # the mean fall of its points


class OnsetComparison(NamedTuple):
    """The last two tests against the tests before one possible onset."""

    first: int  # the first of those earlier tests
    sds: Array  # each change beyond the whole field's, by (test, point)
    signature: Array  # the SDs by which each point would fall in a typical defect


class ScoredDefect(NamedTuple):
    score: float
    defect: NewDefect


def new_defect(history: History, constants: DefectConstants) -> NewDefect | None:
    three = len(history.years) == CONFIRMING_TESTS + 1
    least = constants.threshold_of_three if three else constants.threshold
    found = best_candidate(history, constants, least)
    return found.defect if found else None


def best_candidate(
    history: History, constants: DefectConstants, least: float
) -> ScoredDefect | None:
    """The abrupt, recent drop with the highest score above `least`.

    A patch whose loss is old or gradual is set aside, so that it cannot mask a new one elsewhere.
    """
    if len(history.years) <= CONFIRMING_TESTS:
        return None
    db, layout = history.db_at(history.years[-1]), history.layout
    comparisons = [_compare(db, onset, constants) for onset in _recent_onsets(history.years)]
    members = np.vstack([patches.members for patches in layout.patches])
    precision, open_points = _precision(layout, constants), np.ones(len(layout), bool)
    for _ in range(_MOST_SEARCHES):
        scores = np.array([_scores(one, members, open_points, precision) for one in comparisons])
        which, patch = np.unravel_index(scores.argmax(), scores.shape)
        if (score := float(scores[which, patch])) <= least:
            break
        comparison = comparisons[which]
        points = _low_points(layout, members[patch], comparison.sds.max(0) * open_points)
        if points.any() and (defect := _abrupt_drop(history, db, comparison.first, points)):
            return ScoredDefect(score, defect)
        open_points &= ~(points if points.any() else members[patch])
    return None


def general_change_db(before_db: Array, later_db: Array) -> Array:
    """How far the whole field has moved in each later test, judged by its well-seen points."""
    seen = (before_db > WELL_SEEN_DB) & np.isfinite(later_db).all(0)
    if seen.sum() < 8:
        return np.zeros(len(later_db))
    changes = np.sort((later_db - before_db)[:, seen], axis=1)
    return changes[:, int(_GENERAL_QUANTILE * seen.sum())]


def column_means(values: Array) -> Array:
    """Of the tests that have each point, and NaN where none has."""
    counts = np.isfinite(values).sum(0)
    return np.where(counts > 0, np.nansum(values, axis=0) / counts.clip(1), np.nan)


def _recent_onsets(years: Array) -> range:
    """Each has two tests before it, unless there are only three in all."""
    last = len(years) - CONFIRMING_TESTS
    first = max(int(np.searchsorted(years, years[-1] - NEW_FOR_YEARS + 0.1)), 2)
    return range(min(first, last), last + 1)


def _compare(db: Array, onset: int, constants: DefectConstants) -> OnsetComparison:
    """A point's SD depends on its level, is scaled for the eye, and is shrunk with its own."""
    first = max(onset - REFERENCE_TESTS, 0)
    before, later = to_even(db[first:onset]), db[-CONFIRMING_TESTS:]
    mean, counts = column_means(before), np.isfinite(before).sum(0).clip(1)
    mean_db = to_db(mean)
    usual = np.interp(mean_db, constants.levels_db, constants.sds) ** 2
    squares, freedom = np.nansum((before - mean) ** 2, axis=0) / usual, counts - 1

    expected_db = (mean_db + general_change_db(mean_db, later)[:, None]).clip(0)
    changes = to_even(later) - to_even(expected_db)
    between = np.diff(changes, axis=0)[0] ** 2 / 2 / usual
    seen = (mean_db > WELL_SEEN_DB) & np.isfinite(between)
    eye_squares = np.sum((np.minimum(squares, 6 * freedom) + np.minimum(between, 6))[seen])
    eye = (eye_squares + _EYE_PRIOR_RESIDUALS) / (counts[seen].sum() + _EYE_PRIOR_RESIDUALS)
    own = (squares + _POINT_PRIOR_RESIDUALS * eye) / (freedom + _POINT_PRIOR_RESIDUALS)
    sd = np.sqrt(usual * own * (1 + 1 / counts))
    level_db = expected_db.mean(0)
    signature = (to_even(level_db) - to_even(level_db - _TYPICAL_DEPTH_DB)) / sd
    signature = np.where(np.isfinite(changes).all(0), signature.clip(max=-_CLIP[0]), 0)
    return OnsetComparison(first, np.nan_to_num(changes / sd), signature)


@lru_cache(maxsize=32)
def _precision(layout: PointLayout, constants: DefectConstants) -> Array:
    """The inverse of the correlation between the points' errors."""
    near = np.exp(-layout.steps / constants.correlation_steps) * layout.same_half
    share = constants.correlated_share
    return np.linalg.inv(share * near + (1 - share) * np.eye(len(layout)))


def _scores(
    comparison: OnsetComparison, members: Array, open_points: Array, precision: Array
) -> Array:
    """Each patch's generalised least-squares depth in SDs, in the milder of the two tests."""
    shapes = members * (comparison.signature * open_points)
    filters = shapes @ precision
    depths = -filters @ (comparison.sds.clip(*_CLIP) * open_points).T
    return depths.min(1) / np.sqrt(np.einsum("ij,ij->i", filters, shapes)).clip(1e-9)


def _low_points(layout: PointLayout, patch: Array, sds: Array) -> Array:
    """The patch's lowest points in both tests, and the low ones that join them."""
    touching = layout.steps < 1.5
    low = sds < np.where(patch, _LOW_SDS, _SPREADING_SDS)
    points = patch & low & (sds <= 2 / 3 * sds[patch].min())
    while (joining := touching[points].any(0) & low & ~points).any():
        points = points | joining
    return points


def _abrupt_drop(history: History, db: Array, first: int, points: Array) -> NewDefect | None:
    """Dates the drop by the step that fits the points best. Most of the fall must come at once."""
    db = db[first:]
    db = np.where(np.isfinite(db), db, column_means(db))
    general = general_change_db(db[:2].mean(0), db).clip(max=0)
    course = db[:, points].mean(1) - general
    onsets = np.arange(1, len(course) - CONFIRMING_TESTS + 1)
    depths = np.array([course[:onset].mean() - course[onset:].mean() for onset in onsets])
    best = int(np.argmax(depths * np.sqrt(onsets * (len(course) - onsets))))
    onset, depth = int(onsets[best]), float(depths[best])
    if depth < LEAST_DEPTH_DB or first + onset < _recent_onsets(history.years).start:
        return None
    if course[onset - 1] - course[onset] < _ABRUPT_SHARE * depth or _is_steady(course, onset):
        return None
    fall = db[:onset, points].mean() - db[onset:, points].mean()
    return NewDefect(
        points=tuple(np.flatnonzero(points).tolist()),
        years=float(history.years[first + onset]),
        tests=len(course) - onset,
        depth_db=round(float(fall), 1),
    )


def _is_steady(course: Array, onset: int) -> bool:
    """Whether an equal fall at each test fits better than a step. Four tests cannot tell."""
    tests = np.arange(len(course))
    by_line, by_step = (np.corrcoef(course, shape)[0, 1] for shape in (tests, tests >= onset))
    return bool(len(course) > 4 and by_line < by_step)
