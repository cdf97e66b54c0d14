"""Follows one eye's tests for loss that respects the vertical midline, and says when it began.

Each test is compared with the tests before it, which shows new loss on top of glaucoma, and with a
healthy eye, which shows loss that was there from the start. Once loss has been found, weaker
evidence is enough to say that it is still there.
"""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.grids import Place
from engine.kinds.fields.maps import looks_like_other_eye
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.midline.seen import Seen, is_mapped, seen_in
from engine.kinds.fields.midline.step import Steps, steps_between
from engine.measurements import Eye, Series

NEW_FOR_MONTHS = 15  # long enough for a yearly test that comes late

_CLEAR_SCORE = 1.8  # against a healthy eye
_CLEAR_CHANGE_SCORE = 2.0  # against earlier tests
_SUPPORTED_SCORE = 1.5  # for one of those, where the other is clear or the loss was found before
_FAINT_SCORE = 1.0  # for one test to bear out loss that has been found
_POOLED_TESTS = 3


class Side(StrEnum):
    """As the patient sees it."""

    LEFT = "left"
    RIGHT = "right"


class Part(StrEnum):
    UPPER = "upper"
    LOWER = "lower"
    HALF = "half"


@dataclass(frozen=True)
class MidlineLoss:
    """Times are years since the series began."""

    side: Side
    part: Part
    depth_db: float  # the mean loss in that part, from before it began or from a healthy eye
    level_db: float  # how far that whole side is below a healthy eye's; it judges "worse"
    since_years: float  # the first test that shows it as it is now
    last_years: float  # the latest test that shows it
    from_the_start: bool  # no earlier test is without it
    recent: bool
    grown: bool = False  # there was less loss on that side before `since_years`
    reliable: bool = True  # if not, only a test that is excluded as unreliable shows it
    other_eye: bool = False  # the tests that show it look like the other eye's

    @property
    def is_new(self) -> bool:
        return self.recent and self.reliable

    @property
    def is_seen_once(self) -> bool:
        """Whether this eye's latest test with points is the first to show it as it is now."""
        return self.is_new and self.since_years == self.last_years and not self.other_eye


class _Episode(NamedTuple):
    side: int
    since: int  # a test's index
    before: Mapping[Place, float] | None  # the field before the loss, if it was tested then
    grown: bool = False


def midline_loss(series: Series[FieldTest]) -> MidlineLoss | None:
    """The loss that the latest test with points shows.

    A test with many false positives is excluded, but these hide loss and do not cause it, so such
    a test still counts, as unreliable, until a test in use follows it.
    """
    mapped = [entry for entry in series.entries if is_mapped(entry.test)]
    used = [entry.test for entry in mapped if entry.used]
    found = _in_either_eye(series, used)
    if (found and found.recent) or not mapped or mapped[-1].used:
        return found
    latest = mapped[-1].test
    hinted = _in_either_eye(series, [*used, latest]) if latest.default_exclusion else None
    return replace(hinted, reliable=False) if hinted and hinted.recent else found


def _in_either_eye(series: Series[FieldTest], tests: Sequence[FieldTest]) -> MidlineLoss | None:
    """Tests that look like the other eye's are never compared with this eye's. They count by
    themselves while the latest is one of them, since the loss is the patient's either way."""
    strays = [looks_like_other_eye(test) for test in tests]
    found = []
    for stray in (False, True) if strays and strays[-1] else (False,):
        alike = [test for test, flag in zip(tests, strays, strict=True) if flag == stray]
        if loss := _follow(series, alike):
            found.append(replace(loss, other_eye=stray))
    return max(found, key=lambda loss: loss.recent, default=None)


def _follow(series: Series[FieldTest], tests: Sequence[FieldTest]) -> MidlineLoss | None:
    fields = [seen_in(series, test) for test in tests]
    years = [series.years_at(test.when) for test in tests]
    db, alone, episode = [field.db for field in fields], list[Steps](), None
    for index, field in enumerate(fields):
        alone.append(_steps(field.healthy_db, field.db))
        began = _appearance(db[: index + 1], years, alone[-1], episode)
        if began:
            episode = began
        elif not (episode and _persists(episode, field.db)):
            episode = _standing(db[: index + 1], field, alone, episode)
    if episode is None:
        return None
    steps = alone[-1] if episode.before is None else _steps(episode.before, db[-1])
    if steps.score[episode.side].max() < _FAINT_SCORE:
        steps = alone[-1]
    part = _part(steps.score[episode.side])
    standing_years = series.years_at(series.entries[-1].test.when) - years[episode.since]
    return MidlineLoss(
        side=list(Side)[episode.side],
        part=list(Part)[part],
        depth_db=float(steps.depth_db[episode.side, part]),
        level_db=float(alone[-1].depth_db[episode.side, 2]),
        since_years=years[episode.since],
        last_years=years[-1],
        from_the_start=episode.since == 0,
        grown=episode.grown,
        recent=standing_years <= NEW_FOR_MONTHS / 12,
    )


def _appearance(
    db: Sequence[Mapping[Place, float]],
    years: Sequence[float],
    alone: Steps,
    episode: _Episode | None,
) -> _Episode | None:
    """Loss that the last of the fields adds to those just before it or, if it came on gradually,
    to those before it would count as new. Loss already found is not counted twice."""
    index, first = len(db) - 1, episode.since if episode else 0
    long_ago = int(np.searchsorted(years, years[index] - NEW_FOR_MONTHS / 12))
    for end in dict.fromkeys((index, long_ago)):
        if not (earlier := db[max(first, end - _POOLED_TESTS) : end]):
            continue
        before = _pooled(earlier)
        score = _steps(before, db[index]).score
        supported = (alone.score >= _CLEAR_SCORE) & (score >= _SUPPORTED_SCORE)
        clear = supported | (score >= _CLEAR_CHANGE_SCORE)
        if clear.any():
            side = int((score * clear).max(1).argmax())
            if episode and episode.side == side:
                return episode._replace(since=index, grown=True)
            return _Episode(side, index, before)
    return None


def _persists(episode: _Episode, db: Mapping[Place, float]) -> bool:
    if episode.before is None:
        return False
    return bool(_steps(episode.before, db).score[episode.side].max() >= _FAINT_SCORE)


def _standing(
    db: Sequence[Mapping[Place, float]],
    latest: Seen,
    alone: Sequence[Steps],
    episode: _Episode | None,
) -> _Episode | None:
    """Loss that the latest fields show together. It dates from the first of an unbroken run."""
    faint = np.array([steps.score.max(1) >= _FAINT_SCORE for steps in alone])
    if not faint[-1].any():
        return None
    pooled = _steps(latest.healthy_db, _pooled(db[-_POOLED_TESTS:]))
    score = pooled.score.max(1) * faint[-1]
    # Glaucoma often takes most of a nasal quadrant, so that alone must reach the midline's length.
    nasal = int(latest.eye is Eye.OS)
    score[nasal] *= pooled.reaches_edge[nasal, _part(pooled.score[nasal])]
    if episode and score[episode.side] >= _SUPPORTED_SCORE:
        return episode
    if score.max() < _CLEAR_SCORE:
        return None
    side = int(score.argmax())
    return _Episode(side, int(max(np.flatnonzero(~faint[:, side]), default=-1)) + 1, None)


def _part(score: Array) -> int:
    """From one side's scores, the place in `Part` of what it has lost."""
    return 2 if score[:2].min() >= _FAINT_SCORE else int(score[:2].argmax())


def _pooled(fields: Sequence[Mapping[Place, float]]) -> dict[Place, float]:
    places = dict.fromkeys(place for field in fields for place in field)
    return {p: statistics.median(field[p] for field in fields if p in field) for p in places}


def _steps(before: Mapping[Place, float], db: Mapping[Place, float]) -> Steps:
    places = tuple(place for place in db if place in before)
    return steps_between(places, *np.array([[one[p] for p in places] for one in (before, db)]))
