"""The work behind the Population page and its commands, for wavefronts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.errors import SightcastError
from engine.exhibits import Exhibit, Heading, Table
from engine.fields.population.backtest import Backtest
from engine.inference.convergence import convergence
from engine.inference.priors import Prior
from engine.measurements import Kind
from engine.summary import count
from engine.tasks import Task, at_once, part
from engine.wavefront.population import checks, descriptives, overview
from engine.wavefront.population.clusters import clusters
from engine.wavefront.population.cohort import Eyes, Sample
from engine.wavefront.population.quantiles import quantiles
from engine.wavefront.verdict import P_BORDERLINE, P_OUTSIDE


@dataclass(frozen=True)
class Survey:
    """A reference, the eyes to examine, and the mode to draw."""

    prior: Prior
    cohort: Eyes
    mode: int | None = None

    def __post_init__(self) -> None:
        if self.prior.kind is not Kind.WAVEFRONT:
            raise SightcastError(f"These are wavefronts, and the prior is for {self.prior.kind}.")


ANALYSES: dict[str, Callable[[Survey], Task[Exhibit]]] = {
    "checks": lambda q: checks.checks(q.prior, q.cohort),
    "describe": lambda q: at_once(lambda: descriptives.describe(Sample.of(q.cohort))),
    "regressions": lambda q: at_once(lambda: descriptives.regressions(Sample.of(q.cohort), q.mode)),
    "clusters": lambda q: clusters(Sample.of(q.cohort)),
    "quantiles": lambda q: quantiles(Sample.of(q.cohort), q.mode),
}


def fit_exhibit(prior: Prior) -> Exhibit:
    found = convergence(prior, {}, overview.MEANING, overview.coverage_in_words(prior))
    charts, ranges = overview.ranges_of(prior)
    return replace(found, charts=charts, tables=[replace(found.tables[0], shown={}), ranges])


def every_exhibit(asked: Survey) -> Task[list[Exhibit]]:
    """One that these eyes do not allow gives its reason instead."""
    Sample.of(asked.cohort)
    found = [fit_exhibit(asked.prior)]
    for index, (name, analysis) in enumerate(ANALYSES.items()):
        try:
            found.append((yield from part(analysis(asked), index, len(ANALYSES))))
        except SightcastError as error:
            found.append(Exhibit(name.capitalize(), [str(error)]))
    return found


def compare_references(new: Prior, current: Prior, eyes: Eyes) -> Task[Backtest]:
    """A reference is clearly worse if it would pass most of the eyes now outside normal."""
    rows, p = [], []
    for index, (role, prior) in enumerate((("New", new), ("Current", current))):
        scores, _ = yield from part(checks.fair_scores(prior, eyes), index, 2)
        row: dict[str, object] = {"reference": f"{role}: {prior.name}"}
        row["eyes"] = int(scores.judged.sum())
        if scores.judged.any():
            row |= {"inside": scores.inside(), "flagged": scores.flagged(P_BORDERLINE)}
        rows.append(row)
        p.append(scores.p_overall)
    outside = p[1] < P_OUTSIDE
    passed = int(np.sum(outside & ~(p[0] < P_BORDERLINE)))
    finding = (
        f"The new reference would still flag {outside.sum() - passed:,} of the "
        f"{count(int(outside.sum()), 'eye')} now outside normal."
    )
    if not outside.any():
        finding = "None of the clinic's eyes is outside normal under the current reference."
    text = [
        finding,
        f"{overview.coverage_in_words(new)} Among healthy eyes about 5% are flagged. A reference "
        "that was fitted to diseased eyes hides disease.",
    ]
    shown = {"reference": Heading("Reference"), "eyes": Heading("Eyes compared")}
    shown |= {"inside": Heading("Values inside the 95% range", 1, percent=True)}
    shown |= {"flagged": Heading("Eyes flagged", 1, percent=True)}
    exhibit = Exhibit("Backtest", text, tables=[Table("backtest", rows, shown)])
    return Backtest(exhibit, clearly_worse=2 * passed > int(outside.sum()))
