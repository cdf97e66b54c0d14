"""Demo patients who have wavefronts."""

from collections.abc import Sequence
from dataclasses import replace

from engine.inference.arrays import Array
from engine.kinds.demo import Case, Simulation
from engine.kinds.wavefront.measurement import WavefrontTest
from engine.kinds.wavefront.simulation import PUBLISHED, PUPIL_MM, by_mode, simulated_test, trait_of
from engine.measurements import Event, EventKind, Eye, Measurement

# In µm over 6 mm, as a right eye. The cone lies below the centre, and a little temporally.
_CONE = by_mode({6: 0.55, 7: -1.7, 8: -0.4, 9: 0.2, 11: 0.15, 12: -0.35, 13: 0.3, 17: 0.2})
_ABLATION = by_mode({7: 0.1, 12: 0.45})
_RETEST_SHARE = 0.2  # of each mode's spread between eyes


def wavefronts(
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


def _keratoconus(sim: Simulation) -> Sequence[Measurement]:
    return [
        *wavefronts(sim, Eye.OD, [share * _CONE for share in (0.45, 0.7, 1)], -4.5),
        *wavefronts(sim, Eye.OS, [0.0] * 3, -1.5),
    ]


def _lasik(sim: Simulation) -> Sequence[Measurement | Event]:
    tests = [
        *wavefronts(sim, Eye.OD, [0.0, _ABLATION], -6.5),
        *wavefronts(sim, Eye.OS, [0.0, _ABLATION / 4], -2.0),
    ]
    treated = [replace(test, refraction=-0.25) for test in tests[1::2]]
    return [
        *tests[::2],
        *treated,
        Event(EventKind.LASER, Eye.OU, tests[0].when.later_by(0.5), "LASIK"),
    ]


CASES = (
    Case(
        31,
        "LASIK",
        33,
        "LASIK for myopia",
        "The right eye's deeper ablation adds spherical aberration, which shows at a wide pupil.",
        _lasik,
    ),
    Case(13, "Keratoconus", 24, "Keratoconus, right eye", "The right cone advances.", _keratoconus),
)
