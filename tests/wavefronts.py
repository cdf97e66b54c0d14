"""Builders and independent calculations for the wavefront tests, benchmarks and validation."""

import datetime as dt
from dataclasses import replace

import numpy as np

from engine.kinds.wavefront.measurement import Coefficient, WavefrontTest
from engine.kinds.wavefront.modes import mode_at
from engine.kinds.wavefront.population import mixture
from engine.kinds.wavefront.population.cohort import Cohort, Sample
from engine.kinds.wavefront.simulation import Group, simulate_cohort
from engine.kinds.wavefront.zernike import MODES
from engine.measurements import Entry, Eye, When, group_series
from tests.support import DATA

JAEKEN = DATA / "wavefront" / "jaeken_4mm.csv"
POLANS = DATA / "wavefront" / "polans_4mm.csv"

HEALTHY = dict(enumerate([-0.02, 0.03, 0.02, -0.01, 0.004, -0.003, 0.02, 0.005, 0.002], start=6))
CONE = HEALTHY | {6: 0.2, 7: -0.6, 8: -0.15}

# Equal spreads, and slopes at the corners of a square.
SEPARATED = (
    Group((6, 10, 14, 18), 0.1, -0.002, -0.01),
    Group((7, 11, 15, 19), 0.1, -0.002, 0.01),
    Group((8, 12, 16, 20), 0.1, 0.002, -0.01),
    Group((9, 13, 17), 0.1, 0.002, 0.01),
)


def wavefront_test(
    microns, eye=Eye.OD, pupil_mm=4.0, year=None, refraction=None, age=None, label=""
):
    when = When(date=year and dt.date(year, 5, 20), age=age)
    coefficients = tuple(Coefficient(*pair) for pair in sorted(microns.items()))
    return WavefrontTest(eye, when, pupil_mm, coefficients, refraction, label)


def from_another_instrument(eyes, sd=0.013, seed=0):
    """The same eyes, with an error of that SD in µm added to every mode."""
    noise = np.random.default_rng(seed).normal(0, sd, eyes.microns.shape)
    return replace(eyes, microns=eyes.microns + noise)


def series_in_use(*tests):
    return group_series([Entry(test) for test in tests])[0]


def wavefront_table(everyone):
    """From pairs of a patient's ID and a test. All tests have the same modes."""
    heading = ",".join(f"z{mode}" for mode, _ in everyone[0][1].coefficients)
    lines = [f"patient,eye,date,age,pupil_mm,refraction,{heading}"]
    for patient, test in everyone:
        cells = [patient, test.eye, test.when.date, test.when.age, test.pupil_mm, test.refraction]
        cells += [microns for _, microns in test.coefficients]
        lines.append(",".join("" if cell is None else str(cell) for cell in cells))
    return "\n".join(lines) + "\n"


def simulated_table(patients):
    return wavefront_table([(name, series.used[0]) for name, series in simulate_cohort(patients)])


def papers_sample(groups, seed=0, **options):
    """As many people as Tong and colleagues had, with one eye each."""
    cohort = simulate_cohort(1509, groups, eyes=(Eye.OD,), seed=seed, **options)
    return Sample.of(Cohort.of(cohort, "Simulated"))


def true_labels(groups, modes):
    return np.array([next(k for k, g in enumerate(groups) if mode in g.modes) for mode in modes])


def disc(points=4000):
    rng = np.random.default_rng(0)
    radius, angle = np.sqrt(rng.uniform(size=points)), rng.uniform(0, 2 * np.pi, points)
    return radius * np.cos(angle), radius * np.sin(angle)


def basis(x, y):
    return np.array([mode_at(j, x, y) for j in range(MODES)]).T


def refitted(microns, ratio):
    """By least squares, from heights within the smaller pupil."""
    x, y = disc()
    return np.linalg.lstsq(basis(x, y), basis(ratio * x, ratio * y) @ microns)[0]


def em_on_rows(sample):
    """A solver for `cluster` that refits from the rows at each step of EM."""

    def solve(counts, labels, clusters):
        found = []
        for own, starts in zip(counts, labels, strict=True):
            rows = np.repeat(np.arange(len(own)), own.astype(int))
            x = sample.traits[rows] - sample.traits[rows].mean(axis=0)
            pupil = np.c_[np.ones(len(rows)), sample.eyes.pupil_mm[rows]]
            y = sample.values[rows] - pupil @ np.linalg.lstsq(pupil, sample.values[rows])[0]
            fits = [_em(x, y, np.eye(clusters)[start]) for start in starts]
            found.append(max(fits, key=lambda fit: fit[0]))
        return mixture.Fits(*map(np.array, zip(*found, strict=True)))

    return solve


def _em(x, y, shares):
    likelihood = -np.inf
    for _ in range(mixture.MOST_STEPS):
        weights = shares + mixture.LEAST_SHARE
        weights /= weights.sum(axis=0)
        # All modes share their rows of x, so a cluster's weighted fit is that of its weighted mean.
        slopes = np.linalg.lstsq(x, y @ weights)[0].T
        squares = np.array([((y - (x @ own)[:, None]) ** 2).sum(axis=0) for own in slopes]).T
        variances = (weights * squares).sum(axis=0) / len(y)
        joint = np.log(shares.mean(axis=0) + mixture.LEAST_SHARE)
        joint = joint - (len(y) * np.log(2 * np.pi * variances) + squares / variances) / 2
        totals = np.logaddexp.reduce(joint, axis=1, keepdims=True)
        shares, gain, likelihood = np.exp(joint - totals), totals.sum() - likelihood, totals.sum()
        if gain <= mixture.TOLERANCE:
            break
    return likelihood, shares, slopes, variances
