from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from engine.inference import stan
from engine.inference.priors import shipped
from engine.kinds.fields.distribution import Mixture
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.models import components
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.mixture import with_rate_prior
from engine.kinds.fields.models.registry import MODELS, model_of, posterior_of
from engine.tasks import run
from tests.validation.calibration import calibration

MIXTURE, GAUSSIAN = FIELDS.shipped[0], shipped("fields_gaussian")
STUDENT_T = replace(
    GAUSSIAN, model="student-t", draws={**GAUSSIAN.draws, "nu": np.full((4, 1000), 3.0)}
)
EYE = Observed(np.array([0, 0.4, 1.1, 1.1, 2.5]), np.array([-5.0, -4.2, -9.0, -6.1, -7.3]))


@pytest.mark.parametrize("prior", [MIXTURE, GAUSSIAN, STUDENT_T], ids=lambda prior: prior.model)
def test_simulation_based_calibration(prior):
    assert min(calibration(prior, 1500).values()) > 0.005


def test_calibration_notices_a_wrong_model():
    assert max(calibration(MIXTURE, 1500, fitted_with=GAUSSIAN).values()) < 0.005


def test_a_component_matches_a_dense_multivariate_normal():
    level, outlier, mean, sd = 6, 2, -0.4, 0.3
    parts = components.Components(EYE.years[None], EYE.md[None], np.array([mean]), np.array([sd]))
    noise, one = components.NOISE_DB[level], np.eye(5)[outlier]
    walk = components.DRIFT_PER_NOISE**2 * np.minimum.outer(EYE.years, EYE.years)
    cov = noise**2 * (np.eye(5) + walk + components.OUTLIER_SD**2 * np.outer(one, one))
    cov += sd**2 * np.outer(EYE.years, EYE.years)
    residual = EYE.md - mean * EYE.years - components.OUTLIER_MEAN * noise * one
    contrasts = np.linalg.svd(np.ones((1, 5)))[2][1:]
    expected = stats.multivariate_normal(cov=contrasts @ cov @ contrasts.T).logpdf(
        contrasts @ residual
    )
    assert parts.log_likelihood[0, level, outlier + 1, 0] == pytest.approx(expected)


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
    eyes = [Observed(years, model.simulate(years, truth, rng).md) for years in schedules]
    sampling = stan.Sampling(warmup=300, draws=300, dense_metric=True)
    job = stan.Job(
        model.program, model.stan_data(eyes), [*model.variables, "log_likelihood"], 1, sampling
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


def test_any_mixture_can_be_the_rate_prior():
    prior = with_rate_prior(MIXTURE, Mixture(np.ones(1), np.array([-3.0]), np.array([0.01])))
    assert posterior_of(EYE, prior).rate.mean == pytest.approx(-3, abs=0.01)
