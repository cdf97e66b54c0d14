"""Works out on a worker what a view would otherwise compute when it is first drawn.

A view keeps its headline and its summary, and with them the outlook or comparison behind them.
"""

from typing import TypeVar

from engine.clinic.results.views import ChartView
from engine.kinds.view import AnyView, EyePair, Viewpoint
from engine.tasks import checkpoint

V = TypeVar("V", bound=AnyView)


def worked_out_chart(chart: ChartView, viewpoint: Viewpoint) -> ChartView:
    seen = chart.seen_from(viewpoint)
    for pair in seen.pairs:
        _work_out(pair)
    return seen


def worked_out_pair(pair: EyePair[V], viewpoint: Viewpoint) -> EyePair[V]:
    seen = pair.seen_from(viewpoint)
    _work_out(seen)
    return seen


def _work_out(pair: EyePair[AnyView]) -> None:
    for view in pair.present:
        checkpoint()
        _ = view.headline, view.summary
        view.prepare_drawing(pair)
