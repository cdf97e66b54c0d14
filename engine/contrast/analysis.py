"""From one eye's contrast tests and a prior to log CS and AULCSF for each test."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.contrast import hierarchical, independent
from engine.contrast.norms import Norms, protocol_of
from engine.contrast.protocol import Protocol
from engine.inference.arrays import Array
from engine.inference.diagnostics import Diagnostics
from engine.inference.priors import Prior
from engine.measurements import ContrastTest, Series
from engine.tasks import Task

MODEL_VERSION = 1

AULCSF_RANGE_CPD = (1.5, 18.0)


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Array) -> "Interval":
        return cls(float(draws.mean()), *map(float, np.quantile(draws, [0.025, 0.975])))


@dataclass(frozen=True)
class Curve:
    """One test. Each tuple has a value for each frequency of the protocol."""

    log_cs: tuple[Interval, ...]
    sd: tuple[float, ...]
    trials: tuple[int, ...]
    aulcsf: Interval | None
    aulcsf_change: Interval | None  # from the test before
    normal_low: tuple[float, ...] = ()
    normal_high: tuple[float, ...] = ()
    p_below_normal: tuple[float, ...] = ()


@dataclass(frozen=True)
class ContrastResult:
    method: str  # hierarchical or independent
    protocol: Protocol
    curves: tuple[Curve, ...]  # one for each test used, oldest first
    aulcsf_range_cpd: tuple[float, ...] = ()  # empty where the frequencies give no area
    age_matched: bool = False
    diagnostics: Diagnostics | None = None


def applies_to(prior: Prior, series: Series[ContrastTest]) -> bool:
    """Whether the tests are the prior's task, at frequencies that it describes."""
    protocol = protocol_of(prior)
    return all(
        test.alternatives == protocol.alternatives
        and 2 * protocol.trial_counts(test).sum() > len(test.trials)
        for test in series.used
    )


def analyse(
    series: Series[ContrastTest], prior: Prior | None, scratch: Path, *, pooled: bool = True
) -> Task[ContrastResult]:
    """Hierarchical under a prior; independent without one, or when `pooled` is false."""
    tests = series.used
    protocol = protocol_of(prior) if prior else Protocol.of_tests(tests or [series.entries[0].test])
    norms = Norms.of(prior, series.key.condition) if prior else None
    diagnostics = None
    if tests and prior and norms and pooled:
        ages = [series.age_at(test.when) if norms.reference_age else None for test in tests]
        inputs = repr(([test.trials for test in tests], ages, norms.mean.tolist()))
        seed = int.from_bytes(hashlib.sha256(inputs.encode()).digest()[:4])
        fit = yield from hierarchical.posterior(series, protocol, norms, seed, scratch)
        by_test = fit.draws["log_cs"].reshape(-1, len(protocol.frequencies_cpd), len(tests))
        draws, diagnostics = list(by_test.transpose(2, 0, 1)), fit.diagnostics
    else:
        draws = [independent.posterior(test, protocol, i) for i, test in enumerate(tests)]
    is_pooled = prior is not None and pooled
    area_range = _aulcsf_range(protocol)
    curves: list[Curve] = []
    earlier_area = None
    for test, log_cs in zip(tests, draws, strict=True):
        trials = protocol.trial_counts(test)
        area = None
        if area_range and (is_pooled or trials[_needed_for_area(protocol, area_range)].all()):
            area = aulcsf(log_cs, protocol.frequencies_cpd, area_range)
        age = series.age_at(test.when)
        limits = norms.normal_range(age) if norms and norms.describes_condition else None
        curves.append(_curve(log_cs, trials, area, earlier_area, limits))
        earlier_area = area
    return ContrastResult(
        method="hierarchical" if is_pooled else "independent",
        protocol=protocol,
        curves=tuple(curves),
        aulcsf_range_cpd=area_range,
        age_matched=bool(
            norms and norms.reference_age and tests and series.age_at(tests[-1].when) is not None
        ),
        diagnostics=diagnostics,
    )


def aulcsf(log_cs: Array, frequencies_cpd: tuple[float, ...], span_cpd: tuple[float, ...]) -> Array:
    """The area above zero and under straight lines between the frequencies, on log axes."""
    grid = np.log10(frequencies_cpd)
    fine = np.linspace(*np.log10(span_cpd), 200)  # type: ignore[call-overload]
    weights = np.array([np.interp(fine, grid, unit) for unit in np.eye(len(grid))])
    return np.trapezoid(np.maximum(log_cs @ weights, 0), fine, axis=-1)


def _aulcsf_range(protocol: Protocol) -> tuple[float, ...]:
    """The standard range, cut to the frequencies that were measured."""
    low = max(AULCSF_RANGE_CPD[0], protocol.frequencies_cpd[0])
    high = min(AULCSF_RANGE_CPD[1], protocol.frequencies_cpd[-1])
    return (low, high) if low < high else ()


def _needed_for_area(protocol: Protocol, span_cpd: tuple[float, ...]) -> slice:
    first = np.searchsorted(protocol.frequencies_cpd, span_cpd[0], side="right") - 1
    return slice(first, np.searchsorted(protocol.frequencies_cpd, span_cpd[1]) + 1)


def _curve(
    log_cs: Array, trials: Array, area: Array | None, earlier: Array | None, limits: Array | None
) -> Curve:
    change = None
    if area is not None and earlier is not None:
        change = Interval.of(area - earlier)
    return Curve(
        log_cs=tuple(Interval.of(column) for column in log_cs.T),
        sd=tuple(log_cs.std(axis=0).tolist()),
        trials=tuple(trials.tolist()),
        aulcsf=None if area is None else Interval.of(area),
        aulcsf_change=change,
        normal_low=() if limits is None else tuple(limits[0].tolist()),
        normal_high=() if limits is None else tuple(limits[1].tolist()),
        p_below_normal=() if limits is None else tuple((log_cs < limits[0]).mean(axis=0).tolist()),
    )
