"""The public series that have points, read as a clinic would import them."""

from dataclasses import replace

from engine.kinds.fields.local.history import history_of
from engine.kinds.fields.maps import printout
from engine.kinds.registry import readers
from engine.measurements import When
from engine.reading.answers import Answers
from engine.reading.reading import series_of as everyone_in
from tests.point_support import series_of
from tests.support import DATA


def public(name):
    answers = Answers(visit_months=6) if name.startswith("lei") else Answers()
    return [
        series
        for _, series in everyone_in(readers().read_file(DATA / "fields" / f"{name}.csv", answers))
    ]


def six_monthly(series, order):
    """Tests in a new order and at new times. They keep their deviations, so no ageing that did not
    happen is allowed for."""
    tests = [series.used[index] for index in order]
    return series_of(
        replace(test, when=When(years=index / 2), points=printout(series, test).points)
        for index, test in enumerate(tests)
    )


def retest():
    return [history_of(six_monthly(s, range(len(s.used)))) for s in public("retest_24-2")]


def uwhvf():
    """Each eye's history, with its patient's ID."""
    reading = readers().read_file(DATA / "fields" / "uwhvf_points.csv", Answers())
    return [(patient, history_of(series)) for patient, series in everyone_in(reading)]
