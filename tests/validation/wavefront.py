"""The wavefront tables of docs/validation.md: python -m tests.validation.wavefront [PART...]

The part `library` runs only when named, and needs `uv run --with prysm --with "setuptools<80"`.
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from engine.kinds.wavefront.analysis import analyse
from engine.kinds.wavefront.image import optics
from engine.kinds.wavefront.kind import WAVEFRONT
from engine.kinds.wavefront.modes import rescaling
from engine.kinds.wavefront.population.checks import cross_validate, score
from engine.kinds.wavefront.population.clustering import cluster, rand_index, shuffle
from engine.kinds.wavefront.population.cohort import Cohort, Sample
from engine.kinds.wavefront.population.quantiles import QUANTILES, quantile_lines, resampled_lines
from engine.kinds.wavefront.reference import Reference
from engine.kinds.wavefront.simulation import PUBLISHED, by_mode, simulate_cohort
from engine.kinds.wavefront.verdict import verdict_on
from engine.kinds.wavefront.zernike import MODES, mode_name, orders_of, osa_from_noll
from engine.measurements import Eye
from engine.summary import Concern
from engine.tasks import run
from tests import wavefronts
from tests.support import cohort, print_table
from tests.wavefronts import JAEKEN, POLANS, SEPARATED, papers_sample, true_labels


def exact():
    microns = np.random.default_rng(0).normal(size=MODES)
    ratios, frequencies = (0.3, 0.5, 2 / 3, 0.8, 0.99), np.linspace(0, 200, 201)
    errors = {
        "Rescaling 66 modes against a refit (µm)": [
            rescaling(ratio) @ microns - wavefronts.refitted(microns, ratio) for ratio in ratios
        ],
        "A perfect eye's modulation transfer against the formula, 2 to 8 mm": [
            optics.modulation_transfer(np.zeros((1, MODES)), pupil_mm, frequencies)[0]
            - optics.diffraction_limit(pupil_mm, frequencies)
            for pupil_mm in (2, 4, 6, 8)
        ],
    }
    print_table({"Check": k, "Largest error": f"{np.abs(v).max():.0e}"} for k, v in errors.items())


def library():
    from prysm import polynomials

    x, y = wavefronts.disc()
    rho, angle = np.hypot(x, y), np.arctan2(y, x)
    theirs = [
        polynomials.zernike_nm(*polynomials.ansi_j_to_nm(j), rho, angle) for j in range(MODES)
    ]
    noll = all(
        polynomials.noll_to_nm(j) == orders_of(osa_from_noll(j)) for j in range(1, MODES + 1)
    )
    apart = np.abs(np.transpose(theirs) - wavefronts.basis(x, y)).max()
    print_table([{"66 modes against prysm": f"{apart:.0e}", "Noll's order agrees": noll}])


def _calibration(name, runs):
    z = np.concatenate([one.z for one in runs])
    scores = type(runs[0])(z, np.concatenate([one.p_overall for one in runs]))
    each = [scores.inside(mode) for mode in np.flatnonzero(~np.isnan(z).all(axis=0))]
    return {
        "Eyes": name,
        "95% ranges cover": f"{scores.inside():.1%}",
        "By mode": f"{min(each):.1%} to {max(each):.1%}",
        "Flagged at 5%": f"{scores.flagged(0.05):.1%}",
        "At 1%": f"{scores.flagged(0.01):.1%}",
    }


def ranges():
    real = Cohort.of(cohort(JAEKEN), "")
    without = replace(real, traits=np.full_like(real.traits, np.nan))
    shipped = Reference.of(WAVEFRONT.shipped[0])
    elsewhere = [wavefronts.from_another_instrument(real, seed=seed) for seed in range(2)]
    runs = {
        "258 real eyes, ten-fold, five times over": [
            run(cross_validate(real, 10, seed)) for seed in range(5)
        ],
        "The same, without refraction": [run(cross_validate(without, 10, s)) for s in range(5)],
        "The 258 with another instrument's error, no allowance": [
            run(score(replace(shipped, instrument_scale=0), one)) for one in elsewhere
        ],
        "The same, shipped reference": [run(score(shipped, one)) for one in elsewhere],
        "The 258 as measured, shipped reference": [run(score(shipped, real))],
        "9 eyes of another study, shipped reference": [
            run(score(shipped, Cohort.of(cohort(POLANS), "")))
        ],
    }
    for patients in (60, 750):
        runs[f"Simulated, {2 * patients:,} eyes, mixed pupils, five-fold"] = [
            run(cross_validate(Cohort.of(simulate_cohort(patients, seed=seed), "")))
            for seed in range(1 + 240 // patients)
        ]
    print_table(_calibration(*pair) for pair in runs.items())


def wide_pupils():
    """Simulated healthy eyes, through the whole verdict under the shipped reference."""
    rows = []
    for pupil_mm in (4.5, 5, 6):
        verdicts = []
        for _, series in simulate_cohort(1000, eyes=(Eye.OD,), smallest_pupil_mm=6):
            result = analyse(series, WAVEFRONT.shipped[0], None)
            result = replace(result, widest=(result.widest[0].at(pupil_mm),))
            wide = max(size.grade for size in result.wide_sizes(0))
            verdicts.append((wide > 0, verdict_on(series, result, 0).concern >= Concern.WATCH))
        wide, overall = np.mean(verdicts, axis=0)
        rows.append(
            {"Pupil": pupil_mm, "By published norms": f"{wide:.1%}", "In all": f"{overall:.1%}"}
        )
    print_table(rows)


def sensitivity():
    """An aberration is added to each real eye. Coma comes with a third as much trefoil."""
    real, rows = Cohort.of(cohort(JAEKEN), ""), []
    shipped = Reference.of(WAVEFRONT.shipped[0])
    cones = [{7: -coma, 6: coma / 3} for coma in (0.1, 0.2, 0.3, 0.5)]
    for added in (*cones, {12: 0.1}, {12: 0.2}, {14: 0.05}, {14: 0.1}):
        found = run(score(shipped, replace(real, microns=real.microns + by_mode(added))))
        mode, microns = next(iter(added.items()))
        rows.append(
            {
                "Added at 4 mm": f"{mode_name(mode)}, {abs(microns)} µm",
                "Borderline or outside": f"{found.flagged(0.05):.0%}",
                "Outside normal": f"{found.flagged(0.01):.0%}",
                "That mode outside its range": f"{1 - found.inside(mode):.0%}",
            }
        )
    print_table(rows)


def _recovery(name, groups, repeats=20, **options):
    numbers, exact_members, errors, covered, survived = Counter(), 0, [], [], []
    for seed in range(repeats):
        sample = papers_sample(groups, seed, **options)
        found, truth = run(cluster(sample)), true_labels(groups, sample.modes)
        numbers[len(found.sd)] += 1
        exact_members += rand_index(truth, found.labels[None])[0] > 1 - 1e-9
        slopes = np.array([(group.per_year, group.per_dioptre) for group in groups])[truth]
        errors.append(found.slopes[found.labels] - slopes)
        low, high = np.quantile(found.resampled_slopes, [0.025, 0.975], axis=0)[:, found.labels]
        covered.append((low <= slopes) & (slopes <= high))
        survived.append(run(shuffle(sample, found, 50)).same)
    return {
        "Cohort": name,
        "Clusters found": ", ".join(f"{k} in {n}" for k, n in sorted(numbers.items())),
        "Members exact": f"{exact_members} of {repeats}",
        "RMS slope error: a year, a dioptre": "{:.5f}, {:.5f}".format(
            *np.sqrt(np.mean(np.square(errors), axis=(0, 1)))
        ),
        "95% bands cover": f"{np.mean(covered):.0%}",
        "Same clusters when shuffled": f"{np.mean(survived):.0%}",
    }


def clusters():
    one_pupil = {"smallest_pupil_mm": 6}
    flat = tuple(replace(group, per_year=0.0, per_dioptre=0.0) for group in PUBLISHED)
    equal = tuple(replace(group, sd=0.1) for group in PUBLISHED)
    print_table(
        [
            _recovery("Separated slopes, equal spreads", SEPARATED, degrees=None, **one_pupil),
            _recovery("The same, with heavy tails", SEPARATED, **one_pupil),
            _recovery("Published slopes, realistic spreads", PUBLISHED, **one_pupil),
            _recovery("The same, with pupils of 4.5 to 6 mm", PUBLISHED),
            _recovery("No slopes, realistic spreads", flat, **one_pupil),
            _recovery("Published slopes, equal spreads", equal, **one_pupil),
        ]
    )
    sample = Sample.of(Cohort.of(cohort(JAEKEN), ""))
    found = run(cluster(sample))
    members = [np.array(sample.modes)[found.labels == k].tolist() for k in range(len(found.sd))]
    print_table([{"Real eyes": members, **run(shuffle(sample, found))._asdict()}])


def quantile_errors():
    """No slope is real, so 5% of the intervals should miss zero."""
    flat, rows = tuple(replace(g, per_year=0.0, per_dioptre=0.0) for g in PUBLISHED), []
    for patients in (60, 300):
        misses = []
        for seed in range(20):
            sample = Sample.of(Cohort.of(simulate_cohort(patients, flat, seed=seed), ""))
            design = np.c_[np.ones(2 * patients), sample.traits - sample.traits.mean(axis=0)]
            counts = sample.eyes.resamples(200, np.random.default_rng(0))
            for values in sample.adjusted.T:
                terms = quantile_lines(design, values)
                errors = resampled_lines(design, values, terms, counts).std(axis=0)
                misses.append(np.abs(terms / errors)[1:] > 1.96)
        shares = zip(QUANTILES, np.mean(misses, axis=(0, 1)), strict=True)
        rows.append({"Patients": patients} | {f"{q:.0%}": f"{s:.1%}" for q, s in shares})
    print_table(rows)


PARTS = {
    "exact": exact,
    "ranges": ranges,
    "wide": wide_pupils,
    "sensitivity": sensitivity,
    "clusters": clusters,
    "quantiles": quantile_errors,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        (PARTS | {"library": library})[part]()
