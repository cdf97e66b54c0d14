"""Chooses the number of clusters, and asks how firm they are by resampling patients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.wavefront.population import mixture
from engine.kinds.wavefront.population.cohort import BOOTSTRAPS, Sample
from engine.kinds.wavefront.population.mixture import Fits, Moments
from engine.tasks import Progress, Task

SHUFFLES = 200
MOST_CLUSTERS = 8
BIC_MARGIN = 10.0  # a larger difference is very strong evidence (Kass and Raftery)

_STARTS, _STARTS_IN_A_RESAMPLE = 40, 3

# From each resample's counts of the eyes, its starting labels, and the number of clusters.
Solver = Callable[[Array, Array, int], Fits]


class Candidate(NamedTuple):
    clusters: int
    bic: float  # larger is better
    bmv: float
    fit: Fits
    resampled: Fits


@dataclass(frozen=True, eq=False)
class Clustering:
    """Clusters are numbered in the order of their first modes."""

    candidates: tuple[Candidate, ...]
    labels: Array  # of each mode
    slopes: Array  # (cluster, covariate)
    sd: Array
    weights: Array  # (resample, eye)
    resampled_slopes: Array  # (resample, cluster, covariate)
    stability: Array  # the share of resamples in which a mode has the very same companions


class Shuffled(NamedTuple):
    same: float  # the share of shuffles that gave the very same clusters
    agreement: float  # the mean adjusted Rand index
    p: float  # of fitting as well as the real covariates do


def cluster(
    sample: Sample, bootstraps: int = BOOTSTRAPS, solver: Solver | None = None
) -> Task[Clustering]:
    """Of the numbers of clusters with nearly the best BIC, takes that with the smallest BMV.

    `solver` replaces the EM, to check it against another.
    """
    sample.require_trends()
    rng, eyes = np.random.default_rng(0), sample.eyes
    once, weights = np.ones((1, len(eyes))), eyes.resamples(bootstraps, rng)
    whole, resamples = (_moments(sample, own, sample.traits) for own in (once, weights))
    widest = np.linalg.eigvalsh(np.linalg.pinv(resamples.spread, hermitian=True))[:, -1]

    def solve(counts: Array, moments: Moments, labels: Array, clusters: int) -> Fits:
        if solver:
            return solver(counts, labels, clusters)
        return mixture.fit(moments, labels, clusters)

    candidates, most = [], min(MOST_CLUSTERS, len(sample.modes))
    for clusters in range(1, most + 1):
        yield Progress("Clustering", (clusters - 1) / most)
        fit = solve(once, whole, mixture.starting_labels(whole, clusters, _STARTS, rng), clusters)
        starts = _starts_beside(fit.labels[0], resamples, clusters, rng)
        again = solve(weights, resamples, starts, clusters)
        parameters = clusters * (len(sample.covariates) + 2) - 1
        bic = 2 * fit.log_likelihood[0] - parameters * np.log(sample.values.size)
        # The covariance of β_k is σ_k² (X'X)⁻¹ over the number of its modes.
        sizes = again.shares.sum(axis=1)
        volumes = (again.variances / np.where(sizes > 0.5, sizes, np.inf)).max(axis=1) * widest
        candidates.append(Candidate(clusters, float(bic), float(volumes.mean()), fit, again))
    best = max(one.bic for one in candidates)
    chosen = min((one for one in candidates if one.bic >= best - BIC_MARGIN), key=lambda c: c.bmv)
    return _described(chosen, tuple(candidates), weights)


def shuffle(sample: Sample, found: Clustering, shuffles: int = SHUFFLES) -> Task[Shuffled]:
    """Clusters again with each patient's age and refraction given to another patient, who has as
    many eyes. Clusters that survive this owe nothing to either."""
    rng, patient = np.random.default_rng(1), sample.eyes.patient
    sizes, once = np.bincount(patient), np.ones((1, len(patient)))
    groups = [np.flatnonzero(sizes[patient] == n).reshape(-1, n) for n in np.unique(sizes)]
    each = [_moments(sample, once, sample.traits)]
    for index in range(shuffles):
        yield Progress("Shuffling", index / shuffles)
        order = np.arange(len(patient))
        for rows in groups:
            order[rows] = rng.permutation(rows)
        each.append(_moments(sample, once, sample.traits[order]))
    moments, clusters = Moments(*map(np.concatenate, zip(*each, strict=True))), len(found.sd)
    fits = mixture.fit(moments, _starts_beside(found.labels, moments, clusters, rng), clusters)
    agreement = rand_index(found.labels, fits.labels[1:])
    p = np.mean(fits.log_likelihood >= fits.log_likelihood[0])
    return Shuffled(float(np.mean(agreement > 1 - 1e-9)), float(agreement.mean()), float(p))


def rand_index(labels: Array, others: Array) -> Array:
    """Hubert and Arabie's adjusted index, for each row of `others`: 1 if alike, 0 by chance."""
    if len(labels) < 2:
        return np.ones(len(others))
    i, j = np.triu_indices(len(labels), 1)
    first, second = labels[i] == labels[j], others[:, i] == others[:, j]
    by_chance = first.mean() * (1 - second.mean(axis=1)) + (1 - first.mean()) * second.mean(axis=1)
    return 1 - (first != second).mean(axis=1) / np.maximum(by_chance, 1e-12)


def _moments(sample: Sample, weights: Array, traits: Array) -> Moments:
    return Moments.of(weights, sample.eyes.pupil_mm, traits, sample.values)


def _starts_beside(
    labels: Array, moments: Moments, clusters: int, rng: np.random.Generator
) -> Array:
    fresh = mixture.starting_labels(moments, clusters, _STARTS_IN_A_RESAMPLE, rng)
    return np.concatenate([np.broadcast_to(labels, fresh[:, :1].shape), fresh], axis=1)


def _described(chosen: Candidate, candidates: tuple[Candidate, ...], weights: Array) -> Clustering:
    """In a resample, a cluster's slope is the mean slope of wherever its modes went."""
    fit, again = chosen.fit, chosen.resampled
    order = list(dict.fromkeys(fit.labels[0].tolist()))
    labels = np.array([order.index(label) for label in fit.labels[0]])
    members = np.eye(len(order))[labels].T
    together = again.labels[:, :, None] == again.labels[:, None]
    return Clustering(
        candidates,
        labels,
        fit.slopes[0, order],
        np.sqrt(fit.variances[0, order]),
        weights,
        members / members.sum(axis=1, keepdims=True) @ again.shares @ again.slopes,
        (together == (labels[:, None] == labels)).all(axis=2).mean(axis=0),
    )
