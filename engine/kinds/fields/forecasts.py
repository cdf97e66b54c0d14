"""What a future test would measure."""

from dataclasses import dataclass

import numpy as np

from engine.kinds.fields.measurement import HIGHEST_PLAUSIBLE_MD
from engine.kinds.fields.models.distribution import Mixture

LEVELS = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
LOWEST_MD = -33.0  # a blind 24-2 field; the lowest in UWHVF is -32.4


@dataclass(frozen=True)
class Forecast:
    """In dB, at `LEVELS`."""

    low95: float
    low50: float
    md: float
    high50: float
    high95: float

    @classmethod
    def of(cls, test: Mixture, lowest_seen: float) -> "Forecast":
        """Held within what a perimeter can measure, which in a young eye reaches a little lower."""
        lowest = min(LOWEST_MD, lowest_seen)
        return cls(*test.quantiles(LEVELS).clip(lowest, HIGHEST_PLAUSIBLE_MD).tolist())
