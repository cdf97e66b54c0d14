"""Simulated studies of the adaptive letter test, whose truth is known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.measurement import ContrastTest
from engine.kinds.contrast.simulator import draw_day, draw_eye, take_letter_test
from engine.kinds.contrast.study.design import Group
from engine.measurements import Entry, Eye, Series, When, group_series
from engine.tasks import Progress, Task


@dataclass(frozen=True)
class SimulatedStudy:
    everyone: Sequence[tuple[str, Series[ContrastTest]]]
    truth: dict[ContrastTest, Array]  # log CS in each test


def simulate_study(
    subjects: int, shifts: Mapping[Group, float], seed: int, trials: int = 25
) -> Task[SimulatedStudy]:
    """Subjects go to the arms in turn, and each takes every test of their arm."""
    rng, arms = np.random.default_rng(seed), sorted({group.arm for group in shifts})
    everyone, truth = [], {}
    for index in range(subjects):
        yield Progress("Simulating subjects", index / subjects)
        eye, entries = draw_eye(rng), []
        for group in (group for group in shifts if group.arm == arms[index % len(arms)]):
            log_cs = draw_day(eye + shifts[group], rng)
            test = ContrastTest(
                Eye.OU,
                When(),
                take_letter_test(log_cs, rng, trials),
                condition=group.condition,
                label=group.visit,
                arm=group.arm or None,
            )
            truth[test] = log_cs
            entries.append(Entry(test))
        everyone += [(f"SIMULATED-{index + 1}", series) for series in group_series(entries)]
    return SimulatedStudy(everyone, truth)
