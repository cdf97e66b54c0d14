from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from engine.clinic.fitting import PriorRequest, fit_prior
from engine.contrast import analysis, hierarchical, independent, wording
from engine.contrast.norms import Norms, letter_prior
from engine.contrast.protocol import FDA_FREQUENCIES
from engine.contrast.simulator import LETTER_TEST
from engine.inference.priors import default_prior
from engine.measurements import ContrastTest, Entry, Eye, Kind, Trial, When, group_series
from engine.tasks import run
from tests.support import TYPICAL_LOG_CS, letter_series

PRIOR = default_prior(Kind.CONTRAST)


def weibull(contrast, log_cs):
    return 0.1 + 0.88 * (1 - np.exp(-((contrast * 10**log_cs) ** 2.74)))


def test_the_shipped_prior_is_what_its_command_builds():
    assert replace(letter_prior(), fitted_on=PRIOR.fitted_on).id == PRIOR.id


def test_the_independent_method_matches_numerical_integration():
    trials = [Trial(3, 0.08, True), Trial(3.2, 0.04, True), Trial(3, 0.02, False)] * 3

    def moment(power):
        def density(s):
            p = [
                weibull(t.contrast, s) if t.correct else 1 - weibull(t.contrast, s) for t in trials
            ]
            return s**power * np.prod(p)

        return integrate.quad(density, -1, 3, points=[1, 1.5, 2])[0]

    draws = independent.posterior(ContrastTest(Eye.OD, When(), tuple(trials)), LETTER_TEST)
    mean = moment(1) / moment(0)
    assert draws[:, 2].mean() == pytest.approx(mean, abs=0.002)
    assert draws[:, 2].std() == pytest.approx(np.sqrt(moment(2) / moment(0) - mean**2), abs=0.003)
    assert (draws[:, 0].mean(), draws[:, 0].std()) == pytest.approx((1, 4 / 12**0.5), abs=0.001)


def test_aulcsf_is_the_area_above_zero():
    flat, falling = np.ones(6), 1 - np.log10(np.array(FDA_FREQUENCIES) / 0.6)
    areas = analysis.aulcsf(np.array([flat, falling]), FDA_FREQUENCIES, (1.5, 18))
    np.testing.assert_allclose(areas, [np.log10(12), np.log10(4) ** 2 / 2], atol=1e-4)


def test_stan_matches_importance_sampling_from_the_prior(scratch):
    rng = np.random.default_rng(2)
    series, norms = letter_series([TYPICAL_LOG_CS - 0.1], rng, trials=8), Norms.of(PRIOR, "")
    result = run(analysis.analyse(series, PRIOR, scratch))
    scales = (norms.individual_cov, norms.test_cov + hierarchical.SHARED_CHANGE_SD**2)
    curves = norms.mean + sum(stats.multivariate_t(shape=s, df=3).rvs(200_000, rng) for s in scales)
    frequency, contrast, correct = LETTER_TEST.trials_of(series.used[0])
    p = weibull(contrast, np.clip(curves @ LETTER_TEST.interpolation(frequency).T, -5, 5))
    expected = np.average(curves, axis=0, weights=np.where(correct, p, 1 - p).prod(axis=1))
    np.testing.assert_allclose([v.mean for v in result.curves[0].log_cs], expected, atol=0.02)


@pytest.mark.parametrize(("loss", "verdict"), [(0, "No loss found"), (0.7, "Below normal")])
def test_the_prior_does_not_hide_a_loss(scratch, loss, verdict):
    series = letter_series([TYPICAL_LOG_CS - loss], np.random.default_rng(0))
    result = run(analysis.analyse(series, PRIOR, scratch))
    found = np.array([value.mean for value in result.curves[0].log_cs])
    assert (TYPICAL_LOG_CS - found)[:4].mean() == pytest.approx(loss, abs=0.12)
    assert wording.summarise(series, result).verdict == verdict


def test_without_trials_or_a_prior_a_frequency_shows_no_number(scratch):
    test = ContrastTest(Eye.OD, When(years=0.0), (Trial(3, 0.1, True),) * 30)
    (series,) = group_series([Entry(test)])
    summary = wording.summarise(series, run(analysis.analyse(series, PRIOR, scratch, pooled=False)))
    assert summary.table[1].count("–") == 5
    assert (summary.verdict, summary.figures[0].value) == ("Too few responses", "–")


def test_the_population_fit_recovers_a_known_population(scratch):
    rng = np.random.default_rng(4)
    eyes = []
    for index in range(24):
        own = TYPICAL_LOG_CS + 0.2 + rng.normal(0, 0.2) + rng.normal(0, 0.05, 6)
        tests = own + rng.normal(0, 0.06, (1 + index % 2, 6))
        eyes.append((str(index), letter_series(tests, rng, trials=40)))
    prior = run(fit_prior(Kind.CONTRAST, eyes, PriorRequest(), scratch))
    assert prior.diagnostics.converged
    norms = Norms.of(prior, "")
    np.testing.assert_allclose(norms.mean, TYPICAL_LOG_CS + 0.2, atol=0.12)
    np.testing.assert_allclose(np.sqrt(np.diag(norms.individual_cov)), 0.21, atol=0.09)
