"""A cohort's rates of change, as papers publish them."""

from dataclasses import dataclass

RATE_LIMIT_DB_PER_YEAR = 10.0


@dataclass(frozen=True)
class Histogram:
    name: str
    edges: tuple[float, ...]  # dB/y, rising; an open-ended bin stops at the limit
    counts: tuple[int, ...]  # eyes in each bin
