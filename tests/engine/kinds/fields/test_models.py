from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from engine.inference import stan
from engine.inference.priors import load_prior, shipped
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.models.distribution import Mixture
from engine.kinds.fields.models.interface import Observed, Recorded
from engine.kinds.fields.models.mixture.priors import population_of, with_first_rates
from engine.kinds.fields.models.registry import MODELS, model_of, posterior_of
from engine.measurements import EventKind
from engine.tasks import run
from tests.support import ROOT
from tests.validation.calibration import quantiles_of_truth

MIXTURE, GAUSSIAN = FIELDS.shipped[0], shipped("fields_gaussian")
STUDENT_T = replace(
    GAUSSIAN, model="student-t", draws={**GAUSSIAN.draws, "nu": np.full((4, 1000), 3.0)}
)
EYE = Observed(np.array([0, 0.4, 1.1, 1.1, 2.5]), np.array([-5.0, -4.2, -9.0, -6.1, -7.3]))


def calibration_p_values(prior, fitted_with=None):
    return stats.kstest(quantiles_of_truth(prior, 600, fitted_with), "uniform", axis=0).pvalue


@pytest.mark.parametrize("prior", [MIXTURE, GAUSSIAN, STUDENT_T], ids=lambda prior: prior.model)
def test_simulation_based_calibration(prior):
    assert calibration_p_values(prior).min() > 0.005


def test_calibration_notices_a_wrong_model():
    assert calibration_p_values(MIXTURE, fitted_with=GAUSSIAN).min() < 1e-5


def test_the_smoother_agrees_with_the_sums_that_the_filter_carries_forward():
    years = np.array([0, 0.5, 1.2, 1.6, 2.0, 2.4, 3.1])
    eye = Observed(years, np.array([-5, -4.2, -9, -6.1, -7.3, -12, -11.5]), age=70)
    posterior = posterior_of(eye, MIXTURE)
    tests = posterior.rate_tests[1]
    slope = np.polyfit(years[-tests:], posterior.course.md[-tests:], 1)[0]
    assert posterior.recent_rate.mean == pytest.approx(slope, abs=0.005)


def test_the_likelihood_of_a_test_is_the_density_of_its_forecast():
    """The two differ a little, since the likelihood keeps the classes of first rate apart."""
    prior = replace(MIXTURE, draws={name: draws[:1, :1] for name, draws in MIXTURE.draws.items()})
    eye = replace(EYE, age=75, events=(Recorded(2, EventKind.CATARACT),))
    with_it, without = MODELS["mixture"].log_likelihood([eye, eye.first(4)], prior, 1)[0]
    forecast = posterior_of(eye, prior).next_test(eye.years[4], before=4)
    density = forecast.weight @ stats.norm(forecast.means, forecast.sds).pdf(eye.md[4])
    assert np.exp(with_it - without) == pytest.approx(density, rel=0.04)


def test_an_older_eye_is_expected_to_lose_more():
    young, unknown, old = (
        posterior_of(replace(EYE, age=age), MIXTURE).next_test(7.5).mean for age in (45, None, 85)
    )
    assert young > unknown > old


def test_each_kind_of_event_moves_the_forecast_in_its_own_way():
    years = np.arange(10) / 2

    def forecast(*kinds):
        events = tuple(Recorded(4.6, kind) for kind in kinds)
        ahead = posterior_of(Observed(years, -3 - 2 * years, 65, events), MIXTURE).next_test
        soon, late = (ahead(at).quantiles([0.5])[0] for at in (4.7, 6.7))
        return soon, late - soon

    (level, loss), cataract = forecast(), forecast(EventKind.CATARACT)
    assert cataract[0] > level + 1
    assert cataract[1] == pytest.approx(loss, abs=0.4)
    assert loss < forecast(EventKind.LASER)[1] < forecast(EventKind.SURGERY)[1]


def test_the_student_t_likelihood_matches_numerical_integration():
    beta0, beta1, sigma, tau0, tau1, rho = (
        GAUSSIAN.pooled(v)[0] for v in model_of(GAUSSIAN).variables
    )
    design = np.c_[np.ones(5), EYE.years]
    effects = design @ [[tau0**2, rho * tau0 * tau1], [rho * tau0 * tau1, tau1**2]] @ design.T

    def density(scale):
        normal = stats.multivariate_normal(
            design @ [beta0, beta1], scale * effects + sigma**2 * np.eye(5)
        )
        return normal.pdf(EYE.md)

    mixed = integrate.quad(
        lambda s: density(s) * stats.invgamma(1.5, scale=1.5).pdf(s),
        0,
        1e3,
        points=[1, 10],
        epsabs=0,
    )[0]
    for prior, expected in ((GAUSSIAN, density(1)), (STUDENT_T, mixed)):
        found = model_of(prior).log_likelihood([EYE], prior, 1)[0, 0]
        assert found == pytest.approx(np.log(expected), abs=1e-3)


@pytest.mark.parametrize(("name", "truth"), [("mixture", MIXTURE), ("student-t", STUDENT_T)])
def test_stan_recovers_the_population_and_agrees_on_the_likelihood(name, truth, scratch):
    rng, model = np.random.default_rng(3), MODELS[name]
    schedules = [np.arange(2 + i % 8) * 0.8 for i in range(250)]
    plans = [Observed(years, years, rng.uniform(45, 85)) for years in schedules]
    twins = zip(plans, model.simulate(plans, truth, rng), strict=True)
    eyes = [replace(plan, md=twin.md) for plan, twin in twins]
    sampling = stan.Sampling(warmup=300, draws=300, dense_metric=True, max_depth=6)
    job = stan.Job(
        model.program, run(model.stan_data(eyes)), [*model.variables, "log_likelihood"], 1, sampling
    )
    fit = run(stan.sample(job, scratch, ""))
    fitted = replace(truth, draws=fit.draws)
    in_stan = fitted.pooled("log_likelihood")[::120]
    np.testing.assert_allclose(
        model.log_likelihood(eyes, fitted, 10).sum(axis=1), in_stan, atol=0.01
    )
    true_values = model.scalars(truth.draws)
    for parameter, draws in model.scalars({v: fit.draws[v] for v in model.variables}).items():
        assert true_values[parameter].mean() == pytest.approx(draws.mean(), abs=3.5 * draws.std())


def test_an_implausibly_high_md_moves_nothing():
    spoiled = Observed(np.r_[EYE.years, 3], np.r_[EYE.md, 17.0])
    assert posterior_of(spoiled, MIXTURE).rate.mean == posterior_of(EYE, MIXTURE).rate.mean


def test_any_mixture_can_give_the_first_rates_but_none_rules_out_fast_loss():
    def first_rates(weight, means, sds):
        rates = Mixture(*map(np.array, (weight, means, sds)))
        return rates, MODELS["mixture"].rate_prior(with_first_rates(MIXTURE, rates))

    given, kept = first_rates([0.6, 0.3, 0.1], [-0.05, -1.0, -3.0], [0.1, 0.5, 2.0])
    assert (kept.mean, kept.sd) == pytest.approx((given.mean, given.sd), abs=0.01)
    assert first_rates([1.0], [0.0], [0.01])[1].cdf(-1) > 0.05


def test_a_straight_line_mixture_prior_keeps_its_rates_and_noise():
    """Version 0.1.0 fitted this file to simulated eyes that lose 1 dB/y, with noise of 2 dB."""
    old = load_prior(ROOT / "tests" / "fixtures" / "prior-mixture-0.1.0.h5")
    mean_rate = next(
        parameter.mean for parameter in old.parameters if parameter.name == "mean_rate"
    )
    assert model_of(old).rate_prior(old).mean == pytest.approx(mean_rate, abs=0.15)
    noise_at_knot = np.exp(old.pooled("log_noise_at_knot").mean(axis=0))
    assert population_of(old, 1).process.noise_at(-10) == pytest.approx(noise_at_knot[2])
    theirs, ours = (posterior_of(EYE.first(2), prior) for prior in (old, MIXTURE))
    assert theirs.rate.mean < ours.rate.mean - 0.3
    assert theirs.noise_db > 1.5 * ours.noise_db
    assert "one straight line" in " ".join(FIELDS.population.describe(old).text)
    assert np.isfinite(model_of(old).log_likelihood([EYE], old, 10)).all()
