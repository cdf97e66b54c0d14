"""Sets each eye's contrast tests beside its wavefronts. Neither kind knows of the other."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.clinic.views import ChartView, EyeView
from engine.contrast.analysis import ContrastResult
from engine.contrast.selection import name_of
from engine.measurements import Kind
from engine.wavefront.quality import MeasuredLoss


def with_contrast(charts: Mapping[Kind, ChartView]) -> dict[Kind, ChartView]:
    """One patient's charts, with the wavefront's views told of each eye's contrast loss."""
    wavefront, contrast = charts.get(Kind.WAVEFRONT), charts.get(Kind.CONTRAST)
    if not (wavefront and contrast):
        return dict(charts)
    # Glare and the like add losses of their own, which no wavefront accounts for.
    plain = [view for view in contrast.eyes if view.result and not view.series.key.condition]

    def informed(view: EyeView) -> EyeView:
        own = (other for other in plain if other.series.key.eye is view.series.key.eye)
        look = replace(view.viewpoint.look, losses=tuple(x for v in own for x in _losses(v)))
        return replace(view, viewpoint=replace(view.viewpoint, look=look))

    return {**charts, Kind.WAVEFRONT: replace(wavefront, eyes=tuple(map(informed, wavefront.eyes)))}


def _losses(view: EyeView) -> list[MeasuredLoss]:
    """At the frequencies that were tested, and where a loss could be measured."""
    result: ContrastResult = view.result
    found = []
    for index, (test, estimates) in enumerate(zip(view.series.used, result.tests, strict=True)):
        places = [
            k for k, low in enumerate(estimates.normal_low) if low > 0 and estimates.responses[k]
        ]
        if not places:
            continue
        typical = np.add(estimates.normal_low, estimates.normal_high) / 2
        curve = result.curve(index)
        each = np.array([typical - curve.values(end) for end in ("point", "high", "low")]).T[places]
        draws = -result.true_log_cs[index][:, places].mean(axis=1)
        limits = np.quantile(draws, [0.5, 0.025, 0.975])
        point, low, high = (limits - limits[0] + each[:, 0].mean()).tolist()
        found.append(
            MeasuredLoss(
                name_of(test),
                replace(test.when, age=view.series.age_at(test.when)),
                tuple(result.protocol.frequencies_cpd[k] for k in places),
                tuple(map(tuple, each.tolist())),
                (point, low, high),
                below_normal=any(estimates.p_below_normal[k] > 0.5 for k in places),
            )
        )
    return found
