"""A contrast result as rows for export: one for each test and frequency."""

from engine.kinds.contrast.analysis import ContrastResult
from engine.kinds.contrast.change import change, course, visit_before
from engine.kinds.contrast.curves import Interval, aulcsf_range
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.verdict import verdict_on
from engine.measurements import Series

_Row = dict[str, object]


def _with_limits(*names: str) -> list[str]:
    return [f"{name}{end}" for name in names for end in ("", "_low", "_high")]


COLUMNS = (
    *("test", "frequency", "log_cs", "sd", "low", "high", "trials", "at_floor"),
    *("independent_log_cs", "parametric_log_cs", "normal_low", "normal_high"),
    *_with_limits("aulcsf"),
    *("aulcsf_from_cpd", "aulcsf_to_cpd"),
    *_with_limits("acuity_cpd", "change"),
    *("p_loss", "unshrunk_change"),
    *_with_limits("aulcsf_change"),
    *("p_overall_loss", "p_large_loss"),
    *_with_limits("trend", "aulcsf_trend", "next_log_cs"),
    *("verdict", "method", "date"),
)


def rows(series: Series[ContrastTest], result: ContrastResult) -> list[_Row]:
    """Change is from the visit before. Trend and forecast stand on the last test's rows."""
    found = []
    for index in range(len(series.used)):
        own = _test_rows(series, result, index)
        if (before := visit_before(series, index)) is not None:
            since = change(result, before, index)
            for k, row in enumerate(own):
                row |= _interval("change", since.estimate.log_cs[k])
                row |= _interval("aulcsf_change", since.estimate.aulcsf)
                row |= {"p_loss": since.estimate.p_loss[k], "unshrunk_change": since.unshrunk[k]}
                row["p_overall_loss"] = since.estimate.p_overall_loss
                row["p_large_loss"] = since.p_large_loss
        if index == len(series.used) - 1:
            ahead = course(series, result)
            for k, row in enumerate(own):
                if ahead.next_test.known[k]:
                    row |= _interval("next_log_cs", ahead.next_test.log_cs[k])
                if trend := ahead.trend:
                    row |= _interval("trend", trend.log_cs[k]) | _interval(
                        "aulcsf_trend", trend.aulcsf
                    )
        found += own
    return found


def label_of(test: ContrastTest) -> str:
    if test.label or test.when.date is None:
        return test.label or f"{test.when.position:g}"
    return f"{test.when.date} {test.when.time or ''}".strip()


def _test_rows(series: Series[ContrastTest], result: ContrastResult, index: int) -> list[_Row]:
    test, estimates, curve = series.used[index], result.tests[index], result.curve(index)
    shared: _Row = {"test": label_of(test), "date": test.when.date, "method": result.method}
    shared["verdict"] = verdict_on(series, result, index).verdict
    shared |= _interval("aulcsf", curve.aulcsf) | _interval("acuity_cpd", curve.acuity_cpd)
    shared.update(
        zip(("aulcsf_from_cpd", "aulcsf_to_cpd"), aulcsf_range(result.protocol) or (), strict=False)
    )
    found = []
    for k, value in enumerate(curve.log_cs):
        row = shared | {
            "log_cs": value.point,
            "low": value.low,
            "high": value.high,
            "sd": curve.sd[k],
        }
        row |= {"frequency": result.protocol.frequencies_cpd[k], "trials": estimates.responses[k]}
        row["at_floor"] = int(value.point <= 0)
        row |= {
            f"{name}_log_cs": c.log_cs[k].point
            for name, c in estimates.curves.items()
            if c.known[k]
        }
        if estimates.normal_low:
            row |= {"normal_low": estimates.normal_low[k], "normal_high": estimates.normal_high[k]}
        found.append(row)
    return found


def _interval(name: str, interval: Interval | None) -> _Row:
    return dict(zip(_with_limits(name), vars(interval).values(), strict=True)) if interval else {}
