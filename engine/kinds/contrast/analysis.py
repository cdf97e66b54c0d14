"""From one eye's contrast tests and a prior to a curve for each test, by each method."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from engine.errors import SightcastError
from engine.inference.arrays import Array
from engine.inference.diagnostics import Diagnostics
from engine.inference.priors import Prior
from engine.kinds.contrast.curves import Curve
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.methods import hierarchical, independent, parametric
from engine.kinds.contrast.methods.likelihood import Responses
from engine.kinds.contrast.norms import Norms, protocol_of, retest_cov
from engine.kinds.contrast.protocol import Protocol
from engine.measurements import Series
from engine.tasks import Progress, Task

MODEL_VERSION = 2

Method = Literal["hierarchical", "independent", "parametric"]

_STORED_DRAWS = 1000


@dataclass(frozen=True)
class Estimates:
    """One test. Each tuple has a value for each frequency of the protocol."""

    curves: dict[str, Curve]  # by method
    responses: tuple[int, ...]
    normal_low: tuple[float, ...] = ()
    normal_high: tuple[float, ...] = ()
    p_below_normal: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class ContrastResult:
    method: str  # the one that the verdict rests on
    protocol: Protocol
    tests: tuple[Estimates, ...]  # one for each test in use, oldest first
    true_log_cs: Array  # (test, draw, frequency): the eye itself, without retest variation
    retest_cov: Array
    age_matched: bool = False
    diagnostics: Diagnostics | None = None

    def curve(self, index: int) -> Curve:
        return self.tests[index].curves[self.method]


def applies_to(prior: Prior, series: Series[ContrastTest]) -> bool:
    """Whether the tests are the prior's task, at frequencies that it describes."""
    protocol = protocol_of(prior)
    reached = [
        2 * sum(protocol.reaches(one.frequency_cpd) for one in test.responses) > len(test.responses)
        for test in series.used
    ]
    same_task = all(test.alternatives == protocol.alternatives for test in series.used)
    return same_task and (any(reached) or not reached)


def analyse(
    series: Series[ContrastTest],
    prior: Prior | None,
    scratch: Path,
    method: Method = "hierarchical",
) -> Task[ContrastResult]:
    """Without a prior, the independent method stands in for the hierarchical."""
    tests = series.used
    protocol = protocol_of(prior) if prior else Protocol.of_tests(tests or [series.entries[0].test])
    norms = Norms.of(prior, series.key.condition) if prior else None
    noise = norms.test_cov if norms else retest_cov(len(protocol.frequencies_cpd))
    if method == "parametric" and not all(map(parametric.applies_to, tests)):
        raise SightcastError("The parametric method needs trials at three or more frequencies.")
    if method == "hierarchical" and norms is None:
        method = "independent"
    if not tests:
        return ContrastResult(method, protocol, (), np.empty((0, 0, 0)), noise)
    draws: list[dict[str, Array]] = []
    for index, test in enumerate(tests):
        yield Progress("Fitting contrast tests", 0)
        draws.append({"independent": independent.posterior(test, protocol, index)})
        if parametric.applies_to(test):
            draws[-1]["parametric"] = parametric.posterior(test, protocol)
    diagnostics = None
    if method == "hierarchical" and norms:
        fit = yield from hierarchical.posterior(series, protocol, norms, scratch)
        for own, log_cs in zip(draws, fit.log_cs, strict=True):
            own[method] = log_cs
        true_log_cs = fit.true_log_cs[:, :: fit.true_log_cs.shape[1] // _STORED_DRAWS]
        diagnostics = fit.diagnostics
    else:
        rng = np.random.default_rng(0)
        alone = np.array([rng.permutation(own[method])[:_STORED_DRAWS] for own in draws])
        true_log_cs = alone + rng.normal(size=alone.shape) @ np.linalg.cholesky(noise).T
    ages = [series.age_at(test.when) for test in tests]
    return ContrastResult(
        method=method,
        protocol=protocol,
        tests=tuple(
            _estimates(*three, method, protocol, norms)
            for three in zip(tests, draws, ages, strict=True)
        ),
        true_log_cs=true_log_cs.astype(np.float32),
        retest_cov=noise,
        age_matched=bool(norms and norms.ageing) and None not in ages,
        diagnostics=diagnostics,
    )


def _estimates(
    test: ContrastTest,
    draws: dict[str, Array],
    age: float | None,
    method: str,
    protocol: Protocol,
    norms: Norms | None,
) -> Estimates:
    responses = Responses.of(test, protocol).counts(protocol)
    # In a brief test the tails of a patient's prior pull the mean about, but not the median.
    curves = {
        name: Curve.of(
            own,
            (responses > 0) | (name != "independent" and responses.any()),
            protocol,
            median=name == "hierarchical",
        )
        for name, own in draws.items()
    }
    if norms is None or not norms.describes_condition:
        return Estimates(curves, tuple(responses.tolist()))
    low, high = norms.normal_range(age)
    below = (draws[method] < low).mean(axis=0)
    return Estimates(curves, *(tuple(row.tolist()) for row in (responses, low, high, below)))
