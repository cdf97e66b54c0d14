"""Demo patients whose MD steps, bends or meets an event."""

from collections.abc import Sequence
from dataclasses import replace

from engine.kinds.demo import Case, Simulation
from engine.kinds.fields.demo.trends import GLAUCOMA, md_series
from engine.measurements import Event, EventKind, Eye, Measurement


def _confirmed_drop(sim: Simulation) -> Sequence[Measurement]:
    return [
        *md_series(sim, Eye.OD, 11, lambda t: -9 - 8.5 * (t > 4.25), 0.7),
        *md_series(sim, Eye.OS, 11, lambda t: -3 - 6 * (2.75 < t < 3.25), 0.6),
    ]


def _change_of_pace(sim: Simulation) -> Sequence[Measurement]:
    return [
        *md_series(sim, Eye.OD, 21, lambda t: -3 - 2 * max(t - 7.5, 0), 0.5, iop=21),
        *md_series(sim, Eye.OS, 21, lambda t: -2, 0.6),
    ]


def _earlier_loss(sim: Simulation) -> Sequence[Measurement]:
    return [
        *md_series(sim, Eye.OD, 17, lambda t: -4 - 2 * min(max(t - 1.5, 0), 3.75), 0.5),
        *md_series(sim, Eye.OS, 17, lambda t: -3 - 6 * (t > 2.25), 0.6),
    ]


def _slow_decline(sim: Simulation) -> Sequence[Measurement]:
    return [
        *md_series(sim, Eye.OD, 22, lambda t: -3 - 0.3 * t, 0.5),
        *md_series(sim, Eye.OS, 22, lambda t: -2, 0.5),
    ]


def _through_cataract(sim: Simulation) -> Sequence[Measurement | Event]:
    right = md_series(sim, Eye.OD, 11, lambda t: -5 - 1.2 * t + 3.5 * (t > 2.75), 0.5, iop=20)
    return [
        *right,
        *md_series(sim, Eye.OS, 11, lambda t: -2.5, 0.6),
        Event(EventKind.CATARACT, Eye.OD, right[5].when.later_by(0.2), "Phacoemulsification"),
    ]


def _fall_after_surgery(sim: Simulation) -> Sequence[Measurement | Event]:
    left = md_series(sim, Eye.OS, 10, lambda t: -8 - 1.5 * t - 9.5 * (t > 4.25), 0.7, iop=24)
    left[-1] = replace(left[-1], iop=5.0)
    surgery = left[-2].when.later_by(0.25)
    return [
        *md_series(sim, Eye.OD, 10, lambda t: -4, 0.6),
        *left,
        Event(EventKind.SURGERY, Eye.OS, surgery, "Trabeculectomy", new_baseline=True),
    ]


def _new_pattern(sim: Simulation) -> Sequence[Measurement]:
    right = md_series(sim, Eye.OD, 10, lambda t: -4 - 6 * (t > 3.75), 0.6)
    left = md_series(sim, Eye.OS, 10, lambda t: -3, 0.6)
    for tests in (right, left):
        tests[8:] = [replace(test, protocol="24-2C", strategy="SITA Faster") for test in tests[8:]]
    return [*right, *left]


def _unreliable_latest(sim: Simulation) -> Sequence[Measurement]:
    right = md_series(sim, Eye.OD, 9, lambda t: -5 - 1.2 * t, 0.6, iop=22)
    right[-1] = replace(right[-1], md=-3.4, false_positives=0.28)
    return [*right, *md_series(sim, Eye.OS, 9, lambda t: -2, 0.6)]


CASES = (
    Case(
        15,
        "Confirmed drop",
        69,
        GLAUCOMA,
        "The right eye truly lost 8.5 dB two visits ago. The left had one bad day.",
        _confirmed_drop,
    ),
    Case(
        16,
        "Change of pace",
        63,
        GLAUCOMA,
        "The right eye was stable for years, and now truly loses 2 dB a year.",
        _change_of_pace,
    ),
    Case(
        17,
        "Earlier loss",
        72,
        GLAUCOMA,
        "The right eye's fast loss has truly stopped. The left dropped once, six years ago.",
        _earlier_loss,
    ),
    Case(
        18, "Slow decline", 81, GLAUCOMA, "The right eye truly loses 0.3 dB a year.", _slow_decline
    ),
    Case(
        19,
        "Loss through cataract surgery",
        74,
        GLAUCOMA,
        "The right eye truly loses 1.2 dB a year, through an operation that gained 3.5 dB.",
        _through_cataract,
    ),
    Case(
        20,
        "Fall after surgery",
        70,
        GLAUCOMA,
        "The left eye truly lost 9.5 dB at its operation.",
        _fall_after_surgery,
    ),
    Case(
        21,
        "Change of pattern",
        60,
        GLAUCOMA,
        "The clinic moved to 24-2C just as the right eye truly lost 6 dB.",
        _new_pattern,
    ),
    Case(
        22,
        "Unreliable latest test",
        66,
        GLAUCOMA,
        "The right eye truly loses 1.2 dB a year. False positives flatter its latest test.",
        _unreliable_latest,
    ),
)
