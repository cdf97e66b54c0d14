"""Everything in Sightcast that works without a screen."""

__version__ = "0.2.0"

DISCLAIMER = (
    "Sightcast is for research and evaluation; it is not a cleared or clinically validated device."
)
