from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from engine.errors import SightcastError
from engine.kinds.wavefront.kind import WAVEFRONT
from engine.kinds.wavefront.population import descriptives, quantiles
from engine.kinds.wavefront.population.checks import cross_validate, score
from engine.kinds.wavefront.population.clustering import cluster, shuffle
from engine.kinds.wavefront.population.cohort import Cohort, Sample
from engine.kinds.wavefront.population.fitting import fit_prior
from engine.kinds.wavefront.population.heavy_tails import fit_student
from engine.kinds.wavefront.population.lines import with_intercept
from engine.kinds.wavefront.population.work import compare_references
from engine.kinds.wavefront.reference import Reference
from engine.kinds.wavefront.simulation import PUBLISHED, by_mode, simulate_cohort
from engine.tasks import run
from tests.support import cohort, needs_data
from tests.wavefronts import JAEKEN, SEPARATED, em_on_rows, papers_sample, true_labels


@pytest.fixture(scope="module")
def sample():
    return Sample.of(Cohort.of(simulate_cohort(250), "Simulated"))


@pytest.fixture(scope="module")
def prior(sample):
    return run(fit_prior(sample.eyes))


def test_four_clusters_of_equal_spread_are_recovered_and_do_not_survive_shuffling():
    sample = papers_sample(SEPARATED, smallest_pupil_mm=6, degrees=None)
    found = run(cluster(sample))
    assert found.labels.tolist() == true_labels(SEPARATED, sample.modes).tolist()
    truth = np.array([(group.per_year, group.per_dioptre) for group in SEPARATED])
    assert found.slopes == pytest.approx(truth, rel=0.2)
    shuffled = run(shuffle(sample, found, 50))
    assert (shuffled.same, shuffled.p < 0.05) == (0, True)


def test_clusters_that_differ_only_in_spread_survive_shuffling():
    flat = tuple(replace(group, per_year=0.0, per_dioptre=0.0) for group in PUBLISHED)
    sample = papers_sample(flat)
    assert run(shuffle(sample, run(cluster(sample)), 50)).same > 0.9


def test_em_on_moments_agrees_with_em_on_rows(sample):
    small = Sample.of(sample.eyes.where(sample.eyes.patient < 60))
    ours, theirs = (run(cluster(small, 5, solver)) for solver in (None, em_on_rows(small)))
    assert [one.bic for one in ours.candidates] == pytest.approx([c.bic for c in theirs.candidates])
    assert ours.resampled_slopes == pytest.approx(theirs.resampled_slopes, abs=1e-6)


def test_a_second_identical_eye_narrows_no_band(sample):
    one = sample.eyes.where(np.arange(0, len(sample.eyes), 2))
    two = one.where(np.repeat(np.arange(len(one)), 2))
    widths = [
        run(cluster(Sample.of(eyes))).resampled_slopes[:, 0].std(axis=0) for eyes in (one, two)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.2)


def test_the_order_of_patients_changes_nothing():
    everyone = simulate_cohort(10)
    assert Cohort.of(everyone, "").population == Cohort.of(everyone[::-1], "").population


def test_regressions_agree_with_statsmodels(sample):
    row = descriptives.regressions(sample).tables[0].rows[1]
    fit = sm.OLS(sample.values[:, 1], with_intercept(sample.traits[:, 0])).fit(
        cov_type="cluster", cov_kwds={"groups": sample.eyes.patient}, use_t=True
    )
    assert (row["mode"], row["covariate"]) == (7, "age")
    assert [row["low"], row["high"]] == pytest.approx(fit.conf_int()[1], rel=0.01)


def test_quantile_lines_fan_out_and_their_resamples_agree_with_statsmodels(sample):
    rng, design = np.random.default_rng(0), with_intercept(sample.traits[:, 0] - 40)
    values = rng.normal(0, 1 + 0.03 * design[:, 1])
    terms = quantiles.quantile_lines(design, values)
    assert terms[1] == pytest.approx(0.03 * stats.norm.ppf(quantiles.QUANTILES), abs=0.012)
    counts = sample.eyes.resamples(1, rng)
    rows = np.repeat(np.arange(len(values)), counts[0].astype(int))
    again = quantiles.resampled_lines(design, values, terms, counts)[0]
    assert again[1] == pytest.approx(
        quantiles.quantile_lines(design[rows], values[rows])[1], abs=2e-3
    )


def test_the_heavy_tailed_fit_agrees_with_scipy():
    values = stats.t(5, 1, 2).rvs(3000, random_state=0)
    found = fit_student(np.ones((3000, 1)), values[None, :, None], 3000)
    degrees, centre, scale = stats.t.fit(values)
    assert found.degrees[0] == pytest.approx(degrees, abs=0.6)
    assert [found.terms.item(), found.scatter.item() ** 0.5] == pytest.approx([centre, scale], 0.02)


def test_a_clinics_reference_covers_every_mode_pupil_and_age_and_suits_new_eyes(prior):
    reference = Reference.of(prior)
    assert reference.coverage.pupils_mm == (3, 3.5, 4, 4.5, 5, 5.5, 6)
    assert len(reference.coverage.modes) == 15
    young, old, ancient, unknown = (reference.norm(6, age, -3) for age in (20, 60, 95, None))
    assert (old.expected - young.expected)[6] == pytest.approx(40 * 0.004, abs=0.06)
    assert ancient.expected == pytest.approx(old.expected, abs=0.02)
    assert unknown.reach[6] > old.reach[6]
    scores = run(score(reference, Cohort.of(simulate_cohort(400, seed=1), "")))
    assert 0.93 < scores.inside() < 0.97
    assert 0.02 < scores.flagged(0.05) < 0.09


def test_a_reference_of_diseased_eyes_is_clearly_worse(sample, prior):
    cones = np.outer(sample.eyes.patient % 2, by_mode({7: -1.5}))
    eyes = replace(sample.eyes, microns=sample.eyes.microns + cones)
    clinic = eyes.where(eyes.patient < 30)
    assert run(compare_references(run(fit_prior(eyes)), prior, clinic)).clearly_worse
    assert not run(compare_references(prior, WAVEFRONT.shipped[0], clinic)).clearly_worse


def test_orders_filled_with_zeros_and_missing_covariates_are_not_fitted(sample):
    microns = np.where(np.arange(66) > 14, 0, sample.eyes.microns)
    eyes = replace(sample.eyes, microns=microns, traits=np.full_like(sample.traits, np.nan))
    reference = Reference.of(run(fit_prior(eyes)))
    assert (reference.coverage.modes[-1], reference.coverage.covariates) == (14, ())
    assert reference.norm(4, 50, -1).p_overall(np.zeros(9)) > 0.5
    with pytest.raises(SightcastError, match="needs age or refraction"):
        run(cluster(Sample.of(eyes)))


@needs_data
def test_the_shipped_reference_is_that_of_the_real_eyes_and_is_calibrated():
    eyes = Cohort.of(cohort(JAEKEN), "")
    fitted, shipped = run(fit_prior(eyes)), WAVEFRONT.shipped[0]
    assert fitted.population.digest == shipped.population.digest
    for name, values in shipped.draws.items():
        assert fitted.draws[name] == pytest.approx(values)
    scores = run(cross_validate(eyes))
    assert 0.92 <= scores.inside() <= 0.97
    assert 0.03 <= scores.flagged(0.05) <= 0.08
