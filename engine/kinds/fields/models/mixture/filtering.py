"""Follows eyes from test to test: a Gaussian-sum Kalman filter, with its smoother.

The belief about an eye is a weighted Gaussian for each last incident and rate class. Every test
splits each Gaussian by incident, and those that differ only in the incident before are then merged
by matching moments. Keeping the last incident apart lets the next test tell a bad day from a step.

The last axis of every array is a lane: one eye at one noise level. Lanes never interact, so the
same code follows one eye for a patient and hundreds at once for a population.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.models.mixture.process import (
    BLIND_DB,
    CLASSES,
    GAIN,
    LASTING,
    LIFT_MEAN,
    LIFT_SD,
    RATE_MEANS,
    RATE_SDS,
    WALK,
    Gap,
    Incidents,
    Process,
    room_at,
)

MD, RATE, SUMS = 0, 1, slice(2, None)

_CLASS = np.arange(len(CLASSES))[:, None]
_TINY = 1e-60  # the least weight, so that no merge divides by zero
# Before its first test, an eye's true MD is one of two Gaussians: weights, means and SDs in dB.
_FIRST_MD = np.array([[0.6, 0.4], [-3, -12], [2.5, 7]])[..., None, None]
_LEARNING_MEAN, _LEARNING_SD = -0.1, 0.5  # a first test's further shift, in noise SDs


class Belief(NamedTuple):
    """Axes end in (last incident, rate class, lane), and each lane's weights sum to one.

    The state is the true MD, the rate, and any running sums of the true MD that are to be reported.
    """

    weight: Array
    mean: Array  # (state, ...)
    cov: Array  # (state, state, ...)

    def without_sums(self) -> "Belief":
        return Belief(self.weight, self.mean[:2], self.cov[:2, :2])


class Merge(NamedTuple):
    """What the smoother needs of a merge: each source's share, and its offset from the result."""

    share: Array
    offset: Array


class Passage(NamedTuple):
    """How a belief crossed a gap. The reaches are the years for which the old rate acted."""

    reach: Array
    reach_before_change: Array
    pooling: Merge
    joining: Merge


class Update(NamedTuple):
    """How a test changed a belief. Axes are (incident, last incident, rate class, lane)."""

    belief: Belief
    log_likelihood: Array  # of the test, for each lane
    merge: Merge
    surprise: Array  # the innovation over its variance
    kalman_gain: Array


def first_test(
    process: Process, md: Array, log_noise: Array, first_class: Array, sums: int = 0
) -> Update:
    """`first_class` has the chance of each rate class: (class, lane)."""
    weight, level, level_sd = _FIRST_MD
    shape = (len(weight), len(CLASSES), len(log_noise))
    mean, cov = np.zeros((2 + sums, *shape)), np.zeros((2 + sums, 2 + sums, *shape))
    mean[MD], cov[MD, MD] = level, level_sd**2
    mean[RATE] = np.array(process.first_rate_means)[:, None]
    cov[RATE, RATE] = np.array(process.first_rate_sds)[:, None] ** 2
    usual = process.incidents(np.broadcast_to(md, shape), _CLASS, log_noise, None)
    learning = usual._replace(
        mean=usual.mean + _LEARNING_MEAN * np.sqrt(usual.noise_variance),
        noise_variance=(1 + _LEARNING_SD**2) * usual.noise_variance,
    )
    return observe(Belief(weight * first_class, mean, cov), learning, md, np.zeros(sums))


def cross(
    process: Process, belief: Belief, gap: Gap, gain_in_sums: Array
) -> tuple[Belief, Passage]:
    """The belief at the end of a gap, before any incident.

    `gain_in_sums` is what a gain of 1 dB in this gap adds to each running sum.
    """
    weight, mean, cov = belief
    hazard = np.maximum(process.ends[:, None] * gap.years, 1e-6)
    stays = np.exp(-hazard) * (1 - gap.new_rate)
    until_change = gap.years * (1 / hazard - 1 / np.expm1(hazard))  # its mean, given a change
    room = room_at(mean[MD])
    cov = cov.copy()
    cov[MD, MD] += (WALK[:, None] * process.noise_at(mean[MD])) ** 2 * gap.years
    if np.any(gap.lifts):
        lifted = np.r_[1, 0, gain_in_sums][:, None, None, None]
        mean = mean + lifted * (LIFT_MEAN * gap.lifts)
        cov += lifted * lifted[:, None] * (LIFT_SD**2 * gap.lifts)

    # The weight whose rate ends is pooled over classes, and then shared among them afresh.
    reach, reach_before_change = gap.years * room, until_change * room
    moved = Belief(weight * (1 - stays), *_moved(mean, cov, reach_before_change))
    pool, pooling = _merged(moved, axis=-2)
    years_left = gap.years - (pooling.share * until_change).sum(axis=-2)
    changed = _with_new_rate(process, pool, gap, years_left)
    stayed = Belief(weight * stays, *_moved(mean, cov, reach))
    both = Belief(*(np.stack(pair, axis=-4) for pair in zip(stayed, changed, strict=True)))
    joined, joining = _merged(both, axis=-4)
    return joined, Passage(reach, reach_before_change, pooling, joining)


def incidents_at(process: Process, belief: Belief, log_noise: Array, gap: Gap) -> Incidents:
    return process.incidents(belief.mean[MD], _CLASS, log_noise, gap)


def observe(belief: Belief, incidents: Incidents, md: Array, gain_in_sums: Array) -> Update:
    """A Kalman update for each incident, merged over the incident before."""
    weight, mean, cov = belief
    variance = incidents.variance + (cov[MD, MD] + incidents.noise_variance)
    innovation = (md - mean[MD]) - incidents.mean
    surprise = innovation / variance
    density = np.exp(np.maximum(-0.5 * innovation * surprise, -100)) / np.sqrt(variance)
    joint = weight * incidents.chance * density
    likelihood = joint.sum(axis=(0, 1, 2))
    joint = joint / likelihood + _TINY
    total = joint.sum(axis=1)
    share = joint / total[:, None]

    moves = np.zeros((len(mean), len(LASTING), 1, 1, 1))  # the state's change for 1 dB of incident
    moves[MD, :, 0, 0, 0], moves[SUMS, GAIN, 0, 0, 0] = LASTING, gain_in_sums
    with_test = cov[:, MD, None] + moves * incidents.variance
    kalman_gain = with_test / variance
    each = mean[:, None] + moves * incidents.mean + with_test * surprise
    new_mean = np.einsum("epcn,iepcn->iecn", share, each)
    offset = each - new_mean[:, :, None]
    new_cov = np.einsum("epcn,ijpcn->ijecn", share, cov)
    new_cov += (moves * moves[:, None])[:, :, :, 0] * (share * incidents.variance).sum(axis=1)
    new_cov += np.einsum("iepcn,jepcn->ijecn", share * offset, offset)
    new_cov -= np.einsum("iepcn,jepcn->ijecn", share * kalman_gain, with_test)
    return Update(
        Belief(total, new_mean, new_cov),
        np.log(likelihood / np.sqrt(2 * np.pi)),
        Merge(share, offset[:2]),
        surprise,
        kalman_gain[:2],
    )


def add_to_sums(belief: Belief, factors: Array) -> None:
    """Adds these multiples of the present true MD to the running sums, in place."""
    factors = factors[:, None, None, None]
    belief.mean[SUMS] += factors * belief.mean[MD]
    belief.cov[SUMS] += factors[:, None] * belief.cov[MD]
    belief.cov[:, SUMS] += factors * belief.cov[:, MD, None]


def smooth(
    updates: Sequence[Update], passages: Sequence[Passage], lane_weight: Array
) -> tuple[Array, Array]:
    """Given all the tests: the mean true MD at each, and the chance of each incident there.

    The final mean of any earlier quantity is linear in its mean and its covariance with the state,
    within each Gaussian. This carries those two coefficients back through the filter's stages.
    """
    weight = updates[-1].belief.weight * lane_weight
    pull = np.zeros((2, *weight.shape))
    levels, chances = [], []
    for test in reversed(range(len(updates))):
        update = updates[test]
        mean, cov = update.belief.mean, update.belief.cov
        levels.append(np.vdot(weight, mean[MD]) + np.vdot(pull, cov[:2, MD]))
        chances.append(weight.sum(axis=(1, 2)))
        if test:
            weight, pull = _unmerged(update.merge, weight[:, None], pull[:, :, None])
            pull[MD] += weight * update.surprise - (pull * update.kalman_gain).sum(axis=0)
            weight, pull = _back_across(passages[test - 1], weight.sum(axis=0), pull.sum(axis=1))
    return np.array(levels[::-1]), np.clip(chances[::-1], 0, 1)


def _moved(mean: Array, cov: Array, reach: Array) -> tuple[Array, Array]:
    """After the rate has acted for `reach` years."""
    mean, cov = mean.copy(), cov.copy()
    mean[MD] = np.maximum(mean[MD] + reach * mean[RATE], np.minimum(mean[MD], BLIND_DB))
    cov[MD] += reach * cov[RATE]
    cov[:, MD] += reach * cov[:, RATE]
    return mean, cov


def _with_new_rate(process: Process, pool: Belief, gap: Gap, years_left: Array) -> Belief:
    """Gives the pooled weight a rate of each class, for the rest of the gap."""
    mean, cov = (np.repeat(part[..., None, :], len(CLASSES), axis=-2) for part in pool[1:])
    room = room_at(pool.mean[MD])[:, None]
    rate, rate_variance = RATE_MEANS[:, None], RATE_SDS[:, None] ** 2
    # The moment of the change is unknown, which blurs the level in proportion to the change.
    change_squared = (mean[RATE] - rate) ** 2 + cov[RATE, RATE] + rate_variance
    cov[MD, MD] += (gap.years * room) ** 2 / 12 * change_squared
    cov[RATE], cov[:, RATE] = 0, 0
    mean[RATE], cov[RATE, RATE] = rate, rate_variance
    weight = pool.weight[:, None] * process.later_class(pool.mean[MD], gap.age)
    return Belief(weight, *_moved(mean, cov, years_left[:, None] * room))


def _merged(belief: Belief, axis: int) -> tuple[Belief, Merge]:
    """One Gaussian with the mean and covariance of those along an axis."""
    weight = belief.weight + _TINY
    total = weight.sum(axis, keepdims=True)
    share = weight / total
    mean = (share * belief.mean).sum(axis, keepdims=True)
    offset = belief.mean - mean
    cov = (share * (belief.cov + offset * offset[:, None])).sum(axis)
    return Belief(total.squeeze(axis), mean.squeeze(axis), cov), Merge(share, offset[:2])


def _unmerged(merge: Merge, weight: Array, pull: Array) -> tuple[Array, Array]:
    return merge.share * (weight + (pull * merge.offset).sum(axis=0)), merge.share * pull


def _back_across(passage: Passage, weight: Array, pull: Array) -> tuple[Array, Array]:
    (stayed, changed), both = _unmerged(passage.joining, weight, pull[:, None])
    stayed_pull, pooled_pull = both[:, 0], both[:, 1].sum(axis=-2, keepdims=True)
    pooled_pull[RATE] = 0  # a new rate owes nothing to the old one
    changed, changed_pull = _unmerged(
        passage.pooling, changed.sum(axis=-2, keepdims=True), pooled_pull
    )
    stayed_pull[RATE] += passage.reach * stayed_pull[MD]
    changed_pull[RATE] += passage.reach_before_change * changed_pull[MD]
    return stayed + changed, stayed_pull + changed_pull
