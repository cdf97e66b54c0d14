"""Works out on a worker what a view would otherwise compute when it is first drawn.

A view keeps its headline and its summary, and with them the outlook or comparison behind them.
"""

from collections.abc import Iterable
from typing import TypeVar

from engine.clinic.results.views import ChartView
from engine.kinds.view import AnyView, EyePair, Viewpoint
from engine.tasks import checkpoint

V = TypeVar("V", bound=AnyView)


def worked_out_chart(chart: ChartView, viewpoint: Viewpoint) -> ChartView:
    seen = chart.seen_from(viewpoint)
    _work_out(seen.eyes)
    return seen


def worked_out_pair(pair: EyePair[V], viewpoint: Viewpoint) -> EyePair[V]:
    seen = pair.seen_from(viewpoint)
    _work_out(seen.present)
    return seen


def _work_out(views: Iterable[AnyView]) -> None:
    for view in views:
        checkpoint()
        _ = view.headline, view.summary
