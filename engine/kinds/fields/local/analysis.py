"""From one eye's points to its new defect, its finding and rates, and its next field."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from engine.kinds.fields.baselines import periods
from engine.kinds.fields.grids import Place
from engine.kinds.fields.local.change_map import ChangeMap, change_map
from engine.kinds.fields.local.defects import NEW_FOR_YEARS, NewDefect, new_defect
from engine.kinds.fields.local.fitted import fitted
from engine.kinds.fields.local.forecast import following_lost_side, forecast
from engine.kinds.fields.local.history import History, history_of, scale_offset_db, without_cataract
from engine.kinds.fields.local.layout import PointLayout, point_layout
from engine.kinds.fields.local.rates import (
    DRAWS_TO_SHOW,
    FAST_POINT_DB_PER_YEAR,
    RECENT_TESTS,
    LocalChange,
    PointRates,
)
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.models.windows import shows_a_trend
from engine.measurements import Series
from engine.tasks import Progress, Task

PROGRESSING_P, POSSIBLE_P, RECENT_P = 0.025, 0.05, 0.005
PRESENT_YEARS = 4.5  # ten six-monthly tests; loss before them is not loss now

_TESTS_BEFORE_BASELINE = 2
_FASTER_DB_PER_YEAR = 0.5
_WAS_FAST_DB_PER_YEAR = -0.75
_SLOWED_SHARE = 1 / 3  # of the overall rate
_SURE = 0.95
_MOST_LOCAL_CLUSTERS = 3
_LABEL = "Analysing points"


class Finding(StrEnum):
    TOO_FEW = "too few tests"
    NONE = "none"
    SLOW = "slow"
    EARLIER = "earlier"
    POSSIBLE = "possible"
    RECENT = "possible, in recent tests"
    PROGRESSING = "progressing"


@dataclass(frozen=True)
class Lately:
    """A cluster's rate over the last few tests."""

    tests: int
    cluster: int
    rate: float


@dataclass(frozen=True)
class LocalResult:
    """Rates are of the tests since the last new baseline. The rest uses the earlier tests too.

    Points and clusters are in the order of the layout's. None stands for what cannot be measured.
    """

    places: tuple[Place, ...]
    next_years: float  # the time of the forecast, since the series began
    next_db: tuple[tuple[float, float, float], ...]  # each median, between the ends of its range
    new_defect: NewDefect | None
    change_map: ChangeMap | None
    tests: int
    finding: Finding
    p_value: float | None  # how often shuffled tests look this bad
    poplr_p: float | None
    points: tuple[LocalChange | None, ...]  # empty, like `clusters`, with too few tests
    clusters: tuple[LocalChange | None, ...]
    worsening: tuple[int, ...]  # the clusters behind a finding, the clearest first
    lately: Lately | None  # where that outruns the overall rate

    @property
    def layout(self) -> PointLayout:
        return point_layout(self.places)

    @property
    def widespread(self) -> bool:
        return len(self.worsening) > _MOST_LOCAL_CLUSTERS


class Judgement(NamedTuple):
    finding: Finding
    overall: PointRates | None = None  # of the tests since the last new baseline
    behind: PointRates | None = None  # of the tests that show the finding
    lately: Lately | None = None


def analyse_points(
    series: Series[FieldTest], next_years: float, *, side_is_lost: bool = False
) -> Task[LocalResult]:
    """The series must have points. `next_years` is the time to forecast, since it began.

    `side_is_lost` says that the last test is the first to show loss at the vertical midline.
    """
    yield Progress(_LABEL, 0.0)
    measured, constants = history_of(series), fitted()
    history = without_cataract(measured, series)
    baseline = periods(series)[-1].after
    first = history.tests_until(series.years_at(baseline.when)) if baseline else 0
    defect = new_defect(history, constants.defects)
    judged = judge(history, defect, first)
    yield Progress(_LABEL, 0.8)
    ahead = forecast(with_trends(history, judged), next_years, defect, constants.forecast)
    if side_is_lost:
        ahead = following_lost_side(ahead, history)
    ahead = (ahead - scale_offset_db(series)).clip(0).T.round(1).tolist()
    outdated = series.years_at(series.used[-1].when) - history.years[-1] > NEW_FOR_YEARS
    rates = judged.overall
    return LocalResult(
        places=history.layout.places,
        next_years=next_years,
        next_db=tuple(map(tuple, ahead)),
        new_defect=None if outdated else defect,
        change_map=change_map(series, measured, constants.retest),
        tests=len(history.years) - first,
        finding=judged.finding,
        p_value=rates.chance.p_value if rates else None,
        poplr_p=rates.chance.poplr_p if rates else None,
        points=rates.points if rates else (),
        clusters=rates.clusters if rates else (),
        worsening=judged.behind.worsening if judged.behind else (),
        lately=judged.lately,
    )


def judge(history: History, defect: NewDefect | None, first: int = 0) -> Judgement:
    """Whether the points are worsening. `first` is the first test since the last new baseline."""
    history = history._replace(stepped=defect.points if defect else ())
    present, judged = history.part(slice(first, None)), Judgement(Finding.TOO_FEW)
    if shows_a_trend(present.years):
        judged = _judge_rates(PointRates(present, DRAWS_TO_SHOW))
    too_few_alone = first and 0 < len(present.years) < RECENT_TESTS
    if too_few_alone and not judged.behind and (rates := _loss_across(history, first)):
        return judged._replace(finding=Finding.RECENT, behind=rates)
    return judged


def with_trends(history: History, judged: Judgement) -> History:
    """Adds the rate of each point that is clearly worsening to its ageing.

    The forecast then continues that loss, where otherwise it would average most of it away. A new
    defect is a step, and is not continued.
    """
    if judged.behind is None or judged.finding not in (Finding.PROGRESSING, Finding.RECENT):
        return history
    rates = np.array([p.rate if p and p.p_worsening > _SURE else 0.0 for p in judged.behind.points])
    rates[list(judged.behind.history.stepped)] = 0
    return history._replace(ageing=history.ageing + rates)


def _loss_across(history: History, first: int) -> PointRates | None:
    """The rates that show loss going on through a new baseline, if any do.

    Either the last two tests before it help the later ones to show loss, or the whole series shows
    loss at points that have gone on falling fast since.
    """
    across = history.part(slice(max(first - _TESTS_BEFORE_BASELINE, 0), None))
    if shows_a_trend(across.years) and (rates := PointRates(across)).shows_loss(POSSIBLE_P):
        return rates
    if not shows_a_trend(history.years[first:]):
        return None
    rates, since = PointRates(history), history.part(slice(first - 1, None))
    return rates if rates.chance.p_value <= PROGRESSING_P and _still_fall(rates, since) else None


def _judge_rates(rates: PointRates) -> Judgement:
    finding = _finding(rates)
    judged = Judgement(finding, rates, None if finding is Finding.NONE else rates)
    alerts = finding in (Finding.PROGRESSING, Finding.POSSIBLE)
    # Years of stability outweigh new loss in any one line.
    if (latest := rates.history.latest(RECENT_TESTS, 1)) is not rates.history:
        recent = PointRates(latest)
        if recent.shows_loss(POSSIBLE_P if alerts else RECENT_P):
            judged = judged._replace(lately=_faster(rates, recent))
            if not alerts and recent.is_fast:
                return judged._replace(finding=Finding.RECENT, behind=recent)
    return judged


def _finding(rates: PointRates) -> Finding:
    """Enough tests show any loss, however slow or long past. That is stated, and is no alert."""
    if not rates.shows_loss(POSSIBLE_P):
        return Finding.NONE
    sure = rates.chance.p_value <= PROGRESSING_P
    present = rates.history.latest(RECENT_TESTS, PRESENT_YEARS)
    if present is rates.history or _still_fall(rates, present) or PointRates(present).is_fast:
        return Finding.PROGRESSING if sure else Finding.POSSIBLE
    if not sure:
        return Finding.NONE
    losing = [bool(point and point.p_worsening > _SURE) for point in rates.points]
    slowed = present.slopes[losing].sum() > _SLOWED_SHARE * rates.history.slopes[losing].sum()
    return Finding.EARLIER if slowed else Finding.SLOW


def _still_fall(rates: PointRates, later: History) -> bool:
    """Whether the points that have been fast are still so in the later tests.

    They are judged by least squares, since the model shrinks the rates of damaged, noisy points.
    """
    were_fast = [bool(point and point.rate < _WAS_FAST_DB_PER_YEAR) for point in rates.points]
    return any(were_fast) and bool(later.slopes[were_fast].mean() < FAST_POINT_DB_PER_YEAR)


def _faster(overall: PointRates, recent: PointRates) -> Lately | None:
    """The fastest cluster among those whose recent rate is clearly beyond their overall one."""
    found = [
        Lately(len(recent.history.years), cluster, now.rate)
        for cluster, (before, now) in enumerate(zip(overall.clusters, recent.clusters, strict=True))
        if before
        and now
        and now.high < before.rate
        and now.rate < before.rate - _FASTER_DB_PER_YEAR
    ]
    return min(found, key=lambda lately: lately.rate, default=None)
