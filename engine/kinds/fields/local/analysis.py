"""From one eye's points to its finding, the rate of each point and cluster, and the next field."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.local.chance import chance_of
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.layout import CLUSTER_OF, CLUSTERS
from engine.kinds.fields.local.posterior import Posterior, posterior_of
from engine.tasks import Progress, Task

PROGRESSING_P, POSSIBLE_P, RECENT_P = 0.025, 0.05, 0.005
STRONG_EVIDENCE = 20  # as a Bayes factor
RECENT_TESTS = 6
FORECAST_TESTS = 8

_DRAWS = 2000
_FASTER_DB_PER_YEAR = 0.5
_AT_FLOOR_DB, _LONG_LOST_YEARS = 3.0, 5
_LABEL = "Analysing points"


class Finding(StrEnum):
    NONE = "none"
    POSSIBLE = "possible"
    RECENT = "possible, in recent tests"
    PROGRESSING = "progressing"


@dataclass(frozen=True)
class LocalChange:
    """In dB/y beyond normal ageing, with a 95% interval."""

    rate: float
    low: float
    high: float
    p_worsening: float
    ols_rate: float


@dataclass(frozen=True)
class Lately:
    """A cluster's rate over the last few tests."""

    tests: int
    cluster: int
    rate: float


@dataclass(frozen=True)
class LocalResult:
    """Points are in the order of `PLACES`. None stands for what cannot be measured."""

    finding: Finding
    tests: int
    p_value: float  # how often shuffled tests look this bad
    poplr_p: float
    points: tuple[LocalChange | None, ...]
    clusters: tuple[LocalChange | None, ...]
    worsening: tuple[int, ...]  # the clusters behind a finding, the clearest first
    next_db: tuple[tuple[float, float, float] | None, ...]  # 5%, 50% and 95%; zero is not seen
    lately: Lately | None = None  # where that outruns the overall rate

    @property
    def widespread(self) -> bool:
        return len(self.worsening) > len(CLUSTERS) / 2


def analyse_points(history: History, next_years: float, seed: int) -> Task[LocalResult]:
    rng = np.random.default_rng(seed)
    yield Progress(_LABEL, 0.0)
    posterior = posterior_of(history)
    yield Progress(_LABEL, 0.2)
    chance = chance_of(history, posterior.noise.scale)
    yield Progress(_LABEL, 0.4)
    points, clusters = changes(posterior, rng)
    finding, behind = Finding.NONE, points
    if chance.p_value <= PROGRESSING_P:
        finding = Finding.PROGRESSING
    # Shuffling cannot be sure of loss seen in only a test or two, however deep it is.
    elif chance.p_value <= POSSIBLE_P or posterior.bayes_factor > STRONG_EVIDENCE:
        finding = Finding.POSSIBLE
    lately = None
    # Years of stability outweigh new loss in any one line.
    if (recent := _latest(history, RECENT_TESTS)) is not history:
        yield Progress(_LABEL, 0.6)
        again = posterior_of(recent)
        p_value = chance_of(recent, again.noise.scale).p_value
        limit = RECENT_P if finding is Finding.NONE else POSSIBLE_P
        if p_value <= limit or again.bayes_factor > STRONG_EVIDENCE:
            recent_points, recent_clusters = changes(again, rng)
            lately = _faster(len(recent.years), clusters, recent_clusters)
            if finding is Finding.NONE:
                finding, behind = Finding.RECENT, recent_points
    yield Progress(_LABEL, 0.8)
    tested = np.isfinite(history.db).sum(0) > 0
    ahead = forecast(history, next_years, rng).T.round(1).tolist()
    return LocalResult(
        lately=lately,
        finding=finding,
        tests=len(history.years),
        p_value=chance.p_value,
        poplr_p=chance.poplr_p,
        points=points,
        clusters=clusters,
        worsening=() if finding is Finding.NONE else _worsening(behind),
        next_db=tuple(
            tuple(db) if known else None for db, known in zip(ahead, tested, strict=True)
        ),
    )


def changes(
    posterior: Posterior, rng: np.random.Generator
) -> tuple[tuple[LocalChange | None, ...], tuple[LocalChange | None, ...]]:
    """Of the points and of the clusters. A cluster's rate is the mean of its measurable points."""
    history = posterior.history
    rates = posterior.draw(_DRAWS, rng).rates
    lines = np.polyfit(history.years, history.changes_db, 1)[0]
    measurable = _measurable(history)

    def change(members: Array) -> LocalChange | None:
        if not (members := members & measurable).any():
            return None
        rate = rates[:, members].mean(1)
        figures = (rate.mean(), *np.quantile(rate, [0.025, 0.975]), np.mean(rate < 0))
        return LocalChange(*np.round([*figures, lines[members].mean()], 4).tolist())

    return (
        tuple(change(point) for point in np.eye(len(lines), dtype=bool)),
        tuple(change(np.equal(CLUSTER_OF, cluster)) for cluster in range(len(CLUSTERS))),
    )


def forecast(history: History, years: float, rng: np.random.Generator) -> Array:
    """The 5%, 50% and 95% quantiles of each point in a test then.

    It rests on the last few tests, since no point keeps to one line for many years.
    """
    posterior = posterior_of(_latest(history, FORECAST_TESTS))
    tests = posterior.next_test(posterior.draw(_DRAWS, rng), years, rng)
    return np.quantile(tests, [0.05, 0.5, 0.95], axis=0)


def _measurable(history: History) -> Array:
    """Not a point that has been at the floor throughout, or for years: its loss is over."""
    lately = _latest(history, RECENT_TESTS, _LONG_LOST_YEARS)
    highest = np.maximum(lately.mean_db, lately.part(slice(2)).mean_db)
    return (highest > _AT_FLOOR_DB) & (np.isfinite(history.db).sum(0) > 2)


def _latest(history: History, tests: int, years: float = 1) -> History:
    """The last `tests`, or as many more as span `years`; `history` itself if that is all of it."""
    since = np.searchsorted(history.years, history.years[-1] - years, side="right") - 1
    first = min(len(history.years) - tests, int(since))
    return history.part(slice(first, None)) if first > 0 else history


def _worsening(points: tuple[LocalChange | None, ...]) -> tuple[int, ...]:
    """Clusters that hold a fair part of the loss, by the mean rate of their two fastest points."""
    rates = np.array([point.rate if point else 0 for point in points])
    losses = np.array([-np.sort(rates[k == CLUSTER_OF])[:2].mean() for k in range(len(CLUSTERS))])
    ranked = np.argsort(-losses, kind="stable").tolist()
    return (ranked[0], *(k for k in ranked[1:] if losses[k] > 0.5 * losses.max()))


def _faster(
    tests: int, overall: tuple[LocalChange | None, ...], recent: tuple[LocalChange | None, ...]
) -> Lately | None:
    """The fastest cluster among those whose recent rate is clearly beyond their overall one."""
    found = [
        Lately(tests, cluster, now.rate)
        for cluster, (before, now) in enumerate(zip(overall, recent, strict=True))
        if before
        and now
        and now.high < before.rate
        and now.rate < before.rate - _FASTER_DB_PER_YEAR
    ]
    return min(found, key=lambda lately: lately.rate, default=None)
