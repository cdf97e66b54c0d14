"""Builders of fields with points, for tests and benchmarks."""

import numpy as np

from engine.kinds.fields.analysis import analyse, refinement
from engine.kinds.fields.grids import GRIDS, Point, in_order, mirrored
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.local.analysis import analyse_points
from engine.kinds.fields.local.layout import STANDARD_PLACES
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.normals import indices, norms_for
from engine.measurements import Entry, Eye, When, group_series
from engine.tasks import run

NASAL_PATCH = ((-21, -3), (-15, -3), (-15, -9))
PATCH_POINTS = [STANDARD_PLACES.index(place) for place in NASAL_PATCH]


def field(loss=None, eye=Eye.OD, years=0.0, rng=None, pattern="24-2", age=60.0):
    """`loss` is in dB, by place in the right eye's frame. `rng` adds noise."""
    norms, points = norms_for(pattern), []
    for x, y in GRIDS[pattern]:
        db = norms[x, y].at(60 + years) if (x, y) in norms else 0 if (x, y) == (15, -3) else 25
        db -= (loss or {}).get((x, y), 0)
        db += rng.normal(0, min(np.exp(3 - 0.09 * db), 5)) if rng else 0
        points.append(Point(mirrored(x, eye), y, max(round(db), -1)))
    md, psd = indices(points, eye, pattern, 60 + years)
    when = When(years=years, age=age and age + years)
    return FieldTest(eye, when, md, pattern, psd, points=in_order(points))


def fields(losses, seed=0, places=NASAL_PATCH, **options):
    """Six-monthly, with each of `losses` in turn at the places."""
    rng = np.random.default_rng(seed)
    return [
        field(dict.fromkeys(places, loss), years=index / 2, rng=rng, **options)
        for index, loss in enumerate(losses)
    ]


def series_of(tests, excluded=(), events=()):
    entries = [Entry(test, "bad" if i in excluded else None) for i, test in enumerate(tests)]
    return group_series(entries, events)[0]


def whole_result(series):
    result = analyse(series, FIELDS.shipped[0])
    task = refinement(series, result)
    return run(task) if task else result


def local_result(series):
    """With the forecast for six months after the last test."""
    return run(analyse_points(series, series.years_at(series.entries[-1].test.when) + 0.5))
