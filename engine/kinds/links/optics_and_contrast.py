"""Sets each eye's contrast tests beside its wavefronts. Neither kind knows of the other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.kinds.contrast.view import ContrastView
from engine.kinds.view import AnyView
from engine.kinds.wavefront.image.quality import MeasuredLoss
from engine.kinds.wavefront.view import WavefrontView


def with_contrast_losses(views: Sequence[AnyView]) -> list[AnyView]:
    """Tells one patient's wavefront views of each eye's contrast loss."""
    # Glare and the like add losses of their own, which no wavefront accounts for.
    plain = [
        view
        for view in views
        if isinstance(view, ContrastView)
        and view.result
        and not view.series.entries[0].test.series_condition
        and not view.series.entries[0].test.chart
    ]

    def informed(view: WavefrontView) -> WavefrontView:
        own = (other for other in plain if other.series.key.eye is view.series.key.eye)
        return replace(view, losses=tuple(loss for other in own for loss in _losses(other)))

    return [informed(view) if isinstance(view, WavefrontView) else view for view in views]


def _losses(view: ContrastView) -> list[MeasuredLoss]:
    """At the frequencies that were tested, and where a loss could be measured."""
    result, found = view.sure_result, []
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
                test.name,
                replace(test.when, age=view.series.age_at(test.when)),
                tuple(result.protocol.frequencies_cpd[k] for k in places),
                tuple(map(tuple, each.tolist())),
                (point, low, high),
                below_normal=any(estimates.p_below_normal[k] > 0.5 for k in places),
            )
        )
    return found
