"""A simulated cohort of visual fields."""

import numpy as np

from engine.inference.priors import shipped
from engine.kinds.fields.forecasts import LOWEST_MD
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.fields.models.interface import Observed
from engine.kinds.fields.models.registry import model_of
from engine.measurements import Entry, Eye, Series, When, group_series


def simulated_cohort(eyes: int = 300) -> list[tuple[str, Series[FieldTest]]]:
    """Eyes drawn from the shipped prior, enough to try the Population page on. Those that lose
    faster are given a higher IOP."""
    rng, prior = np.random.default_rng(0), shipped("fields_mixture")
    schedules = [np.r_[0, rng.uniform(0.4, 1.1, rng.integers(4, 11)).cumsum()] for _ in range(eyes)]
    ages = rng.normal(66, 10, eyes).tolist()
    plans = [Observed(years, years, age) for years, age in zip(schedules, ages, strict=True)]
    cohort = []
    for index, eye in enumerate(model_of(prior).simulate(plans, prior, rng)):
        years, age = schedules[index], ages[index]
        rate = (eye.true_md[-1] - eye.true_md[0]) / years[-1]
        iop = rng.normal(16 - 4 * max(rate, -2), 3)
        entries = [
            Entry(FieldTest(Eye.OD, When(years=t, age=age + t), md, iop=round(iop)))
            for t, md in zip(years.tolist(), eye.md.clip(LOWEST_MD, 5).tolist(), strict=True)
        ]
        cohort.append((f"SIMULATED-{index + 1}", group_series(entries)[0]))
    return cohort
