"""Demo patients whose MD or contrast sensitivity changes, or seems to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.clinic.demo.simulation import Case, Simulation
from engine.measurements import (
    ContrastTest,
    Event,
    EventKind,
    Eye,
    Test,
    csv1000,
)


def _fast(sim: Simulation) -> Sequence[Test]:
    return [
        *sim.fields(Eye.OD, 11, lambda t: -3 - 1.7 * t, 0.8, iop=23),
        *sim.fields(Eye.OS, 11, lambda t: -2, 0.6),
    ]


def _stable(sim: Simulation) -> Sequence[Test]:
    return [
        *sim.fields(Eye.OD, 12, lambda t: -1.5, 0.5),
        *sim.fields(Eye.OS, 12, lambda t: -4, 0.7),
    ]


def _noisy(sim: Simulation) -> Sequence[Test]:
    right = sim.fields(Eye.OD, 8, lambda t: -10, 2.4)
    right[2] = replace(right[2], md=-1.9, false_positives=0.31)
    return [*right, *sim.fields(Eye.OS, 8, lambda t: -7, 2.0)]


def _too_few(sim: Simulation) -> Sequence[Test]:
    return [*sim.fields(Eye.OD, 2, lambda t: -3, 1), *sim.fields(Eye.OS, 1, lambda t: -1, 1)]


def _contrast_loss(sim: Simulation) -> Sequence[Test]:
    cataract = np.array([0.3, 0.4, 0.55, 0.7, 0.7, 0.6])
    return [
        *sim.contrast(Eye.OD, [0.0, (cataract / 2).tolist(), cataract.tolist()]),
        *sim.contrast(Eye.OS, [-0.05] * 3),
        *sim.fields(Eye.OD, 5, lambda t: -2, 0.3),
        *sim.fields(Eye.OS, 5, lambda t: -0.5, 0.5),
    ]


def _chart(sim: Simulation) -> Sequence[Test]:
    """Scores from row A to row D, a year apart."""
    scores = {Eye.OD: ("5544", "4432", "321S"), Eye.OS: ("5554", "5645", "5554")}
    return [
        ContrastTest(
            eye, when, (), csv1000.PROTOCOL, 0, values=tuple(map(csv1000.value_of, "ABCD", row))
        )
        for eye, rows in scores.items()
        for when, row in zip(sim.visits(3, 1), rows, strict=True)
    ]


def _floor(sim: Simulation) -> Sequence[Test]:
    return [*sim.fields(Eye.OD, 9, lambda t: -13, 1.2), *sim.fields(Eye.OS, 9, lambda t: -29, 0.7)]


def _sudden(sim: Simulation) -> Sequence[Test]:
    return [
        *sim.fields(Eye.OD, 8, lambda t: -3, 0.6),
        *sim.fields(Eye.OS, 8, lambda t: -4 - 6.5 * (t > 3.2), 0.6),
    ]


def _early(sim: Simulation) -> Sequence[Test]:
    return [
        *sim.fields(Eye.OD, 5, lambda t: -5 - 2 * t, 0.6, iop=24),
        *sim.fields(Eye.OS, 5, lambda t: -2, 0.6),
    ]


def _operated(sim: Simulation) -> Sequence[Test | Event]:
    right = sim.fields(Eye.OD, 15, lambda t: -4 - 1.8 * min(t, 4.1), 0.7, iop=25)
    right[9:] = [replace(test, iop=(test.iop or 0) - 13) for test in right[9:]]
    left = sim.fields(Eye.OS, 15, lambda t: -3, 0.6)
    left[11:] = [replace(test, strategy="SITA Faster") for test in left[11:]]
    surgery = right[8].when.later_by(0.15)
    return [
        *right,
        *left,
        Event(EventKind.DROPS, Eye.OD, right[3].when.later_by(0.1), "Second drop added"),
        Event(EventKind.SURGERY, Eye.OD, surgery, "Trabeculectomy", new_baseline=True),
    ]


_GLAUCOMA = "Primary open-angle glaucoma"
CASES = (
    Case("Fast loss", 68, _GLAUCOMA, "The right eye truly loses 1.7 dB a year.", _fast),
    Case("Stable", 59, _GLAUCOMA, "Neither eye truly changes.", _stable),
    Case(
        "Noisy tests", 77, _GLAUCOMA, "Neither eye truly changes; one test is unreliable.", _noisy
    ),
    Case("Too few tests", 52, "Glaucoma suspect", "Neither eye truly changes.", _too_few),
    Case(
        "Contrast loss", 71, "Cataract, right eye", "The right eye loses contrast.", _contrast_loss
    ),
    Case("At the floor", 83, _GLAUCOMA, "The left field is too damaged to follow by MD.", _floor),
    Case(
        "Sudden drop",
        64,
        _GLAUCOMA,
        "The left eye truly lost 6.5 dB since the last visit.",
        _sudden,
    ),
    Case("Early fast loss", 61, _GLAUCOMA, "The right eye truly loses 2 dB a year.", _early),
    Case("After surgery", 73, _GLAUCOMA, "Surgery truly halted the right eye's loss.", _operated),
    Case(
        "Chart scores", 66, "Diabetic retinopathy", "The right eye's CSV-1000 scores fall.", _chart
    ),
)
