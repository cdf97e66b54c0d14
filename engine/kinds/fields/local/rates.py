"""The rate of each point and cluster, and whether a run of tests shows that they are worsening."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.local.chance import Chance, chance_of
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.posterior import posterior_of

RECENT_TESTS = 6
FAST_POINT_DB_PER_YEAR, FAST_FIELD_DB_PER_YEAR = -1.0, -0.5
DRAWS_TO_SHOW, DRAWS_TO_DECIDE = 2000, 500
STRONG_EVIDENCE = 20  # as a Bayes factor

_AT_FLOOR_DB, _LONG_LOST_YEARS = 3.0, 5


@dataclass(frozen=True)
class LocalChange:
    """In dB/y beyond normal ageing, with a 95% interval."""

    rate: float
    low: float
    high: float
    p_worsening: float
    ols_rate: float


class PointRates:
    """Of three or more tests. Each figure is worked out when it is first asked for."""

    def __init__(self, history: History, draws: int = DRAWS_TO_DECIDE) -> None:
        self.history, self._count = history, draws
        self._posterior = posterior_of(_straightened(history))

    @cached_property
    def chance(self) -> Chance:
        return chance_of(self.history, self._posterior.noise.scale)

    def shows_loss(self, p_value: float) -> bool:
        """The Bayes factor counts too, since shuffling cannot be sure of loss in a test or two."""
        return self._posterior.bayes_factor > STRONG_EVIDENCE or self.chance.p_value <= p_value

    @property
    def points(self) -> tuple[LocalChange | None, ...]:
        """None stands for a point that cannot be measured."""
        return self._changes[: len(self.history.layout)]

    @property
    def clusters(self) -> tuple[LocalChange | None, ...]:
        """A cluster's rate is the mean of its measurable points."""
        return self._changes[len(self.history.layout) :]

    @property
    def is_fast(self) -> bool:
        """Whether some point, or the whole field, is more likely than not to be losing fast."""
        if not (rates := self._draws[:, self._measurable]).size:
            return False
        by_point = (rates < FAST_POINT_DB_PER_YEAR).mean(0).max()
        return bool(max(by_point, np.mean(rates.mean(1) < FAST_FIELD_DB_PER_YEAR)) > 0.5)

    @property
    def worsening(self) -> tuple[int, ...]:
        """The clusters that hold a fair part of the loss, the worst first.

        A cluster's loss is the mean rate of its two fastest points.
        """
        layout = self.history.layout
        rates = np.array([point.rate if point else 0 for point in self.points])
        losses = np.array(
            [
                -np.sort(rates[k == layout.cluster_of])[:2].mean()
                for k in range(len(layout.clusters))
            ]
        )
        ranked = np.argsort(-losses, kind="stable").tolist()
        return (ranked[0], *(k for k in ranked[1:] if losses[k] > 0.5 * losses.max()))

    @cached_property
    def _draws(self) -> Array:
        """The seed is fixed, so that the same tests always give the same figures."""
        return self._posterior.draw(self._count, np.random.default_rng(0))

    @cached_property
    def _measurable(self) -> Array:
        """Leaves out a point that has been at the floor throughout, or for years."""
        lately = self.history.latest(RECENT_TESTS, _LONG_LOST_YEARS)
        highest = np.maximum(lately.mean_db, lately.part(slice(2)).mean_db)
        return (highest > _AT_FLOOR_DB) & (np.isfinite(self.history.db).sum(0) > 2)

    @cached_property
    def _changes(self) -> tuple[LocalChange | None, ...]:
        """Of each point, and then of each cluster."""
        history, layout = self.history, self.history.layout
        in_cluster = np.arange(len(layout.clusters))[:, None] == layout.cluster_of
        members = np.vstack([np.eye(len(layout)), in_cluster]) * self._measurable
        shares = members / members.sum(1, keepdims=True).clip(1)
        rates = np.sort((shares @ self._draws.T).astype(np.float32))
        lines = shares @ history.slopes
        tail = round(0.025 * self._count)
        figures = [rates.mean(1), rates[:, tail], rates[:, -1 - tail], (rates < 0).mean(1), lines]
        rows = np.transpose(figures).astype(float).round(4).tolist()
        known = members.sum(1) > 0
        return tuple(
            LocalChange(*row) if own else None for row, own in zip(rows, known, strict=True)
        )


def _straightened(history: History) -> History:
    """Puts a new defect's points on their least-squares lines.

    No line fits a step, so the model would set its tests aside as wild and report no loss there.
    """
    db = history.db.copy()
    for point in history.stepped:
        tested = np.isfinite(db[:, point])
        if tested.sum() > 1 and np.ptp(years := history.years[tested]) > 0:
            db[tested, point] = np.polyval(np.polyfit(years, db[tested, point], 1), years).clip(0)
    return history._replace(db=db)
