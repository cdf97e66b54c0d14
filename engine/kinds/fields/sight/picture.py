"""All that the patient's picture shows, worked out and put in words that need no training.

The expected length of life only sets where the course fades out. It is never stated.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.fields.baselines import with_mds
from engine.kinds.fields.midline.seen import Seen
from engine.kinds.fields.sight import risk_wording
from engine.kinds.fields.sight.binocular import Binocular, Unpaired, binocular_field
from engine.kinds.fields.sight.eyes import is_unexplained
from engine.kinds.fields.sight.risk import Band, Chances, Fan, Limit, SightRisk, sight_risk
from engine.kinds.fields.view import FieldView
from engine.measurements import Person
from engine.summary import in_words, roughly, signed

TITLE = "Sight for life"
FIELD_TITLE, COURSE_TITLE, CHANCES_TITLE = "What you see", "Your sight over time", "Your chances"
STAGES = ("So far", "Next 5 years", "Later: a rough guess")
ZONES = {
    None: "Useful sight",
    Limit.DISABLING: f"Disabling loss (below {signed(Limit.DISABLING, 0)} dB)",
    Limit.BLIND: f"Blindness (below {signed(Limit.BLIND, 0)} dB)",
}
LIFETIME = "Over a lifetime"

_CELLS = 96
_UNNOTICED_DB, _ALL_LOST_DB = 3, 28
_ACROSS_A_MERIDIAN = 0.02  # the weight of a point in another quadrant, since loss may stop there
_NO_RISK = "These tests do not give the measure that a forecast needs."
_UNEXPLAINED = (
    "Your tests show a change that may not be glaucoma. It needs to be looked into before any "
    "forecast can be given."
)
_SHADING = "Darker areas are where you see less."
_UNPAIRED = {
    Unpaired.ONE_EYE: "Only this eye has a map. With both eyes open you may see more.",
    Unpaired.FAR_APART: "The eyes were mapped over a year apart, so they are not combined.",
    Unpaired.OTHER_PATTERNS: "The eyes had different tests, so they are not combined.",
}
_LATER = (
    "Beyond five years the picture is an extrapolation: it supposes that things go on as they "
    "have. Treatment can change it."
)


class SightMap(NamedTuple):
    title: str
    lost: Array  # from 0 to 1, by (row, column) of a square about the point that is looked at


class Course(NamedTuple):
    """The better eye's MD. Times are years from the start of the forecast."""

    years: Array
    md: Array  # as measured
    fan: Fan | None
    origin: float  # what the axis reads at that start
    axis: str
    caption: str


class Chance(NamedTuple):
    name: str
    people: int | None  # in 100, within five years; None where it has already happened
    headline: str
    detail: str
    lifetime: Band | None


@dataclass(frozen=True, eq=False)
class Picture:
    both: SightMap | None
    eyes: tuple[SightMap, ...]  # from left to right
    map_caption: str
    course: Course | None
    chances: tuple[Chance, ...]
    no_chances: str  # the reason, where there are none
    notes: str

    @property
    def in_words(self) -> str:
        """For a screen reader."""
        chances = [
            f"{one.name}: {one.headline} {one.detail}."
            + (f" {LIFETIME}: {one.lifetime.lower()}." if one.lifetime else "")
            for one in self.chances
        ]
        return " ".join([self.map_caption, *(chances or [self.no_chances]), self.notes])


def picture_of(views: Sequence[FieldView], person: Person, today: dt.date) -> Picture:
    """From all of one patient's series, which must have been analysed."""
    binocular = binocular_field([view.series for view in views])
    risk = sight_risk(views, person, today)
    unexplained = is_unexplained(views)
    chances: tuple[Chance, ...] = ()
    notes = []
    if risk and not unexplained:
        chances = _chance(risk.disabling), _chance(risk.blind)
        notes = [*risk_wording.caveats(risk), _LATER if risk.age is not None else ""]
    if any(view.warning() for view in views):
        notes.insert(0, "A test may have been filed under the wrong eye, which could change this.")
    lost = partial(_lost, stepped=any(view.result and view.result.midline for view in views))
    return Picture(
        both=SightMap("Both eyes together", lost(binocular.both)) if binocular.both else None,
        eyes=tuple(
            SightMap(field.test.eye.in_words.capitalize(), lost(field.seen))
            for field in reversed(binocular.eyes)
        ),
        map_caption=_map_caption(binocular),
        course=_course(risk, forecast=not unexplained) if risk else None,
        chances=chances,
        no_chances=_UNEXPLAINED if unexplained else _NO_RISK,
        notes=" ".join(filter(None, notes)),
    )


def _map_caption(binocular: Binocular) -> str:
    if not binocular.eyes:
        return ""
    why = _UNPAIRED[binocular.unpaired] if binocular.unpaired else ""
    dates = {roughly(field.test.when): field.test.eye.in_words for field in binocular.eyes[::-1]}
    tested = in_words(f"{date} ({eye})" if len(dates) > 1 else date for date, eye in dates.items())
    central = all(field.is_central for field in binocular.eyes)
    extent = "The very centre" if central else "The middle"
    return f"{extent} of your view, as tested in {tested}. {_SHADING} {why}".strip()


def _lost(seen: Seen, *, stepped: bool) -> Array:
    """The loss from a healthy eye, blended between the points. It is blended across the vertical
    midline too, unless the loss is `stepped` there."""
    places = np.array(list(seen.db))
    loss = np.array([seen.healthy_db[place] - db for place, db in seen.db.items()])
    share = ((loss - _UNNOTICED_DB) / (_ALL_LOST_DB - _UNNOTICED_DB)).clip(0, 1)
    share[np.array(list(seen.db.values())) <= 0] = 1
    # The 24-2's two far nasal points do not widen the circle.
    radius = 1.08 * np.quantile(np.hypot(*places.T), 0.95)
    steps = radius * ((np.arange(_CELLS) + 0.5) * 2 / _CELLS - 1)
    cells = np.stack(np.meshgrid(steps, -steps), axis=-1).reshape(-1, 1, 2)
    weights = (np.sum((cells - places) ** 2, axis=2) + (radius / 3) ** 2) ** -5
    weights *= np.where((cells * places < 0) & [stepped, True], _ACROSS_A_MERIDIAN, 1).prod(axis=2)
    return np.asarray(weights @ share / weights.sum(1)).reshape(_CELLS, _CELLS)


def _course(risk: SightRisk, *, forecast: bool) -> Course:
    """With no forecast the estimates are in doubt, so the better eye is chosen as measured."""
    tested = [
        (eye, eye.view, eye.md if forecast else eye.view.series.used[-1].sure_md)
        for eye in risk.eyes
        if eye.view and eye.md is not None
    ]
    better, view, _ = max(tested, key=lambda one: (not one[0].may_be_lost, one[2]))
    years, md = np.array(
        [(e.test.when.position, md) for e, md in with_mds(view.series) if e.used]
    ).T
    years -= years[-1] + better.years_ago + risk.unseen_years
    if risk.age is not None:
        origin, axis = risk.age, "Your age"
    elif date := risk.start.date:
        origin, axis = date.year + date.timetuple().tm_yday / 366, "Year"
    else:
        origin, axis = 0.0, "Years from the last test"
    caption = f"The dots are your {better.eye.in_words}'s tests."
    if forecast:
        caption += (
            " The line is the likeliest course of your better eye, and the shading shows how it "
            "could differ."
        )
    return Course(years, md, risk.fan if forecast else None, origin, axis, caption)


def _chance(chances: Chances) -> Chance:
    name = f"{risk_wording.NAMES[chances.limit]} in both eyes"
    if chances.already:
        return Chance(name, None, "Already in this range", "on your latest tests", None)
    people = round(100 * chances.five_years)
    number = str(people)
    if not 0.01 <= chances.five_years <= 0.99:
        number, people = ("Over 99", 99) if people > 50 else ("Under 1", 0)
    detail = "people with tests like yours, within five years"
    return Chance(name, people, f"{number} in 100", detail, chances.band)
