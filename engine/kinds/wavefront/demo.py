"""Demo patients who have wavefronts."""

from collections.abc import Sequence

import numpy as np

from engine.clinic.demo.simulation import Case, Simulation
from engine.contrast.norms import protocol_of
from engine.inference.arrays import Array
from engine.inference.priors import default_prior
from engine.measurements import Eye, Kind, Test, WavefrontTest
from engine.wavefront.modes import Wavefront
from engine.wavefront.quality import Quality
from engine.wavefront.reference import Reference
from engine.wavefront.simulation import PUBLISHED, PUPIL_MM, by_mode, simulated_test, trait_of

# In µm over 6 mm, as a right eye. The cone lies below the centre, and a little temporally.
_CONE = by_mode({6: 0.55, 7: -1.7, 8: -0.4, 9: 0.2, 11: 0.15, 12: -0.35, 13: 0.3, 17: 0.2})
_DECENTRED_ABLATION = by_mode({7: 0.45, 8: 0.9, 12: 0.8, 13: -0.15, 18: -0.08})
_RETEST_SHARE = 0.2  # of each mode's spread between eyes


def _wavefronts(
    sim: Simulation, eye: Eye, added: Sequence[Array | float], refraction: float
) -> list[WavefrontTest]:
    """One test a year, each with something added to a healthy eye."""
    sd = trait_of(PUBLISHED, "sd")
    healthy = sim.rng.normal(trait_of(PUBLISHED, "mean"), 0.7 * sd)
    return [
        simulated_test(
            eye, when, sim.rng.normal(healthy + extra, _RETEST_SHARE * sd), PUPIL_MM, refraction
        )
        for when, extra in zip(sim.visits(len(added), 1), added, strict=True)
    ]


def _keratoconus(sim: Simulation) -> Sequence[Test]:
    return [
        *_wavefronts(sim, Eye.OD, [share * _CONE for share in (0.45, 0.7, 1)], -4.5),
        *_wavefronts(sim, Eye.OS, [0.0] * 3, -1.5),
    ]


def _optics_and_contrast(sim: Simulation) -> Sequence[Test]:
    (right,) = _wavefronts(sim, Eye.OD, [_DECENTRED_ABLATION], -0.75)
    norm = Reference.of(default_prior(Kind.WAVEFRONT)).norm(4, None, right.refraction)
    frequencies = protocol_of(default_prior(Kind.CONTRAST)).frequencies_cpd
    blur = np.asarray(Quality.of(Wavefront.of(right).at(4), norm).optical_loss(frequencies))
    return [
        right,
        *_wavefronts(sim, Eye.OS, [0.0], -0.5),
        *sim.contrast(Eye.OD, [(blur + 0.2).tolist()]),
        *sim.contrast(Eye.OS, [0.55]),
    ]


CASES = (
    Case("Keratoconus", 24, "Keratoconus, right eye", "The right cone advances.", _keratoconus),
    Case(
        "Optics and contrast",
        58,
        "Previous LASIK; cataract",
        "The right eye loses contrast to a decentred ablation, and 0.2 log units more to scatter. "
        "The left eye's loss is all from scatter, which a wavefront does not show.",
        _optics_and_contrast,
    ),
)
