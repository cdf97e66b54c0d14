"""The Population page's work for visual fields."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from engine.errors import SightcastError
from engine.inference.convergence import convergence
from engine.inference.priors import Prior
from engine.kinds.fields.demo.cohort import simulated_cohort
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.models.mixture.priors import predates_steps
from engine.kinds.fields.models.registry import model_of
from engine.kinds.fields.population import backtest, checks, fitting, slopes
from engine.kinds.fields.population.cohort import Cohort, members_of, patterns_in
from engine.kinds.fields.population.rate_distributions import compare_families
from engine.kinds.population import (
    Analysis,
    Backtest,
    Choice,
    Contender,
    Eyes,
    Inquiry,
    PopulationWork,
    PriorRequest,
)
from engine.measurements import Everyone, series_of_type
from engine.tasks import Task
from engine.writeups import Writeup

_MEANINGS = {
    "mixture": "Each first_rate is the share of eyes that begin in that class of rate, at 65 years "
    "and −5 dB, and mean_rate is their mean in dB/y. Each name with “by” is the effect of ten more "
    "years, or of going from −1 to −9 dB. log_noise is zero where tests are as noisy as in UWHVF, "
    "and noise_spread is its SD between eyes.",
    "gaussian": "beta0 and beta1 are the typical baseline MD (dB) and rate (dB/y), tau0 and tau1 "
    "their spreads between eyes, ρ (rho) their correlation, and sigma the noise of a test.",
}
_MEANINGS["student-t"] = (
    _MEANINGS["gaussian"]
    + " A small ν (nu) means heavy tails; above about 30 the model is Gaussian."
)
_STRAIGHT_LINE_MEANING = (
    "This prior was made for Sightcast 0.1.0, in which an eye was one straight line. Its rates "
    "(mean_rate, in dB/y) and its noise now serve as each eye's first rate and noise. Fit it again "
    "to add the effects of age and severity."
)


def cohort_of(eyes: Eyes) -> Cohort:
    return Cohort.of(series_of_type(eyes.everyone, FieldTest), eyes.description, eyes.protocol)


def _rivals(inquiry: Inquiry) -> list[Prior]:
    """The prior itself, then the library's other field priors with the newest first."""
    inquiry.prior.require_convergence()
    known = [inquiry.prior, *reversed(inquiry.library)]
    return list({one.id: one for one in known if one.kind == FieldTest.kind}.values())


def _other_prior(inquiry: Inquiry) -> Prior:
    """Unless the user chose one, it is another model, fitted to the same eyes if there is one."""
    prior, *others = rivals = _rivals(inquiry)
    if inquiry.choice:
        if not (chosen := [one for one in rivals if one.id == inquiry.choice]):
            raise SightcastError("This analysis is for a visual field prior.")
        chosen[0].require_convergence()
        return chosen[0]
    return max(
        (one for one in others if not one.diagnostics or one.diagnostics.converged),
        key=lambda one: (
            one.model != prior.model,
            one.population.digest == prior.population.digest,
        ),
    )


def _priors_to_compare(library: Sequence[Prior]) -> dict[str, str]:
    own = {prior.id: prior.name for prior in library if prior.kind == FieldTest.kind}
    return {"": "Another model", **own}


class FieldPopulation(PopulationWork):
    models = {
        "mixture": "Default: steps, changes of rate, and each eye's own noise",
        "gaussian": "Gaussian: one noise level for all eyes",
        "student-t": "Student-t: as Gaussian, with heavy tails",
    }
    analyses = {
        "checks": Analysis(
            "Checks",
            "Posterior predictive checks.",
            lambda asked: checks.predictive_checks(asked.prior, cohort_of(asked.eyes)),
        ),
        "slopes": Analysis(
            "Slopes",
            "Each eye's intercept and rate, beside least squares and another prior.",
            lambda asked: slopes.slopes(asked.prior, _other_prior(asked), cohort_of(asked.eyes)),
            Choice("Compare with", _priors_to_compare),
        ),
        "risks": Analysis(
            "Risk factors",
            "Progression against baseline age, IOP and MD.",
            lambda asked: slopes.risk_factors(asked.prior, cohort_of(asked.eyes)),
        ),
        "compare": Analysis(
            "Comparison",
            "PSIS-LOO of the priors that were fitted to these eyes.",
            lambda asked: checks.compare_by_loo(_rivals(asked), cohort_of(asked.eyes)),
        ),
    }

    def fit(self, eyes: Eyes, request: PriorRequest, scratch: Path) -> Task[Prior]:
        name = request.name or f"{eyes.protocol}, {request.model}"
        return fitting.fit_prior(cohort_of(eyes), str(request.model), name, scratch)

    def describe(self, prior: Prior) -> Writeup:
        if predates_steps(prior):
            return convergence(prior, {}, _STRAIGHT_LINE_MEANING)
        scalars = model_of(prior).scalars(prior.draws) if prior.diagnostics else {}
        return convergence(prior, scalars, _MEANINGS[prior.model])

    def backtest(
        self, new: Contender, current: Contender, eyes: Eyes, scratch: Path
    ) -> Task[Backtest]:
        if eyes.protocol not in self.protocols_in(eyes.everyone):
            return Backtest.skipped(f"the clinic has no {eyes.protocol} tests yet")
        cohort = cohort_of(eyes)
        first, second = (
            replace(one, saw_these_patients=True)
            if one.prior.population.digest == cohort.population.digest
            else one
            for one in (new, current)
        )
        return (yield from backtest.backtest(first, second, cohort, scratch))

    def overlap(self, fitted_to: Eyes, everyone: Everyone) -> bool:
        others = {member.signature for member in members_of(series_of_type(everyone, FieldTest))}
        return any(len(m.tests) > 2 and m.signature in others for m in cohort_of(fitted_to).members)

    def protocols_in(self, everyone: Everyone) -> list[str]:
        return patterns_in(series_of_type(everyone, FieldTest))

    def report(self, inquiry: Inquiry) -> Task[list[Writeup]]:
        found = yield from super().report(inquiry)
        with suppress(SightcastError):  # too few long series
            histogram = fitting.slope_histogram(cohort_of(inquiry.eyes))
            found.append((yield from compare_families([histogram])).writeup)
        return found

    def simulated(self) -> Everyone:
        return simulated_cohort()
