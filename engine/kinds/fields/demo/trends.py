"""Demo patients whose MD changes, or seems to."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.kinds.demo import Case, Simulation
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Event, EventKind, Eye, Measurement


def md_series(
    sim: Simulation,
    eye: Eye,
    number: int,
    md: Callable[[float], float],
    noise_db: float,
    iop: float = 16,
) -> list[FieldTest]:
    visits = sim.visits(number, 0.5)
    truths = [md(when.position - visits[0].position) for when in visits]
    return [
        FieldTest(
            eye,
            when,
            md=round(sim.rng.normal(truth, noise_db), 2),
            psd=round(min(13, 1.6 - 0.7 * truth) * sim.rng.uniform(0.9, 1.1), 2),
            iop=float(round(sim.rng.normal(iop, 1.5))),
            false_positives=int(sim.rng.integers(0, 7)) / 100,
            strategy="SITA Standard",
        )
        for when, truth in zip(visits, truths, strict=True)
    ]


def _fast(sim: Simulation) -> Sequence[Measurement]:
    return [
        *md_series(sim, Eye.OD, 11, lambda t: -3 - 1.7 * t, 0.8, iop=23),
        *md_series(sim, Eye.OS, 11, lambda t: -2, 0.6),
    ]


def _stable(sim: Simulation) -> Sequence[Measurement]:
    return [
        *md_series(sim, Eye.OD, 12, lambda t: -1.5, 0.5),
        *md_series(sim, Eye.OS, 12, lambda t: -4, 0.7),
    ]


def _noisy(sim: Simulation) -> Sequence[Measurement]:
    right = md_series(sim, Eye.OD, 8, lambda t: -10, 2.4)
    right[2] = replace(right[2], md=-1.9, false_positives=0.31)
    return [*right, *md_series(sim, Eye.OS, 8, lambda t: -7, 2.0)]


def _too_few(sim: Simulation) -> Sequence[Measurement]:
    return [
        *md_series(sim, Eye.OD, 2, lambda t: -3, 1),
        *md_series(sim, Eye.OS, 1, lambda t: -1, 1),
    ]


def _floor(sim: Simulation) -> Sequence[Measurement]:
    return [
        *md_series(sim, Eye.OD, 9, lambda t: -13, 1.2),
        *md_series(sim, Eye.OS, 9, lambda t: -29, 0.7),
    ]


def _sudden(sim: Simulation) -> Sequence[Measurement]:
    return [
        *md_series(sim, Eye.OD, 8, lambda t: -3, 0.6),
        *md_series(sim, Eye.OS, 8, lambda t: -4 - 6.5 * (t > 3.2), 0.6),
    ]


def _early(sim: Simulation) -> Sequence[Measurement]:
    return [
        *md_series(sim, Eye.OD, 5, lambda t: -5 - 2 * t, 0.3, iop=24),
        *md_series(sim, Eye.OS, 5, lambda t: -2, 0.6),
    ]


def _operated(sim: Simulation) -> Sequence[Measurement | Event]:
    right = md_series(sim, Eye.OD, 15, lambda t: -4 - 1.8 * min(t, 4.1), 0.7, iop=25)
    right[9:] = [replace(test, iop=(test.iop or 0) - 13) for test in right[9:]]
    left = md_series(sim, Eye.OS, 15, lambda t: -3, 0.6)
    left[11:] = [replace(test, strategy="SITA Faster") for test in left[11:]]
    surgery = right[8].when.later_by(0.15)
    return [
        *right,
        *left,
        Event(EventKind.DROPS, Eye.OD, right[3].when.later_by(0.1), "Second drop added"),
        Event(EventKind.SURGERY, Eye.OD, surgery, "Trabeculectomy", new_baseline=True),
    ]


GLAUCOMA = "Primary open-angle glaucoma"
CASES = (
    Case(1, "Fast loss", 68, GLAUCOMA, "The right eye truly loses 1.7 dB a year.", _fast),
    Case(2, "Stable", 59, GLAUCOMA, "Neither eye truly changes.", _stable),
    Case(
        3,
        "Noisy tests",
        77,
        GLAUCOMA,
        "Neither eye truly changes; one test is unreliable.",
        _noisy,
    ),
    Case(4, "Too few tests", 52, "Glaucoma suspect", "Neither eye truly changes.", _too_few),
    Case(6, "At the floor", 83, GLAUCOMA, "The left field is too damaged to follow by MD.", _floor),
    Case(
        7,
        "Sudden drop",
        64,
        GLAUCOMA,
        "The left eye truly lost 6.5 dB since the last visit.",
        _sudden,
    ),
    Case(8, "Early fast loss", 61, GLAUCOMA, "The right eye truly loses 2 dB a year.", _early),
    Case(9, "After surgery", 73, GLAUCOMA, "Surgery truly halted the right eye's loss.", _operated),
)
