"""Simulated wavefronts with a known truth, for the demo and for validation."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.wavefront.measurement import Coefficient, WavefrontTest
from engine.kinds.wavefront.modes import Wavefront, mirror
from engine.kinds.wavefront.zernike import MODES, NAMED_MODES
from engine.measurements import Entry, Eye, Series, When, group_series

PUPIL_MM = 6.0  # that the designs describe
MEAN_AGE, MEAN_REFRACTION = 40.0, -3.0


@dataclass(frozen=True)
class Group:
    """Modes that share a trend, in µm."""

    modes: tuple[int, ...]
    sd: float
    per_year: float = 0.0
    per_dioptre: float = 0.0
    mean: float = 0.0


# The slopes of the first two are from Tong and colleagues' abstract. All else is assumed.
PUBLISHED = (
    Group((6, 7, 8, 9), 0.12, -0.0021, 0.0041),
    Group((12,), 0.10, 0.004, -0.0065, mean=0.12),
    Group((11, 13, 17, 18), 0.035),
    Group((10, 14, 15, 16, 19, 20), 0.025),
)


def simulated_test(
    eye: Eye, when: When, as_right: Array, pupil_mm: float, refraction: float
) -> WavefrontTest:
    """What a device would report of a wavefront that is given over `PUPIL_MM`."""
    microns = Wavefront(PUPIL_MM, as_right * mirror(eye)).at(pupil_mm).microns.round(4).tolist()
    coefficients = tuple(Coefficient(mode, microns[mode]) for mode in NAMED_MODES)
    return WavefrontTest(eye, when, pupil_mm, coefficients, round(4 * refraction) / 4)


def by_mode(microns: Mapping[int, float]) -> Array:
    return np.array([microns.get(mode, 0.0) for mode in range(MODES)])


def trait_of(groups: tuple[Group, ...], name: str) -> Array:
    return by_mode({mode: getattr(group, name) for group in groups for mode in group.modes})


def simulate_cohort(
    patients: int,
    groups: tuple[Group, ...] = PUBLISHED,
    *,
    eyes: tuple[Eye, ...] = (Eye.OD, Eye.OS),
    smallest_pupil_mm: float = 4.5,
    degrees: float | None = 8,
    seed: int = 0,
) -> list[tuple[str, Series[WavefrontTest]]]:
    """Fellow eyes share half of their variance. With `degrees`, the tails are Student's."""
    rng, cohort = np.random.default_rng(seed), []
    sd, per_year, per_dioptre, mean = (
        trait_of(groups, name) for name in ("sd", "per_year", "per_dioptre", "mean")
    )
    for index in range(patients):
        age, refraction = round(rng.uniform(18, 62), 1), rng.normal(MEAN_REFRACTION, 2.5)
        pupil_mm = round(float(np.clip(rng.normal(6, 0.6), smallest_pupil_mm, PUPIL_MM)), 1)
        width = np.sqrt((degrees - 2) / rng.chisquare(degrees)) if degrees else 1.0
        shared = rng.normal(size=MODES)
        for eye in eyes:
            own = round(4 * rng.normal(refraction, 0.4)) / 4
            microns = mean + per_year * (age - MEAN_AGE) + per_dioptre * (own - MEAN_REFRACTION)
            microns += sd * width * (shared + rng.normal(size=MODES)) / np.sqrt(2)
            test = simulated_test(eye, When(age=age), microns, pupil_mm, own)
            cohort.append((f"SIMULATED-{index + 1}", group_series([Entry(test)])[0]))
    return cohort
