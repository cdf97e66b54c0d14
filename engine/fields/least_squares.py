"""The straight line that other tools draw, shown beside our estimate."""

from engine.inference.arrays import Array


def slope(years: Array, md: Array) -> float | None:
    """None unless the tests are at two or more times."""
    centred = years - years.mean()
    spread = centred @ centred
    return float(centred @ md / spread) if spread > 1e-12 else None
