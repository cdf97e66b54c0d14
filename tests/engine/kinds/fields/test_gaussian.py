import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from engine.clinic.population.fitting import fit_prior
from engine.inference.priors import shipped
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.models.distribution import Mixture
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.registry import posterior_of
from engine.kinds.population import Eyes, PriorRequest
from engine.tasks import run
from tests.support import UWHVF, cohort, field_series, needs_data

REFERENCE = {
    "beta0": (-6.22, 0.10),
    "beta1": (-0.162, 0.011),
    "sigma": (1.936, 0.013),
    "tau0": (5.62, 0.07),
    "tau1": (0.385, 0.011),
    "rho": (0.03, 0.03),
}
NEW_EYE = np.array([0, 0.56, 1.2, 1.8, 2.4]), np.array([-1.44, -2.01, -1.98, -2.67, -3.01])


def assert_matches_reference(prior):
    for parameter in prior.parameters:
        mean, sd = REFERENCE[parameter.name]
        assert parameter.mean == pytest.approx(mean, abs=0.2 * sd)
        assert parameter.sd == pytest.approx(sd, rel=0.12)


def test_the_shipped_prior_has_the_reference_parameters():
    assert_matches_reference(shipped("fields_gaussian"))


@needs_data
def test_a_fresh_fit_to_uwhvf_has_the_reference_parameters(scratch):
    prior = run(
        fit_prior(FIELDS, Eyes(cohort(UWHVF), "UWHVF"), PriorRequest(model="gaussian"), scratch)
    )
    assert (prior.population.eyes, prior.population.tests) == (3345, 17345)
    assert_matches_reference(prior)


def test_the_reference_new_eye():
    posterior = posterior_of(Observed(*NEW_EYE), shipped("fields_gaussian"))
    ahead = posterior.next_test(3.0)
    assert (ahead.mean, ahead.sd) == pytest.approx((-2.67, 2.22), abs=0.01)
    assert posterior.rate.cdf(0) == pytest.approx(0.70, abs=0.01)


def test_a_fit_recovers_known_parameters(scratch):
    rng = np.random.default_rng(1)
    truth = {"beta0": -4, "beta1": -0.5, "sigma": 1, "tau0": 3, "tau1": 0.8, "rho": 0.6}
    effects = rng.multivariate_normal([-4, -0.5], [[9, 1.44], [1.44, 0.64]], 300)
    eyes = []
    for index, (level, rate) in enumerate(effects):
        years = np.arange(1 + index % 6) + 2.0
        eyes.append((str(index), field_series(rng.normal(level + rate * (years - 2), 1), years)))
    prior = run(fit_prior(FIELDS, Eyes(eyes, "Simulated"), PriorRequest(model="gaussian"), scratch))
    for parameter in prior.parameters:
        assert parameter.mean == pytest.approx(truth[parameter.name], abs=3 * parameter.sd)


@given(
    st.lists(
        st.tuples(st.floats(1e-6, 1), st.floats(-30, 30), st.floats(0.01, 10)),
        min_size=1,
        max_size=6,
    )
)
def test_mixture_quantiles_invert_the_distribution(components):
    weight, means, sds = np.array(components).T
    weight /= weight.sum()
    levels = np.array([0.001, 0.025, 0.5, 0.75, 0.975])
    quantiles = Mixture(weight, means, sds).quantiles(levels)
    reached = stats.norm.cdf(quantiles[:, None], means, sds) @ weight
    np.testing.assert_allclose(reached, levels, atol=1e-4)
